sum_runs <- transform(gp_design(20, list(a = c(-6, 6), b = c(-6, 6)), seed = 1), y = a + b)
sum_model <- gp_fit(y ~ ., sum_runs)
normals <- list(a = gp_normal(0, 1), b = gp_normal(0, 1))
tied <- matrix(c(1, 0.5, 0.5, 1), 2, dimnames = list(NULL, c("b", "a")))

test_that("a rare tail and the quantiles of correlated inputs are those of the normal distribution", {
  risk <- gp_propagate(sum_model, normals, threshold = 8, probabilities = c(0.1, 0.999), correlation = tied)
  expect_equal(unname(risk$above) / pnorm(-8 / sqrt(3)), 1, tolerance = 0.05)
  expect_equal(unname(risk$quantiles), sqrt(3) * qnorm(c(0.1, 0.999)), tolerance = 0.01)
  expect_true(risk$above_lower < risk$above && risk$above < risk$above_upper)
  expect_output(print(risk), "P\\(above 8\\).*a:b 0.5")
  pdf(NULL)
  on.exit(dev.off())
  expect_silent(plot(risk))
  expect_silent(plot(risk, "tail"))
  expect_error(gp_propagate(sum_model, correlation = 2 * tied), "diagonal", class = "gpemu_option_error")
})

test_that("a sample of the inputs stands for their law, and is matched by name", {
  draws <- data.frame(b = seq(0, 1, length.out = 100), a = 2)
  expect_equal(unname(gp_propagate(sum_model, threshold = 2.75, input_sample = draws)$above), 0.25)
})

test_that("the skewed and whole distributions have R's quantiles", {
  laws <- list(
    a = gp_weibull(2, 3), b = gp_gamma(2, scale = 3), c = gp_exponential(2), d = gp_gumbel(1, 2), e = gp_integer(1, 10)
  )
  p <- (1:10 - 0.5) / 10
  expected <- list(a = qweibull(p, 2, 3), b = qgamma(p, 2, scale = 3), c = qexp(p, 2), d = 1 - 2 * log(-log(p)), e = 1:10)
  expect_equal(lapply(gp_design(10, laws), sort), expected)
})

test_that("runs for a probability lie on the threshold, and dependent inputs get Shapley effects", {
  points <- gp_suggest(sum_model, 2, normals, goal = "probability", threshold = 6)
  expect_equal(points$a + points$b, c(6, 6), tolerance = 0.05)
  expect_match(attr(points, "probability")$advice, "ettled")
  expect_equal(gp_sensitivity(sum_model, normals, correlation = tied)$shapley, c(0.5, 0.5), tolerance = 0.01)
})
