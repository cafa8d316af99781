# Distributions of inputs. The library checks their parameters.

distribution <- function(kind, ...) {
  parameters <- list(...)
  if (!all(vapply(parameters, function(value) is.numeric(value) && length(value) == 1L, NA))) {
    fail("each parameter of a ", kind, " distribution must be one number", kind = "option")
  }
  structure(list(kind = kind, values = unlist(parameters, use.names = FALSE)), class = "gp_distribution")
}

gp_uniform <- function(low, high) distribution("uniform", low, high)
gp_normal <- function(mean, sd) distribution("normal", mean, sd)
gp_truncated_normal <- function(mean, sd, low = -Inf, high = Inf) distribution("truncated_normal", mean, sd, low, high)
gp_log_normal <- function(meanlog, sdlog) distribution("log_normal", meanlog, sdlog)
gp_log_uniform <- function(low, high) distribution("log_uniform", low, high)
gp_triangular <- function(low, mode, high) distribution("triangular", low, mode, high)
gp_beta <- function(shape1, shape2, low = 0, high = 1) distribution("beta", shape1, shape2, low, high)
gp_gumbel <- function(location, scale) distribution("gumbel", location, scale)
gp_weibull <- function(shape, scale) distribution("weibull", shape, scale)
gp_gamma <- function(shape, scale) distribution("gamma", shape, scale)
gp_exponential <- function(rate) distribution("exponential", rate)
gp_integer <- function(low, high) distribution("integer", low, high)
gp_fixed <- function(value) `[[<-`(gp_values(value), "kind", "fixed")

gp_values <- function(values, weights = NULL) {
  if (!is.numeric(values) && !is_category(values)) fail("values must be numbers or levels", kind = "option")
  if (!is.null(weights) && (!is.numeric(weights) || length(weights) != length(values))) {
    fail("give one weight for each value", kind = "option")
  }
  kind <- if (is.null(weights)) "sample" else "weighted"
  structure(list(kind = kind, values = values, weights = weights), class = "gp_distribution")
}

print.gp_distribution <- function(x, ...) {
  weights <- if (length(x$weights)) c("; weights ", toString(x$weights, width = 30L))
  cat(x$kind, "(", toString(x$values, width = 60L), weights, ")\n", sep = "")
  invisible(x)
}

# The shorthands: some levels, a fixed value, whole numbers as in 1:4, or a range.
as_distribution <- function(value, name, categorical) {
  if (inherits(value, "gp_distribution")) {
    value
  } else if (categorical || is_category(value) || is.numeric(value) && length(value) == 1L) {
    gp_values(value)
  } else if (is.integer(value) && length(value) && isTRUE(all(diff(value) == 1L))) {
    gp_integer(value[[1L]], value[[length(value)]])
  } else if (is.numeric(value) && length(value) == 2L) {
    gp_uniform(value[[1L]], value[[2L]])
  } else {
    fail("give input '", name, "' a range, one value, or a distribution such as gp_values()", kind = "option")
  }
}

# Values of one input as the library takes them: numbers, or the codes of its `levels`.
as_codes <- function(values, levels, name) {
  if (!length(levels)) {
    if (!is.numeric(values)) fail("input '", name, "' takes numbers, not ", class(values)[1L])
    return(values)
  }
  codes <- match(level_names(values, levels), levels) - 1
  if (anyNA(codes)) fail("input '", name, "' has no level ", quoted(values[is.na(codes)][1L]))
  codes
}

# The options for a list of distributions, which is named by input or else has one for each.
distribution_options <- function(given, inputs, tails = FALSE) {
  if (!length(given)) {
    return(NULL)
  }
  whole <- is.null(names(given)) && length(given) == length(inputs$names)
  if (!is.list(given) || inherits(given, "gp_distribution") || !(whole || has_names(given))) {
    fail("inputs must be a list that is named by input, as in list(a = gp_normal(0, 1))", kind = "option")
  }
  recipes <- reversible(inputs)
  for (k in which(names(given) %in% names(recipes))) {
    recipe <- recipes[[names(given)[k]]]
    given[[k]] <- transformed_law(as_distribution(given[[k]], recipe$needs, FALSE), recipe, tails)
    names(given)[k] <- recipe$gives
  }
  check_distinct(names(given), "inputs")
  one <- function(value, k) {
    levels <- inputs$levels[[k]]
    law <- as_distribution(value, inputs$names[k], length(levels) > 0L)
    if (law$kind %in% c("fixed", "sample", "weighted")) law$values <- as_codes(law$values, levels, inputs$names[k])
    special("distribution", k, law$kind, c(law$values, law$weights))
  }
  places <- if (whole) seq_along(given) else locate(names(given), inputs$names, "input")
  do.call(c, unname(Map(one, given, places)))
}
