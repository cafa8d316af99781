# Formulas. Each variable is one input or output, named as it was written. model.frame() is not
# used, since it drops rows with NA and takes a column that new data lack from the workspace.

formula_label <- function(expression) if (is.name(expression)) as.character(expression) else deparse1(expression)

# A name that is neither a column nor a value in the formula's environment is a slip, even after a minus.
check_variables <- function(variables, data, env) {
  for (name in setdiff(vapply(Filter(is.name, variables), as.character, ""), names(data))) {
    found <- get0(name, env)
    if (is.null(found) || is.function(found)) fail("the data have no column named ", quoted(name))
  }
}

# The expressions of the two sides, as named lists.
formula_sides <- function(formula, data) {
  if (length(formula) != 3L) fail("the formula needs the output on its left, as in y ~ .")
  # terms() warns of its own workings when a dot meets a name that the data lack.
  terms <- suppressWarnings(terms(formula, data = data))
  if (!is.null(attr(terms, "offset"))) fail("offset() is not supported: subtract it from the output")
  if (!attr(terms, "intercept")) fail("for a mean of zero, use trend = \"none\" and not - 1 in the formula")
  if (!length(attr(terms, "term.labels"))) fail("the formula has no inputs")
  variables <- as.list(attr(terms, "variables"))[-1L]
  used <- rowSums(attr(terms, "factors")) > 0
  if (used[1L]) fail("the output is on both sides of the formula")
  left <- variables[[1L]]
  outputs <- if (is.call(left) && identical(left[[1L]], quote(cbind))) as.list(left)[-1L] else list(left)
  check_variables(c(variables, outputs), data, environment(formula))
  lapply(list(input = variables[used], output = outputs), function(expressions) {
    labels <- vapply(expressions, formula_label, "")
    given <- nzchar(names(expressions))
    labels[given] <- names(expressions)[given]
    `names<-`(expressions, labels)
  })
}

# Evaluates one side. `derived` has a recipe for each expression that is not a plain column.
evaluate_side <- function(expressions, data, env) {
  values <- lapply(expressions, eval, data, env)
  made <- !mapply(identical, lapply(expressions, as.character), names(values))
  derived <- Map(recipe_for, expressions[made], values[made], names(values)[made], list(data), list(env))
  list(table = columns_of(values), derived = derived)
}

# How to work out the `value` of an expression again for new rows.
recipe_for <- function(expression, value, name, data, env) {
  variables <- sapply(all.vars(expression), simplify = FALSE, function(variable) {
    if (variable %in% names(data)) data[[variable]] else get0(variable, env)
  })
  needs <- Filter(function(values) NROW(values) == NROW(value), variables)
  # Constants are kept, since the workspace may change them or be gone.
  constants <- Filter(Negate(is.null), variables[setdiff(names(variables), names(needs))])
  coded <- Filter(function(values) inherits(values, c("factor", "difftime")), needs)
  columns <- columns_of(`names<-`(list(value), name))
  recipe <- list(
    call = makepredictcall(value, expression), env = list2env(constants, parent = env),
    needs = names(needs), like = lapply(coded, rows_of, 0L), gives = names(columns)
  )
  # A term such as x / max(x) changes with the rows beside it, which shows in its least or greatest value.
  changes <- function(row) {
    alone <- tryCatch(suppressWarnings(follow(recipe, lapply(needs, rows_of, c(row, row)))), error = function(e) NULL)
    cells <- function(columns, row) lapply(unname(columns), function(values) as.vector(values[row]))
    !is.null(alone) && !isTRUE(all.equal(cells(alone, 1L), cells(columns, row)))
  }
  extremes <- if (is.numeric(value) || is_category(value)) order(columns[[1L]])[c(1L, NROW(value))]
  c(recipe, list(needs_all_runs = any(vapply(extremes, changes, NA)), range = monotone_range(recipe, needs)))
}

rows_of <- function(values, rows) if (length(dim(values)) == 2L) values[rows, , drop = FALSE] else values[rows]

# The columns that a recipe makes of `data`. Factors first get the codes of the runs, and time
# differences their units, since as.numeric() reads those.
follow <- function(recipe, data) {
  as_in_runs <- function(values, like) {
    if (is.factor(like) && is_category(values)) {
      factor(values, union(levels(like), levels_of(values)), ordered = is.ordered(like))
    } else if (inherits(like, "difftime") && inherits(values, "difftime")) {
      `units<-`(values, units(like))
    } else {
      values
    }
  }
  data[names(recipe$like)] <- Map(as_in_runs, data[names(recipe$like)], recipe$like)
  columns_of(list(value = eval(recipe$call, data[recipe$needs], recipe$env)))
}

# Adds the columns, such as log(x1), that a formula made and that the table does not already hold.
# `matrices` are those that the table had as columns, which a formula may use whole.
derive <- function(side, table, matrices) {
  if (is.null(column_names(table))) {
    fail("name the columns: without names it is not clear whether they hold ", quoted(names(side$derived)))
  }
  table <- columns_of(table)
  data <- c(table, matrices)
  for (name in names(side$derived)) {
    recipe <- side$derived[[name]]
    absent <- setdiff(recipe$needs, names(data))
    needs_all_runs <- isTRUE(recipe$needs_all_runs)
    if (all(recipe$gives %in% names(data)) && (length(absent) || needs_all_runs)) next
    if (length(absent)) fail("the data have no column named ", quoted(absent), ", which ", name, " needs")
    if (needs_all_runs) {
      fail(
        name, " depends on all the runs together, so it would mean something else for new rows: ",
        "use scale() or fixed numbers in the formula, or give a column of that name"
      )
    }
    table[recipe$gives] <- follow(recipe, data)
  }
  table
}
