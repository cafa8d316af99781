# The lines of a plot's PDF file. The graphical parameters must be left as they were.
pdf_of <- function(...) {
  pdf(file <- tempfile(), compress = FALSE, useKerning = FALSE)
  before <- par("mar", "mfrow", "mgp")
  tryCatch(
    {
      expect_silent(plot(...))
      expect_identical(par("mar", "mfrow", "mgp"), before)
    },
    finally = dev.off()
  )
  readLines(file, warn = FALSE)
}

text_of <- function(...) {
  strings <- grep("Tj$", pdf_of(...), value = TRUE, useBytes = TRUE)
  sub(".*?\\((.*?) *\\) Tj$", "\\1", strings, perl = TRUE, useBytes = TRUE)
}

expect_labels <- function(drawn, ...) expect_identical(setdiff(c(...), drawn), character())

runs <- setNames(transform(mixed_runs(), z = a * b), c("flow_%s", "b", "y", "metal", "coated", "z"))
model <- gp_fit(cbind(y, z) ~ ., runs)

test_that("a model is drawn along one input or two", {
  expect_labels(text_of(gp_fit(y ~ a, transform(B, y = a^2)), "a"), "a", "y")
  expect_labels(text_of(model_B, 2:1, main = "Mine"), "a", "b", "Mine")
  expect_labels(text_of(model, "flow_%s", at = list(metal = "tin"), output = "z"), "flow_%s", "z")
  expect_labels(text_of(model, "metal"), "brass", "steel", "tin")
  expect_labels(text_of(model, c("coated", "b")), "TRUE", "FALSE")
  expect_error(text_of(model, "y"), "no input 'y'")
})

test_that("the diagnostic plot names the worst runs", {
  expect_labels(text_of(model, output = 2), "Predicted z", gp_leave_one_out(model)$worst_runs[1:3, "z"])
  expect_labels(text_of(gp_validate(model, runs[1, ]), output = "z"), "Held-out runs")
})

test_that("indices, interactions and effects are drawn", {
  indices <- gp_sensitivity(model, groups = list(finish = 3:4), second_order = TRUE, shapley = TRUE, intervals = TRUE)
  expect_identical(intersect(text_of(indices, top = 2), indices$input), c("flow_%s", "metal"))
  expect_labels(text_of(indices, "groups"), "finish")
  expect_labels(text_of(indices, "interactions", output = "z"), sprintf("%.3f", attr(indices, "pairs")$second_order[7]))
  expect_error(text_of(gp_sensitivity(model), "interactions"), "second_order")
  expect_labels(text_of(gp_effects(model)), "flow_%s", "b", "tin", "coated")
  expect_labels(text_of(gp_effects(model, pair = 1:2), output = "z"), "flow_%s", "b", "Mean of z")
})

test_that("the user's colours and limits are followed", {
  has_green <- function(...) any(grepl("^0.000 1.000 0.000 (scn|SCN)", pdf_of(..., col = "green"), useBytes = TRUE))
  expect_true(has_green(model_B, "a"))
  expect_true(has_green(model_B))
  expect_true(has_green(model, "metal"))
  expect_true(has_green(gp_sensitivity(model_B)))
  line <- gp_fit(y ~ a, transform(B, y = 100 * a), trend = "linear")
  expect_labels(text_of(line, "a", xlim = c(0, 3)), "300")
  expect_labels(text_of(gp_sensitivity(model_B, second_order = TRUE), "interactions"), "All are under 0.0005")
})

test_that("a plot says which output it shows, and what it holds or assumes", {
  expect_match(text_of(model, "b", at = list(metal = "tin")), "metal = tin", all = FALSE)
  expect_labels(text_of(model, 1:2, output = "z"), "Output 2 of 2: z")
  saved <- unserialize(serialize(gp_sensitivity(model, list(b = gp_normal(0.5, 0.1))), NULL))
  expect_match(text_of(saved, output = "z", top = 2), "b ~ normal\\(0.5, 0.1\\)", all = FALSE, fixed = TRUE)
  expect_error(text_of(model, "b", output = 1:2), "one output")
})

test_that("runs that were set aside have a legend, and some rows of effects are drawn alone", {
  check <- gp_leave_one_out(model)
  check$outlier_rows <- cbind(4, NaN)
  expect_labels(text_of(check), "set aside")
  expect_false("set aside" %in% text_of(check, output = "z"))
  effects <- gp_effects(model)
  expect_identical(intersect(text_of(effects[effects$input == "b", ]), effects$input), "b")
})

test_that("results for many outputs print in one screen", {
  many <- gp_fit(B[c("a", "b")], sapply(1:40, function(t) sin(t * B$a / 4) + B$b), method = "ml", kernel = "matern52")
  check <- gp_leave_one_out(many)
  expect_output(print(check), paste("worst output is", names(which.min(check$q2))))
  for (result in list(check, gp_sensitivity(many), gp_effects(many))) expect_lt(length(capture.output(result)), 15L)
  expect_lt(length(capture.output(summary(many))), length(capture.output(many)) + 15L)
})

test_that("a curve is fitted in a basis, and drawn along its grid", {
  x <- gp_design(30, list(a = c(0, 1), b = c(0, 1)), seed = 1)
  times <- seq(0, 3, length.out = 40)
  wave <- function(x) outer(1 + x$a, sin(times)) + outer(x$b^2, cos(times))
  curves <- gp_fit(x, wave(x), output_grid = times)
  expect_identical(c(gp_describe(curves)$components), 2)
  expect_lte(length(capture.output(summary(curves))), 24L)
  expect_identical(colnames(coef(curves)$length_scales), c("component1", "component2"))
  point <- data.frame(a = 0.3, b = 0.6)
  expect_equal(c(predict(curves, point)$mean), c(wave(point)), tolerance = 1e-3, ignore_attr = TRUE)

  indices <- gp_sensitivity(curves, list(a = c(0, 1), b = c(0, 1)), intervals = TRUE)
  parts <- c(sum(sin(times)^2) / 12, sum(cos(times)^2) * 4 / 45)
  expect_equal(attr(indices, "overall")$total, parts / sum(parts), tolerance = 1e-3)
  expect_labels(text_of(indices), "total", "main")
  expect_labels(text_of(indices, output = 2), "Main effect")
  expect_labels(text_of(curves), "predicted", "observed")
  expect_labels(text_of(curves, which = "curve", at = list(a = 0.3)), "Predicted", "95% interval")
})
