# The simulator loop: the first runs, the next ones, and adding their results.

gp_design <- function(count, inputs, seed = NULL, ...) {
  if (is.character(inputs)) inputs <- sapply(inputs, function(name) c(0, 1), simplify = FALSE)
  if (inherits(inputs, "gp_distribution") || is.numeric(inputs) && length(inputs) == 2L) inputs <- list(inputs)
  if (!is.list(inputs) && length(inputs) != 1L) {
    fail("inputs must be a list, as in list(a = c(0, 1), metal = c(\"tin\", \"brass\"))", kind = "option")
  }
  sizes <- c(as_count(count, "count"), if (is.list(inputs)) length(inputs) else as_count(inputs, "inputs"))
  if (!is.list(inputs)) inputs <- list()
  values <- lapply(inputs, function(input) if (inherits(input, "gp_distribution")) input$values else input)
  side <- list(
    names = if (is.null(names(inputs))) seq_along(inputs) else names(inputs),
    levels = lapply(values, function(values) if (is_category(values)) levels_of(values)),
    like = lapply(values, category_type)
  )
  own <- distribution_options(unname(inputs), side)
  for (k in which(lengths(side$levels) > 0L)) own <- c(own, special("levels", k, side$levels[[k]]))
  options <- list(input_names = names(inputs), seed = draw_seed(seed)$value, ...)
  if (!is.null(names(inputs))) options <- with_constraints(with_correlation(options, names(inputs)), names(inputs))
  unpack(report("design", extra = sizes, options = options, own = own)$points, side)
}

# Points in the model's own order and codes, so that two tables need no description of their own.
in_model_codes <- function(points, inputs) {
  if (is.null(points)) {
    return(NULL)
  }
  found <- select_columns(inputs, points, "input")
  check_distinct(inputs$names[found$places], "columns")
  pack(unname(Map(as_codes, columns_of(found$table)[order(found$places)], inputs$levels, inputs$names)), "input")$values
}

# A row for each of `names`, from values that name some of them. The others get the `default`.
filled_out <- function(given, names, default, what) {
  if (is.matrix(given) && !is.null(rownames(given))) given <- asplit(given, 1L)
  if (!has_names(given)) {
    return(given)
  }
  check_distinct(names(given), paste0(what, "s"))
  if (any(lengths(given) != length(default))) fail("each ", what, " takes ", c("one number", "a low and a high")[length(default)], kind = "option")
  rows <- matrix(default, length(names), length(default), byrow = TRUE)
  rows[locate(names(given), names, what), ] <- do.call(rbind, as.list(given))
  rows
}

# Constraints may be named vectors, such as c(a = 1, b = -1, high = 0), in a list or as the rows of a matrix.
with_constraints <- function(options, names) {
  given <- options[["input_constraints"]]
  if (!is.null(colnames(given))) given <- asplit(as.matrix(given), 1L)
  if (is.numeric(given) && has_names(given)) given <- list(given)
  row <- function(values) {
    if (!has_names(values)) {
      return(values)
    }
    replace(c(numeric(length(names)), -Inf, Inf), locate(names(values), c(names, "low", "high"), "input"), values)
  }
  if (is.list(given)) options$input_constraints <- do.call(rbind, lapply(unname(given), row))
  options
}

gp_suggest <- function(model, count = 1L, inputs = NULL, candidates = NULL, pending = NULL, output = NULL,
                       input_sample = NULL, ...) {
  tables <- list(candidates = candidates, pending = pending, input_sample = input_sample)
  tables <- lapply(tables, in_model_codes, check_model(model)$input)
  if (is.numeric(output)) output <- model$output$names[locate(output, model$output$names, "output")]
  options <- with_correlation(c(tables, list(output = output, ...)), model$input$names)
  options <- with_constraints(options, model$input$names)
  options$directions <- filled_out(options[["directions"]], model$output$names, 0, "output")
  options$output_bounds <- filled_out(options[["output_bounds"]], model$output$names, c(-Inf, Inf), "output")
  own <- distribution_options(inputs, model$input, tails = identical(options$goal, "probability"))
  entries <- report("suggest", model, extra = as_count(count, "count"), options = options, own = own)
  rows <- as.integer(entries$candidate_rows)
  if (is.data.frame(candidates)) {
    points <- candidates[rows, , drop = FALSE]
  } else {
    points <- in_own_units(unpack(entries$points, model$input), model$input)
    if (length(rows)) row.names(points) <- make.unique(as.character(rows))
  }
  if (!is.null(options$costs)) attr(points, "fidelities") <- as.integer(entries$fidelities)
  tail <- entries[grep("^(below|above|doubt|settled|advice)", names(entries))]
  if (!is.null(entries$settled)) attr(points, "probability") <- lapply(tail, c)
  if (!is.null(entries$best_rows)) {
    entries$best_rows <- as.integer(entries$best_rows)
    attr(points, "search") <- structure(lapply(entries, drop), class = "gp_search")
  }
  points
}

gp_best <- function(model, inputs = NULL, ...) {
  search <- attr(gp_suggest(model, 0L, inputs, ...), "search")
  if (is.null(search)) fail("give a goal of \"minimum\", \"maximum\" or \"pareto\"", kind = "option")
  search
}

print.gp_search <- function(x, ...) {
  writeLines(x$advice)
  invisible(x)
}

plot.gp_search <- function(x, which = NULL, ...) {
  if (!is.null(which)) which <- one_of(which, c("progress", "front"), "which")
  plot_entries(x, Filter(length, unclass(x)), NULL, list(plot = which), list(...))
}

update.gp_model <- function(object, newdata, y = NULL, ...) {
  if (missing(newdata) || inherits(newdata, "formula")) {
    fail("update() adds the runs in newdata; to change the formula or the options, call gp_fit() again")
  }
  runs <- new_runs(object, newdata, y)
  axes <- list(object$input$names, object$output$names)
  options <- in_order(with_gradients(list(...), axes[[1L]], axes[[2L]]), axes)
  new_model(invoke("update", object, runs$x, runs$y, options = options), object[c("input", "output")])
}
