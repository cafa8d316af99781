runs <- transform(mixed_runs(), y = a + 2 * b + (metal == "tin"), z = a * b)
model <- gp_fit(cbind(y, z) ~ a + b + metal, runs)
box <- list(a = c(0, 1), b = c(0, 1))

test_that("indices come as a data frame, for inputs, pairs and groups", {
  groups <- list(sizes = c("b", "a"), kind = 3)
  indices <- gp_sensitivity(model, box, groups, second_order = TRUE, shapley = TRUE, intervals = TRUE)
  shares <- c(1 / 12, 4 / 12, 2 / 9) / (5 / 12 + 2 / 9)
  expect_s3_class(indices, "data.frame")
  expect_identical(paste(indices$output, indices$input), c("y a", "y b", "y metal", "z a", "z b", "z metal"))
  expect_equal(indices$main, c(shares, 3 / 7, 3 / 7, 0), tolerance = 0.01)
  expect_equal(indices$shapley, c(shares, 0.5, 0.5, 0), tolerance = 0.01)
  expect_true(all(indices$total_lower <= indices$total_upper))
  expect_equal(subset(attr(indices, "pairs"), output == "z" & pair == "a:b")$second_order, 1 / 7, tolerance = 0.01)
  expect_equal(attr(indices, "groups")$total, c(1 - shares[3], shares[3], 1, 0), tolerance = 0.01)
  expect_output(print(indices), "Sensitivity of y.*b +0\\.52.*Sensitivity of z")
  expect_output(print(within(indices, joint <- total - main)), "joint")
  expect_identical(class(indices[indices$output == "z", ]), "data.frame")
})

test_that("each distribution has its mean", {
  mean_with <- function(a, metal = "brass") {
    attr(gp_sensitivity(model, list(metal = metal, b = c(0, 1), a = a)), "outputs")$output_mean[1] - 1
  }
  laws <- list(
    0.3, gp_fixed(0.3), c(0.2, 0.4), gp_normal(0.3, 0.05), gp_truncated_normal(0.3, 1, 0.1, 0.5),
    gp_triangular(0.1, 0.2, 0.6), gp_beta(3, 7), gp_beta(2, 2, 0.1, 0.5), gp_values(c(0.1, 0.2, 0.6)),
    gp_values(c(0.2, 0.6), c(3, 1)), gp_log_normal(log(0.3) - 0.005, 0.1), gp_log_uniform(0.3 * log(2), 0.6 * log(2))
  )
  for (law in laws) expect_equal(mean_with(law), 0.3, tolerance = 0.01)
  expect_equal(mean_with(0.3, gp_values(c("tin", "steel"), c(1, 3))), 0.55, tolerance = 0.01)
})

test_that("numbers name levels, and are never taken for codes", {
  numbered <- gp_fit(y ~ a + b + metal, transform(runs, metal = factor(c(tin = 1, steel = 2, brass = 3)[metal])))
  expect_equal(attr(gp_sensitivity(numbered, c(box, metal = 1)), "outputs")$output_mean, 2.5, tolerance = 0.01)
  expect_error(gp_sensitivity(numbered, list(metal = 0)), "no level '0'")
})

test_that("faults and doubts are named", {
  expect_error(gp_sensitivity(model, list(c = c(0, 1))), "no input 'c'")
  expect_error(gp_sensitivity(model, gp_normal(0, 1)), "named by input")
  expect_error(gp_sensitivity(model, list(a = c(1, 2, 4))), "'a' a range")
  expect_error(gp_sensitivity(model, list(a = "tin")), "takes numbers")
  expect_error(gp_sensitivity(model, list(a = gp_normal(0, -1))), "^input 1: ", class = "gpemu_option_error")
  expect_error(gp_sensitivity(model, list(metal = gp_normal(0, 1))), "metal")
  expect_error(gp_sensitivity(model, groups = list(g = 0)), "no input '0'")
  expect_warning(gp_sensitivity(model, list(a = c(0, 3))), "'a'", class = "gpemu_warning")
})

test_that("effects are the conditional means", {
  effects <- gp_effects(model, box, pair = c("b", "metal"), grid = 5)
  expect_equal(subset(effects, output == "z" & input == "a")$effect, 0:4 / 8, tolerance = 0.01)
  metals <- subset(effects, output == "y" & input == "metal")
  expect_equal(setNames(metals$effect, metals$level), c(brass = 1.5, steel = 1.5, tin = 2.5), tolerance = 0.01)
  surface <- attr(effects, "surface")
  expect_equal(surface$z[, , "y"], outer(0.5 + 2 * surface$x, surface$y == "tin", "+"), tolerance = 0.01)
})
