/* Times each call from C, as hosts.py describes.   calls default|ml FILE... */
#include "../clock.h"
#include <gpemu.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS = 1000, FEW = 100, PATHS = 10 };

static void check(gp_status status) {
  if (status) {
    fprintf(stderr, "%s\n", gp_last_error());
    exit(1);
  }
}

/* Prints the least time of some statements. Quick ones are timed in batches. */
#define TIME(name, ...)                                                     \
  do {                                                                      \
    double best = INFINITY, end = seconds() + 0.05;                         \
    for (int batch = 1; isinf(best) || seconds() < end;) {                  \
      double start = seconds();                                             \
      for (int turn = 0; turn < batch; turn++) {                            \
        __VA_ARGS__;                                                        \
      }                                                                     \
      double took = seconds() - start;                                      \
      if (took < 1e-4) batch *= 4; else best = fmin(best, took / batch);    \
    }                                                                       \
    printf("%s\t%s\t%g\n", file, name, best);                               \
  } while (0)

/* Some rows of some columns of a table. */
static gp_matrix part(gp_matrix table, size_t row, size_t rows, size_t col, size_t cols) {
  table.data += row + col * table.rows;
  table.rows = rows;
  table.cols = cols;
  return table;
}

static void time_calls(const char *file, const gp_options *chosen) {
  double shape[2];
  FILE *stream = fopen(file, "rb");
  if (!stream || fread(shape, sizeof *shape, 2, stream) != 2) exit(1);
  size_t rows = (size_t)shape[0], n = rows - POINTS, d = (size_t)shape[1] - 1;
  double *values = calloc(rows * (d + 1), sizeof *values), *out = calloc(POINTS * (d + FEW), 8);
  if (!values || !out || fread(values, sizeof *values, rows * (d + 1), stream) == 0) exit(1);
  fclose(stream);
  gp_matrix table = gp_col_major(values, rows, d + 1), points = part(table, n, POINTS, 0, d);
  gp_matrix one = part(table, n, 1, 0, d), few = part(table, n, FEW, 0, d);
  gp_options *keep = gp_options_new();
  check(gp_options_set_int(keep, "refit", 0));
  char saved[4096];
  snprintf(saved, sizeof saved, "%s.json", file);

  gp_model *model = NULL, *other;
  gp_report *report;
  TIME("Design", check(gp_design(n, d, NULL, &report)); gp_report_free(report));
  TIME("Fit", gp_free(model);
       check(gp_fit(part(table, 0, n, 0, d), part(table, 0, n, d, 1), chosen, &model)));
  TIME("One mean", check(gp_predict(model, one, NULL, out, NULL)));
  TIME("One mean and sd", check(gp_predict(model, one, NULL, out, out + 1)));
  TIME("Means", check(gp_predict(model, points, NULL, out, NULL)));
  TIME("With sds", check(gp_predict(model, points, NULL, out, out + POINTS)));
  TIME("Gradients", check(gp_predict_gradient(model, points, NULL, out, NULL, out + POINTS, NULL)));
  TIME("Covariance", check(gp_covariance(model, few, NULL, out)));
  TIME("Paths", check(gp_simulate(model, few, PATHS, NULL, out)));
  TIME("Leave-one-out", check(gp_leave_one_out(model, NULL, &report)); gp_report_free(report));
  TIME("Indices", check(gp_sensitivity(model, NULL, &report)); gp_report_free(report));
  TIME("Effects", check(gp_effects(model, NULL, &report)); gp_report_free(report));
  if (!chosen) { /* no peer has these, and they would be most of the time of a comparison */
    TIME("Cross-validate", check(gp_cross_validate(model, NULL, &report)); gp_report_free(report));
    TIME("Propagate", check(gp_propagate(model, NULL, &report)); gp_report_free(report));
  }
  TIME("Suggest", check(gp_suggest(model, 1, NULL, &report)); gp_report_free(report));
  TIME("Add a run", check(gp_update(model, one, part(table, n, 1, d, 1), keep, &other));
       gp_free(other));
  TIME("Save and load", check(gp_save(model, saved)); check(gp_load(saved, &other));
       gp_free(other));
  gp_free(model);
  gp_options_free(keep);
  free(values);
  free(out);
}

int main(int count, char **arguments) {
  gp_options *chosen = NULL;
  if (count > 1 && strcmp(arguments[1], "ml") == 0) {
    chosen = gp_options_new();
    check(gp_options_set_string(chosen, "method", "ml"));
    check(gp_options_set_string(chosen, "kernel", "matern52"));
    check(gp_options_set_string(chosen, "noise", "none"));
  }
  for (int i = 2; i < count; i++) time_calls(arguments[i], chosen);
  gp_options_free(chosen);
  return 0;
}
