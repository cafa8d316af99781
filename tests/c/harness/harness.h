/* The harness of the C tests. Each test runs in a process of its own, in an empty folder, and
 * ends at its first failed check. Whatever a helper returns is freed when the test ends.
 *
 *   test_FILE [--quick | TEST...]     --quick, for valgrind, leaves out each SLOW_TEST */
#ifndef HARNESS_H
#define HARNESS_H

#include <gpemu.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))
#ifdef _WIN32
#define PRINTF(position) __attribute__((format(gnu_printf, position, position + 1)))
#else
#define PRINTF(position) __attribute__((format(printf, position, position + 1)))
#endif

/* Tests and checks */

#define DEFINE_TEST(name, slow)                                                              \
  static void name(void);                                                                    \
  __attribute__((constructor)) static void add_##name(void) { add_test(#name, name, slow); } \
  static void name(void)
#define TEST(name) DEFINE_TEST(name, false)
#define SLOW_TEST(name) DEFINE_TEST(name, true)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, "%s", #condition))
#define BETWEEN(value, low, high) check_between(__FILE__, __LINE__, #value, value, low, high)
/* Each of `count` values is within the tolerance of its counterpart. */
#define ALL_NEAR(values, expected, count, tolerance) \
  BELOW(largest_gap(values, expected, count), tolerance)
#define BELOW(value, high) BETWEEN(value, -INFINITY, high)
#define NEAR(value, expected, tolerance) \
  BETWEEN(value, (expected) - (tolerance), (expected) + (tolerance))
#define OK(call) ((call) ? fail(__FILE__, __LINE__, "%s: %s", #call, gp_last_error()) : (void)0)
/* The call may fail, but not through a fault in the library. */
#define NO_FAULT(call)                                                                       \
  ((call) == GP_STATUS_INTERNAL ? fail(__FILE__, __LINE__, "%s: %s", #call, gp_last_error()) \
                                : (void)0)
/* The call fails with a message that holds the text. */
#define FAILS(call, text) check_failure(__FILE__, __LINE__, #call, call, text)

void add_test(const char *name, void (*run)(void), bool slow);
/* Says what the test is working on; a failure prints it. */
PRINTF(1) void context(const char *format, ...);
__attribute__((noreturn)) PRINTF(3) void fail(const char *file, int line, const char *format, ...);
void check_between(const char *file, int line, const char *what, double value, double low,
                   double high);
void check_failure(const char *file, int line, const char *call, gp_status status,
                   const char *text);
/* Runs a function in a child process, and tells whether it passed. */
bool passes_in_child(void (*run)(void));
/* Frees the object when the test ends, and returns it. For the test's own thread only. */
void *defer(void *object, void (*release)(void *));

/* Data */

extern const char *const KERNELS[5]; /* from the smoothest */

/* Runs of one output; x is row-major. */
typedef struct {
  size_t n, d;
  double *x, *y;
} runs;
typedef double simulator(const double *x);

double *zeros(size_t count);
/* Seeded streams: uniform on [0, 1), whole below a bound, and standard normal. */
void seed(unsigned value);
double uniform(void);
size_t below(size_t bound);
double normal(void);

runs new_runs(size_t n, size_t d);
runs evaluate(runs, simulator *);
/* A Latin hypercube on the unit cube. It reseeds the streams. */
runs latin(size_t n, size_t d, unsigned design, simulator *);
/* Those of the runs, taken cyclically, that start at `first`. */
runs take(runs, size_t first, size_t count);
/* sin(4 x1) + x2^2, its 30 runs on which most tests build, and 200 other points. */
double smooth(const double *x);
runs base_runs(void);
runs base_points(void);
/* The runs with noise of this sd added, from the present stream. */
runs with_noise(runs, double sd);

static inline gp_matrix xs(runs r) { return gp_row_major(r.x, r.n, r.d); }
static inline gp_matrix ys(runs r) { return gp_row_major(r.y, r.n, 1); }

double average(const double *values, size_t count);
double spread(const double *values, size_t count); /* the sd */
double rmse(const double *a, const double *b, size_t count);
double largest_gap(const double *a, const double *b, size_t count); /* NaN if either holds one */

/* Calls that must succeed */

typedef struct {
  double *mean, *sd;
} prediction;

/* Options from text such as "method=ml length_scales=0.5,2". */
PRINTF(1) gp_options *options(const char *format, ...);
gp_model *keep_model(gp_model *);
gp_report *keep_report(gp_report *);
gp_model *fit_matrices(gp_matrix x, gp_matrix y, const gp_options *);
gp_model *fit(runs, const gp_options *);
prediction predict(const gp_model *, gp_matrix x, const gp_options *);
/* The RMSE at other runs, over the sd of their outputs. */
double test_error(const gp_model *, runs test);
gp_report *describe(const gp_model *);
gp_report *sensitivity(const gp_model *, const gp_options *);
gp_report *leave_one_out(const gp_model *, const gp_options *);
gp_report *likelihood(const gp_model *);
/* These lay out their results as the C calls do. `gradients` has those of the mean and the sd. */
prediction gradients(const gp_model *, gp_matrix x, const gp_options *);
double *covariance(const gp_model *, gp_matrix x, const gp_options *);
double *simulate(const gp_model *, gp_matrix x, size_t count, const gp_options *);
/* The model that its file gives. */
gp_model *reloaded(const gp_model *);

/* A row-major copy of a report's array, which must have this shape. */
double *array(const gp_report *, const char *name, size_t rows, size_t cols);
double scalar(const gp_report *, const char *name);
const char *string(const gp_report *, const char *name, size_t index);
bool warns(const gp_report *, const char *text);

/* Two models of one output agree in mean and sd at the points. */
#define SAME_PREDICTIONS(a, b, points, tolerance) BELOW(prediction_gap(a, b, points), tolerance)
double prediction_gap(const gp_model *, const gp_model *, gp_matrix points);

#ifdef __cplusplus
}
#endif
#endif
