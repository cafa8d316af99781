expected <- predict(model_B, new_points)

test_that("a model survives serialization, with the bytes of its file", {
  gp_save(model_B, file <- tempfile())
  bytes <- readBin(file, "raw", file.size(file))
  for (version in 2:3) {
    stream <- serialize(gp_fit(y ~ ., B), NULL, version = version)
    expect_length(grepRaw(bytes, stream, fixed = TRUE), 1)
    twice <- unserialize(serialize(unserialize(stream), NULL))
    expect_identical(predict(twice, new_points), expected)
  }
  expect_identical(predict(gp_load(file), new_points), expected)
  expect_true(all.equal(gp_load(file), model_B))
  expect_type(all.equal(gp_fit(y ~ ., B[-1, ]), model_B), "character")
})

test_that("a new process reads models without library()", {
  model <- gp_fit(exp(y) ~ sqrt(a) + b + metal + coated, runs <- mixed_runs())
  saveRDS(list(model, runs[1:3, ], predict(model, runs[1:3, ]), new_points, expected), rds <- tempfile())
  gp_save(model_B, json <- tempfile())
  expect_identical("TRUE TRUE", in_new_process(bquote({
    kept <- readRDS(.(rds))
    same <- identical(predict(kept[[1]], kept[[2]]), kept[[3]])
    writeLines(paste(same, identical(predict(gpemu::gp_load(.(json)), kept[[4]]), kept[[5]])))
  })))
})

test_that("forked and socket workers use, fit and return models", {
  runs <- smooth_runs(400)
  fit <- function(runs) gpemu::gp_fit(runs[1:2], runs$y, method = "ml", kernel = "matern52", threads = 2)
  environment(fit) <- globalenv()
  here <- predict(fit(runs), new_points)
  forked <- parallel::mclapply(list(runs, runs), fit, mc.cores = 2)
  expect_identical(lapply(forked, predict, new_points), list(here, here))

  cluster <- parallel::makeCluster(1)
  on.exit(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, eval, call(".libPaths", .libPaths()))
  expect_identical(parallel::clusterCall(cluster, predict, model_B, new_points)[[1]], expected)
  expect_identical(predict(parallel::clusterCall(cluster, fit, runs)[[1]], new_points), here)
})

test_that("a damaged file or model is an error", {
  gp_save(model_B, file <- tempfile())
  text <- readLines(file)
  writeLines(substr(text, 1, 200), file)
  expect_error(gp_load(file), class = "gpemu_format_error")
  writeLines(sub('"version": ?[0-9]+', '"version":99', text), file)
  expect_error(gp_load(file), "newer", class = "gpemu_format_error")
  expect_error(gp_load(tempfile()), class = "gpemu_io_error")
  expect_error(gp_save(model_B, file.path(tempfile(), "model.json")), class = "gpemu_io_error")
  expect_error(gp_save(model_B, NA), "one path")
  broken <- model_B
  broken$handle <- new("externalptr")
  expect_error(predict(broken, new_points), "not a gpemu model")
})

test_that("Ctrl-C ends a long fit, which has shown its progress, and R goes on", {
  output <- in_new_process(quote({
    library(gpemu)
    options(gpemu.progress = TRUE)
    x <- matrix(runif(12000), 1500)
    system(sprintf("(sleep 2; kill -INT %d) &", Sys.getpid()))
    long <- function() gp_fit(x, sin(9 * rowSums(x)), method = "ml", solver = "exact", starts = 1000)
    writeLines(tryCatch(class(long()), interrupt = function(condition) "\ninterrupted"))
    setTimeLimit(elapsed = 0.2, transient = TRUE)
    writeLines(tryCatch(class(long()), error = conditionMessage))
    writeLines(class(gp_fit(x[1:20, 1], x[1:20, 1]^2)))
  }))
  expect_match(output[1], "gpemu: +[0-9]+%")
  expect_identical(output[-1], c("interrupted", "reached elapsed time limit", "gp_model"))
})

test_that("the glue protects its values from the collector", {
  gctorture(TRUE)
  on.exit(gctorture(FALSE))
  about <- .Call(gpemu:::C_call_library, "runs", model_B$handle, NULL, NULL, NULL, list(threads = 1))
  handle <- .Call(gpemu:::C_call_library, "fit", NULL, about$x, about$y, NULL, NULL)
  copy <- unserialize(serialize(handle, NULL))
  results <- .Call(gpemu:::C_call_library, "interval", copy, about$x, NULL, NULL, NULL)
  gctorture(FALSE)
  expect_identical(results[[2]], predict(model_B)$sd)
})

skip_if_not(Sys.info()[["sysname"]] == "Linux")

test_that("running out of memory is an error, and R goes on", {
  output <- in_new_process(before = "export OPENBLAS_NUM_THREADS=1 && ulimit -v 1500000", quote({
    library(gpemu)
    x <- matrix(runif(30000), ncol = 2)
    y <- x[, 1] + x[, 2]^2
    small <- gp_fit(x[1:30, ], y[1:30], threads = 2)
    outcome <- function(code) writeLines(tryCatch(class(code)[1], error = function(error) class(error)[1]))
    outcome(gp_fit(x, y, solver = "exact", length_scales = c(1, 1), threads = 2))
    outcome(simulate(small, newdata = x, threads = 2))
    outcome(gp_covariance(small, x))
    outcome(gp_fit(x[1:200, ], y[1:200], threads = 2))
  }))
  expect_identical(output, c("gpemu_too_large_error", "gpemu_too_large_error", "simpleError", "gp_model"))
})

test_that("a save that runs out of room is an error, and leaves the old file whole", {
  gp_save(model_B, file <- tempfile())
  output <- in_new_process(before = "trap '' XFSZ && ulimit -f 4", bquote({
    x <- seq(0, 1, length.out = 300)
    model <- gpemu::gp_fit(x, sin(x), kernel = "exponential", length_scales = 1)
    writeLines(tryCatch(class(gpemu::gp_save(model, .(file))), error = function(error) class(error)[1]))
  }))
  expect_identical(output, "gpemu_io_error")
  expect_identical(predict(gp_load(file), new_points), expected)
})

test_that("memory does not grow with models, failures or the number of points", {
  growth <- as.numeric(in_new_process(quote({
    library(gpemu)
    peak <- function() as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
    grows <- function(code) {
      before <- peak()
      force(code)
      writeLines(format(peak() - before))
    }
    x <- matrix(runif(2000), ncol = 2)
    fit <- function(runs) gp_fit(x[1:runs, ], 2 * x[1:runs, 1], kernel = "exponential", length_scales = c(1, 1))
    cycle <- function(count) for (i in seq_len(count)) try(gp_gradient(fit(10), c(1, NA)), silent = TRUE)
    cycle(2000)
    grows(cycle(5000))
    points <- runif(4e6)
    dim(points) <- c(2e6, 2)
    grows(predict(fit(20), points))
    grows(for (i in 1:80) fit(1000))
  })))
  expect_lt(growth[1], 10)
  # The result itself takes 69 MB.
  expect_lt(growth[2], 100)
  # The 80 models hold 640 MB between them.
  expect_lt(growth[3], 250)
})
