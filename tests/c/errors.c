/* Bad arguments and options get a status, and a message that names the cause. */
#include "harness.h"

/* The status of a fit that must leave no model. */
static gp_status refused(gp_matrix x, gp_matrix y, const gp_options *chosen) {
  gp_model *model = (gp_model *)&model;
  gp_status status = gp_fit(x, y, chosen, &model);
  CHECK(status == GP_STATUS_OK || model == NULL);
  return status;
}

static gp_model *quick_model(void) {
  return fit(base_runs(), options("kernel=matern52 length_scales=1,1"));
}

TEST(values_that_are_not_finite_are_located) {
  const double faults[] = {NAN, INFINITY, -INFINITY};
  gp_model *model = quick_model();
  for (size_t f = 0; f < COUNT(faults); f++) {
    runs r = base_runs();
    r.x[2 * 7 + 1] = faults[f];
    FAILS(refused(xs(r), ys(r), NULL), "row 7, column 1");
    FAILS(refused(xs(r), ys(r), options("index_base=1")), "row 8, column 2");
    FAILS(gp_predict(model, xs(r), NULL, r.y, NULL), "row 7, column 1");
    FAILS(gp_predict(model, xs(take(r, 7, 1)), NULL, r.y, NULL), "row 0, column 1");
    FAILS(gp_covariance(model, xs(r), NULL, zeros(r.n * r.n)), "row 7, column 1");
    r = base_runs();
    r.y[12] = faults[f];
    FAILS(refused(xs(r), ys(r), NULL), "row 12");
    CHECK(refused(xs(r), ys(r), NULL) == GP_STATUS_INPUT);
  }
}

TEST(too_few_runs_and_wrong_shapes_are_named) {
  runs b = base_runs();
  for (size_t n = 0; n <= 2; n++) {
    context("%zu runs", n);
    FAILS(refused(xs(take(b, 0, n)), ys(take(b, 0, n)), NULL), n ? "too few runs" : "no runs");
  }
  FAILS(refused(xs(take(b, 0, 5)), ys(take(b, 0, 5)), options("trend=quadratic")), "6 terms");
  FAILS(refused(xs(b), ys(take(b, 0, 29)), NULL), "30 rows");
  FAILS(refused(gp_row_major(b.x, b.n, 0), ys(b), NULL), "no inputs");
  FAILS(refused(xs(b), gp_row_major(b.y, b.n, 0), NULL), "no outputs");
  FAILS(gp_predict(quick_model(), gp_row_major(b.x, 5, 3), NULL, b.y, NULL), "3 columns");
}

TEST(no_points_is_no_error) {
  gp_model *model = quick_model();
  gp_matrix none = gp_row_major(NULL, 0, 2);
  OK(gp_predict(model, none, NULL, NULL, NULL));
  OK(gp_predict(model, none, NULL, zeros(0), zeros(0)));
  OK(gp_predict_gradient(model, none, NULL, NULL, NULL, zeros(0), zeros(0)));
  OK(gp_predict_interval(model, none, NULL, NULL, NULL, NULL, NULL));
  OK(gp_covariance(model, none, NULL, NULL));
  OK(gp_simulate(model, none, 3, NULL, NULL));
  OK(gp_outside(model, none, NULL, NULL));
}

TEST(null_pointers_are_named) {
  runs b = base_runs();
  gp_model *model = quick_model(), *made;
  gp_options *chosen = options("threads=1");
  gp_report *report;
  gp_matrix view;
  FAILS(refused(gp_row_major(NULL, b.n, 2), ys(b), NULL), "NULL");
  FAILS(refused(xs(b), gp_row_major(NULL, b.n, 1), NULL), "NULL");
  FAILS(gp_fit(xs(b), ys(b), NULL, NULL), "NULL");
  FAILS(gp_predict(NULL, xs(b), NULL, b.y, NULL), "NULL");
  FAILS(gp_covariance(model, xs(b), NULL, NULL), "NULL");
  FAILS(gp_simulate(model, xs(b), 1, NULL, NULL), "NULL");
  FAILS(gp_outside(model, xs(b), NULL, NULL), "NULL");
  FAILS(gp_describe(NULL, &report), "NULL");
  FAILS(gp_describe(model, NULL), "NULL");
  FAILS(gp_sensitivity(NULL, NULL, &report), "NULL");
  FAILS(gp_leave_one_out(model, NULL, NULL), "NULL");
  FAILS(gp_save(model, NULL), "NULL");
  FAILS(gp_load(NULL, &made), "NULL");
  FAILS(gp_to_bytes(model, NULL, NULL), "NULL");
  FAILS(gp_from_bytes(NULL, 10, &made), "NULL");
  FAILS(gp_options_set_int(NULL, "seed", 1), "NULL");
  FAILS(gp_options_set_int(chosen, NULL, 1), "NULL");
  FAILS(gp_options_set_string(chosen, "kernel", NULL), "NULL");
  FAILS(gp_options_set_reals(chosen, "length_scales", NULL, 2), "NULL");
  FAILS(gp_options_set_strings(chosen, "input_names", (const char *[]){"a", NULL}, 2), "NULL");
  FAILS(gp_report_array(NULL, "main", &view), "NULL");
  FAILS(gp_report_array(describe(model), "variance", NULL), "NULL");
  gp_free(NULL), gp_options_free(NULL), gp_report_free(NULL), gp_bytes_free(NULL, 0);
  CHECK(gp_input_count(NULL) + gp_output_count(NULL) + gp_report_count(NULL) == 0);
}

TEST(sizes_that_overflow_are_refused_unread) {
  runs b = base_runs();
  gp_model *model = quick_model();
  FAILS(refused(gp_row_major(b.x, SIZE_MAX, 2), gp_row_major(b.y, SIZE_MAX, 1), NULL), "overflow");
  FAILS(refused((gp_matrix){b.x, b.n, 2, PTRDIFF_MAX, 1}, ys(b), NULL), "overflow");
  FAILS(refused((gp_matrix){b.x, b.n, 2, 2, PTRDIFF_MIN}, ys(b), NULL), "overflow");
  FAILS(refused((gp_matrix){b.x, 1ULL << 40, 2, 0, 0}, (gp_matrix){b.y, 1ULL << 40, 1, 0, 0}, NULL),
        "limit");
  FAILS(gp_predict(model, gp_row_major(b.x, SIZE_MAX / 2, 2), NULL, b.y, NULL), "overflow");
  FAILS(gp_simulate(model, xs(b), SIZE_MAX / 4, NULL, b.y), "overflow");
  FAILS(gp_options_set_reals(options("threads=1"), "length_scales", b.x, SIZE_MAX), "overflow");
}

TEST(bad_options_suggest_what_was_meant) {
  gp_options *chosen = options("threads=1");
  FAILS(gp_options_set_string(chosen, "kernal", "gaussian"), "'kernel'");
  FAILS(gp_options_set_string(chosen, "kernel", "matern25"), "matern52");
  FAILS(gp_options_set_string(chosen, "kernel", "\xff"), "UTF-8");
  FAILS(gp_options_set_string(chosen, "starts", "many"), "starts");
  FAILS(gp_options_set_real(chosen, "starts", 2.5), "2.5");
  FAILS(gp_options_set_real(chosen, "nugget", -1), "nugget");
  FAILS(gp_options_set_real(chosen, "length_scales", NAN), "length_scales");
  FAILS(gp_options_set_distribution(chosen, 0, "normel", (double[]){0, 1}, 2), "'normal'");
  FAILS(gp_options_set_distribution(chosen, 0, "uniform", (double[]){1, 0}, 2), "low < high");
  CHECK(gp_options_set_int(chosen, "threads", 0) == GP_STATUS_OPTION);
  CHECK(!strcmp(gp_status_name(GP_STATUS_OPTION), "option"));

  /* What was refused has left no trace, even on a call that would not take it. */
  runs b = base_runs();
  OK(gp_predict(quick_model(), xs(b), chosen, b.y, NULL));
}

TEST(options_must_suit_the_call_and_each_other) {
  runs b = base_runs();
  gp_model *model = quick_model();
  gp_report *report;
  FAILS(gp_predict(model, xs(b), options("kernel=gaussian"), b.y, NULL), "'kernel'");
  FAILS(refused(xs(b), ys(b), options("shapley=1")), "'shapley'");
  FAILS(refused(xs(b), ys(b), options("length_scales=1,2,3")), "length_scales");
  FAILS(refused(xs(b), ys(b), options("noise_variance=1,2")), "noise_variance");
  FAILS(refused(xs(b), ys(b), options("noise=none nugget=0.1")), "nugget");
  FAILS(refused(xs(b), ys(b), options("length_scale_bounds=2,1")), "length_scale_bounds");
  gp_options *beyond = options("threads=1");
  OK(gp_options_set_distribution(beyond, 5, "uniform", (double[]){0, 1}, 2));
  FAILS(gp_sensitivity(model, beyond, &report), "input 6 (counting from 1), but there are 2 inputs");
  gp_matrix view;
  FAILS(gp_report_array(describe(model), "length_scale", &view), "'length_scales'");
}

TEST(slips_in_the_table_are_pointed_out) {
  runs b = base_runs();
  CHECK(!warns(describe(fit(b, NULL)), "should it"));
  FAILS(refused(gp_col_major(b.x, 2, b.n), ys(b), NULL), "x has 2 rows");
  FAILS(refused(gp_col_major(b.x, 2, b.n), ys(b), NULL), "transposed");
  for (size_t i = 0; i < b.n; i++) b.x[2 * i + 1] = b.y[i];
  CHECK(warns(describe(fit(b, NULL)), "input 'x2' is the same as output 'y'"));

  const char *const forms[][3] = {{"run %zu", "run 0", "is it a label"},
                                  {"%zu.5", "n/a", "but for the text 'n/a'"},
                                  {"%zu.5", "-1", "should it be numeric"}};
  for (size_t f = 0; f < COUNT(forms); f++) {
    char names[30][16];
    const char *levels[30];
    for (size_t i = 0; i < b.n; i++) {
      snprintf(names[i], sizeof *names, forms[f][0], i);
      levels[i] = i ? names[i] : forms[f][1];
      b.x[2 * i + 1] = (double)i;
    }
    gp_options *chosen = options("threads=1");
    OK(gp_options_set_levels(chosen, 1, levels, b.n));
    CHECK(warns(describe(fit(b, chosen)), forms[f][2]));
  }
}

TEST(options_say_what_became_of_them) {
  gp_options *chosen = options("nugget=0.01 solver=exact neighbours=20");
  gp_report *report = describe(fit(with_noise(base_runs(), 0.05), chosen));
  CHECK(scalar(report, "nugget") == 0.01 && warns(report, "neighbours have no effect"));
  FAILS(gp_options_set_distribution(chosen, 1, "uniform", zeros(2), 2), "input 1: ");
  FAILS(gp_options_set_int(chosen, "kernal", 1), "Did you mean 'kernel'");
}

TEST(a_hint_is_offered_only_for_a_name_that_is_near) {
  gp_options *chosen = options("seed=1");
  FAILS(gp_options_set_int(chosen, "length", 1), "Did you mean 'length_scales'");
  FAILS(gp_options_set_int(chosen, "NoiseVarience", 1), "Did you mean 'noise_variance'");
  const char *far[] = {"whitening", "gravity", "CategoricalPredictors", "q"};
  for (size_t i = 0; i < COUNT(far); i++) {
    FAILS(gp_options_set_int(chosen, far[i], 1), "there is no option");
    CHECK(!strstr(gp_last_error(), ". "));
  }
}

TEST(a_copy_of_options_stands_alone) {
  gp_options *first = gp_options_copy(NULL);
  OK(gp_options_set_string(first, "method", "reml"));
  gp_options *second = gp_options_copy(first);
  OK(gp_options_set_int(first, "shapley", 1));
  gp_options_free(first);
  CHECK(!strcmp(string(describe(fit(base_runs(), second)), "method", 0), "reml"));
  gp_options_free(second);
}
