# Calibration to measurements.

# The inputs or outputs that columns of these names hold, or that a formula makes of them.
side_among <- function(side, names) {
  derived <- Filter(function(recipe) all(recipe$needs %in% names), side$derived)
  held <- side$names %in% c(names, unlist(lapply(derived, `[[`, "gives")))
  c(lapply(side[c("names", "levels", "like")], `[`, held), list(derived = derived, named = TRUE))
}

gp_calibrate <- function(model, x = NULL, y = NULL, inputs = NULL, points = NULL, ...) {
  given <- if (!is.null(x)) column_names(as_table(x, "x", row = TRUE))
  set <- side_among(check_model(model)$input, given)
  if (is.null(y)) {
    outputs <- side_among(model$output, given)
    if (!length(outputs$names)) fail("give the measurements as y, or as columns of x that are named as the outputs")
    y <- select_columns(outputs, x, "output")$table
  } else if (length(x)) {
    if (is.null(given)) fail("name the columns of x, which are the inputs that were set")
    locate(setdiff(given, unlist(lapply(set$derived, `[[`, "needs"))), model$input$names, "input")
  }
  y <- pack(as_table(y, "y", row = length(model$output$names) > 1L && !is.null(names(y))), "output")
  if (!length(set$names) && length(points)) fail("points are settings, but x sets no input")
  x <- if (length(set$names)) list(values = in_model_codes(x, set), options = list(input_names = set$names))
  options <- in_order(with_correlation(list(...), model$input$names), list(y$options$output_names))
  options$points <- in_model_codes(points, set)
  entries <- report("calibrate", model, x, y, options = options, own = distribution_options(inputs, model$input))
  result <- lapply(entries, function(values) if (NCOL(values) == 1L) drop(values) else values)
  result$input_sample <- unpack(entries$input_sample, model$input)
  result$draws <- result$input_sample[entries$inferred_names]
  structure(result, class = "gp_calibration")
}

print.gp_calibration <- function(x, ...) print.gp_propagation(x)

plot.gp_calibration <- function(x, which = c("pairs", "fit"), inputs = NULL, output = NULL, top = NULL, ...) {
  entries <- replace(unclass(x), c("draws", "input_sample"), list(data.matrix(x$draws), NULL))
  options <- list(plot = one_of(which, c("pairs", "fit"), "which"), along = inputs, top = top)
  plot_entries(x, entries, output, options, list(...))
}
