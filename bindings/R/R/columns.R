# Users' tables as the library's matrices, and back.

is_category <- function(values) is.factor(values) || is.character(values) || is.logical(values)

# A table as a list of vectors. A matrix inside it gives a vector for each of its columns.
columns_of <- function(x) {
  if (is.matrix(x)) {
    return(`names<-`(lapply(seq_len(ncol(x)), function(k) x[, k]), colnames(x)))
  }
  x <- as.list(x)
  for (k in rev(which(vapply(x, is.matrix, NA)))) {
    parts <- columns_of(x[[k]])
    suffixes <- if (has_names(parts)) names(parts) else seq_along(parts)
    names(parts) <- if (length(parts) == 1L) names(x)[k] else paste(names(x)[k], suffixes, sep = ".")
    x <- append(x[-k], parts, k - 1L)
  }
  x
}

# A matrix of numbers or a list of columns. A bare vector is a column, or else one `row`.
as_table <- function(x, role, row = FALSE) {
  if (is.null(x) || !(is.atomic(x) || is.list(x)) || length(dim(x)) > 2L) {
    fail(role, " must be a data frame, a matrix or a vector, not ", class(x)[1L])
  }
  if (is.matrix(x) && (is.numeric(x) || is.logical(x))) {
    x
  } else if (is.list(x) || is.matrix(x)) {
    columns_of(x)
  } else if (row) {
    as.list(x)
  } else {
    list(x)
  }
}

column_names <- function(table) if (is.matrix(table)) dimnames(table)[[2L]] else names(table)

column_count <- function(table) if (is.matrix(table)) ncol(table) else length(table)

# The names of the levels that `values` stand for. The number 2 stands for the level "2" or "2.0",
# and TRUE for "TRUE" or Julia's "true".
level_names <- function(values, levels) {
  names <- as.character(values)
  if (is.numeric(values) || is.logical(values)) {
    places <- match(values, suppressWarnings(as.vector(levels, mode(values))), incomparables = NA)
    names[!is.na(places)] <- levels[places[!is.na(places)]]
    names[is.na(values)] <- NA
  }
  names
}

levels_of <- function(values) {
  if (is.logical(values)) {
    c("FALSE", "TRUE")
  } else if (is.factor(values)) {
    levels(values)[!is.na(levels(values))]
  } else {
    sort(unique(enc2utf8(values)), method = "radix")
  }
}

# A table as `values`, a matrix of doubles, and the `options` that name its columns and levels.
# `known` has the model's levels for each column; without it the columns' own types decide.
pack <- function(table, role, known = NULL) {
  names <- column_names(table)
  options <- if (length(names)) `names<-`(list(names), paste0(role, "_names"))
  if (is.matrix(table) && !any(lengths(known))) {
    if (!is.double(table)) storage.mode(table) <- "double"
    return(list(values = table, options = options))
  }
  if (is.matrix(table)) table <- columns_of(table)
  # In new points, a single value fills its column.
  single <- lengths(table) == 1L & role == "input" & !is.null(known)
  if (!all(single)) table[single] <- lapply(table[single], rep, max(lengths(table)))
  rows <- unique(lengths(table, use.names = FALSE))
  if (length(rows) > 1L) fail("the ", role, "s differ in length: ", toString(rows))
  for (k in seq_along(table)) {
    values <- table[[k]]
    if (is.double(values) && !is.object(values) && !length(known[[k]])) next
    if (length(known[[k]]) && is.atomic(values)) values <- level_names(values, known[[k]])
    if (is.numeric(values) || is.logical(values) && (role == "output" || !is.null(known))) {
      table[[k]] <- as.double(values)
    } else if (is_category(values) && role == "input") {
      levels <- levels_of(values)
      table[[k]] <- match(as.character(values), levels) - 1
      if (length(levels)) options <- c(options, special("levels", k, levels))
    } else {
      label <- if (is.null(names)) k else quoted(names[k])
      fail(role, " ", label, " is of class ", class(values)[1L], ": convert it to numbers")
    }
  }
  list(values = .Call(C_bind_columns, table), options = options)
}

# The `table` of the columns of `x` that hold a model's inputs or outputs, and which each is.
select_columns <- function(side, x, role) {
  wanted <- side$names
  row <- length(wanted) > 1L || sum(names(x) == wanted, na.rm = TRUE) == 1L
  table <- as_table(x, if (role == "input") "the points" else "y", row)
  if (length(side$derived)) table <- derive(side, table, if (is.list(x)) Filter(is.matrix, as.list(x)))
  names <- column_names(table)
  used <- names %in% wanted
  if (is.null(names) || !side$named && !any(used)) {
    if (column_count(table) != length(wanted)) {
      fail("the model has ", length(wanted), " ", role, "s, but the data have ", column_count(table), " columns")
    }
    return(list(table = if (is.null(names)) table else unname(table), places = seq_along(wanted)))
  }
  absent <- !wanted %in% names
  if (any(absent)) fail("the data have no column named ", quoted(wanted[absent]))
  if (!all(used)) table <- if (is.matrix(table)) table[, used, drop = FALSE] else table[used]
  list(table = table, places = match(names[used], wanted))
}

# The usual points, doubles in the model's order, need no matching or conversion. Others give NULL.
plain_points <- function(x, wanted) {
  if (is.list(x)) {
    places <- match(names(x), wanted, 0L)
    if (identical(places[places > 0L], seq_along(wanted))) .Call(C_bind_columns, .subset(x, places > 0L))
  } else if (is.double(x) && is.matrix(x) && !is.object(x) && identical(dimnames(x)[[2L]], wanted)) {
    x
  }
}

conform <- function(model, x, role = "input") {
  side <- .subset2(model, role)
  if (role == "input" && .subset2(model, "plain") && !is.null(values <- plain_points(x, side$names))) {
    return(list(values = values))
  }
  found <- select_columns(side, x, role)
  pack(found$table, role, side$levels[found$places])
}

category_type <- function(values) if (is_category(values)) values[0L]

# Codes as the categories that the user gave: `like` is their category_type().
as_category <- function(codes, levels, like) {
  names <- levels[codes + 1]
  if (is.logical(like) || is.null(like) && identical(toupper(levels), c("FALSE", "TRUE"))) {
    as.logical(names)
  } else if (is.character(like)) {
    names
  } else {
    factor(names, levels, ordered = is.ordered(like))
  }
}

# A matrix of the library's points, as a data frame.
unpack <- function(points, inputs) {
  columns <- lapply(columns_of(points), unname)
  for (k in which(lengths(inputs$levels) > 0L)) {
    columns[[k]] <- as_category(columns[[k]], inputs$levels[[k]], inputs$like[[k]])
  }
  table_of(columns)
}
