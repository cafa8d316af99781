# Times the R package: scripts/hosts/r run benches/hosts/calls.R [FILE...]
# Without files it gives the overhead over the C call. With them it serves hosts.py.
here <- normalizePath(dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))))
source(file.path(here, "common.R"))

load_direct_calls <- function() {
  file.copy(file.path(here, "direct_from_r.c"), tempdir())
  code <- file.path(tempdir(), "direct_from_r")
  Sys.setenv(
    PKG_CPPFLAGS = paste0("-I", shQuote(file.path(here, c("..", "../../include"))), collapse = " "),
    PKG_LIBS = shQuote(dir(system.file("libs", package = "gpemu"), "^libgpemu", full.names = TRUE))
  )
  stopifnot(tools::Rcmd(c("SHLIB", paste0(code, ".c")), stdout = FALSE) == 0)
  dyn.load(paste0(code, .Platform$dynlib.ext))
}

# The two take turns, so that both meet the same state of the machine.
overhead <- function(label, direct, call, turns = 15) {
  best <- apply(replicate(turns, c(direct(), seconds(call, 0))), 1, min)
  extra <- if (best[1] < 1e-4) duration(best[2] - best[1]) else sprintf("%.1f%%", 100 * (best[2] / best[1] - 1))
  table_row(label, duration(best), extra)
}

overheads <- function() {
  load_direct_calls()
  runs <- simulated(300, 8)
  many <- simulated(10000, 8, seed = 2)
  model <- gp_fit(runs$x, runs$y)
  with_output <- cbind(runs$frame, y = runs$y)
  point <- unname(many$x[1, ])
  row <- many$frame[1, ]
  emulator <- as.function(model)
  direct_fit <- function() .Call("time_fit", runs$x, runs$y)
  direct <- function(x, sd, repeats = 1) function() .Call("time_predict", x, sd, repeats)

  table_head("300 runs, 8 inputs", "C", "R", "Overhead")
  overhead("Fit, matrix", direct_fit, function() gp_fit(runs$x, runs$y), turns = 7)
  overhead("Fit, formula", direct_fit, function() gp_fit(y ~ ., with_output), turns = 7)
  overhead("10,000 means, matrix", direct(many$x, FALSE), function() predict(model, many$x, "mean"))
  overhead("10,000 means, data frame", direct(many$x, FALSE), function() predict(model, many$frame, "mean"))
  overhead("10,000 means and sds, data frame", direct(many$x, TRUE), function() predict(model, many$frame))
  overhead("One mean, `as.function`", direct(t(point), FALSE, 500), function() emulator(point))
  overhead("One mean, `predict`", direct(t(point), FALSE, 500), function() predict(model, point, "mean"))
  overhead("One mean and sd, data frame", direct(t(point), TRUE, 50), function() predict(model, row))
}

time_calls <- function(file) {
  values <- readBin(file, "double", file.size(file) / 8)
  table <- matrix(values[-(1:2)], values[1])
  is_curve <- endsWith(file, "curves")
  runs <- seq_len(nrow(table) - if (is_curve) 100 else 1000)
  inputs <- seq_len(if (is_curve) 4 else ncol(table) - 1)
  x <- table[runs, inputs]
  y <- table[runs, -inputs]
  points <- table[-runs, inputs]
  point <- points[1, ]
  result <- table[nrow(x) + 1, -inputs]
  few <- points[1:100, ]
  correlation <- replace(diag(ncol(x)), c(2, ncol(x) + 1), 0.5)
  model <- left_out <- indices <- NULL
  drawn <- function(...) {
    pdf(paste0(file, ".pdf"))
    plot(...)
    dev.off()
  }
  calls <- list(
    "Fit" = function() model <<- gp_fit(x, y),
    "One mean" = function() predict(model, point, "mean"),
    "One mean and sd" = function() predict(model, point),
    "Means" = function() predict(model, points, "mean"),
    "With sds" = function() predict(model, points),
    "Paths" = function() if (is_curve) simulate(model, 100, newdata = point) else simulate(model, 10, newdata = few),
    "Leave-one-out" = function() left_out <<- gp_leave_one_out(model),
    "Indices" = function() indices <<- gp_sensitivity(model),
    "Suggest" = function() gp_suggest(model),
    "Intervals" = function() predict(model, points, level = 0.95),
    "Print" = function() capture.output(print(model)),
    "Plot a validation" = function() drawn(left_out),
    "Plot indices" = function() drawn(indices),
    "Plot a slice" = function() drawn(model, 1),
    "Add a run" = function() update(model, point, result, refit = FALSE),
    "Save and load" = function() {
      gp_save(model, paste0(file, ".json"))
      gp_load(paste0(file, ".json"))
    }
  )
  of_one_output <- list(
    "Design" = function() gp_design(nrow(x), ncol(x)),
    "Gradients" = function() gp_gradient(model, points),
    "Covariance" = function() gp_covariance(model, few),
    "Effects" = function() gp_effects(model),
    "Plot contours" = function() drawn(model, 1:2),
    "Cross-validate" = function() gp_cross_validate(model),
    "Propagate" = function() gp_propagate(model),
    "Dependent indices" = function() gp_sensitivity(model, correlation = correlation),
    "Suggest for a tail" = function() gp_suggest(model, goal = "probability", threshold = result)
  )
  if (!is_curve) calls <- c(calls, of_one_output)
  writeLines(paste(file, names(calls), suppressWarnings(vapply(calls, seconds, 0)), sep = "\t"))
}

if (!length(commandArgs(TRUE))) overheads()
for (file in commandArgs(TRUE)) time_calls(file)
