# Sensitivity indices and effect curves, as data frames with rows for one output after another.

# The arrays of a report whose rows are labelled by the entry `axis`.
long_table <- function(entries, axis, label) {
  labels <- entries[[axis]]
  if (is.null(labels)) {
    return(NULL)
  }
  arrays <- Filter(function(values) identical(names(dimnames(values)), c(axis, "output_names")), entries)
  names(arrays) <- sub("^group_", "", names(arrays))
  keys <- list(output = rep(entries$output_names, each = length(labels)), rep(labels, length(entries$output_names)))
  names(keys)[2L] <- label
  table_of(c(keys, lapply(arrays, c)))
}

group_options <- function(groups, inputs) {
  if (length(groups) && !(is.list(groups) && has_names(groups))) {
    fail("groups must be a named list, as in list(shape = c(\"a\", \"b\"))", kind = "option")
  }
  one <- function(members, name) special("group", locate(members, inputs, "input"), name)
  do.call(c, unname(Map(one, groups, names(groups))))
}

# A table with the distributions that it assumes, and the library's print-out of it.
analysis <- function(table, entries, class) {
  laws <- `names<-`(entries$distributions, entries$input_names)
  ranking <- list(text = entries$table, of = c(table))
  structure(table, distributions = laws, dependence = entries$dependence, ranking = ranking, class = c(class, "data.frame"))
}

gp_sensitivity <- function(model, inputs = NULL, groups = NULL, ...) {
  own <- c(distribution_options(inputs, check_model(model)$input), group_options(groups, model$input$names))
  entries <- report("sensitivity", model, options = with_correlation(list(...), model$input$names), own = own)
  of_outputs <- c("output_grid", "output_mean", "output_variance", "unresolved", "error", "route")
  scalars <- entries[intersect(of_outputs, names(entries))]
  overall <- lapply(entries[startsWith(names(entries), "overall_")], c)
  names(overall) <- sub("^overall_", "", names(overall))
  structure(
    analysis(long_table(entries, "input_names", "input"), entries, "gp_sensitivity"),
    pairs = long_table(entries, "pair_names", "pair"),
    groups = long_table(entries, "group_names", "group"),
    overall = if (length(overall)) table_of(c(list(input = entries$input_names), overall)),
    outputs = table_of(c(list(output = entries$output_names), lapply(scalars, c)))
  )
}

print.gp_sensitivity <- print.gp_effects <- function(x, ...) {
  # The library's ranking holds only while the columns are as it gave them.
  ranking <- attr(x, "ranking")
  if (identical(c(x), ranking$of)) cat(ranking$text) else NextMethod()
  invisible(x)
}

# A part of the table is a plain data frame, to which the ranking and the pairs no longer belong.
`[.gp_sensitivity` <- function(x, ...) table_of(c(x))[...]

gp_effects <- function(model, inputs = NULL, pair = NULL, ...) {
  names <- check_model(model)$input$names
  if (is.numeric(pair)) pair <- names_of(pair, names, "input")
  options <- with_correlation(list(pair = pair, ...), names)
  entries <- report("effects", model, options = options, own = distribution_options(inputs, model$input))
  outputs <- entries$output_names
  categorical <- lengths(model$input$levels)[entries$input] > 0L
  grid <- list(
    input = names[entries$input], x = replace(c(entries$x), categorical, NA),
    level = replace(entries$level, !categorical, NA)
  )
  curves <- list(effect = entries$effect, lower = entries$effect_lower, upper = entries$effect_upper)
  keys <- c(list(output = rep(outputs, each = length(categorical))), lapply(grid, rep, length(outputs)))
  result <- analysis(table_of(c(keys, lapply(curves, c))), entries, "gp_effects")
  if (!is.null(pair)) {
    axis <- function(values, k) if (length(model$input$levels[[k]])) model$input$levels[[k]][values + 1] else c(values)
    axes <- Map(axis, list(x = entries$surface_x, y = entries$surface_y), entries$pair)
    z <- shape(c(entries$surface), model, lengths(axes, use.names = FALSE))
    attr(result, "surface") <- c(axes, list(z = z, inputs = names[entries$pair], outputs = outputs))
  }
  result
}
