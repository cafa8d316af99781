# Calls of the library, its options and its conditions.

.onLoad <- function(libname, pkgname) {
  if (is.null(getOption("gpemu.progress"))) options(gpemu.progress = interactive())
}

fail <- function(..., kind = "input") {
  stop(errorCondition(paste0(...), class = c(paste0("gpemu_", kind, "_error"), "gpemu_error")))
}

quoted <- function(names) paste0("'", names, "'", collapse = ", ")

has_names <- function(values) !is.null(names(values)) && all(nzchar(names(values)))

check_distinct <- function(names, what) {
  if (anyDuplicated(names)) fail("two ", what, " are named ", quoted(names[anyDuplicated(names)]))
}

# `options` are the user's keywords. `x` and `y` come from pack(), with options of their own.
invoke <- function(name, model = NULL, x = NULL, y = NULL, extra = NULL, options = NULL, own = NULL) {
  if (length(options)) options <- keywords(options)
  own <- c(x$options, y$options, own, options)
  .Call(C_call_library, name, .subset2(model, "handle"), x$values, y$values, extra, own)
}

report <- function(...) {
  entries <- invoke(...)
  for (message in entries$warnings) warning(warningCondition(message, class = "gpemu_warning"))
  entries
}

# What users of lm() and its predict() try first. It goes by name, since `subset = a > 0` has no value here.
refuse_habits <- function(names) {
  advice <- c(
    se.fit = "predict() gives the columns sd, lower and upper",
    interval = "predict() gives the columns sd, lower and upper",
    subset = "give only the rows that you want, as in subset(data, ...)",
    na.action = "no row is ever dropped, so give na.omit(data)",
    weights = "give the noise of each run as noise_variance",
    progress = "set options(gpemu.progress = TRUE) or FALSE"
  )
  for (name in intersect(names, names(advice))) {
    fail("there is no argument '", name, "': ", advice[[name]], kind = "option")
  }
}

# match.arg(), with an error of the package's own class that names the argument.
one_of <- function(value, choices, name) {
  place <- if (identical(value, choices)) 1L else pmatch(value, choices)
  if (length(place) != 1L || is.na(place)) fail(name, " must be one of ", quoted(choices), kind = "option")
  choices[place]
}

# The user's keywords, as strings or doubles.
keywords <- function(options) {
  if (!has_names(options)) fail("options need names, as in kernel = \"matern52\"", kind = "option")
  for (k in seq_along(options)) {
    value <- options[[k]]
    if (is.factor(value)) {
      options[[k]] <- as.character(value)
    } else if (is.numeric(value) || is.logical(value)) {
      options[[k]] <- if (is.matrix(value)) value + 0 else as.double(value)
    } else if (!is.character(value) && !is.null(value)) {
      fail("the option '", names(options)[k], "' must be numbers or strings, not ", class(value)[1L], kind = "option")
    }
  }
  options[!vapply(options, is.null, NA)]
}

# A "levels", "distribution" or "group" option, about the inputs at `places`. `words` are the levels,
# the kind or the group's name.
special <- function(name, places, words, numbers = NULL) {
  `names<-`(list(list(as.integer(places), as.character(words), as.double(numbers))), name)
}

as_count <- function(value, name) {
  whole <- is.numeric(value) && isTRUE(value >= 0 & value <= .Machine$integer.max & value == trunc(value))
  if (!whole) fail(name, " must be a whole number from 0 to ", .Machine$integer.max)
  as.integer(value)
}

# The places of `which`, names or numbers, among the model's inputs or outputs.
locate <- function(which, names, what) {
  places <- if (is.numeric(which)) match(which, seq_along(names)) else match(which, names)
  if (anyNA(places)) {
    fail("the model has no ", what, " ", quoted(which[is.na(places)]), "; it has ", quoted(names))
  }
  places
}

names_of <- function(which, names, what) if (!is.null(which)) names[locate(which, names, what)]

# data.frame(), without its cost and its changes to names.
table_of <- function(columns, rows = NROW(columns[[1L]]), class = NULL) {
  attributes(columns) <- list(names = names(columns), class = c(class, "data.frame"), row.names = .set_row_names(rows))
  columns
}

gp_options <- function() table_of(invoke("options"))

gp_version <- function() .Call(C_library_version)
