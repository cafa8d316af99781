# Fitting, and the model as an R value.

gp_fit <- function(x, ...) {
  if (...length()) refuse_habits(...names())
  UseMethod("gp_fit")
}

gp_fit.formula <- function(formula, data = NULL, ...) {
  if (is.matrix(data)) data <- as.data.frame(data)
  if (!is.null(data) && !is.list(data)) fail("data must be a data frame, not ", class(data)[1L])
  check_distinct(names(data), "columns")
  sides <- lapply(formula_sides(formula, data), evaluate_side, data, environment(formula))
  fit_tables(sides$input, sides$output, ...)
}

gp_fit.default <- function(x, y, ...) {
  if (missing(y) && "formula" %in% ...names()) {
    return(gp_fit.formula(data = x, ...))
  }
  if (missing(y)) fail("give the outputs as y, or use a formula such as gp_fit(y ~ ., data)")
  if (inherits(y, "formula")) {
    return(gp_fit.formula(y, x, ...))
  }
  x <- as_table(x, "x")
  if (is.character(y) && length(y) && all(y %in% column_names(x))) {
    x <- columns_of(x)
    check_distinct(names(x), "columns")
    return(fit_tables(list(table = x[setdiff(names(x), y)]), list(table = x[y]), ...))
  }
  fit_tables(list(table = x), list(table = as_table(y, "y")), ...)
}

fit_tables <- function(input, output, ..., inputs = NULL) {
  sides <- lapply(list(input = input, output = output), function(side) {
    list(named = !is.null(column_names(side$table)), derived = side$derived)
  })
  if (is.list(input$table)) sides$input$like <- lapply(input$table, category_type)
  x <- pack(input$table, "input")
  y <- pack(output$table, "output")
  options <- list(...)
  own <- NULL
  if (length(inputs) || length(options[["correlation"]])) {
    columns <- columns_of(input$table)
    names <- if (sides$input$named) names(columns) else paste0("x", seq_along(columns))
    levels <- lapply(columns, function(values) if (is.list(input$table) && is_category(values)) levels_of(values))
    own <- distribution_options(inputs, list(names = names, levels = levels, derived = input$derived), tails = TRUE)
    options <- with_correlation(options, names)
  }
  axes <- lapply(list(input$table, output$table), column_names)
  options <- in_order(with_gradients(options, axes[[1L]], axes[[2L]]), axes)
  new_model(invoke("fit", x = x, y = y, options = options, own = own), sides)
}

# Gradients as a matrix with the outputs side by side. They may come as gp_gradient() gives them, as a list
# with a table for each output, or as columns that are named by input, where one that is left out is unknown.
with_gradients <- function(options, inputs, outputs) {
  of_output <- function(slopes) {
    is_row <- is.atomic(slopes) && is.null(dim(slopes)) && any(names(slopes) %in% inputs)
    slopes <- if (is_row) t(slopes) else if (is.list(slopes)) do.call(cbind, slopes) else slopes
    names <- colnames(slopes)
    # Repeated names are those of several outputs.
    if (!any(names %in% inputs) || anyDuplicated(names) && identical(names, rep_len(inputs, length(names)))) {
      return(unname(slopes))
    }
    check_distinct(names, "columns of gradients")
    if (!all(inputs %in% names)) locate(names, inputs, "input")
    unname(slopes[, match(inputs, names), drop = FALSE])
  }
  given <- options[["gradients"]]
  if (length(dim(given)) == 3L) given <- asplit(given, 3L)
  parts <- if (is.list(given) && all(lengths(lapply(given, dim)) == 2L)) given else list(given)
  if (has_names(parts) && setequal(names(parts), outputs)) parts <- parts[outputs]
  if (length(given)) options$gradients <- Reduce(cbind, lapply(parts, of_output))
  options
}

# Options that are labelled by one of `axes`, the names of the inputs or outputs, are put in its order.
in_order <- function(options, axes) {
  arrange <- function(value, name) {
    places <- function(labels, count) {
      for (axis in axes) if (length(labels) && identical(sort(labels), sort(axis))) return(match(axis, labels))
      named <- Find(function(axis) any(labels %in% axis), axes)
      # Some terms of a trend have the names of inputs.
      if (length(named) && !startsWith(name, "trend")) {
        fail(name, " has values for ", quoted(labels), ", but needs them for ", quoted(named), kind = "option")
      }
      seq_len(count)
    }
    if (is.data.frame(value)) value <- as.matrix(value)
    if (is.matrix(value)) {
      value[places(rownames(value), nrow(value)), places(colnames(value), ncol(value)), drop = FALSE]
    } else if (is.numeric(value)) {
      value[places(names(value), length(value))]
    } else {
      value
    }
  }
  if (has_names(options)) Map(arrange, options, names(options)) else options
}

# R cannot see the library's memory, so a loop of fits would never prompt it to free old models.
# They are collected whenever the factorisations made since the last time pass 128 MB.
note_memory <- local({
  made <- 0
  function(about) {
    made <<- made + 8 * about$site_count[1L]^2 * length(about$variance)
    if (made > 2^27) {
      made <<- 0
      gc(full = FALSE)
    }
  }
})

# `sides` has what the library does not keep about the inputs and outputs: how R gave them.
new_model <- function(handle, sides) {
  # Reading a reference to the namespace loads the package, so a worker needs no library() call.
  model <- list(handle = handle, package = topenv())
  about <- report("describe", model)
  note_memory(about)
  inputs <- seq_along(about$input_names)
  levels <- unname(split(about$levels, factor(rep(inputs, about$level_counts), inputs)))
  sides$input[c("names", "levels")] <- list(about$input_names, levels)
  sides$output$names <- about$output_names
  # The points of a plain model can go to the library as they are.
  model <- c(model, sides, list(plain = !length(about$levels) && !length(sides$input$derived)))
  class(model) <- "gp_model"
  model
}

check_model <- function(model) {
  if (!inherits(model, "gp_model")) fail("model must come from gp_fit() or gp_load()")
  model
}

file_name <- function(file) {
  if (!is.character(file) || length(file) != 1L || is.na(file)) fail("file must be one path")
  path.expand(file)
}

gp_save <- function(model, file) {
  invoke("save", check_model(model), extra = file_name(file))
  invisible(model)
}

gp_load <- function(file) {
  model <- new_model(invoke("load", extra = file_name(file)), list(input = list(), output = list()))
  model$input$named <- !identical(model$input$names, paste0("x", seq_along(model$input$names)))
  model$output$named <- !all(grepl("^y[0-9]*$", model$output$names))
  model
}

gp_describe <- function(model) invoke("describe", check_model(model))

gp_runs <- function(model) {
  runs <- invoke("runs", check_model(model))
  table_of(c(unpack(runs$x, model$input), unpack(runs$y, NULL)))
}

gp_likelihood <- function(model, ...) {
  by_output(report("likelihood", check_model(model), options = list(...)), "minus_two_log_likelihood")
}

# The arrays of a report. They become vectors if there is one output, or if they are `scalars`.
by_output <- function(entries, scalars) {
  arrays <- lapply(Filter(is.matrix, entries), function(values) {
    if (ncol(values) == 1L) `names<-`(c(values), rownames(values)) else `dimnames<-`(values, unname(dimnames(values)))
  })
  arrays[scalars] <- lapply(arrays[scalars], drop)
  arrays
}

coef.gp_model <- function(object, ...) {
  scalars <- c("variance", "nugget", "noise_sd")
  all <- by_output(gp_describe(object), scalars)
  all[intersect(c("length_scales", "theta", "trend_coefficients", scalars), names(all))]
}

sigma.gp_model <- function(object, ...) coef(object)$noise_sd

nobs.gp_model <- function(object, ...) as.integer(gp_describe(object)$run_count)

logLik.gp_model <- function(object, ...) {
  about <- gp_describe(object)
  value <- -sum(about$minus_two_log_likelihood) / 2
  structure(value, df = sum(about$parameter_count), nobs = nobs(object), class = "logLik")
}

# By default all.equal() passes any two external pointers.
all.equal.gp_model <- function(target, current, ...) {
  contents <- function(model) if (inherits(model, "gp_model")) c(gp_describe(model), invoke("runs", model))
  all.equal(contents(target), contents(current), ...)
}

print.gp_model <- function(x, ...) {
  writeLines(gp_describe(x)$summary)
  invisible(x)
}

summary.gp_model <- function(object, ...) {
  about <- gp_describe(object)
  left_out <- gp_leave_one_out(object, ...)
  parts <- list(text = about$summary, coefficients = coef(object), leave_one_out = left_out, warnings = about$warnings)
  structure(parts, class = "summary.gp_model")
}

print.summary.gp_model <- function(x, digits = 4L, ...) {
  writeLines(x$text)
  titles <- c(length_scales = "Length scales", trend_coefficients = "Trend", variance = "Process variance")
  many <- length(x$leave_one_out$outputs) > 5L
  if (many) cat("\ncoef() gives the length scales, trend and variance of each output.\n")
  for (name in names(titles)[!many & lengths(x$coefficients[names(titles)]) > 0L]) {
    cat("\n", titles[[name]], ":\n", sep = "")
    print(x$coefficients[[name]], digits = digits)
  }
  cat("\n")
  print(x$leave_one_out)
  writeLines(sprintf("Warning: %s", x$warnings))
  invisible(x)
}
