# What a model says at new points, and how well it says it.

# The points to predict at; by default, the runs.
points_of <- function(model, newdata) {
  if (missing(newdata)) list(values = invoke("runs", model)$x) else conform(model, newdata)
}

# Results whose last axis is over the outputs. It is dropped if there is only one.
shape <- function(values, model, dim, names = vector("list", length(dim))) {
  outputs <- .subset2(model, "output")$names
  if (length(outputs) > 1L) {
    # Unlike array(), this copies no values.
    `attributes<-`(values, list(dim = c(dim, length(outputs)), dimnames = c(names, list(outputs))))
  } else if (length(dim) > 1L) {
    array(values, dim, if (any(lengths(names))) names)
  } else {
    values
  }
}

predict.gp_model <- function(object, newdata, type = c("interval", "mean"), ...) {
  if (!identical(type, "mean")) type <- one_of(type, c("interval", "mean"), "type")
  if (type == "mean" && !missing(newdata) && !...length() && .subset2(object, "plain")) {
    mean <- .Call(C_quick_mean, .subset2(object, "handle"), newdata)
    if (!is.null(mean)) {
      return(mean)
    }
  }
  if (...length()) refuse_habits(...names())
  x <- points_of(object, newdata)
  rows <- dim(x$values)[1L]
  results <- invoke(type, object, x, options = list(...))
  if (type == "mean") {
    return(shape(results[[1L]], object, rows))
  }
  if (length(results[[1L]]) != rows || !rows) results[1:4] <- lapply(results[1:4], shape, object, rows)
  names(results) <- c("mean", "sd", "lower", "upper", "outside")
  table_of(results, rows)
}

fitted.gp_model <- function(object, ...) predict(object, type = "mean")

residuals.gp_model <- function(object, ...) c(invoke("runs", object)$y) - fitted(object)

as.function.gp_model <- function(x, ...) {
  model <- x
  handle <- model$handle
  plain <- model$plain
  function(x) {
    mean <- if (plain) .Call(C_quick_mean, handle, x)
    if (is.null(mean)) predict.gp_model(model, x, "mean") else mean
  }
}

gp_gradient <- function(model, newdata, of = c("mean", "sd"), ...) {
  x <- points_of(check_model(model), newdata)
  of <- one_of(of, c("mean", "sd"), "of")
  slopes <- invoke(paste0(of, "_gradient"), model, x, options = list(...))[[1L]]
  inputs <- .subset2(model, "input")$names
  shape(slopes, model, c(nrow(x$values), length(inputs)), list(NULL, inputs))
}

gp_covariance <- function(model, newdata, ...) {
  x <- points_of(check_model(model), newdata)
  shape(invoke("covariance", model, x, options = list(...))[[1L]], model, rep(nrow(x$values), 2L))
}

# A seed for the library from R's stream, which is left as it was if `seed` is given.
draw_seed <- function(seed) {
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) runif(1L)
  state <- before <- get(".Random.seed", globalenv())
  if (!is.null(seed)) {
    on.exit(assign(".Random.seed", before, globalenv()))
    set.seed(seed)
    state <- structure(seed, kind = as.list(RNGkind()))
  }
  list(value = sample.int(.Machine$integer.max, 1L), state = state)
}

simulate.gp_model <- function(object, nsim = 1, seed = NULL, newdata, ...) {
  if (is.list(nsim) || is.matrix(nsim)) fail("name the points, as in simulate(model, newdata = points)")
  x <- points_of(object, newdata)
  nsim <- as_count(nsim, "nsim")
  seed <- draw_seed(seed)
  paths <- invoke("simulate", object, x, extra = nsim, options = list(seed = seed$value, ...))[[1L]]
  rows <- nrow(x$values)
  dim(paths) <- c(rows * nsim, length(object$output$names))
  columns <- lapply(seq_len(nsim) - 1L, function(k) shape(c(paths[k * rows + seq_len(rows), ]), object, rows))
  names(columns) <- sprintf("sim_%d", seq_len(nsim))
  `attr<-`(table_of(columns, rows), "seed", seed$state)
}

new_validation <- function(entries) {
  storage.mode(entries$worst_runs) <- "integer"
  arrays <- by_output(entries[names(entries) != "index_base"], c("rmse", "q2", "coverage"))
  words <- list(outputs = entries$output_names, summary = c(entries$title, entries$summary), table = entries$table)
  structure(c(arrays, words), class = "gp_validation")
}

gp_leave_one_out <- function(model, ...) {
  new_validation(report("leave_one_out", check_model(model), options = list(...)))
}

gp_cross_validate <- function(model, ...) {
  entries <- report("cross_validate", check_model(model), options = list(...))
  replace(new_validation(entries), c("fold", "kept_together"), list(as.integer(entries$fold), entries$kept_together))
}

# New runs: the outputs are `y`, or else columns of `newdata`.
new_runs <- function(model, newdata, y) {
  x <- conform(check_model(model), newdata)
  if (is.null(y)) {
    y <- as_table(newdata, "newdata", row = TRUE)
    if (is.null(column_names(y))) fail("give the outputs as y, or as named columns of newdata")
    model$output$named <- TRUE
  }
  list(x = x, y = conform(model, y, "output"))
}

gp_validate <- function(model, newdata, y = NULL, ...) {
  runs <- new_runs(model, newdata, y)
  new_validation(report("validate", model, runs$x, runs$y, options = list(...)))
}

print.gp_validation <- function(x, ...) {
  cat(x$table)
  invisible(x)
}

as.data.frame.gp_validation <- function(x, row.names = NULL, optional = FALSE, ...) {
  runs <- if (is.null(x[["rows"]])) seq_len(NROW(x$mean)) else as.integer(x$rows)
  keys <- list(output = rep(x$outputs, each = length(runs)), run = rep(runs, length(x$outputs)))
  keys$fold <- rep(x[["fold"]], length(x$outputs))
  as.data.frame(table_of(c(keys, lapply(x[c("observed", "mean", "sd", "standardized_error")], c))), row.names)
}
