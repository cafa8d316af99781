/* Memory: bounded, returned, absent from the inner loop, and an error when it runs out. */
#include "harness.h"
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>

/* A field of /proc/self/status, in MB. */
static double status_mb(const char *field) {
  FILE *status = fopen("/proc/self/status", "r");
  CHECK(status);
  char line[200];
  double kb = NAN;
  while (fgets(line, sizeof line, status))
    if (!strncmp(line, field, strlen(field))) kb = atof(line + strlen(field));
  fclose(status);
  return kb / 1024;
}

SLOW_TEST(two_million_points_take_bounded_memory) {
  gp_model *model = fit(latin(100, 2, 1, smooth), NULL);
  runs points = latin(2000000, 2, 2, smooth);
  runs results = take(points, 0, points.n); /* already resident */
  double before = status_mb("VmRSS:");
  OK(gp_predict(model, xs(points), NULL, results.y, results.x));
  BELOW(status_mb("VmHWM:") - before, 100);
  BELOW(rmse(results.y, points.y, points.n), 1e-3);
}

static double heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return (double)(heap.uordblks + heap.hblkhd);
}

SLOW_TEST(a_hundred_thousand_fits_do_not_grow_memory) {
  runs r = latin(5, 2, 1, smooth);
  gp_options *held = options("kernel=gaussian noise=none length_scales=1,1");
  gp_options *searched = options("method=ml kernel=matern52");
  double before = 0, resident = 0, mean, sd;
  for (int cycle = -1000; cycle < 100000; cycle++) {
    if (cycle == 0) before = heap_in_use(), resident = status_mb("VmRSS:");
    gp_model *model;
    OK(gp_fit(xs(r), ys(r), cycle % 20 ? held : cycle % 500 ? searched : NULL, &model));
    OK(gp_predict(model, gp_row_major(r.x, 1, 2), NULL, &mean, &sd));
    CHECK(gp_predict(model, ys(r), NULL, &mean, NULL) != GP_STATUS_OK);
    gp_free(model);
  }
  BELOW(heap_in_use() - before, 100000); /* a byte a cycle */
  BELOW(status_mb("VmRSS:") - resident, 2);
}

static runs threaded;

static void *fit_on_threads(void *chosen) {
  gp_model *model;
  OK(gp_fit(xs(threaded), ys(threaded), chosen, &model));
  gp_free(model);
  return NULL;
}

SLOW_TEST(threads_that_end_leave_no_buffers_behind) {
  threaded = latin(600, 2, 1, smooth);
  gp_options *chosen = options("kernel=matern32 noise=none length_scales=1,1 threads=3");
  double before = 0;
  for (int cycle = -20; cycle < 200; cycle++) {
    if (cycle == 0) before = heap_in_use();
    pthread_t caller;
    CHECK(!pthread_create(&caller, NULL, fit_on_threads, chosen) && !pthread_join(caller, NULL));
  }
  BELOW(heap_in_use() - before, 1e6);
}

/* The library's allocations come here, on their way to glibc. */
static atomic_size_t allocations, allocated_bytes;
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_memalign(size_t, size_t);
static void *counted(void *block, size_t size) {
  allocations++;
  allocated_bytes += size;
  return block;
}
void *malloc(size_t size) { return counted(__libc_malloc(size), size); }
void *calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size), count * size); }
int posix_memalign(void **out, size_t alignment, size_t size) {
  return (*out = counted(__libc_memalign(alignment, size), size)) ? 0 : ENOMEM;
}

SLOW_TEST(one_mean_or_sd_allocates_nothing) {
  const char *const methods[] = {"auto", "ml", "ml trend=quadratic", "ml kernel_form=radial"};
  for (size_t d = 2; d <= 20; d += 18)
    for (size_t m = 0; m < COUNT(methods); m++) {
      if (d == 20 && strstr(methods[m], "quadratic")) continue; /* more terms than runs */
      context("%zu inputs, method=%s", d, methods[m]);
      runs r = latin(100, d, 1, smooth);
      gp_options *chosen = options("method=%s", methods[m]);
      size_t before_fit = allocations;
      gp_model *model = fit(r, chosen);
      size_t before = allocations;
      CHECK(before > before_fit + 1); /* the counter does see the library */
      double mean, sd;
      OK(gp_predict(model, gp_row_major(r.x, 1, d), NULL, &mean, NULL));
      OK(gp_predict(model, gp_row_major(r.x, 1, d), NULL, &mean, &sd));
      CHECK(allocations == before);
      BELOW(sd, 0.05);
      NEAR(mean, r.y[0], 1e-3);
    }
}

SLOW_TEST(a_warm_mean_of_many_runs_allocates_nothing) {
  for (size_t d = 2; d <= 20; d += 18) {
    context("%zu inputs", d);
    runs points = latin(200, d, 2, smooth);
    gp_model *model = fit(latin(600, d, 1, smooth), options("solver=vecchia neighbours=20 prediction_neighbours=60"));
    double mean, *means = predict(model, xs(points), NULL).mean;
    size_t before = allocations;
    for (size_t i = 0; i < points.n; i++) {
      OK(gp_predict(model, gp_row_major(points.x + d * i, 1, d), NULL, &mean, NULL));
      CHECK(mean == means[i]);
    }
    CHECK(allocations == before);
  }
}

SLOW_TEST(an_sd_near_the_last_one_makes_no_factor_with_many_outputs) {
  enum { RUNS = 2001, OUTPUTS = 12 }; /* a factor takes 32 MB, and an output's share is 25 */
  runs r = latin(RUNS, 2, 1, smooth);
  double *y = zeros(RUNS * OUTPUTS), point[] = {0.2, 0.3}, sd[OUTPUTS];
  for (size_t i = 0; i < RUNS * OUTPUTS; i++) y[i] = r.y[i / OUTPUTS] + normal();
  gp_options *held = options("kernel=matern32 nugget=0.1 length_scales=0.2,0.2 neighbours=20");
  gp_model *model = fit_matrices(xs(r), gp_row_major(y, RUNS, OUTPUTS), held);
  OK(gp_predict(model, gp_row_major(point, 1, 2), NULL, NULL, sd));
  const double steps[] = {1e-3, 0}, most[] = {16e6, 1e4};
  for (size_t i = 0; i < COUNT(steps); i++) {
    size_t before = allocated_bytes;
    point[0] += steps[i];
    OK(gp_predict(model, gp_row_major(point, 1, 2), NULL, NULL, sd));
    BELOW((double)(allocated_bytes - before), most[i]);
    BETWEEN(sd[OUTPUTS - 1], 0.5, 2);
  }
}

SLOW_TEST(too_many_runs_for_the_exact_solver_are_refused) {
  runs r = latin(200000, 2, 1, smooth);
  gp_model *model;
  FAILS(gp_fit(xs(r), ys(r), options("solver=exact"), &model), "GB");
  BELOW(status_mb("VmHWM:"), 200);
}

static rlim_t spare_mb;
static runs large;

static bool served(gp_status status) {
  if (status != GP_STATUS_OK) FAILS(status, "memory");
  return status == GP_STATUS_OK;
}

static void work_under_a_cap(void) {
  context("%d MB to spare", (int)spare_mb);
  gp_options *chosen =
      options("method=ml kernel=matern32 noise=none solver=exact length_scales=0.5,0.5");
  double *joint = zeros(large.n * large.n), *mean = zeros(large.n), *sd = zeros(large.n);
  struct rlimit cap;
  CHECK(getrlimit(RLIMIT_AS, &cap) == 0);
  cap.rlim_cur = ((rlim_t)status_mb("VmSize:") + spare_mb) << 20;
  CHECK(setrlimit(RLIMIT_AS, &cap) == 0);

  gp_model *model;
  gp_report *report;
  bool fitted = served(gp_fit(xs(large), ys(large), chosen, &model));
  CHECK(spare_mb > 24 || !fitted); /* one matrix takes 31 MB */
  CHECK(spare_mb < 400 || fitted);
  if (fitted) {
    served(gp_predict(model, xs(large), NULL, mean, sd));
    if (served(gp_leave_one_out(model, NULL, &report))) gp_report_free(report);
    served(gp_covariance(model, xs(large), NULL, joint));
    if (served(gp_sensitivity(model, NULL, &report))) gp_report_free(report);
    if (served(gp_suggest(model, 2, options("goal=minimum input_constraints=1,1,0,1"), &report)))
      gp_report_free(report);
    gp_matrix unset = gp_row_major(NULL, 0, 0), measured = gp_row_major(large.y, 1, 1);
    if (served(gp_calibrate(model, unset, measured, options("measurement_sd=10 discrepancy=none"),
                            &report)))
      gp_report_free(report);
    gp_free(model);
  }
  /* 600 runs with their gradients take a matrix of 26 MB. */
  gp_matrix x = gp_row_major(large.x, 600, 2), y = gp_row_major(large.y, 600, 1);
  gp_options *sloped = options("kernel=matern52 noise=none length_scales=0.5,0.5");
  OK(gp_options_set_matrix(sloped, "gradients", x));
  if (spare_mb < 60 && served(gp_fit(x, y, sloped, &model))) gp_free(model);
  for (size_t i = 0; i < 600; i++) mean[i] = i >= 570;
  OK(gp_options_set_reals(chosen, "fidelity", mean, 600));
  if (served(gp_fit(x, y, chosen, &model))) gp_free(model);
  BELOW(test_error(fit(base_runs(), NULL), base_points()), 0.01);
}

SLOW_TEST(running_out_of_memory_is_an_error) {
  const rlim_t spare[] = {24, 40, 56, 72, 88, 104, 136, 168, 400};
  large = latin(2000, 2, 1, smooth);
  for (size_t i = 0; i < COUNT(spare); i++) {
    spare_mb = spare[i];
    context("%d MB to spare", (int)spare_mb);
    CHECK(passes_in_child(work_under_a_cap));
  }
}

static gp_matrix outputs;

/* The default fit, and each analysis of its model, with little memory to spare. */
static void analyse_under_a_cap(void) {
  gp_options *chosen = options("%s", outputs.cols == 1 ? "noise=varying transform=log" : "seed=0");
  gp_options *tail = options("threshold=2 output=%s", outputs.cols == 1 ? "y" : "y1");
  gp_options *folds = options("folds=2"), *surface = options("grid=1000");
  OK(gp_options_set_strings(surface, "along", (const char *[]){"x1", "x2"}, 2));
  struct rlimit cap;
  CHECK(getrlimit(RLIMIT_AS, &cap) == 0);
  cap.rlim_cur = ((rlim_t)status_mb("VmSize:") + spare_mb) << 20;
  CHECK(setrlimit(RLIMIT_AS, &cap) == 0);

  gp_model *model;
  gp_report *report, *figure;
  bool fitted = served(gp_fit(xs(large), outputs, chosen, &model));
  CHECK(spare_mb < 400 || fitted);
  if (!fitted) return;
  if (served(gp_cross_validate(model, folds, &report))) gp_report_free(report);
  if (served(gp_effects(model, NULL, &report))) gp_report_free(report);
  if (served(gp_plot_slice(model, surface, &figure))) gp_report_free(figure);
  if (served(gp_propagate(model, tail, &report))) {
    if (served(gp_plot(report, NULL, &figure))) gp_report_free(figure);
    gp_report_free(report);
  }
  gp_free(model);
}

SLOW_TEST(logs_varying_noise_and_curves_run_out_of_memory_with_an_error) {
  enum { TIMES = 2000 };
  const rlim_t spare[] = {16, 32, 64, 128, 400};
  large = latin(120, 2, 1, smooth);
  double *curves = zeros(large.n * TIMES);
  for (size_t i = 0; i < large.n * TIMES; i++)
    curves[i] = sin(large.y[i / TIMES] + 0.002 * (double)(i % TIMES));
  for (size_t i = 0; i < large.n; i++) large.y[i] = exp(large.y[i] + 0.2 * large.x[2 * i] * normal());
  for (size_t i = 0; i < 2 * COUNT(spare); i++) {
    spare_mb = spare[i / 2];
    outputs = i % 2 ? gp_row_major(curves, large.n, TIMES) : ys(large);
    context("%zu outputs, %d MB to spare", outputs.cols, (int)spare_mb);
    CHECK(passes_in_child(analyse_under_a_cap));
  }
}

SLOW_TEST(factors_of_many_outputs_leave_memory_to_the_host) {
  enum { RUNS = 200, OUTPUTS = 3000 }; /* a gigabyte of factors */
  runs r = latin(RUNS, 2, 1, smooth);
  double *y = zeros(RUNS * OUTPUTS), *sd = zeros(OUTPUTS);
  for (size_t i = 0; i < RUNS * OUTPUTS; i++) y[i] = normal();
  struct rlimit cap;
  CHECK(getrlimit(RLIMIT_AS, &cap) == 0);
  cap.rlim_cur = ((rlim_t)status_mb("VmSize:") + 900) << 20;
  CHECK(setrlimit(RLIMIT_AS, &cap) == 0);
  gp_options *held = options("kernel=matern32 noise=none length_scales=0.2,0.2");
  gp_model *model = fit_matrices(xs(r), gp_row_major(y, RUNS, OUTPUTS), held);
  OK(gp_predict(model, xs(take(base_points(), 0, 1)), NULL, NULL, sd));
  CHECK(sd[0] > 0 && sd[OUTPUTS - 1] > 0);
  OK(gp_save(model, "model.json"));
  CHECK(zeros(10000000));
}

SLOW_TEST(one_curve_allocates_nothing) {
  enum { TIMES = 200 };
  runs r = latin(40, 2, 1, smooth);
  double *y = zeros(r.n * TIMES), curve[TIMES];
  for (size_t i = 0; i < r.n * TIMES; i++) y[i] = sin(r.y[i / TIMES] + 0.02 * (double)(i % TIMES));
  gp_model *model = fit_matrices(xs(r), gp_row_major(y, r.n, TIMES), NULL);
  CHECK(scalar(describe(model), "components") == 2);
  size_t before = allocations;
  OK(gp_predict(model, gp_row_major(r.x, 1, r.d), NULL, curve, NULL));
  CHECK(allocations == before);
  ALL_NEAR(curve, y, TIMES, 1e-3);
}
