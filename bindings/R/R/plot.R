# The plot methods. Each asks the library for a figure, and hands a result back to it as a report's entries.

plot_entries <- function(x, entries, output, options, theirs) {
  if (!is.null(output)) options$output <- names_of(output, entries$output_names, "output")
  draw_figure(invoke("plot", extra = keywords(entries), options = options), theirs)
  invisible(x)
}

plot.gp_model <- function(x, along = NULL, at = list(), output = NULL, level = NULL, noise_only = FALSE,
                          which = c("slice", "curve"), ...) {
  which <- one_of(which, c("slice", "curve"), "which")
  if (is.null(along) && which == "slice") {
    return(plot(gp_leave_one_out(x, level = level), output = output, ...))
  }
  names <- x$input$names
  if (length(at) && (!has_names(at) || any(lengths(at) != 1L))) fail("at must have one named value for an input")
  held <- rep(NA_real_, length(names))
  for (k in locate(names(at), names, "input")) held[k] <- as_codes(at[[names[k]]], x$input$levels[[k]], names[k])
  limits <- lapply(list(...)[c("xlim", "ylim")[seq_along(along)]], function(ends) c(ends, NA, NA)[1:2])
  options <- list(plot = which, at = held, limits = unlist(limits), level = level, noise_only = noise_only)
  if (!is.null(along)) options$along <- names_of(along, names, "input")
  if (!is.null(output)) options$output <- names_of(output, x$output$names, "output")
  draw_figure(invoke("plot_slice", x, options = options), list(...))
  invisible(x)
}

plot.gp_validation <- function(x, output = NULL, which = NULL, top = NULL, ...) {
  if (!is.null(which)) which <- one_of(which, c("validation", "curves"), "which")
  entries <- c(x, list(output_names = x$outputs, title = x$summary[1L]))
  plot_entries(x, entries, output, list(plot = which, top = top), list(...))
}

plot.gp_sensitivity <- function(x, which = NULL, output = NULL, top = NULL, ...) {
  groups <- attr(x, "groups")
  prefixed <- function(table, prefix) `names<-`(as.list(table), sprintf("%s_%s", prefix, names(table)))
  entries <- c(
    Filter(is.numeric, c(x, attr(x, "pairs"), prefixed(groups, "group"), prefixed(attr(x, "overall"), "overall"))),
    lapply(list(input_names = x$input, output_names = x$output, group_names = groups$group), unique),
    list(distributions = attr(x, "distributions"), dependence = attr(x, "dependence")),
    list(output_grid = attr(x, "outputs")$output_grid)
  )
  if (!is.null(which)) which <- one_of(which, c("indices", "interactions", "groups", "index_curves"), "which")
  plot_entries(x, entries, output, list(plot = which, top = if (!is.null(top)) min(top, 1e9)), list(...))
}

plot.gp_effects <- function(x, inputs = NULL, output = 1L, ...) {
  grid <- x[x$output == x$output[1L], ]
  names <- unique(grid$input)
  surface <- attr(x, "surface")
  entries <- list(
    input_names = names, output_names = unique(x$output), distributions = attr(x, "distributions")[names],
    input = match(grid$input, names), x = grid$x, level = replace(grid$level, is.na(grid$level), ""),
    effect = x$effect, effect_lower = x$lower, effect_upper = x$upper,
    pair = match(surface$inputs, names), surface = surface$z, dependence = attr(x, "dependence")
  )
  plot_entries(x, entries, output, list(along = names_of(inputs, names, "input")), list(...))
}
