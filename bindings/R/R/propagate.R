# The distribution of the outputs.

gp_propagate <- function(model, inputs = NULL, threshold = NULL, probabilities = NULL, input_sample = NULL,
                         output = NULL, ...) {
  options <- list(
    input_sample = in_model_codes(input_sample, check_model(model)$input), threshold = threshold,
    probabilities = probabilities, output = names_of(output, model$output$names, "output"), ...
  )
  own <- distribution_options(inputs, model$input, tails = any(!is.null(threshold), probabilities < 1e-3, probabilities > 0.999))
  entries <- report("propagate", model, options = with_correlation(options, model$input$names), own = own)
  single <- function(values) if (is.matrix(values) && min(dim(values)) == 1L) drop(values) else values
  structure(lapply(entries, single), class = "gp_propagation")
}

print.gp_propagation <- function(x, ...) {
  cat(x$table)
  invisible(x)
}

plot.gp_propagation <- function(x, which = c("distribution", "tail"), output = 1L, ...) {
  plot_entries(x, unclass(x), output, list(plot = one_of(which, c("distribution", "tail"), "which")), list(...))
}

# A matrix of correlations that names its inputs may have them in any order, and leave some out.
with_correlation <- function(options, names) {
  given <- options[["correlation"]]
  if (is.data.frame(given)) given <- as.matrix(given)
  if (is.matrix(given) && is.numeric(given) && !is.null(colnames(given)) && nrow(given) == ncol(given)) {
    check_distinct(colnames(given), "columns of correlation")
    rows <- if (is.null(rownames(given))) colnames(given) else rownames(given)
    whole <- diag(length(names))
    whole[locate(rows, names, "input"), locate(colnames(given), names, "input")] <- given
    options$correlation <- whole
  }
  options
}
