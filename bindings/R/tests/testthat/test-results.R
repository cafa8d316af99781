several <- gp_fit(cbind(y, big = 1000 * y, cos(9 * b)) ~ a + b, B)
outputs <- c("y", "big", "cos(9 * b)")

test_that("several outputs are always points by outputs", {
  for (count in c(0L, 1L, 3L, 4L)) {
    points <- new_points[seq_len(count), ]
    predicted <- predict(several, points)
    expect_identical(nrow(predicted), count)
    expect_identical(dim(predicted$upper), c(count, 3L))
    expect_identical(colnames(predicted$mean), outputs)
    expect_equal(means(several, points), predicted$mean)
    expect_equal(predicted$sd[, "big"], 1000 * predicted$sd[, "y"], tolerance = 1e-2, ignore_attr = TRUE)
    expect_identical(dim(gp_gradient(several, points)), c(count, 2L, 3L))
    expect_identical(dim(gp_covariance(several, points)), c(count, count, 3L))
    expect_identical(dim(simulate(several, 2, newdata = points)$sim_2), c(count, 3L))
    expect_identical(nrow(predict(model_B, points)), count)
  }
  expect_identical(dim(as.function(several)(c(0.5, 0.5))), c(1L, 3L))
})

test_that("gradients match differences, and the covariance the sd", {
  model <- gp_fit(cbind(y, a * b) ~ a + b, B, method = "ml", kernel = "matern52", length_scales = c(0.5, 0.7))
  moved <- function(step) predict(model, transform(new_points, b = b + step))
  for (of in c("mean", "sd")) {
    differences <- (moved(1e-5)[[of]] - moved(-1e-5)[[of]]) / 2e-5
    expect_equal(gp_gradient(model, new_points[2:1], of)[, "b", ], differences, tolerance = 1e-5)
  }
  expect_equal(sqrt(diag(gp_covariance(model, new_points)[, , 2])), moved(0)$sd[, 2])
})

test_that("sample paths follow R's seeds and the model's distribution", {
  paths <- function(...) as.matrix(simulate(model_B, 3, newdata = new_points, ...))
  set.seed(4)
  first <- paths()
  expect_false(identical(paths(), first))
  stream <- .Random.seed
  expect_identical(paths(seed = 4), first)
  expect_identical(.Random.seed, stream)

  many <- as.matrix(simulate(model_B, 4000, seed = 1, newdata = new_points))
  expect_equal(apply(many, 1, sd) / predict(model_B, new_points)$sd, rep(1, 7), tolerance = 0.05)
  expect_equal(simulate(model_B)$sim_1, B$y, tolerance = 1e-3)
  expect_error(simulate(model_B, -1), "whole number")
  expect_error(simulate(model_B, new_points), "newdata")
})

test_that("a fit leaves R's random stream alone", {
  set.seed(1)
  stream <- .Random.seed
  gp_sensitivity(gp_fit(y ~ ., B, starts = 3), intervals = TRUE)
  expect_identical(.Random.seed, stream)
})

test_that("validation scores the runs, and counts them from 1", {
  held_out <- smooth_runs(20, seed = 3)
  held_out$y[1] <- held_out$y[1] + 1
  check <- gp_validate(model_B, held_out)
  expect_equal(check$rmse, sqrt(mean((means(model_B, held_out) - held_out$y)^2)))
  expect_identical(check$worst_runs[1], 1L)
  expect_identical(gp_validate(model_B, held_out[1:2], held_out$y), check)
  expect_error(gp_validate(model_B, held_out[1:2]), "no column named 'y'")
  expect_named(gp_leave_one_out(several)$q2, outputs)
  long <- as.data.frame(gp_leave_one_out(several))
  expect_identical(subset(long, output == "big" & run == 3)$observed, 1000 * B$y[3])
  expect_identical(as.data.frame(check)$sd, check$sd)
  expect_output(print(check), "worst rows 1,")
  expect_output(print(summary(several)), "30 runs.*Length scales.*Leave-one-out")
})

test_that("cross-validation fits each fold afresh, and counts the folds from 1", {
  check <- gp_cross_validate(model_B, folds = 3)
  expect_identical(sort(check$fold), rep(1:3, each = 10))
  out <- check$fold == 2
  expect_equal(check$mean[out], means(gp_fit(y ~ ., B[!out, ]), B[out, ]))
  expect_output(print(check), "3-fold cross-validation.*30 distinct points")
  expect_identical(as.data.frame(gp_cross_validate(several, folds = 3))$fold, rep(check$fold, length(outputs)))
  expect_error(gp_cross_validate(model_B, folds = 1), class = "gpemu_option_error")
  pdf(NULL)
  on.exit(dev.off())
  expect_silent(plot(check))
})

test_that("a log is taken, and a sentinel is set aside and named", {
  x <- cbind(a = (1:40 * 0.7549) %% 1, b = (1:40 * 0.5698) %% 1)
  y <- replace(exp(6 * x[, 1] * x[, 2]), 7, -9999)
  expect_warning(model <- gp_fit(x, y), "row 7 ")
  expect_equal(c(gp_describe(model)$outlier_rows), 7)
  expect_equal(gp_leave_one_out(model)$outlier_rows, 7)
  expect_equal(predict(model, cbind(a = 0.5, b = 0.5))$mean, exp(1.5), tolerance = 1e-3)
  expect_output(print(model), "On a log scale")
})

test_that("the sd of noise that varies is predicted and plotted", {
  t <- seq(0, 1, length.out = 200)
  model <- suppressWarnings(gp_fit(t, t + (0.01 + t^2) * sin((1:200)^2)))
  sd <- predict(model, c(0.1, 0.9), noise_only = TRUE)$sd
  expect_gt(sd[2], 10 * sd[1])
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  plot(model, along = 1, noise_only = TRUE)
  expect_equal(graphics::par("usr")[4], predict(model, 1, noise_only = TRUE)$sd, tolerance = 0.2)
})

test_that("noise is found in repeated runs", {
  x <- rep(0:5, each = 2)
  y <- 900 + 100 * x + c(-20, 20)
  model <- gp_fit(x, y)
  expect_equal(coef(model)$noise_sd, 24, tolerance = 0.25)
  expect_identical(sigma(model), coef(model)$noise_sd)
  expect_equal(fitted(model), 900 + 100 * x, tolerance = 0.01)
  expect_equal(residuals(model), y - fitted(model))
  expect_identical(dimnames(residuals(several)), list(NULL, outputs))
  expect_lt(predict(model, 2.5, include_noise = FALSE)$sd, predict(model, 2.5)$sd)
  expect_error(gp_fit(x, y, noise = "none"), "rows [0-9]+ and [0-9]+")
})

test_that("a model of many runs has the same calls", {
  runs <- transform(mixed_runs(300), y = y + rnorm(300, sd = 0.01))
  model <- gp_fit(y ~ ., runs, solver = "vecchia", neighbours = 20, prediction_neighbours = 60)
  expect_identical(gp_describe(model)$solver, "vecchia")
  expect_lt(gp_validate(model, mixed_runs(50, seed = 2))$rmse, 0.02)
  expect_output(print(summary(model)), "300 runs.*Leave-one-out")
  expect_true(all(is.finite(as.matrix(simulate(model)))))
  expect_identical(nobs(update(model, mixed_runs(5, seed = 3), refit = FALSE)), 305L)
  expect_identical(predict(unserialize(serialize(model, NULL)), runs[1:5, ]), predict(model, runs[1:5, ]))
  expect_equal(sum(gp_sensitivity(model)$main), 1, tolerance = 0.02)
  expect_silent(effects <- gp_effects(model))
  pdf(NULL)
  on.exit(dev.off())
  expect_silent(plot(effects))
})
