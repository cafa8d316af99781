/* Coarser runs and gradients through the C interface. */
#include "harness.h"

enum { COARSE = 12, RUNS = 16 };

TEST(a_fine_level_follows_the_coarse_one) {
  double x[RUNS], y[RUNS], level[RUNS], point = 0.3, mean;
  for (size_t i = 0; i < RUNS; i++) {
    level[i] = i >= COARSE;
    x[i] = i < COARSE ? i / (COARSE - 1.0) : 0.05 + 0.3 * (double)(i - COARSE);
    y[i] = (1 + level[i]) * sin(7 * x[i]) + 3 * level[i];
  }
  gp_options *o = options("method=ml");
  OK(gp_options_set_reals(o, "fidelity", level, RUNS));
  gp_model *model = fit_matrices(gp_row_major(x, RUNS, 1), gp_row_major(y, RUNS, 1), o);
  OK(gp_predict(model, gp_row_major(&point, 1, 1), NULL, &mean, NULL));
  NEAR(mean, 2 * sin(2.1) + 3, 0.02);
  OK(gp_predict(model, gp_row_major(&point, 1, 1), options("fidelity=0"), &mean, NULL));
  NEAR(mean, sin(2.1), 0.01);
  FAILS(gp_predict(model, gp_row_major(&point, 1, 1), options("fidelity=2"), &mean, NULL), "0 to 1");
  gp_report *report;
  OK(gp_leave_one_out(model, NULL, &report));
  CHECK(array(keep_report(report), "rows", RUNS - COARSE, 1)[0] == COARSE);
  OK(gp_suggest(model, 1, options("costs=1e9,1 candidates=0.2,0.5"), &report));
  CHECK(scalar(keep_report(report), "fidelities") == 1);
}

TEST(five_runs_with_their_slopes_give_a_wave) {
  double x[5], y[5], slope[5], point = 0.4, mean;
  for (size_t i = 0; i < 5; i++) x[i] = i / 4.0, y[i] = sin(7 * x[i]), slope[i] = 7 * cos(7 * x[i]);
  gp_options *o = options("kernel=gaussian");
  OK(gp_options_set_matrix(o, "gradients", gp_row_major(slope, 5, 1)));
  gp_model *model = fit_matrices(gp_row_major(x, 5, 1), gp_row_major(y, 5, 1), o);
  OK(gp_predict(model, gp_row_major(&point, 1, 1), NULL, &mean, NULL));
  NEAR(mean, sin(2.8), 1e-3);
  FAILS(gp_fit(gp_row_major(x, 4, 1), gp_row_major(y, 4, 1), o, &model), "each of the 4 runs");
}
