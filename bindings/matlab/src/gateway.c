/* The one MEX function of the package: gpemu_mex(command, arguments..., name, value, ...).
 * The table at the end lists the commands. */
#include "gateway.h"
#include <stdio.h>
#include <string.h>

/* What the present call holds. An error never returns here, and the host may raise one in any of
 * its functions, so these are static: whatever is left is freed by the next call. */
static gp_options *options;
static gp_report *report;

static void end_call(void) {
  erase_progress();
  gp_options_free(options);
  gp_report_free(report);
  options = NULL;
  report = NULL;
}

static void unload(void) {
  end_call();
  release_all_models();
  forget_option_names();
}

/* mexErrMsgIdAndTxt would put the gateway's name before the message in Octave. */
void fail(const char *kind, const char *format, const char *text) {
  char id[32];
  snprintf(id, sizeof id, "gpemu:%s", kind);
  mxArray *arguments[] = {mxCreateString(id), mxCreateString(format), mxCreateString(text)};
  end_call();
  for (;;) mexCallMATLAB(0, NULL, 3, arguments, "error");
}

void check(gp_status status) {
  if (status) fail(gp_status_name(status), "%s", gp_last_error());
}

/* The arguments after the command and the model's key, and the places of the results. */
typedef struct {
  const gp_model *model;
  const mxArray **in;
  mxArray **out;
  int wanted;
  bool named;
} call;

/* A bare vector is one point, or a column of points if the model has one input. */
static gp_matrix points(call c) {
  gp_matrix x = to_matrix(c.in[0], "x");
  size_t inputs = gp_input_count(c.model);
  bool turned = inputs == 1 ? x.rows == 1 : x.cols == 1 && x.rows == inputs;
  return turned && !c.named ? gp_col_major(x.data, x.cols, x.rows) : x;
}

/* Makes result `index`, or returns NULL if the caller does not take it. */
static double *result(call c, int index, size_t rows, size_t cols, size_t pages) {
  if (index > 0 && index >= c.wanted) return NULL;
  if ((double)rows * (double)cols * (double)pages > 1e11) {
    fail("too_large", "%s", "the result would take more than 800 GB");
  }
  size_t size[] = {rows, cols, pages};
  c.out[index] = mxCreateUninitNumericArray(pages == 1 ? 2 : 3, (void *)size, mxDOUBLE_CLASS, mxREAL);
  return mxGetData(c.out[index]);
}

static void give_report(call c, gp_status status) {
  check(status);
  c.out[0] = from_report(report);
}

static void predict(call c) {
  gp_matrix x = points(c);
  double *out[4];
  for (int i = 0; i < 4; i++) out[i] = result(c, i, x.rows, gp_output_count(c.model), 1);
  check(c.wanted < 4 ? gp_predict(c.model, x, options, out[0], out[1])
                     : gp_predict_interval(c.model, x, options, out[0], out[1], out[2], out[3]));
}

static void gradient(call c) {
  gp_matrix x = points(c);
  double *out[2];
  for (int i = 0; i < 2; i++) {
    out[i] = result(c, i, x.rows, gp_input_count(c.model), gp_output_count(c.model));
  }
  check(gp_predict_gradient(c.model, x, options, NULL, NULL, out[0], out[1]));
}

static void covariance(call c) {
  gp_matrix x = points(c);
  check(gp_covariance(c.model, x, options, result(c, 0, x.rows, x.rows, gp_output_count(c.model))));
}

static void simulate(call c) {
  gp_matrix x = points(c);
  size_t count = to_count(c.in[1], "the number of paths");
  double *paths = result(c, 0, x.rows, count, gp_output_count(c.model));
  check(gp_simulate(c.model, x, count, options, paths));
}

static void outside(call c) {
  gp_matrix x = points(c);
  c.out[0] = mxCreateNumericMatrix(x.rows, 1, mxINT32_CLASS, mxREAL);
  check(gp_outside(c.model, x, options, mxGetData(c.out[0])));
}

static void fit(call c) {
  gp_model *model;
  check(gp_fit(to_matrix(c.in[0], "x"), to_matrix(c.in[1], "y"), options, &model));
  c.out[0] = keep_model(model);
}

static void load(call c) {
  gp_model *model;
  const mxArray *source = c.in[0];
  check(mxIsUint8(source) ? gp_from_bytes(mxGetData(source), mxGetNumberOfElements(source), &model)
                          : gp_load(to_text(source, "the file's name"), &model));
  c.out[0] = keep_model(model);
}

static void update(call c) {
  gp_model *model;
  check(gp_update(c.model, points(c), to_matrix(c.in[1], "y"), options, &model));
  c.out[0] = keep_model(model);
}

static void design(call c) {
  size_t count = to_count(c.in[0], "the number of runs");
  give_report(c, gp_design(count, to_count(c.in[1], "the number of inputs"), options, &report));
}

static void suggest(call c) {
  give_report(c, gp_suggest(c.model, to_count(c.in[0], "the number of runs"), options, &report));
}

static void validate(call c) {
  give_report(c, gp_validate(c.model, points(c), to_matrix(c.in[1], "y"), options, &report));
}

static void calibrate(call c) {
  gp_matrix x = to_matrix(c.in[0], "x"), y = to_matrix(c.in[1], "y");
  give_report(c, gp_calibrate(c.model, x, y, options, &report));
}

static void plot(call c) {
  size_t count;
  const gp_entry *entries = to_entries(c.in[0], &count);
  give_report(c, gp_plot_entries(entries, count, options, &report));
}

static void version(call c) {
  c.out[0] = from_texts((const char *[]){gp_version(), gp_provider()}, 2);
}

static void describe(call c) { give_report(c, gp_describe(c.model, &report)); }
static void runs(call c) { give_report(c, gp_runs(c.model, &report)); }
static void likelihood(call c) { give_report(c, gp_likelihood(c.model, options, &report)); }
static void leave_one_out(call c) { give_report(c, gp_leave_one_out(c.model, options, &report)); }
static void cross_validate(call c) { give_report(c, gp_cross_validate(c.model, options, &report)); }
static void sensitivity(call c) { give_report(c, gp_sensitivity(c.model, options, &report)); }
static void propagate(call c) { give_report(c, gp_propagate(c.model, options, &report)); }
static void effects(call c) { give_report(c, gp_effects(c.model, options, &report)); }
static void plot_slice(call c) { give_report(c, gp_plot_slice(c.model, options, &report)); }
static void list_options(call c) { give_report(c, gp_options_list(&report)); }
static void save(call c) { check(gp_save(c.model, to_text(c.in[0], "the file's name"))); }
static void bytes(call c) { c.out[0] = file_in_key(c.in[0]); }
static void live(call c) { c.out[0] = mxCreateDoubleScalar((double)live_models()); }

static const struct command {
  const char *name;
  void (*run)(call);
  int keys, arguments; /* Options follow these. */
} commands[] = {
    {"predict", predict, 1, 1},
    {"gradient", gradient, 1, 1},
    {"covariance", covariance, 1, 1},
    {"simulate", simulate, 1, 2},
    {"outside", outside, 1, 1},
    {"fit", fit, 0, 2},
    {"load", load, 0, 1},
    {"update", update, 1, 2},
    {"design", design, 0, 2},
    {"suggest", suggest, 1, 1},
    {"validate", validate, 1, 2},
    {"calibrate", calibrate, 1, 2},
    {"describe", describe, 1, 0},
    {"runs", runs, 1, 0},
    {"likelihood", likelihood, 1, 0},
    {"leave_one_out", leave_one_out, 1, 0},
    {"cross_validate", cross_validate, 1, 0},
    {"sensitivity", sensitivity, 1, 0},
    {"propagate", propagate, 1, 0},
    {"effects", effects, 1, 0},
    {"plot", plot, 0, 1},
    {"plot_slice", plot_slice, 1, 0},
    {"options", list_options, 0, 0},
    {"version", version, 0, 0},
    {"save", save, 1, 1},
    {"bytes", bytes, 0, 1},
    {"live", live, 0, 0},
};

void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[]) {
  mexAtExit(unload);
  const char *name = to_text(nrhs ? prhs[0] : NULL, "the command");
  /* A destructor may run in the middle of another call, so it leaves that call's state alone. */
  if (nrhs == 2 && !strcmp(name, "release")) {
    release_model(prhs[1]);
    return;
  }
  end_call();
  const struct command *command = commands;
  while (strcmp(command->name, name)) {
    if (++command == commands + sizeof commands / sizeof *commands) {
      fail("input", "%s is not a command of the gateway", name);
    }
  }
  int used = 1 + command->keys + command->arguments;
  if (nrhs < used) fail("input", "%s needs more arguments", name);
  options = gp_options_new();
  bool named = set_options(options, nrhs - used, prhs + used);
  const gp_model *model = command->keys ? find_model(prhs[1]) : NULL;
  command->run((call){model, prhs + 1 + command->keys, plhs, nlhs, named});
  end_call();
}
