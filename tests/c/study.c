/* Designs, suggestions and updates through the C interface: their reports, and bad requests. */
#include "harness.h"

static gp_report *design(size_t count, size_t inputs, const gp_options *chosen) {
  gp_report *report;
  OK(gp_design(count, inputs, chosen, &report));
  return keep_report(report);
}

static gp_report *suggest(const gp_model *model, size_t count, const gp_options *chosen) {
  gp_report *report;
  OK(gp_suggest(model, count, chosen, &report));
  return keep_report(report);
}

static gp_model *update(const gp_model *model, runs more, const gp_options *chosen) {
  gp_model *updated;
  OK(gp_update(model, xs(more), ys(more), chosen, &updated));
  return keep_model(updated);
}

static gp_options *with_points(gp_options *chosen, const char *name, runs points) {
  OK(gp_options_set_matrix(chosen, name, xs(points)));
  return chosen;
}

TEST(a_design_reports_its_names_and_levels) {
  gp_options *chosen = options("seed=3");
  OK(gp_options_set_strings(chosen, "input_names", (const char *[]){"load %s", "métal"}, 2));
  OK(gp_options_set_levels(chosen, 1, (const char *[]){"iron", "tin", "lead"}, 3));
  OK(gp_options_set_distribution(chosen, 0, "uniform", (double[]){10, 22}, 2));
  gp_report *report = design(12, 2, chosen);
  double *points = array(report, "points", 12, 2), sums[2] = {0, 0};
  for (size_t i = 0; i < 24; i++) sums[i % 2] += points[i];
  ALL_NEAR(sums, ((double[]){12 * 16, 12}), 2, 1e-9);
  ALL_NEAR(array(report, "level_counts", 2, 1), ((double[]){0, 3}), 2, 0);
  CHECK(!strcmp(string(report, "input_names", 0), "load %s"));
  CHECK(!strcmp(string(report, "levels", 2), "lead"));
}

TEST(a_model_keeps_the_distributions_of_its_fit) {
  gp_options *chosen = options("method=ml length_scales=1,1"), *laws = options("seed=0");
  for (gp_options **each = (gp_options *[]){chosen, laws, NULL}; *each; each++) {
    OK(gp_options_set_distribution(*each, 0, "truncated_normal", (double[]){0.4, 0.1, 0, INFINITY}, 4));
    OK(gp_options_set_distribution(*each, 1, "uniform", (double[]){0, 1}, 2));
  }
  runs r = latin(12, 2, 1, smooth);
  gp_model *model = fit(r, chosen), *plain = fit(r, options("method=ml length_scales=1,1"));
  SAME_PREDICTIONS(model, plain, xs(base_points()), 0);
  ALL_NEAR(array(sensitivity(reloaded(model), NULL), "total", 2, 1),
           array(sensitivity(plain, laws), "total", 2, 1), 2, 0);

  gp_options *other = options("seed=0");
  OK(gp_options_set_distribution(other, 1, "fixed", (double[]){0.5}, 1));
  gp_report *next = suggest(update(model, latin(2, 2, 2, smooth), NULL), 1, other);
  CHECK(!strcmp(string(next, "distributions", 0), "truncated_normal(0.4, 0.1, 0, inf)"));
  CHECK(!strcmp(string(next, "distributions", 1), "fixed(0.5)"));

  OK(gp_options_set_distribution(chosen, 2, "fixed", (double[]){0.5}, 1));
  FAILS(gp_fit(xs(r), ys(r), chosen, &model), "there are 2 inputs");
}

TEST(a_design_that_cannot_be_made_is_refused) {
  gp_report *report;
  FAILS(gp_design(0, 2, NULL, &report), "at least one run");
  FAILS(gp_design(SIZE_MAX, 2, NULL, &report), "limits");
  FAILS(gp_design(10, SIZE_MAX, NULL, &report), "limits");
  FAILS(gp_design(10, 2, NULL, NULL), "NULL");
  FAILS(gp_design(10, 2, options("goal=minimum"), &report), "suggest");
  gp_options *chosen = options("seed=1");
  OK(gp_options_set_distribution(chosen, 2, "normal", (double[]){0, 1}, 2));
  FAILS(gp_design(10, 2, chosen, &report), "input 3");
  OK(gp_options_set_levels(chosen, 2, (const char *[]){"a", "b"}, 2));
  FAILS(gp_design(10, 3, chosen, &report), "has levels");
}

TEST(a_suggestion_reports_its_candidates_and_their_predictions) {
  gp_model *model = fit(base_runs(), options("method=ml kernel=matern52"));
  runs candidates = take(base_points(), 0, 40);
  gp_options *chosen = with_points(options("goal=maximum index_base=1"), "candidates", candidates);
  gp_report *report = suggest(model, 3, chosen);
  double *points = array(report, "points", 3, 2), *rows = array(report, "candidate_rows", 3, 1);
  for (size_t i = 0; i < 3; i++)
    ALL_NEAR(points + 2 * i, candidates.x + 2 * ((size_t)rows[i] - 1), 2, 0);
  prediction p = predict(model, gp_row_major(points, 3, 2), NULL);
  ALL_NEAR(array(report, "mean", 3, 1), p.mean, 3, 0);
  ALL_NEAR(array(report, "sd", 3, 1), p.sd, 3, 0);
  array(suggest(model, 0, NULL), "points", 0, 2);
}

TEST(a_search_reports_its_best_feasible_run_and_keeps_to_its_constraints) {
  double x[] = {0.1, 0.2, 0.3, 0.9, 0.5, 0.6, 0.2, 0.5, 0.7, 0.8, 0.95, 0.97}, y[12];
  for (size_t i = 0; i < 12; i += 2) {
    y[i] = x[i] + x[i + 1];
    y[i + 1] = x[i] > 0.9 ? NAN : x[i] * x[i + 1];
  }
  gp_model *model;
  gp_options *chosen = options("method=ml kernel=matern52 failed_runs=1");
  OK(gp_fit(gp_row_major(x, 6, 2), gp_row_major(y, 6, 2), chosen, &model));
  chosen = options("goal=minimum input_constraints=1,-1,-0.1,0");
  OK(gp_options_set_reals(chosen, "output_bounds", (double[]){-INFINITY, INFINITY, 0.2, 9}, 4));
  gp_report *report = suggest(model, 1, chosen);
  double *point = array(report, "points", 1, 2);
  CHECK(point[0] <= point[1] && point[1] - point[0] <= 0.1);
  CHECK(*array(report, "best_rows", 1, 1) == 2 && *array(report, "failure_chance", 1, 1) < 0.5);
  gp_free(model);
}

TEST(a_request_that_cannot_be_met_names_its_fault) {
  runs b = base_runs(), bad = take(base_points(), 0, 5);
  gp_model *model = fit(b, options("method=ml kernel=matern52 noise=none"));
  gp_report *report;
  FAILS(gp_suggest(NULL, 1, NULL, &report), "NULL");
  FAILS(gp_suggest(model, SIZE_MAX, NULL, &report), "limit");
  FAILS(gp_suggest(model, 1, options("goal=threshold"), &report), "needs the option threshold");
  FAILS(gp_suggest(model, 1, options("goal=minimum threshold=1"), &report), "only for");
  FAILS(gp_suggest(model, 1, options("output=z"), &report), "no output named 'z'");
  FAILS(gp_suggest(model, 1, options("pending=1,2,3"), &report), "in pending");
  FAILS(gp_suggest(model, 1, with_points(options("goal=minimum"), "candidates", b), &report),
        "only 0 of");
  bad.x[7] = NAN;
  FAILS(gp_suggest(model, 1, with_points(options("seed=1"), "candidates", bad), &report),
        "row 3, column 1");
}

TEST(an_update_leaves_the_old_model_whole_and_can_be_saved) {
  runs b = base_runs(), points = base_points();
  gp_model *old = fit(take(b, 0, 20), NULL);
  double *before = predict(old, xs(points), NULL).mean;
  for (int refit = 0; refit < 2; refit++) {
    gp_model *updated = update(old, take(b, 20, 10), options("refit=%d", refit));
    ALL_NEAR(predict(updated, xs(b), NULL).mean, b.y, b.n, 1e-3);
    SAME_PREDICTIONS(updated, reloaded(updated), xs(points), 1e-5);
    SAME_PREDICTIONS(updated, update(reloaded(old), take(b, 20, 10), options("refit=%d", refit)),
                     xs(points), 1e-5);
  }
  ALL_NEAR(predict(old, xs(points), NULL).mean, before, points.n, 0);
}

TEST(runs_that_cannot_be_added_are_refused) {
  runs b = base_runs(), more = take(base_points(), 0, 3);
  gp_model *model = fit(b, options("method=ml kernel=matern52 noise=none")), *updated;
  FAILS(gp_update(NULL, xs(more), ys(more), NULL, &updated), "NULL");
  FAILS(gp_update(model, xs(more), ys(b), NULL, &updated), "rows");
  FAILS(gp_update(model, gp_row_major(more.x, 2, 3), gp_row_major(more.y, 2, 1), NULL, &updated),
        "3 columns");
  FAILS(gp_update(model, xs(more), ys(more), options("kernel=gaussian"), &updated), "for fit");
  FAILS(gp_update(model, xs(more), ys(more), options("noise_variance=1"), &updated), "without it");
  more.y[2] = INFINITY;
  FAILS(gp_update(model, xs(more), ys(more), NULL, &updated), "row 2");
  CHECK(updated == NULL);
}
