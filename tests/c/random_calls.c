/* Seeded sequences of valid and invalid calls, options and shapes. No call may crash, hang or
 * meet a fault of the library's own, and a call that succeeds on sane values gives sane ones. */
#include "harness.h"

enum { MOST_ROWS = 20, MOST_COLS = 4, CURVE = 16, ROOM = MOST_ROWS * MOST_ROWS * CURVE };
#define ANY(array) array[below(COUNT(array))]
#define RARELY (below(12) == 0)

static const char *const WORDS[] = {"auto",      "ml",       "reml",        "none",     "linear",
                                    "quadratic", "estimate", "radial",      "gaussian", "matern32",
                                    "exact",     "sampling", "exponential", "vecchia",  "x1",
                                    "x2",        "x3",       "minimum",     "maximum",  "y1",
                                    "",          "%s%n",     "é",           "\xff",     "pareto"};
static const char *const PLOTS[] = {"slice", "curve",  "curves",       "index_curves",
                                    "tail",  "groups", "interactions", "fit"};
static const char *const LAWS[] = {
    "uniform", "normal",  "truncated_normal", "log_normal",  "log_uniform", "triangular",
    "beta",    "fixed",   "sample",           "weighted",    "cauchy",      "gumbel",
    "gamma",   "weibull", "integer",          "exponential"};
static const double ODD[] = {0,    -1,    1e-300, 5e-324,   1e300,    -1e308,
                             1e15, 1e-15, NAN,    INFINITY, -INFINITY};

static gp_report *listing;
static size_t option_count, successes, refusals;
/* Whether this sequence has used a value at which results may rightly overflow. */
static bool extreme;
/* Whether the calls that sample must take few samples, as under valgrind. */
static bool frugal;

static double number(void) {
  if (RARELY) return extreme = true, ANY(ODD);
  return below(2) ? (double)below(3) : 2 * uniform();
}

static bool succeeded(gp_status status) {
  NO_FAULT(status);
  CHECK(status == GP_STATUS_OK || *gp_last_error());
  return status == GP_STATUS_OK;
}

static bool counted(gp_status status) {
  ++*(succeeded(status) ? &successes : &refusals);
  return status == GP_STATUS_OK;
}

/* A matrix in any layout, whose columns are uniform, coded, constant or on a scale of their own. */
static gp_matrix matrix(size_t rows, size_t cols) {
  if (RARELY) rows = below(MOST_ROWS);
  if (RARELY) cols = below(MOST_COLS + 1);
  double *data = zeros(rows * cols);
  gp_matrix view = below(2) ? gp_row_major(data, rows, cols) : gp_col_major(data, rows, cols);
  for (size_t j = 0; j < cols; j++) {
    size_t kind = below(12);
    double scale = RARELY ? number() : 1;
    for (size_t i = 0; i < rows; i++)
      data[i * (size_t)view.row_stride + j * (size_t)view.col_stride] =
          scale * (kind == 0  ? 1
                   : kind < 4 ? (double)below(3)
                              : uniform());
  }
  if (RARELY) data[below(rows * cols)] = number();
  if (rows && RARELY)
    view.data += (ptrdiff_t)(rows - 1) * view.row_stride * !!cols, view.row_stride *= -1;
  if (RARELY) view.data = below(4) ? view.data : NULL;
  return view;
}

static gp_status set_any(gp_options *chosen, const char *name, size_t d) {
  double values[2 * MOST_COLS];
  const char *words[MOST_COLS];
  size_t inputs[MOST_COLS], input = RARELY ? SIZE_MAX - below(2) : below(d + 1);
  for (size_t i = 0; i < COUNT(values); i++) values[i] = number();
  for (size_t i = 0; i < COUNT(words); i++) words[i] = ANY(WORDS), inputs[i] = below(d + 1);
  if (!strcmp(name, "distribution"))
    return gp_options_set_distribution(chosen, input, ANY(LAWS), values, below(5));
  if (!strcmp(name, "levels")) return gp_options_set_levels(chosen, input, words, below(5));
  if (!strcmp(name, "group")) return gp_options_add_group(chosen, *words, inputs, below(3));
  switch (below(6)) {
  case 0: return gp_options_set_int(chosen, name, RARELY ? INT64_MAX : (int64_t)below(5) - 1);
  case 1: return gp_options_set_real(chosen, name, *values);
  case 2: return gp_options_set_reals(chosen, name, values, below(2) ? d : below(COUNT(values)));
  case 3: return gp_options_set_matrix(chosen, name, matrix(below(4), d));
  case 4: return gp_options_set_strings(chosen, name, words, below(2) ? d : below(5));
  default: return gp_options_set_string(chosen, name, *words);
  }
}

/* Sets one of the choices that an option lists, as in "one of auto, none, log". */
static gp_status set_choice(gp_options *chosen, const char *name, const char *type) {
  char choices[200], *words[20];
  size_t count = 0;
  snprintf(choices, sizeof choices, "%s", type + strlen("one of"));
  for (char *word = strtok(choices, ", "); word; word = strtok(NULL, ", ")) words[count++] = word;
  return gp_options_set_string(chosen, name, words[below(count)]);
}

/* A few options from the library's own list, mostly those that the call takes. */
static gp_options *any_options(const char *call, size_t d) {
  bool few = frugal && strstr("propagate calibrate", call);
  if (!few && below(4) == 0) return NULL;
  gp_options *chosen = options("threads=%zu%s", 1 + below(3), few ? " samples=64" : "");
  for (size_t wanted = below(4), tries = 0; wanted && tries < 100; tries++) {
    size_t o = below(option_count);
    if (!strstr(string(listing, "calls", o), call) && below(100)) continue;
    const char *name = string(listing, "name", o), *type = string(listing, "type", o);
    bool before = extreme;
    if (strstr(type, "one of") == type && !RARELY) OK(set_choice(chosen, name, type));
    else if (!strcmp(name, "plot") && !RARELY) OK(gp_options_set_string(chosen, name, ANY(PLOTS)));
    else
      for (int attempt = 0; attempt < 20; attempt++, extreme = before)
        if (succeeded(set_any(chosen, name, d))) break;
    wanted--;
  }
  return chosen;
}

/* Reads every byte of a report, and frees it. */
static void read_report(gp_report *report) {
  gp_entry entry;
  size_t count = gp_report_count(report);
  for (size_t e = 0; e < count; e++) {
    OK(gp_report_entry(report, e, &entry));
    if (entry.is_array) array(report, entry.name, entry.array.rows, entry.array.cols);
    else
      for (size_t s = 0; s < entry.string_count; s++) CHECK(strlen(entry.strings[s]) < 100000);
  }
  CHECK(gp_report_entry(report, count, &entry) != GP_STATUS_OK);
  gp_report_free(report);
}

static void check_finite(const double *values, size_t count, double least) {
  for (size_t i = 0; i < count && !extreme; i++) BETWEEN(values[i], least, 1e100);
}

/* Draws a report, if there is one, and a slice of its model. */
static void plot_any(const gp_model *model, const gp_report *report) {
  size_t d = gp_input_count(model);
  gp_report *figure;
  if (report && succeeded(gp_plot(report, any_options("plot", d), &figure))) read_report(figure);
  if (RARELY && counted(gp_plot_slice(model, any_options("plot_slice", d), &figure)))
    read_report(figure);
}

/* Outputs as they come, or positive and spanning decades, or as curves that share two shapes. */
static gp_matrix any_outputs(size_t n, bool curves) {
  size_t kind = curves ? 0 : 1 + below(7), cols = curves ? CURVE : 1 + below(2);
  if (kind > 1) return matrix(n, cols);
  double *y = zeros(n * cols);
  for (size_t i = 0; i < n; i++) {
    double a = uniform(), b = uniform();
    for (size_t j = 0; j < cols; j++) y[i * cols + j] = kind ? exp(9 * uniform()) : a + b * (double)j;
  }
  return gp_row_major(y, n, cols);
}

static void call_any(const gp_model *model) {
  static double out[4][ROOM];
  size_t d = gp_input_count(model), outputs = gp_output_count(model);
  gp_matrix x = matrix(below(6), d);
  size_t count = x.rows * outputs;
  gp_report *report = NULL;
  gp_model *updated;
  switch (below(16)) {
  case 0:
    if (!counted(below(2) ? gp_predict(model, x, any_options("predict", d), out[0], out[1])
                          : gp_predict_interval(model, x, any_options("predict", d), out[0], out[1],
                                                out[2], out[3])))
      break;
    check_finite(out[0], count, -1e100), check_finite(out[1], count, 0);
    break;
  case 1:
    if (!counted(
            gp_predict_gradient(model, x, any_options("predict", d), NULL, NULL, out[0], out[1])))
      break;
    check_finite(out[0], count * d, -1e100), check_finite(out[1], count * d, -1e100);
    break;
  case 2:
    if (counted(gp_covariance(model, x, any_options("predict", d), out[0])))
      check_finite(out[0], count * x.rows, -1e100);
    break;
  case 3:
    if (counted(gp_simulate(model, x, 3, any_options("simulate", d), out[0])))
      check_finite(out[0], count * 3, -1e100);
    break;
  case 4: counted(gp_leave_one_out(model, any_options("leave", d), &report)); break;
  case 5:
    counted(gp_validate(model, x, matrix(x.rows, outputs), any_options("validate", d), &report));
    break;
  case 6: counted(gp_likelihood(model, NULL, &report)); break;
  case 7: counted(gp_effects(model, any_options("effects", d), &report)); break;
  case 8: counted(gp_suggest(model, below(4), any_options("suggest", d), &report)); break;
  case 9: counted(gp_design(below(8), d, any_options("design", d), &report)); break;
  case 10:
    if (counted(gp_update(model, x, matrix(x.rows, outputs), any_options("update", d), &updated)))
      call_any(keep_model(updated));
    break;
  case 11: counted(gp_cross_validate(model, any_options("cross", d), &report)); break;
  case 12: counted(gp_propagate(model, any_options("propagate", d), &report)); break;
  case 13: {
    gp_options *chosen = any_options("calibrate", d);
    size_t set = chosen ? below(2) : 0, rows = below(4);
    if (set) OK(gp_options_set_strings(chosen, "input_names", (const char *[]){"x1"}, 1));
    if (counted(gp_calibrate(model, matrix(rows, set), matrix(rows, outputs), chosen, &report)))
      BETWEEN(scalar(report, "not_ruled_out"), 0, 1);
    break;
  }
  default:
    if (counted(gp_sensitivity(model, any_options("sensitivity", d), &report)) &&
        !warns(report, "no variance"))
      check_finite(array(report, "main", d, outputs), d * outputs, 0);
  }
  plot_any(model, report);
  read_report(report);
}

static void run_sequences(unsigned count) {
  OK(gp_options_list(&listing));
  const char *const *names;
  OK(gp_report_strings(keep_report(listing), "name", &names, &option_count));
  for (unsigned sequence = 0; sequence < count; sequence++) {
    context("sequence %u", sequence);
    seed(sequence);
    extreme = false;
    size_t n = below(MOST_ROWS), d = 1 + below(MOST_COLS);
    gp_matrix x = matrix(n, d), y = any_outputs(n, sequence % 30 == 20);
    gp_model *model, *copy;
    gp_options *chosen = any_options("fit", d);
    if (chosen && RARELY) succeeded(gp_options_set_matrix(chosen, "gradients", matrix(n, d * y.cols)));
    if (chosen && RARELY) {
      double levels[MOST_ROWS];
      for (size_t i = 0; i < n; i++) levels[i] = (double)below(2);
      succeeded(gp_options_set_reals(chosen, "fidelity", levels, n));
    }
    if (!counted(gp_fit(x, y, chosen, &model))) continue;
    uint8_t *bytes;
    size_t size;
    OK(gp_to_bytes(model, &bytes, &size));
    OK(gp_from_bytes(bytes, size, &copy));
    gp_bytes_free(bytes, size);
    gp_report *fitted;
    OK(gp_describe(copy, &fitted));
    for (int call = 0; call < 8; call++) call_any(below(2) ? model : copy);
    gp_free(model), gp_free(copy);
    read_report(fitted); /* a report outlives its model */
  }
  CHECK(successes > count && refusals > count / 4);
}

TEST(a_few_random_sequences) {
  frugal = true;
  run_sequences(15);
}
SLOW_TEST(many_random_sequences) { run_sequences(600); }
