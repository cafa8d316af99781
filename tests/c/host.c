/* The library as a guest: fork, threads, a host's own BLAS, progress and cancellation. */
#include "harness.h"
#include <dirent.h>
#include <pthread.h>
#include <unistd.h>
#ifdef _WIN32
#include <fcntl.h>
#define pipe(ends) _pipe(ends, 4096, _O_BINARY)
#endif

/* Every test here would die if the library called the host's routines. */
#define HOST_ROUTINE(name) \
  void name(void) { fail(__FILE__, __LINE__, "the host's " #name " was called"); }
HOST_ROUTINE(dgemm_)
HOST_ROUTINE(dpotrf_)
HOST_ROUTINE(dtrsm_)
HOST_ROUTINE(dsyev_)
HOST_ROUTINE(cblas_dgemm)
HOST_ROUTINE(xerbla_)

static double rugged(const double *x) { return smooth(x) + fabs(x[2] - 0.3) * x[0]; }
/* Enough work for threads to start. */
static runs many_runs(void) { return latin(300, 3, 1, rugged); }
static runs many_points(void) { return latin(2000, 3, 2, rugged); }

TEST(the_hosts_blas_is_never_called) {
  gp_model *model = fit(latin(100, 2, 1, smooth), options("method=ml kernel=matern52"));
  BELOW(test_error(model, base_points()), 0.01);
  BETWEEN(array(sensitivity(model, NULL), "main", 2, 1)[0], 0.5, 1);
}

#ifndef _WIN32
static gp_model *parents_model;

static void fit_as_the_parent_did(void) {
  SAME_PREDICTIONS(fit(many_runs(), options("threads=2")), parents_model, xs(many_points()), 0);
}

SLOW_TEST(a_forked_child_fits_as_its_parent) {
  parents_model = fit(many_runs(), options("threads=2"));
  CHECK(passes_in_child(fit_as_the_parent_did));
}
#endif

SLOW_TEST(the_number_of_threads_changes_no_bit) {
  runs r = many_runs(), points = many_points();
  gp_options *serial = options("threads=1");
  gp_model *first = fit(r, serial);
  prediction expected = predict(first, xs(points), serial);
  double *total = array(sensitivity(first, serial), "total", 3, 1);
  for (int threads = 2; threads <= 5; threads += 3) {
    context("%d threads", threads);
    gp_options *chosen = options("threads=%d", threads);
    gp_model *model = fit(r, chosen);
    prediction p = predict(model, xs(points), chosen);
    ALL_NEAR(p.mean, expected.mean, points.n, 0);
    ALL_NEAR(p.sd, expected.sd, points.n, 0);
    ALL_NEAR(array(sensitivity(model, chosen), "total", 3, 1), total, 3, 0);
  }
}

#ifdef __linux__
static int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  CHECK(tasks);
  int count = 0;
  for (struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

TEST(no_thread_outlives_a_call) {
  gp_model *model =
      fit(many_runs(), options("method=ml kernel=matern52 length_scales=1,1,1 noise=none"));
  predict(model, xs(latin(500, 3, 2, rugged)), options("threads=3"));
  /* The kernel lists a joined thread for a moment longer. */
  for (int wait = 0; wait < 200 && thread_count() > 1; wait++) usleep(10000);
  CHECK(thread_count() == 1);
}
#endif

enum { PREDICTORS = 8, FITTERS = 2 };
static struct {
  runs training, points;
  gp_model *model;
  prediction expected;
  pthread_barrier_t together;
} shared;

/* Fails at a row of its own, waits until all have, predicts, and then reads its message. */
static void *work(void *argument) {
  size_t id = (size_t)argument, n = shared.points.n;
  double bad[(PREDICTORS + FITTERS) * 3] = {0}, *mean = malloc(2 * n * sizeof *mean),
                                      *sd = mean + n;
  bad[3 * id] = NAN;
  gp_status status = gp_predict(shared.model, gp_row_major(bad, id + 1, 3), NULL, mean, NULL);
  pthread_barrier_wait(&shared.together);
  char row[20];
  snprintf(row, sizeof row, "row %zu", id);
  FAILS(status, row);

  gp_model *own = NULL;
  if (id >= PREDICTORS) OK(gp_fit(xs(shared.training), ys(shared.training), NULL, &own));
  for (int repeat = 0; repeat < 5; repeat++) {
    OK(gp_predict(own ? own : shared.model, xs(shared.points), NULL, mean, sd));
    ALL_NEAR(mean, shared.expected.mean, n, 0);
    ALL_NEAR(sd, shared.expected.sd, n, 0);
  }
  gp_free(own);
  free(mean);
  return NULL;
}

SLOW_TEST(threads_share_a_model_and_keep_their_own_errors) {
  shared.training = many_runs();
  shared.points = many_points();
  gp_model *model = fit(shared.training, NULL);
  shared.expected = predict(model, xs(shared.points), options("threads=1"));
  /* A loaded model has yet to factorise, so the threads also race to do that. */
  shared.model = reloaded(model);

  pthread_t threads[PREDICTORS + FITTERS];
  pthread_barrier_init(&shared.together, NULL, COUNT(threads));
  for (size_t t = 0; t < COUNT(threads); t++)
    CHECK(pthread_create(&threads[t], NULL, work, (void *)t) == 0);
  for (size_t t = 0; t < COUNT(threads); t++) pthread_join(threads[t], NULL);
}

typedef struct {
  pthread_t caller;
  int calls, cancel_at;
} watcher;

static int watch(double done, void *data) {
  watcher *w = data;
  CHECK(pthread_equal(pthread_self(), w->caller));
  BETWEEN(done, 0, 1);
  return ++w->calls == w->cancel_at;
}

SLOW_TEST(progress_comes_on_the_calling_thread_and_changes_nothing) {
  watcher w = {pthread_self(), 0, 0};
  gp_options *chosen = options("threads=2");
  OK(gp_options_set_progress(chosen, watch, &w));
  SAME_PREDICTIONS(fit(many_runs(), chosen), fit(many_runs(), NULL), xs(many_points()), 0);
  CHECK(w.calls > 0);
}

SLOW_TEST(a_cancelled_fit_stops_and_the_host_goes_on) {
  runs r = latin(3000, 3, 1, rugged);
  watcher w = {pthread_self(), 0, 3};
  gp_options *chosen = options("solver=exact");
  OK(gp_options_set_progress(chosen, watch, &w));
  gp_model *model = NULL;
  CHECK(gp_fit(xs(r), ys(r), chosen, &model) == GP_STATUS_CANCELLED);
  CHECK(model == NULL && w.calls == 3);
  BELOW(test_error(fit(base_runs(), NULL), base_points()), 0.01);
}

TEST(the_hosts_random_streams_and_output_are_left_alone) {
  runs r = base_runs();
  int ends[2], out = dup(STDOUT_FILENO);
  CHECK(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0);
  srand(1), seed(1);
  gp_model *model = NULL;
  gp_status good = gp_fit(xs(r), ys(r), options("method=ml kernel=matern52"), &model);
  gp_status bad = gp_predict(model, ys(r), NULL, r.y, NULL);
  double next = rand() + uniform();
  CHECK(dup2(out, STDOUT_FILENO) >= 0 && dup2(out, STDERR_FILENO) >= 0 && close(ends[1]) == 0);

  char printed;
  CHECK(good == GP_STATUS_OK && bad != GP_STATUS_OK && read(ends[0], &printed, 1) == 0);
  srand(1), seed(1);
  CHECK(rand() + uniform() == next);
  gp_free(model);
}
