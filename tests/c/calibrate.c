/* Calibration through the C interface. */
#include "harness.h"

static double sum(const double *x) { return x[0] + x[1]; }

TEST(a_sum_gives_its_unknown_term) {
  gp_model *model = fit(latin(10, 2, 1, sum), options("method=ml"));
  double x[] = {0.2, 0.6}, y[] = {0.7, NAN};
  gp_options *o = options("measurement_sd=0.05 discrepancy=none points=0.4");
  OK(gp_options_set_strings(o, "input_names", (const char *[]){"x1"}, 1));
  gp_report *report, *figure;
  OK(gp_calibrate(model, gp_col_major(x, 2, 1), gp_col_major(y, 2, 1), o, &report));
  keep_report(report);
  array(report, "draws", 2000, 1);
  NEAR(scalar(report, "posterior_mean"), 0.5, 0.01);
  NEAR(scalar(report, "posterior_upper"), 0.5 + 1.645 * 0.05, 0.02);
  NEAR(scalar(report, "prediction"), 0.9, 0.01);
  BETWEEN(scalar(report, "not_ruled_out"), 0.28, 0.42);
  OK(gp_plot(report, options("plot=fit"), &figure));
  CHECK(!strcmp(string(keep_report(figure), "axis_label", 0), "x1"));
  FAILS(gp_calibrate(model, gp_col_major(x, 2, 1), gp_col_major(y, 2, 1), NULL, &report),
        "input_names");
  FAILS(gp_calibrate(model, gp_col_major(NULL, 0, 0), gp_col_major(y + 1, 1, 1), NULL, &report),
        "no measurements");
  FAILS(gp_calibrate(NULL, gp_col_major(x, 2, 1), gp_col_major(y, 2, 1), o, &report), "NULL");
}
