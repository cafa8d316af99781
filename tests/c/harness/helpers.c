/* Test data, and calls of the library that must succeed. */
#include "harness.h"
#include <ctype.h>
#include <stdarg.h>

const char *const KERNELS[] = {"gaussian", "matern72", "matern52", "matern32", "exponential"};

double *zeros(size_t count) { return defer(calloc(count + 1, sizeof(double)), free); }

/* The stream of POSIX's drand48, which Windows lacks, so the designs are the same everywhere. */
static uint64_t stream;
void seed(unsigned value) { stream = (uint64_t)(value * 2654435761u) << 16 | 0x330E; }
double uniform(void) {
  stream = (stream * 0x5DEECE66D + 0xB) & 0xFFFFFFFFFFFF;
  return ldexp((double)stream, -48);
}
size_t below(size_t bound) { return (size_t)(uniform() * (double)bound); }

double normal(void) {
  double radius = sqrt(-2 * log(1 - uniform()));
  return radius * cos(2 * M_PI * uniform());
}

runs new_runs(size_t n, size_t d) { return (runs){n, d, zeros(n * d), zeros(n)}; }

runs evaluate(runs r, simulator *f) {
  for (size_t i = 0; i < r.n; i++) r.y[i] = f(r.x + i * r.d);
  return r;
}

runs latin(size_t n, size_t d, unsigned design, simulator *f) {
  runs r = new_runs(n, d);
  seed(design);
  for (size_t k = 0; k < d; k++)
    for (size_t i = 0; i < n; i++) {
      size_t other = below(i + 1);
      r.x[i * d + k] = r.x[other * d + k];
      r.x[other * d + k] = ((double)i + uniform()) / (double)n;
    }
  return evaluate(r, f);
}

runs take(runs from, size_t first, size_t count) {
  runs r = new_runs(count, from.d);
  for (size_t i = 0; i < count; i++) {
    size_t source = (first + i) % from.n;
    memcpy(r.x + i * r.d, from.x + source * r.d, r.d * sizeof *r.x);
    r.y[i] = from.y[source];
  }
  return r;
}

double smooth(const double *x) { return sin(4 * x[0]) + x[1] * x[1]; }
runs base_runs(void) { return latin(30, 2, 1, smooth); }
runs base_points(void) { return latin(200, 2, 1000, smooth); }

runs with_noise(runs r, double sd) {
  for (size_t i = 0; i < r.n; i++) r.y[i] += sd * normal();
  return r;
}

double average(const double *values, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += values[i];
  return sum / (double)count;
}

double spread(const double *values, size_t count) {
  double mean = average(values, count), sum = 0;
  for (size_t i = 0; i < count; i++) sum += pow(values[i] - mean, 2);
  return sqrt(sum / (double)(count - 1));
}

double rmse(const double *a, const double *b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += pow(a[i] - b[i], 2);
  return sqrt(sum / (double)count);
}

double largest_gap(const double *a, const double *b, size_t count) {
  double gap = 0;
  for (size_t i = 0; i < count; i++) {
    if (isnan(a[i] - b[i])) return NAN;
    gap = fmax(gap, fabs(a[i] - b[i]));
  }
  return gap;
}

static void free_options(void *object) { gp_options_free(object); }
static void free_model(void *object) { gp_free(object); }
static void free_report(void *object) { gp_report_free(object); }
gp_model *keep_model(gp_model *model) { return defer(model, free_model); }
gp_report *keep_report(gp_report *report) { return defer(report, free_report); }

gp_options *options(const char *format, ...) {
  char text[2000];
  va_list arguments;
  va_start(arguments, format);
  CHECK(vsnprintf(text, sizeof text, format, arguments) < (int)sizeof text);
  va_end(arguments);

  gp_options *chosen = defer(gp_options_new(), free_options);
  for (char *name = strtok(text, " ="); name; name = strtok(NULL, " =")) {
    char *value = strtok(NULL, " ");
    if (isalpha((unsigned char)*value)) {
      OK(gp_options_set_string(chosen, name, value));
    } else {
      double values[sizeof text / 2];
      size_t count = 0;
      do values[count++] = strtod(value, &value);
      while (*value++ == ',');
      OK(gp_options_set_reals(chosen, name, values, count));
    }
  }
  return chosen;
}

gp_model *fit_matrices(gp_matrix x, gp_matrix y, const gp_options *chosen) {
  gp_model *model;
  OK(gp_fit(x, y, chosen, &model));
  return keep_model(model);
}

gp_model *fit(runs r, const gp_options *chosen) { return fit_matrices(xs(r), ys(r), chosen); }

prediction predict(const gp_model *model, gp_matrix x, const gp_options *chosen) {
  size_t count = x.rows * gp_output_count(model);
  prediction p = {zeros(count), zeros(count)};
  OK(gp_predict(model, x, chosen, p.mean, p.sd));
  return p;
}

double test_error(const gp_model *model, runs test) {
  return rmse(predict(model, xs(test), NULL).mean, test.y, test.n) / spread(test.y, test.n);
}

double prediction_gap(const gp_model *a, const gp_model *b, gp_matrix points) {
  prediction p = predict(a, points, NULL), q = predict(b, points, NULL);
  double means = largest_gap(p.mean, q.mean, points.rows);
  double sds = largest_gap(p.sd, q.sd, points.rows);
  return isnan(means + sds) ? NAN : fmax(means, sds);
}

#define RETURN_REPORT(function, ...)  \
  gp_report *report;                  \
  OK(function(__VA_ARGS__, &report)); \
  return keep_report(report)

gp_report *describe(const gp_model *model) { RETURN_REPORT(gp_describe, model); }

gp_report *sensitivity(const gp_model *model, const gp_options *chosen) {
  RETURN_REPORT(gp_sensitivity, model, chosen);
}

gp_report *leave_one_out(const gp_model *model, const gp_options *chosen) {
  RETURN_REPORT(gp_leave_one_out, model, chosen);
}

gp_report *likelihood(const gp_model *model) { RETURN_REPORT(gp_likelihood, model, NULL); }

prediction gradients(const gp_model *model, gp_matrix x, const gp_options *chosen) {
  size_t count = x.rows * gp_input_count(model) * gp_output_count(model);
  prediction p = {zeros(count), zeros(count)};
  OK(gp_predict_gradient(model, x, chosen, NULL, NULL, p.mean, p.sd));
  return p;
}

double *covariance(const gp_model *model, gp_matrix x, const gp_options *chosen) {
  double *matrix = zeros(x.rows * x.rows * gp_output_count(model));
  OK(gp_covariance(model, x, chosen, matrix));
  return matrix;
}

double *simulate(const gp_model *model, gp_matrix x, size_t count, const gp_options *chosen) {
  double *paths = zeros(x.rows * count * gp_output_count(model));
  OK(gp_simulate(model, x, count, chosen, paths));
  return paths;
}

gp_model *reloaded(const gp_model *model) {
  gp_model *loaded;
  OK(gp_save(model, "model.json"));
  OK(gp_load("model.json", &loaded));
  return keep_model(loaded);
}

double *array(const gp_report *report, const char *name, size_t rows, size_t cols) {
  gp_matrix view;
  OK(gp_report_array(report, name, &view));
  if (view.rows != rows || view.cols != cols)
    fail(__FILE__, __LINE__, "%s is %zu x %zu, not %zu x %zu", name, view.rows, view.cols, rows,
         cols);
  double *copy = zeros(rows * cols);
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < cols; j++)
      copy[i * cols + j] =
          view.data[(ptrdiff_t)i * view.row_stride + (ptrdiff_t)j * view.col_stride];
  return copy;
}

double scalar(const gp_report *report, const char *name) { return *array(report, name, 1, 1); }

const char *string(const gp_report *report, const char *name, size_t index) {
  const char *const *strings;
  size_t count;
  OK(gp_report_strings(report, name, &strings, &count));
  CHECK(index < count);
  return strings[index];
}

bool warns(const gp_report *report, const char *text) {
  const char *const *warnings;
  size_t count;
  OK(gp_report_strings(report, "warnings", &warnings, &count));
  for (size_t i = 0; i < count; i++)
    if (strstr(warnings[i], text)) return true;
  return false;
}
