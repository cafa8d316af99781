test_that("a fine level follows the coarse one, and a suggestion has a level", {
  runs <- data.frame(a = c(seq(0, 1, length.out = 12), seq(0.05, 1, 0.3)), level = rep(0:1, c(12, 4)))
  runs$y <- (1 + runs$level) * sin(7 * runs$a) + 3 * runs$level
  model <- gp_fit(y ~ a, runs, fidelity = runs$level)
  at <- data.frame(a = 0.3)
  expect_equal(predict(model, at)$mean, 2 * sin(2.1) + 3, tolerance = 0.01)
  expect_equal(predict(model, at, fidelity = 0)$mean, sin(2.1), tolerance = 0.01)
  expect_output(print(model), "12 runs at fidelity 0")
  expect_equal(as.data.frame(gp_leave_one_out(model))$run, 13:16)
  more <- gp_suggest(model, 2, costs = c(1e9, 1))
  expect_equal(attr(more, "fidelities"), c(1, 1))
  expect_output(print(update(model, more, 2 * sin(7 * more$a) + 3, fidelity = attr(more, "fidelities"))), "6 runs")
})

test_that("gradients are matched to the inputs by name, and may be missing", {
  runs <- transform(gp_design(10, c("a", "b"), seed = 1), y = sin(5 * a) + b^2)
  slopes <- with(runs, cbind(b = 2 * b, a = 5 * cos(5 * a)))
  slopes[2, "b"] <- NA
  model <- gp_fit(y ~ ., runs[-1, ], gradients = slopes[-1, ])
  model <- update(model, runs[1, ], gradients = slopes[1, , drop = FALSE])
  expect_equal(predict(model, data.frame(a = 0.3, b = 0.6))$mean, sin(1.5) + 0.36, tolerance = 1e-3)
})

test_that("gradients may be a table, lack inputs, or have a page for each output", {
  x <- gp_design(8, c("a", "b"), seed = 1)
  y <- with(x, data.frame(u = sin(5 * a) + b^2, v = a * exp(b)))
  u <- with(x, data.frame(b = 2 * b, a = 5 * cos(5 * a)))
  v <- with(x, data.frame(b = a * exp(b), a = exp(b)))
  fit <- function(gradients, outputs = y) gp_describe(gp_fit(x, outputs, gradients = gradients, method = "ml"))
  expect_equal(fit(u, y$u), fit(cbind(u$a, u$b), y$u))
  expect_equal(fit(u["b"], y$u), fit(cbind(NA, u$b), y$u))
  expected <- fit(cbind(u$a, u$b, v$a, v$b))
  expect_equal(fit(array(c(u$a, u$b, v$a, v$b), c(8, 2, 2))), expected)
  expect_equal(fit(array(unlist(c(v, u)), c(8, 2, 2), list(NULL, c("b", "a"), c("v", "u")))), expected)
  expect_equal(fit(list(v = v, u = u)), expected)
  expect_equal(fit(cbind(u[2:1], v[2:1])), expected)
  expect_error(fit(setNames(u, c("B", "a")), y$u), "no input 'B'")
})
