line_runs <- gp_design(30, list(t = c(0, 1), a = c(-3, 3), kind = c("low", "high")), seed = 1)
line_runs <- transform(line_runs, y = a * t + (kind == "high"))
line_model <- gp_fit(y ~ ., line_runs)
field <- data.frame(note = "ignored", y = c(1.25, 1.5, NA, 2), t = c(0.25, 0.5, 0.75, 1))

test_that("a slope and a level are inferred from a data frame", {
  found <- gp_calibrate(line_model, field, inputs = list(a = gp_normal(0, 1)), measurement_sd = 0.05, points = 0.4)
  precision <- 1 + sum(c(0.25, 0.5, 1)^2) / 0.05^2
  expect_equal(found$posterior_mean[["a"]], 1 - 1 / precision, tolerance = 0.01)
  expect_equal(sd(found$draws$a) * sqrt(precision), 1, tolerance = 0.15)
  expect_true(all(found$draws$kind == "high"))
  expect_equal(c(found$prediction), 1.4, tolerance = 0.01, ignore_attr = TRUE)
  expect_output(print(found), "high 100%.*needs no discrepancy")
  expect_named(gp_suggest(line_model, 2, input_sample = found$input_sample), c("t", "a", "kind"))
  pdf(NULL)
  on.exit(dev.off())
  expect_silent(plot(found))
  expect_silent(plot(found, "fit"))
})

test_that("categorical settings and a formula's terms are matched, and slips are named", {
  model <- gp_fit(exp(y) ~ sqrt(t) + a + kind, line_runs)
  found <- gp_calibrate(model, cbind(field, kind = "high"), measurement_sd = 0.05, discrepancy = "none")
  expect_named(found$draws, "a")
  expect_equal(found$posterior_mean[["a"]], 1, tolerance = 0.1)
  expect_error(gp_calibrate(line_model, list(time = 1), 2), "no input 'time'", class = "gpemu_input_error")
  expect_error(gp_calibrate(line_model, field["t"]), "give the measurements")
})

test_that("a curve is measured at times of its own, and its draws are a sample of the inputs", {
  runs <- gp_design(20, list(rate = c(1, 3)), seed = 1)
  model <- gp_fit(runs, exp(-outer(runs$rate, 0:20 / 20)), output_grid = 0:20 / 20)
  times <- c(0.13, 0.42, 0.77)
  found <- gp_calibrate(model, y = exp(-2 * times), output_grid = times, measurement_sd = 0.002)
  expect_equal(found$posterior_mean[["rate"]], 2, tolerance = 0.005)
  last <- gp_propagate(model, input_sample = found$draws, output = 21)$output_mean
  expect_equal(unname(last), exp(-2), tolerance = 0.01)
})
