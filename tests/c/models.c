/* Models of real simulator data, and what is read from them. */
#include "harness.h"

TEST(sds_of_a_straight_line_are_finite) {
  runs r = new_runs(25, 1), points = new_runs(75, 1);
  for (size_t i = 0; i < r.n; i++) {
    double x = r.x[i] = (double)i / 24;
    r.y[i] = 2 * x + 1;
    memcpy(points.x + 3 * i, (double[]){x, x + 1e-9, x + 0.5 / 24}, 3 * sizeof(double));
  }
  const char *const choices[] = {"method=auto", "method=ml kernel=gaussian noise=none",
                                 "trend=linear"};
  for (size_t c = 0; c < COUNT(choices); c++) {
    context("%s", choices[c]);
    prediction p = predict(fit(r, options("%s", choices[c])), xs(points), NULL);
    for (size_t i = 0; i < points.n; i++) {
      NEAR(p.mean[i], 2 * points.x[i] + 1, 1e-3);
      BETWEEN(p.sd[i], 0, 1e-2);
    }
  }
}

SLOW_TEST(several_outputs_are_points_by_outputs) {
  runs b = base_runs(), third = base_runs();
  double y[30][3];
  for (size_t i = 0; i < b.n; i++) {
    third.y[i] = cos(9 * b.x[2 * i + 1]);
    memcpy(y[i], (double[]){b.y[i], 1000 * b.y[i], third.y[i]}, sizeof y[i]);
  }
  gp_model *model = fit_matrices(xs(b), gp_row_major(y[0], b.n, 3), NULL);
  gp_model *first_alone = fit(b, NULL), *third_alone = fit(third, NULL);
  const size_t counts[] = {1, 3, 4};
  for (size_t c = 0; c < COUNT(counts); c++) {
    size_t m = counts[c];
    gp_matrix points = xs(take(base_points(), 0, m));
    prediction p = predict(model, points, NULL);
    ALL_NEAR(p.mean, predict(first_alone, points, NULL).mean, m, 1e-9);
    ALL_NEAR(p.mean + 2 * m, predict(third_alone, points, NULL).mean, m, 1e-9);
    ALL_NEAR(gradients(model, points, NULL).mean + 4 * m, gradients(third_alone, points, NULL).mean,
             2 * m, 1e-9);
    for (size_t i = 0; i < m; i++) {
      NEAR(p.mean[m + i], 1000 * p.mean[i], 1e-3);
      NEAR(p.sd[m + i] / p.sd[i], 1000, 1);
    }
  }
  double *main = array(sensitivity(model, NULL), "main", 2, 3);
  NEAR(main[1], main[0], 1e-6);
  NEAR(main[5], 1, 1e-4);
  double *error = array(leave_one_out(model, NULL), "rmse", 1, 3);
  NEAR(error[1] / error[0], 1000, 1);
}

TEST(paths_pass_through_the_runs_and_agree_at_a_repeated_point) {
  enum { POINTS = 26, PATHS = 20 };
  runs b = base_runs(), points = take(base_points(), 0, POINTS);
  memcpy(points.x, b.x, 5 * 2 * sizeof(double));
  memcpy(points.x + 25 * 2, points.x + 24 * 2, 2 * sizeof(double));
  gp_model *model = fit(b, NULL);
  double *paths = simulate(model, xs(points), PATHS, NULL), tolerance = 1e-4 * spread(b.y, b.n);
  for (double *path = paths; path < paths + POINTS * PATHS; path += POINTS) {
    ALL_NEAR(path, b.y, 5, tolerance);
    NEAR(path[25], path[24], tolerance);
  }
  ALL_NEAR(simulate(model, xs(points), PATHS, NULL), paths, POINTS * PATHS, 0);
  CHECK(largest_gap(simulate(model, xs(points), PATHS, options("seed=1")), paths, POINTS * PATHS) >
        0);
}

TEST(a_quartic_trend_is_estimated_within_bounds) {
  runs r = {7, 1, (double[]){1, 3, 5, 6, 7, 8, 9}, zeros(7)};
  for (size_t i = 0; i < r.n; i++) r.y[i] = r.x[i] * sin(r.x[i]);
  gp_model *model =
      fit(r, options("method=ml noise=none trend_powers=0,1,2,3,4 length_scale_bounds=1,5"));
  BETWEEN(scalar(describe(model), "length_scales"), 1 - 1e-12, 5 + 1e-12);
  CHECK(array(describe(model), "trend_coefficients", 5, 1)[4] != 0);
  ALL_NEAR(predict(model, xs(r), NULL).mean, r.y, r.n, 1e-6);
}

SLOW_TEST(a_log_is_taken_and_a_sentinel_is_set_aside) {
  runs r = latin(40, 2, 1, smooth);
  for (size_t i = 0; i < r.n; i++) r.y[i] = exp(4 * r.y[i]);
  r.y[7] = -9999;
  gp_report *about = describe(fit(r, NULL));
  CHECK(!strcmp(string(about, "transform", 0), "log") && warns(about, "row 7 "));
  CHECK(scalar(about, "outlier_rows") == 7);
  CHECK(!warns(describe(fit(r, options("outliers=keep"))), "row 7 "));
}

SLOW_TEST(noise_is_estimated_from_replicates_or_taken_as_known) {
  runs r = with_noise(take(base_runs(), 0, 600), 0.1), points = base_points();
  const char *const choices[] = {"method=auto", "method=ml noise=estimate", "method=reml",
                                 "noise_variance=0.01"};
  for (size_t c = 0; c < COUNT(choices); c++) {
    context("%s", choices[c]);
    gp_model *model = fit(r, options("%s", choices[c]));
    double noise = scalar(describe(model), "noise_sd");
    NEAR(noise, 0.1, 0.012);
    BELOW(test_error(model, points), 0.05);
    prediction run = predict(model, xs(points), NULL);
    prediction latent = predict(model, xs(points), options("include_noise=0"));
    for (size_t i = 0; i < points.n; i++) NEAR(run.sd[i], hypot(latent.sd[i], noise), 1e-9);
    NEAR(predict(model, xs(points), options("noise_only=1")).sd[0], noise, 1e-9);
  }
}

static const char *const METALS[] = {"steel", "brass", "zinc"};
static double by_metal(const double *x) { return sin(4 * x[0]) + (double[]){0, 2, 1}[(int)x[1]]; }

static runs metal_runs(size_t n, unsigned design) {
  runs r = latin(n, 2, design, smooth);
  for (size_t i = 0; i < n; i++) r.x[2 * i + 1] = (double)(i % 3);
  return evaluate(r, by_metal);
}

static gp_options *with_levels(const char *const *levels, size_t count) {
  gp_options *chosen = options("threads=1");
  OK(gp_options_set_levels(chosen, 1, levels, count));
  return chosen;
}

TEST(a_categorical_input_is_fitted_and_gets_indices) {
  gp_model *model = reloaded(fit(metal_runs(30, 1), with_levels(METALS, 3)));
  BELOW(test_error(model, metal_runs(99, 2)), 0.01);
  gp_options *whole_range = options("threads=1");
  OK(gp_options_set_distribution(whole_range, 0, "uniform", (double[]){0, 1}, 2));
  double wave = 0.5 - sin(8) / 16 - pow((1 - cos(4)) / 4, 2), metal = 2.0 / 3;
  NEAR(array(sensitivity(model, whole_range), "main", 2, 1)[1], metal / (wave + metal), 0.005);
}

TEST(levels_are_matched_by_name_and_an_unseen_one_is_named) {
  gp_model *model = fit(metal_runs(30, 1), with_levels(METALS, 3));
  gp_options *other = with_levels((const char *[]){"zinc", "gold"}, 2);
  double mean, zinc = *predict(model, gp_row_major((double[]){0.3, 2}, 1, 2), NULL).mean;
  NEAR(*predict(model, gp_row_major((double[]){0.3, 0}, 1, 2), other).mean, zinc, 0);
  FAILS(gp_predict(model, gp_row_major((double[]){0.3, 1}, 1, 2), other, &mean, NULL), "'gold'");
  FAILS(gp_predict(model, gp_row_major((double[]){0.3, 3}, 1, 2), NULL, &mean, NULL), "levels");
  FAILS(gp_predict(model, gp_row_major((double[]){0.3, 0.5}, 1, 2), NULL, &mean, NULL), "levels");
}

TEST(validation_scores_its_own_predictions_and_finds_a_bad_run) {
  runs r = with_noise(latin(40, 2, 1, smooth), 0.02), held = with_noise(base_points(), 0.02);
  r.y[17] += 1;
  gp_model *model = fit(r, options("method=ml kernel=matern52 noise=estimate"));
  gp_report *report = leave_one_out(model, NULL);
  double *mean = array(report, "mean", r.n, 1), *sd = array(report, "sd", r.n, 1), covered = 0;
  for (size_t i = 0; i < r.n; i++) covered += fabs(mean[i] - r.y[i]) <= 1.959964 * sd[i];
  double error = rmse(mean, r.y, r.n), n = (double)r.n;
  NEAR(scalar(report, "rmse"), error, 1e-12);
  NEAR(scalar(report, "q2"), 1 - n / (n - 1) * pow(error / spread(r.y, r.n), 2), 1e-12);
  NEAR(scalar(report, "coverage"), covered / n, 1e-12);
  CHECK(*array(report, "worst_runs", 5, 1) == 17);
  CHECK(*array(leave_one_out(model, options("index_base=1")), "worst_runs", 5, 1) == 18);

  OK(gp_validate(model, xs(held), ys(held), NULL, &report));
  NEAR(scalar(keep_report(report), "rmse"), test_error(model, held) * spread(held.y, held.n),
       1e-12);
}

TEST(cross_validation_with_nothing_to_estimate_and_a_fold_for_each_run_is_leave_one_out) {
  runs r = base_runs();
  gp_model *model = fit(r, options("kernel=matern32 length_scales=0.5,1 variance=2 noise=none"));
  gp_report *report, *expected = leave_one_out(model, NULL);
  OK(gp_cross_validate(model, options("folds=1000 index_base=1"), &report));
  keep_report(report);
  const char *names[] = {"observed", "mean", "sd", "standardized_error"};
  for (size_t i = 0; i < COUNT(names); i++)
    BELOW(largest_gap(array(report, names[i], r.n, 1), array(expected, names[i], r.n, 1), r.n),
          1e-8);
  NEAR(average(array(report, "fold", r.n, 1), r.n), 15.5, 1e-12);
  CHECK(!strcmp(string(report, "title", 0), "30-fold cross-validation"));
  FAILS(gp_cross_validate(model, options("kernel=gaussian"), &report), "does not take");
  FAILS(gp_cross_validate(NULL, NULL, &report), "NULL");
}

TEST(intervals_follow_the_level_and_outside_points_are_flagged) {
  gp_model *model = fit(base_runs(), options("method=ml kernel=matern32"));
  gp_matrix points = gp_row_major((double[]){0.5, 0.5, 1.5, 0.5, 0.5, -1}, 3, 2);
  double mean[3], sd[3], lower[3], upper[3];
  OK(gp_predict_interval(model, points, options("level=0.9"), mean, sd, lower, upper));
  for (size_t i = 0; i < 3; i++) {
    NEAR((upper[i] - mean[i]) / sd[i], 1.6448536269514722, 1e-8);
    NEAR((mean[i] - lower[i]) / sd[i], 1.6448536269514722, 1e-8);
  }
  int32_t outside[3];
  OK(gp_outside(model, points, NULL, outside));
  CHECK(!outside[0] && outside[1] && outside[2]);
}

TEST(any_layout_of_the_runs_gives_the_same_model) {
  runs b = base_runs(), points = base_points();
  double columns[2][30], reversed[30 * 5];
  for (size_t i = 0; i < 30; i++) {
    for (size_t k = 0; k < 2; k++)
      columns[k][i] = reversed[5 * (29 - i) + 2 - 2 * k] = b.x[2 * i + k];
    reversed[5 * (29 - i) + 3] = b.y[i];
  }
  gp_options *chosen = options("method=ml kernel=matern52");
  gp_model *plain = fit(b, chosen);
  SAME_PREDICTIONS(fit_matrices(gp_col_major(columns[0], 30, 2), ys(b), chosen), plain, xs(points),
                   0);
  SAME_PREDICTIONS(fit_matrices(xs(b), gp_row_major(b.y, 1, 30), chosen), plain, xs(points), 0);
  gp_matrix x = {reversed + 5 * 29 + 2, 30, 2, -5, -2}, y = {reversed + 5 * 29 + 3, 30, 1, -5, 0};
  SAME_PREDICTIONS(fit_matrices(x, y, chosen), plain, xs(points), 0);
  ALL_NEAR(predict(plain, x, NULL).mean, predict(plain, xs(b), NULL).mean, b.n, 0);

  gp_report *kept;
  OK(gp_runs(plain, &kept));
  ALL_NEAR(array(keep_report(kept), "x", b.n, 2), b.x, 2 * b.n, 0);
  ALL_NEAR(array(kept, "y", b.n, 1), b.y, b.n, 0);
}

static gp_options *named(const char *first, const char *second) {
  gp_options *chosen = options("threads=1");
  OK(gp_options_set_strings(chosen, "input_names", (const char *[]){first, second}, 2));
  return chosen;
}

TEST(names_stay_as_typed_and_match_columns) {
  const char *first = "débit d'eau %s %n", *second = "\"hot\" gas_{temp}\\";
  gp_model *model = reloaded(fit(base_runs(), named(first, second)));
  gp_report *fitted = describe(model);
  CHECK(!strcmp(string(fitted, "input_names", 0), first));
  CHECK(!strcmp(string(fitted, "input_names", 1), second));
  CHECK(strstr(string(sensitivity(model, NULL), "table", 0), first));

  double mean = *predict(model, gp_row_major((double[]){0.2, 0.9}, 1, 2), NULL).mean;
  gp_matrix swapped = gp_row_major((double[]){0.9, 0.2}, 1, 2);
  NEAR(*predict(model, swapped, named(second, first)).mean, mean, 0);
  FAILS(gp_predict(model, swapped, named(second, "other"), &mean, NULL), first);
  FAILS(gp_predict(model, gp_row_major((double[]){0, NAN}, 1, 2), NULL, &mean, NULL), second);
}
