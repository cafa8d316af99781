expected <- means(model_B, new_points)

test_that("every way to hold the runs gives one model", {
  x <- as.matrix(B[1:2])
  a <- B$a
  b <- B$b
  y <- B$y
  models <- list(
    gp_fit(x, y), gp_fit(B[1:2], B["y"]), gp_fit(x, t(y)), gp_fit(as.list(B[1:2]), y), gp_fit(y ~ a + b),
    gp_fit(y ~ a * b, B), gp_fit(y ~ ., as.matrix(B)), B |> gp_fit(y ~ .), gp_fit(data = B, y ~ .),
    lapply(list(B), gp_fit, formula = y ~ .)[[1]],
    gp_fit(y ~ . - id, cbind(B, id = Sys.Date()))
  )
  for (model in models) expect_identical(means(model, new_points), expected)
  expect_identical(means(gp_fit(y ~ x), list(x = as.matrix(new_points[1:2]))), expected)
  expect_equal(means(gp_fit(y ~ log(x)), list(x = x[1:2, ])), y[1:2], tolerance = 1e-3)
  whole <- matrix(as.integer(round(100 * x)), 30)
  expect_identical(coef(gp_fit(whole, y)), coef(gp_fit(whole + 0, y)))
})

test_that("columns are matched by name, and by place only without names", {
  points <- as.matrix(new_points[1:2])
  expect_identical(means(model_B, cbind(when = Sys.Date(), new_points[3:1], note = NA)), expected)
  expect_identical(means(model_B, points[, 2:1]), expected)
  expect_identical(means(model_B, unname(points)), expected)
  expect_equal(means(model_B, points[3, 2:1]), expected[3])
  expect_equal(means(model_B, unname(points[3, ])), expected[3])
  expect_equal(apply(points, 1, as.function(model_B)), expected)
  expect_equal(as.function(model_B)(unname(points[3, ])), expected[3])
  expect_identical(means(gp_fit(unname(as.matrix(B[1:2])), B$y), new_points[1:2]), expected)
  expect_error(predict(model_B, new_points[c("a", "y")]), "no column named 'b'", class = "gpemu_input_error")
  expect_error(predict(model_B, cbind(new_points, a = 1)), "two columns")
  expect_error(means(model_B, c(1, 2, 3)), "2 inputs.*3 columns")
  expect_error(predict(gp_fit(y ~ ., setNames(B, c("x1", "x2", "y"))), data.frame(x2 = 1, x3 = 1)), "'x1'")
})

test_that("a formula's transforms are applied to new data", {
  runs <- transform(mixed_runs(), y = exp(y))
  k <- 2
  model <- gp_fit(log(y) ~ log(a) + scale(k * b) + metal + coated, runs)
  by_hand <- data.frame(log(runs$a), c(scale(2 * runs$b)), runs$metal, runs$coated)
  expect_identical(gp_describe(model)$input_names, c("log(a)", "scale(k * b)", "metal", "coated"))
  expect_equal(means(model, runs[1:3, ]), means(gp_fit(by_hand, log(runs$y)), by_hand[1:3, ]))
  expect_equal(gp_validate(model, runs[1:3, ])$observed, log(runs$y[1:3]))
  expect_equal(means(model, gp_runs(model)), means(model))

  before <- means(model, runs[1:3, ])
  k <- 5
  expect_identical(means(model, cbind(runs[1:3, ], k = 7)), before)

  a <- runs$a
  expect_error(predict(model, runs[-1]), "no column named 'a'")
  expect_error(gp_validate(model, runs, runs$y), "not clear.*log\\(y\\)")
  expect_error(means(gp_fit(y ~ sqrt(a) + b, B), c(0.5, 0.5)), "not clear")
})

test_that("a term means for new rows what it meant for the runs, or is refused", {
  runs <- transform(B, grade = ordered(c("low", "mid", "high"), c("low", "mid", "high")))
  runs$time <- as.difftime(600 * runs$a, units = "mins")
  runs$y <- runs$y + as.numeric(runs$grade)
  model <- gp_fit(y ~ as.numeric(time) + b + as.numeric(grade), runs)
  points <- transform(runs[2:3, ], time = `units<-`(time, "hours"), grade = factor(as.character(grade)))
  expect_equal(means(model, points), fitted(model)[2:3])
  expect_equal(means(model, transform(points, grade = as.character(grade))), fitted(model)[2:3])

  for (term in expression(poly(a, 2), factor(a > 0.5), pmin(a, 0.8), cut(a, 0:2 / 2), scale(a))) {
    model <- suppressWarnings(gp_fit(eval(bquote(y ~ .(term) + b)), B))
    expect_equal(means(model, B[4:5, ]), fitted(model)[4:5], tolerance = 1e-6)
  }
  for (term in expression(I(a - mean(a)), I(a / max(a)), rank(a), cut(a, 3), exp(scale(a)), pmin(a, median(a)))) {
    model <- suppressWarnings(gp_fit(eval(bquote(y ~ .(term) + b)), B[order(-B$a), ]))
    expect_error(predict(model, B[4:5, ]), "depends on all the runs", class = "gpemu_input_error")
    expect_equal(means(model, cbind(gp_runs(model), a = 0)), fitted(model))
  }
  expect_error(predict(gp_fit(B$y ~ B$a + B$b), new_points), "which B$a needs", fixed = TRUE)
})

test_that("a subclass of data frame whose columns never drop gives the same", {
  registerS3method("[", "strict_frame", function(x, ..., drop) NextMethod(drop = FALSE))
  strict <- function(table) structure(table, class = c("strict_frame", "data.frame"))
  model <- gp_fit(y ~ ., strict(B))
  expect_identical(means(model, strict(new_points)), expected)
  expect_identical(gp_validate(model, strict(new_points)), gp_validate(model_B, new_points))
  expect_s3_class(gp_suggest(model, 2, candidates = strict(new_points)), "strict_frame")
})

test_that("a named vector is one point if it names the model's only input", {
  line <- gp_fit(y ~ a, transform(B, y = a^2))
  expect_equal(means(line, c(b = 0.3, a = 0.5)), means(line, 0.5))
  expect_length(means(line, quantile(B$a)), 5)
  expect_length(means(line, c(a = 0.3, a = 0.5)), 2)
})

test_that("values of an option that are named by input must name them all", {
  scales <- function(...) coef(gp_fit(y ~ ., B, length_scales = c(...)))$length_scales
  expect_equal(scales(b = 1, a = 0.5), c(a = 0.5, b = 1))
  expect_equal(scales(theta1 = 1, theta2 = 0.5), c(a = 1, b = 0.5))
  expect_error(scales(b = 1), "needs them for 'a', 'b'", class = "gpemu_option_error")
  expect_error(scales(b = 1, A = 0.5), "has values for 'b', 'A'")
  trend <- c(`1` = 1, a = 2, b = 3)
  expect_equal(coef(gp_fit(y ~ ., B, trend = "linear", trend_coefficients = trend))$trend_coefficients, trend)
})

test_that("logical values stand for Julia's levels too", {
  runs <- mixed_runs()
  gp_save(gp_fit(y ~ ., transform(runs, coated = tolower(coated))), file <- tempfile())
  expect_equal(means(gp_load(file), runs), runs$y, tolerance = 1e-3)
  expect_identical(gp_runs(gp_load(file))$coated, runs$coated)
})

test_that("formulas that cannot be honoured are refused", {
  expect_error(gp_fit(~., B), "output on its left")
  expect_error(gp_fit(y ~ 1, B), "no inputs")
  expect_error(gp_fit(y ~ a - 1, B), "trend")
  expect_error(gp_fit(y ~ a + offset(b), B), "offset")
  expect_error(gp_fit(y ~ a + t, B), "no column named 't'")
  expect_error(gp_fit(y ~ . - idd, cbind(B, id = 1:30)), "no column named 'idd'")
  expect_error(gp_fit(y ~ y + a, B), "both sides")
  expect_error(gp_fit(cbind(y, metal) ~ a, mixed_runs()), "output 'metal' is of class character")
})

test_that("names stay as they were typed", {
  names <- c("d\u00e9bit (m\u00b3/s)", "50%s \"a_b\"", "a `y`")
  runs <- setNames(B, names)
  model <- gp_fit(`a \`y\`` ~ ., runs)
  expect_identical(means(model, setNames(new_points, names)), expected)
  gp_save(model, file <- tempfile())
  expect_named(gp_runs(gp_load(file)), names)
  expect_identical(gp_sensitivity(model)$input, names[1:2])
  latin1 <- setNames(new_points, iconv(names, "UTF-8", "latin1"))
  expect_identical(means(model, latin1[3:1]), expected)
  runs[4, 2] <- NA
  expect_error(predict(model, runs), names[2], fixed = TRUE)
})

test_that("a missing value is an error that names its row, whatever na.action says", {
  old <- options(na.action = "na.omit")
  on.exit(options(old))
  runs <- mixed_runs()
  model <- gp_fit(y ~ ., runs)
  for (column in names(runs)) {
    holed <- runs
    holed[7, column] <- NA
    pattern <- sprintf("row 7, column . \\('%s'\\)", column)
    expect_error(gp_fit(y ~ ., holed), pattern, class = "gpemu_input_error")
    expect_error(gp_validate(model, holed), pattern)
  }
  expect_error(means(model_B, c(0.5, Inf)), "row 1, column 2 \\('b'\\) of x is infinite")
  expect_error(predict(model_B, data.frame(a = NA, b = 1)), "row 1, column 1")
  expect_error(gp_fit(y ~ ., transform(runs, metal = addNA(replace(metal, 5, NA)))), "row 5")
})

test_that("levels are matched by name, whatever their type", {
  runs <- mixed_runs()
  model <- gp_fit(y ~ ., runs)
  points <- mixed_runs(12, seed = 5)
  right <- means(model, points)
  expect_equal(right, points$y, tolerance = 0.02)
  expect_identical(means(model, transform(points, metal = factor(metal, c("tin", "gold", "steel", "brass")))), right)
  expect_equal(means(model, points[3, ]), right[3])
  expect_error(predict(model, transform(points, metal = "gold")), "row 1.*'gold'")
  expect_error(predict(model, transform(points, a = "high")), "'a' is numeric")
  expect_identical(gp_runs(model)[names(runs)], runs)

  runs$metal <- ordered(c(steel = 1, brass = 2, tin = 1e5)[runs$metal])
  points$metal <- c(steel = 1L, brass = 2L, tin = 100000L)[points$metal]
  model <- gp_fit(y ~ ., runs)
  expect_equal(means(model, points), right, tolerance = 0.02)
  expect_identical(gp_runs(model)$metal, unname(runs$metal))
  expect_error(means(model, c(0.5, 0.5, 0, 1)), "level '0'")
})

test_that("bad data and options are errors that name the cause", {
  expect_error(gp_fit(y ~ ., B[0, ]), "no rows")
  expect_error(gp_fit(B[1:2], B$y[-1]), "30 rows but y has 29")
  expect_error(gp_fit(B), "give the outputs")
  expect_error(gp_fit(y ~ ., cbind(B, day = Sys.Date())), "'day' is of class Date")
  expect_error(gp_fit(B$a, B$y + 1i), "complex")
  expect_error(gp_fit(y ~ I(as.list(a)), B), class = "gpemu_input_error")
  expect_error(gp_fit(array(0, c(2, 2, 2)), 1:2), "not array")
  expect_error(gp_fit(y ~ ., B, kernal = "gaussian"), "kernel", class = "gpemu_option_error")
  expect_error(gp_fit(y ~ ., B, "gaussian"), "need names")
  expect_error(gp_fit(y ~ ., B, nugget = list(1)), "numbers or strings")
  expect_error(predict(model_B, B, kernel = "gaussian"), "does not take")
  expect_error(predict(model_B, B, se.fit = TRUE), "columns sd")
  expect_error(predict(model_B, B, type = "UK"), "type must be one of", class = "gpemu_option_error")
  expect_error(gp_fit(y ~ ., B, subset = a > 0.2), "subset(data", fixed = TRUE)
  expect_error(gp_fit(y ~ ., B, weights = a), "noise_variance")
  expect_error(gp_fit(B[1:2], B$y, progress = TRUE), "gpemu.progress")
  expect_error(gp_describe(lm(y ~ ., B)), "gp_fit")
  expect_error(gp_fit(latin(2e5, 2), runif(2e5), solver = "exact"), class = "gpemu_too_large_error")
  expect_true("kernel" %in% gp_options()$name)
  expect_identical(gp_version()[["version"]], format(packageVersion("gpemu")))
  expect_match(gp_version()[["provider"]], "^(mkl|faer)$")
})

test_that("warnings are R's own", {
  expect_warning(gp_fit(y ~ ., cbind(B, still = 1)), "'still'", class = "gpemu_warning")
  stray <- transform(B, b = replace(b, 9, "n/a"))
  expect_match(capture_warnings(gp_fit(y ~ ., stray)), "'b' is categorical.*'n/a'", all = FALSE)
  expect_match(capture_warnings(gp_fit(as.matrix(mixed_runs()[-3]), 1:48)), "'a' is categorical", all = FALSE)
})

test_that("outputs may be named columns, a single value fills its column, and correlations may be a data frame", {
  runs <- transform(gp_design(12, list(a = c(0, 1), b = c(0, 1), metal = c("tin", "lead")), seed = 1), y = a + b^2)
  model <- gp_fit(runs, "y", method = "ml")
  expect_equal(gp_describe(model), gp_describe(gp_fit(y ~ ., runs, method = "ml")))
  points <- list(a = c(0.2, 0.4), b = 0.5, metal = "tin")
  expect_equal(predict(model, points), predict(model, data.frame(points)))
  expect_error(predict(model, list(a = 1:2, b = 1:3, metal = "tin")), "differ in length")
  tied <- data.frame(b = c(1, 0.8), a = c(0.8, 1))
  design <- function(correlation) gp_design(9, c("a", "b"), seed = 1, correlation = correlation)
  expect_equal(design(tied), design(unname(as.matrix(tied))))
})
