/* Times each call from C, as hosts.py describes.   calls default|ml FILE... */
#include "../clock.h"
#include <gpemu.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS = 1000, FEW = 100, PATHS = 10, CURVE_INPUTS = 4 };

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

/* Times a call whose last argument is a place for its report. */
#define TIME_REPORT(name, call, ...) \
  TIME(name, gp_report *made; check(call(__VA_ARGS__, &made)); gp_report_free(made))

/* Some rows of some columns of a table. */
static gp_matrix part(gp_matrix table, size_t row, size_t rows, size_t col, size_t cols) {
  table.data += row + col * table.rows;
  table.rows = rows;
  table.cols = cols;
  return table;
}

static gp_matrix read_table(const char *file) {
  double shape[2];
  FILE *stream = fopen(file, "rb");
  if (!stream || fread(shape, sizeof *shape, 2, stream) != 2) exit(1);
  size_t rows = (size_t)shape[0], cols = (size_t)shape[1];
  double *values = calloc(rows * cols, sizeof *values);
  if (!values || fread(values, sizeof *values, rows * cols, stream) != rows * cols) exit(1);
  fclose(stream);
  return gp_col_major(values, rows, cols);
}

/* The calls that are the same for one output and for a curve. `out` has room for an interval. */
static void time_shared(const char *file, const gp_model *model, gp_matrix points, double *out) {
  size_t size = points.rows * gp_output_count(model);
  gp_report *left_out, *indices;
  TIME("Intervals", check(gp_predict_interval(model, points, NULL, out, out + size, out + 2 * size,
                                              out + 3 * size)));
  TIME_REPORT("Print", gp_describe, model);
  check(gp_leave_one_out(model, NULL, &left_out));
  check(gp_sensitivity(model, NULL, &indices));
  TIME_REPORT("Plot a validation", gp_plot, left_out, NULL);
  TIME_REPORT("Plot indices", gp_plot, indices, NULL);
  TIME_REPORT("Plot a slice", gp_plot_slice, model, NULL);
  gp_report_free(left_out);
  gp_report_free(indices);
}

/* The calls that no peer has, which would be most of the time of a comparison. */
static void time_analyses(const char *file, const gp_model *model, double threshold) {
  size_t d = gp_input_count(model);
  double *correlation = calloc(d * d, sizeof *correlation);
  if (!correlation) exit(1);
  for (size_t k = 0; k < d; k++) correlation[k * d + k] = 1;
  correlation[1] = correlation[d] = 0.5;
  gp_options *tail = gp_options_new(), *dependent = gp_options_new(), *pair = gp_options_new();
  check(gp_options_set_real(tail, "threshold", threshold));
  check(gp_options_set_matrix(dependent, "correlation", gp_col_major(correlation, d, d)));
  check(gp_options_set_strings(pair, "along", (const char *[]){"x1", "x2"}, 2));
  TIME_REPORT("Plot contours", gp_plot_slice, model, pair);
  TIME_REPORT("Cross-validate", gp_cross_validate, model, NULL);
  TIME_REPORT("Propagate", gp_propagate, model, NULL);
  TIME_REPORT("Dependent indices", gp_sensitivity, model, dependent);
  check(gp_options_set_string(tail, "goal", "probability"));
  TIME_REPORT("Suggest for a tail", gp_suggest, model, 1, tail);
  gp_options_free(tail);
  gp_options_free(dependent);
  gp_options_free(pair);
  free(correlation);
}

static void time_calls(const char *file, const gp_options *chosen) {
  int is_curve = strstr(strrchr(file, 'x'), "curves") != NULL;
  gp_matrix table = read_table(file);
  size_t count = is_curve ? FEW : POINTS, n = table.rows - count;
  size_t d = is_curve ? CURVE_INPUTS : table.cols - 1, outputs = table.cols - d;
  double *out = calloc(count * outputs * (d + 11), sizeof *out), *sds = out + count * outputs;
  if (!out) exit(1);
  gp_matrix points = part(table, n, count, 0, d);
  gp_matrix one = part(table, n, 1, 0, d), few = part(table, n, FEW, 0, d);
  gp_options *keep = gp_options_new();
  check(gp_options_set_int(keep, "refit", 0));
  char saved[4096];
  snprintf(saved, sizeof saved, "%s.json", file);

  gp_model *model = NULL, *other;
  TIME("Fit", gp_free(model);
       check(gp_fit(part(table, 0, n, 0, d), part(table, 0, n, d, outputs), chosen, &model)));
  TIME("One mean", check(gp_predict(model, one, NULL, out, NULL)));
  TIME("One mean and sd", check(gp_predict(model, one, NULL, out, sds)));
  TIME("Means", check(gp_predict(model, points, NULL, out, NULL)));
  TIME("With sds", check(gp_predict(model, points, NULL, out, sds)));
  TIME("Paths", check(gp_simulate(model, is_curve ? one : few, is_curve ? FEW : PATHS, NULL, out)));
  TIME_REPORT("Leave-one-out", gp_leave_one_out, model, NULL);
  TIME_REPORT("Indices", gp_sensitivity, model, NULL);
  TIME_REPORT("Suggest", gp_suggest, model, 1, NULL);
  if (!chosen) time_shared(file, model, points, out);
  if (!is_curve) {
    TIME_REPORT("Design", gp_design, n, d, NULL);
    TIME("Gradients", check(gp_predict_gradient(model, points, NULL, out, NULL, sds, NULL)));
    TIME("Covariance", check(gp_covariance(model, few, NULL, out)));
    TIME_REPORT("Effects", gp_effects, model, NULL);
    if (!chosen) time_analyses(file, model, *part(table, n, 1, d, 1).data);
  }
  TIME("Add a run", check(gp_update(model, one, part(table, n, 1, d, outputs), keep, &other));
       gp_free(other));
  TIME("Save and load", check(gp_save(model, saved)); check(gp_load(saved, &other));
       gp_free(other));
  gp_free(model);
  gp_options_free(keep);
  free((void *)table.data);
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
