/* Models of many runs, through the calls that every model takes. */
#include "harness.h"

/* Small neighbourhoods, so that a few hundred runs make many cells. */
#define SMALL "solver=vecchia neighbours=20 prediction_neighbours=60"

static double waves(const double *x) { return sin(9 * x[0]) * cos(7 * x[1]) + x[2] * x[3] * x[0]; }

static gp_model *small_model(void) {
  return fit(latin(300, 2, 1, smooth), options(SMALL " method=ml kernel=matern52 length_scales=1,2"));
}

static double coverage(const gp_model *model, runs test) {
  gp_report *report;
  OK(gp_validate(model, xs(test), ys(test), NULL, &report));
  return scalar(keep_report(report), "coverage");
}

static gp_model *updated(const gp_model *model, runs more, const gp_options *chosen) {
  gp_model *result;
  OK(gp_update(model, xs(more), ys(more), chosen, &result));
  return keep_model(result);
}

SLOW_TEST(the_error_does_not_jump_at_the_changeover) {
  runs all = latin(2001, 4, 1, waves), test = latin(1000, 4, 2, waves);
  gp_model *exact = fit(take(all, 0, 2000), NULL), *many = fit(all, NULL);
  CHECK(!strcmp(string(describe(exact), "solver", 0), "exact"));
  CHECK(!strcmp(string(describe(many), "solver", 0), "vecchia"));
  BELOW(test_error(many, test), 1.25 * test_error(exact, test));
  BETWEEN(coverage(many, test), 0.9, 0.99);
}

TEST(runs_are_reproduced_and_a_file_gives_the_same_bits) {
  runs r = latin(300, 2, 1, smooth), points = base_points();
  gp_model *model = small_model();
  CHECK(scalar(describe(model), "cell_count") >= 15);
  NEAR(scalar(describe(model), "prediction_neighbours"), 60, 0);
  ALL_NEAR(predict(model, xs(r), NULL).mean, r.y, r.n, 1e-5);
  BELOW(test_error(model, points), 1e-3);
  SAME_PREDICTIONS(model, reloaded(model), xs(points), 0);
}

TEST(gradients_match_central_differences) {
  runs points = base_points(), up = base_points(), down = base_points();
  gp_model *model = small_model();
  for (size_t i = 0; i < points.n; i++) up.x[2 * i] += 1e-6, down.x[2 * i] -= 1e-6;
  double *slope = gradients(model, xs(points), NULL).mean;
  double *above = predict(model, xs(up), NULL).mean, *under = predict(model, xs(down), NULL).mean;
  for (size_t i = 0; i < points.n; i++) NEAR(slope[i], (above[i] - under[i]) / 2e-6, 1e-3);
}

SLOW_TEST(threads_change_no_bit) {
  runs r = latin(3000, 4, 1, waves), points = latin(500, 4, 2, waves);
  const char *const sizes = "neighbours=40 prediction_neighbours=200";
  gp_model *one = fit(r, options("%s threads=1", sizes)), *three = fit(r, options("%s threads=3", sizes));
  predict(one, xs(points), options("threads=1"));
  SAME_PREDICTIONS(one, three, xs(points), 0);
}

SLOW_TEST(noise_is_found_with_or_without_repeats_or_taken_as_known) {
  runs distinct = with_noise(latin(6000, 2, 1, smooth), 0.1);
  runs repeated = take(latin(2500, 2, 1, smooth), 0, 7500);
  runs tables[] = {distinct, with_noise(repeated, 0.1), distinct};
  const char *const choices[] = {"method=auto", "method=reml", "noise_variance=0.01"};
  for (size_t c = 0; c < COUNT(choices); c++) {
    context("%s", choices[c]);
    gp_model *model = fit(tables[c], options("%s prediction_neighbours=900", choices[c]));
    NEAR(scalar(describe(model), "noise_sd"), 0.1, 0.005);
    BELOW(test_error(model, base_points()), 0.03);
    BETWEEN(coverage(model, with_noise(latin(2000, 2, 2, smooth), 0.1)), 0.93, 0.97);
    BETWEEN(scalar(leave_one_out(model, NULL), "coverage"), 0.93, 0.97);
    NEAR(scalar(leave_one_out(model, NULL), "rmse"), 0.1, 0.005);
  }
}

/* The third input is one of five levels, which shift and stretch the function. */
static double by_level(const double *x) { return (1 + fmod(3 * x[2], 5)) * smooth(x) + x[2]; }

static runs with_levels(size_t n, unsigned design) {
  runs r = latin(n, 3, design, smooth);
  for (size_t i = 0; i < n; i++) r.x[3 * i + 2] = floor(5 * r.x[3 * i + 2]);
  return evaluate(r, by_level);
}

SLOW_TEST(levels_and_several_outputs_are_served) {
  runs r = with_levels(2500, 1), test = with_levels(200, 2);
  double *y = zeros(3 * r.n);
  for (size_t i = 0; i < r.n; i++) y[i] = r.y[i], y[r.n + i] = 1000 * r.x[3 * i], y[2 * r.n + i] = 7;
  gp_options *chosen = options("neighbours=60 prediction_neighbours=300");
  OK(gp_options_set_levels(chosen, 2, (const char *[]){"a", "b", "c", "d", "e"}, 5));
  prediction p = predict(fit_matrices(xs(r), gp_col_major(y, r.n, 3), chosen), xs(test), NULL);
  BELOW(rmse(p.mean, test.y, test.n), 1e-3);
  for (size_t i = 0; i < test.n; i++) {
    NEAR(p.mean[test.n + i], 1000 * test.x[3 * i], 0.1);
    NEAR(p.mean[2 * test.n + i], 7, 0);
    NEAR(p.sd[2 * test.n + i], 0, 0);
  }
}

static double plane(const double *x) { return x[0] + 2 * x[1]; }

SLOW_TEST(sensitivity_takes_the_sampling_route) {
  gp_model *model = fit(latin(400, 3, 1, plane), options(SMALL));
  ALL_NEAR(array(sensitivity(model, NULL), "total", 3, 1), ((double[]){0.2, 0.8, 0}), 3, 5e-3);
}

SLOW_TEST(an_update_takes_in_new_runs) {
  runs all = latin(1200, 4, 1, waves), more = take(all, 300, 900), test = latin(300, 4, 2, waves);
  gp_model *model = fit(take(all, 0, 300), options(SMALL " noise=none"));
  for (int refit = 0; refit < 2; refit++) {
    context("refit=%d", refit);
    gp_model *larger = updated(model, more, options("refit=%d", refit));
    BELOW(test_error(larger, more), 1e-3);
    BELOW(test_error(larger, test), 0.7 * test_error(model, test));
  }
}

TEST(the_fewest_neighbours_and_the_fewest_runs_still_give_a_model) {
  const char *const choices[] = {"neighbours=1 prediction_neighbours=1", "trend=quadratic prediction_neighbours=5", "seed=0"};
  for (size_t c = 0; c < COUNT(choices); c++) {
    context("%s", choices[c]);
    runs r = take(base_runs(), 0, c == 2 ? 3 : 30);
    gp_model *model = fit(r, options("solver=vecchia noise=none kernel=matern32 %s", choices[c]));
    ALL_NEAR(predict(model, xs(r), NULL).mean, r.y, r.n, 1e-4);
    BETWEEN(average(predict(model, xs(base_points()), NULL).sd, 200), 1e-9, 10);
  }
}

TEST(the_covariance_and_the_paths_have_the_predicted_sd) {
  enum { POINTS = 5, PATHS = 4000 };
  gp_model *model = small_model();
  gp_matrix points = xs(take(base_points(), 0, POINTS));
  prediction p = predict(model, points, NULL);
  double *joint = covariance(model, points, NULL), *paths = simulate(model, points, PATHS, NULL);
  for (size_t i = 0; i < POINTS; i++) {
    double squares = 0;
    for (size_t path = 0; path < PATHS; path++) squares += pow(paths[i + POINTS * path] - p.mean[i], 2);
    NEAR(sqrt(joint[(POINTS + 1) * i]) / p.sd[i], 1, 1e-3);
    NEAR(sqrt(squares / PATHS) / p.sd[i], 1, 0.04);
  }
}

typedef struct {
  double last, limit;
} watch;

static int stop_past_limit(double share, void *data) {
  watch *w = data;
  w->last = share;
  return share > w->limit;
}

SLOW_TEST(a_fit_and_a_prediction_show_progress_and_can_be_cancelled) {
  runs r = latin(20000, 4, 1, waves);
  watch w = {0, 0.05};
  gp_options *watched = options("threads=2");
  OK(gp_options_set_progress(watched, stop_past_limit, &w));
  gp_model *model;
  CHECK(gp_fit(xs(r), ys(r), watched, &model) == GP_STATUS_CANCELLED);
  BETWEEN(w.last, 0.05, 1);
  model = fit(r, options("length_scales=0.3,0.3,2,2 kernel=matern52 noise=none"));
  CHECK(gp_predict(model, xs(r), watched, zeros(r.n), NULL) == GP_STATUS_CANCELLED);
  BELOW(test_error(model, take(r, 0, 3)), 1e-4);
}
