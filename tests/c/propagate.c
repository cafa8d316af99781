/* Quantiles and tails through the C interface. */
#include "harness.h"

static double sum(const double *x) { return x[0] + x[1]; }

TEST(the_tail_of_two_uniform_inputs_is_a_triangle) {
  gp_model *model = fit(latin(20, 2, 1, sum), options("method=ml"));
  gp_options *o = options("threshold=1.98 probabilities=0.125,0.5 samples=4096");
  for (size_t k = 0; k < 2; k++)
    OK(gp_options_set_distribution(o, k, "uniform", (double[]){0, 1}, 2));
  gp_report *report, *figure;
  OK(gp_propagate(model, o, &report));
  keep_report(report);
  NEAR(scalar(report, "above"), 2e-4, 2e-5);
  BETWEEN(scalar(report, "above"), scalar(report, "above_lower"), scalar(report, "above_upper"));
  NEAR(scalar(report, "output_sd"), sqrt(1 / 6.0), 0.005);
  ALL_NEAR(array(report, "quantiles", 2, 1), ((double[]){0.5, 1}), 2, 0.01);
  CHECK(!strcmp(string(report, "distributions", 1), "uniform(0, 1)"));
  OK(gp_plot(report, options("plot=tail"), &figure));
  CHECK(!strcmp(string(keep_report(figure), "axis_label", 1), "Probability above"));
  FAILS(gp_propagate(model, options("correlation=1,0.5,0.4,1"), &report), "symmetric");
  FAILS(gp_propagate(model, options("kernel=gaussian"), &report), "does not take");
  FAILS(gp_propagate(NULL, NULL, &report), "NULL");
}
