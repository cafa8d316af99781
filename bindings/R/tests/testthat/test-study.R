space <- list(a = c(2, 4), b = gp_normal(0, 1), metal = c("tin", "brass"), size = ordered(1:3), on = c(TRUE, FALSE))

test_that("a design is a Latin hypercube in the types that were given", {
  design <- gp_design(12, space, seed = 1)
  expect_named(design, names(space))
  expect_identical(sort(floor(6 * (design$a - 2))), 0:11 + 0)
  expect_identical(sort(floor(12 * pnorm(design$b))), 0:11 + 0)
  expect_identical(sort(design$metal), rep(c("brass", "tin"), each = 6))
  expect_identical(sort(design$size), rep(space$size, each = 4))
  expect_identical(sum(design$on), 6L)
  expect_named(gp_design(3, 2), c("x1", "x2"))
  expect_named(gp_design(3, c("u", "v w")), c("u", "v w"))
  expect_identical(sum(gp_design(8, list(k = gp_values(c("p", "q"), c(3, 1))))$k == "p"), 6L)
  expect_error(gp_design(3, 1e9), "limits")
  expect_error(gp_design(3, rbind(c(0, 1), c(5, 9))), "must be a list")
  expect_output(print(gp_values(1:2, 3:4)), "1, 2; weights 3, 4")
  expect_error(gp_design(2.5, 2), "whole number")
  expect_error(gp_design(5, list(a = c(1, 0))), class = "gpemu_option_error")
})

test_that("a design follows R's seeds", {
  set.seed(1)
  first <- gp_design(12, space)
  expect_false(identical(gp_design(12, space), first))
  expect_identical(gp_design(12, space, seed = 1), first)
})

test_that("suggestions go to the simulator and back, and find a minimum", {
  simulator <- function(runs) transform(runs, y = (a - 2.7)^2 + c(tin = 0, brass = 1)[metal])
  region <- space[c("a", "metal")]
  model <- gp_fit(y ~ ., simulator(gp_design(8, region, seed = 1)))
  for (step in 1:4) model <- update(model, simulator(gp_suggest(model, 2, region, goal = "minimum")))
  expect_identical(nobs(model), 16L)
  expect_lt(min(gp_runs(model)$y), 1e-3)
})

test_that("candidates come back as they were given, and pending runs are avoided", {
  model <- gp_fit(y ~ log(a) + b + metal + coated, mixed_runs())
  candidates <- cbind(id = 1:20, mixed_runs(20, seed = 2)[c(5, 4, 2, 1)])
  chosen <- gp_suggest(model, 3, candidates = candidates)
  expect_identical(chosen, candidates[chosen$id, ])
  expect_length(intersect(gp_suggest(model, 3, candidates = candidates, pending = chosen[5:1])$id, chosen$id), 0)
  expect_error(gp_suggest(model, pending = transform(chosen, metal = "gold")), "no level 'gold'")

  points <- latin(20, 2, seed = 3)
  near <- gp_suggest(model_B, candidates = points[, 2:1], goal = "threshold", threshold = 1, output = 1)
  expect_identical(unlist(near), points[as.integer(row.names(near)), ])
})

test_that("an update equals a fit at the same hyperparameters, and leaves the old model", {
  fit <- function(runs) gp_fit(y ~ ., runs, kernel = "matern52", length_scales = c(0.5, 0.8), variance = 2)
  old <- fit(B)
  before <- predict(old, new_points)
  more <- smooth_runs(3, seed = 4)
  expected <- predict(fit(rbind(B, more)), new_points)
  expect_equal(predict(update(old, more[3:1], refit = FALSE), new_points), expected)
  expect_equal(predict(update(old, as.matrix(more[1:2]), more$y, refit = FALSE), new_points), expected)
  expect_identical(nobs(update(old, unlist(more[1, ]))), 31L)
  expect_identical(predict(old, new_points), before)
  expect_error(update(old, more[1:2]), "no column named 'y'")
  expect_error(update(old, . ~ . - a), "gp_fit")
})

test_that("an update may bring a new level", {
  gold <- transform(mixed_runs(4, seed = 2), metal = "gold", y = sin(4 * a) + b^2 + 0.5 * coated + 2)
  model <- update(gp_fit(y ~ ., mixed_runs()), gold)
  expect_identical(tail(gp_runs(model)$metal, 5), c("tin", rep("gold", 4)))
  expect_equal(means(model, gold), gold$y, tolerance = 0.01)
})

test_that("the variable inside a formula's term serves for distributions and suggestions", {
  inputs <- list(load = gp_log_uniform(1, 100), b = c(1, 2))
  runs <- transform(gp_design(20, inputs, seed = 1), y = log(load) + 4 / b)
  model <- gp_fit(y ~ log10(load) + I(1 / b), runs, method = "ml", trend = "linear")
  variances <- c(log(100)^2 / 12, 16 * (1 / 2 - log(2)^2))
  expect_equal(gp_sensitivity(model, inputs)$main, variances / sum(variances), tolerance = 1e-4)
  tail <- gp_propagate(model, list(load = gp_log_normal(2, 0.5), b = 2), threshold = qnorm(0.99, 4, 0.5))
  expect_equal(tail$above, c(y = 0.01), tolerance = 0.05)
  expect_error(gp_propagate(model, inputs, threshold = 8), "fit b itself")
  expect_error(gp_sensitivity(model, list(load = c(-1, 5))), "undefined")

  best <- gp_suggest(model, 1, inputs, goal = "maximum")
  expect_equal(unlist(best), c(load = 100, b = 1), tolerance = 1e-2)
  expect_identical(nobs(update(model, transform(best, y = log(load) + 4 / b))), 21L)
})

test_that("a model keeps the distributions of its design", {
  inputs <- list(load = gp_normal(3, 0.5), metal = c("tin", "brass"))
  runs <- transform(gp_design(12, inputs, seed = 1), y = load + (metal == "tin"))
  model <- gp_fit(y ~ metal + load, runs, inputs = list(load = inputs$load, metal = "tin"), method = "ml")
  expect_identical(attr(gp_sensitivity(model), "distributions"), c(metal = "fixed(tin)", load = "normal(3, 0.5)"))
})
