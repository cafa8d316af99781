/* gpemu: Gaussian-process emulators of expensive simulators. MIT licence.
 * Generated from src/ffi. To renew it: GPEMU_RENEW=1 cargo test --release --test generated */

#ifndef GPEMU_H
#define GPEMU_H

#include <stddef.h>
#include <stdint.h>

// A fitted emulator. It never changes, so any number of threads may share one.
typedef struct gp_model gp_model;

// Options by name, listed in docs/options.md. Wherever a call takes options, NULL means the
// defaults.
typedef struct gp_options gp_options;

// Named arrays and lists of strings. What is read from a report lives as long as the report.
// A report about a model has the strings "input_names", "output_names" and "warnings".
typedef struct gp_report gp_report;

// 0 is success. After any other value, gp_last_error() says what went wrong.
typedef int32_t gp_status;

// A borrowed view: rows are runs or points, and strides are in elements.
typedef struct {
  // Element (i, j) is `data[i * row_stride + j * col_stride]`.
  const double *data;
  // The number of rows.
  size_t rows;
  // The number of columns.
  size_t cols;
  // The step from one row to the next.
  ptrdiff_t row_stride;
  // The step from one column to the next.
  ptrdiff_t col_stride;
} gp_matrix;

// Takes the share of the work that is done, from 0 to 1, and returns non-zero to cancel. It runs
// only on the calling thread, at most every 20 ms, and must not unwind or longjmp.
typedef int (*gp_progress)(double fraction, void *data);

// One entry of a report: either an array or a list of strings.
typedef struct {
  // Its name.
  const char *name;
  // Non-zero for an array, and zero for strings.
  int32_t is_array;
  // The array.
  gp_matrix array;
  // The name of the entry whose strings label the array's rows, or NULL.
  const char *row_labels;
  // The name of the entry whose strings label the array's columns, or NULL.
  const char *col_labels;
  // The strings, in UTF-8.
  const char *const *strings;
  // The number of strings.
  size_t string_count;
} gp_entry;

// Success.
#define GP_STATUS_OK 0

// The runs, points or arguments cannot be used.
#define GP_STATUS_INPUT 1

// An option is unknown, has a bad value or conflicts with another.
#define GP_STATUS_OPTION 2

// The arithmetic broke down.
#define GP_STATUS_NUMERICAL 3

// The job is past a limit of size, or memory ran out.
#define GP_STATUS_TOO_LARGE 4

// The progress callback asked to stop.
#define GP_STATUS_CANCELLED 5

// A file could not be read or written.
#define GP_STATUS_IO 6

// The bytes are not a model that this version can read.
#define GP_STATUS_FORMAT 7

// This kind of model cannot serve the call.
#define GP_STATUS_UNSUPPORTED 8

// A fault in gpemu itself.
#define GP_STATUS_INTERNAL 9

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Infers the inputs that explain some experiments, a row of x and of y for each. x holds the inputs
// that the experimenter set, named by "input_names", and may have no columns. NaN in y was not
// measured. Reports the "draws", "posterior_mean" with "posterior_lower" and "posterior_upper",
// "not_ruled_out" and, at "points", the real system's "prediction" with its "_lower" and "_upper".
gp_status gp_calibrate(const gp_model *model,
                       gp_matrix x,
                       gp_matrix y,
                       const gp_options *options,
                       gp_report **out);

// The message of this thread's last failure, in UTF-8. It lasts until the thread's next failure.
const char *gp_last_error(void);

// One word for a status: "ok", "input", "option", "too_large" and so on.
const char *gp_status_name(gp_status status);

// The library's version, such as "0.1.0".
const char *gp_version(void);

// The linear algebra that the library was built over: "mkl" or "faer".
const char *gp_provider(void);

// Fits a model. x has a row for each run and a column for each input, and y a column for each
// output. Both are copied. On any failure of a call that has an `out`, `*out` is NULL.
gp_status gp_fit(gp_matrix x, gp_matrix y, const gp_options *options, gp_model **out);

// Frees a model. NULL is allowed.
void gp_free(gp_model *model);

// The number of inputs, or 0 for NULL.
size_t gp_input_count(const gp_model *model);

// The number of outputs, or 0 for NULL.
size_t gp_output_count(const gp_model *model);

// Gives the code that stands for a named level in points. Inputs are counted from 0.
gp_status gp_level_code(const gp_model *model, size_t input, const char *level, double *code);

// Reports what was fitted: a "summary" in words, the fit's "warnings", and the hyperparameters.
gp_status gp_describe(const gp_model *model, gp_report **out);

// Reports the runs that the model was fitted to, as "x" and "y".
gp_status gp_runs(const gp_model *model, gp_report **out);

// Works out "minus_two_log_likelihood" afresh, with its "likelihood_gradient" in the log length
// scales.
gp_status gp_likelihood(const gp_model *model, const gp_options *options, gp_report **out);

// Predicts each run from the runs at the other points, in closed form. Reports "observed", "mean",
// "sd" and "standardized_error" for each run; "rmse", "q2", "coverage" and "worst_runs"; and a
// "table" of the scores.
gp_status gp_leave_one_out(const gp_model *model, const gp_options *options, gp_report **out);

// Predicts each fold of the runs from a fresh fit to the others, keeping repeats and sweeps
// together. Reports as gp_leave_one_out does, with the "fold" of each run and "kept_together".
gp_status gp_cross_validate(const gp_model *model, const gp_options *options, gp_report **out);

// Predicts runs that were held out, and reports as gp_leave_one_out does.
gp_status gp_validate(const gp_model *model,
                      gp_matrix x,
                      gp_matrix y,
                      const gp_options *options,
                      gp_report **out);

// Saves a model. A failure leaves any old file whole.
gp_status gp_save(const gp_model *model, const char *path);

// Loads a model that any language saved.
gp_status gp_load(const char *path, gp_model **out);

// Gives the contents of the model's file. Free them with gp_bytes_free.
gp_status gp_to_bytes(const gp_model *model, uint8_t **bytes, size_t *size);

// Frees what gp_to_bytes gave. NULL is allowed.
void gp_bytes_free(uint8_t *bytes, size_t size);

// Makes a model from the contents of its file.
gp_status gp_from_bytes(const uint8_t *bytes, size_t size, gp_model **out);

// New options, all at their defaults. Free them with gp_options_free.
gp_options *gp_options_new(void);

// A copy of options that can be changed apart from them. Free it with gp_options_free.
gp_options *gp_options_copy(const gp_options *options);

// Frees options. NULL is allowed.
void gp_options_free(gp_options *options);

// Sets an option to an integer, which also passes for a real or for a vector of one.
gp_status gp_options_set_int(gp_options *options, const char *name, int64_t value);

// Sets an option to a real. A whole one also passes for an integer.
gp_status gp_options_set_real(gp_options *options, const char *name, double value);

// Sets an option to a copy of a vector. Rows of trend_powers and length_scale_bounds come one
// after another, as do the outputs in an option that has values for each.
gp_status gp_options_set_reals(gp_options *options,
                               const char *name,
                               const double *values,
                               size_t count);

// Sets an option to a copy of a matrix.
gp_status gp_options_set_matrix(gp_options *options, const char *name, gp_matrix values);

// Sets an option to a string, which also passes for a list of one.
gp_status gp_options_set_string(gp_options *options, const char *name, const char *value);

// Sets an option to a copy of a list of strings in UTF-8.
gp_status gp_options_set_strings(gp_options *options,
                                 const char *name,
                                 const char *const *values,
                                 size_t count);

// Sets the distribution of an input, counted from 0. docs/sensitivity.md lists the kinds.
gp_status gp_options_set_distribution(gp_options *options,
                                      size_t input,
                                      const char *kind,
                                      const double *parameters,
                                      size_t count);

// Says that a column of x, counted from 0, holds the codes 0, 1, ... of these levels. Without it,
// a categorical input of a fitted model takes the model's own codes.
gp_status gp_options_set_levels(gp_options *options,
                                size_t column,
                                const char *const *levels,
                                size_t count);

// Adds a named group of inputs, counted from 0, for gp_sensitivity.
gp_status gp_options_add_group(gp_options *options,
                               const char *name,
                               const size_t *inputs,
                               size_t count);

// Sets the progress callback, or clears it with NULL. `data` is passed to it as it is.
gp_status gp_options_set_progress(gp_options *options, gp_progress callback, void *data);

// Lists every option, in the strings "name", "calls", "type", "default" and "help".
gp_status gp_options_list(gp_report **out);

// Works out the figure of a report, as a report of panels and layers that docs/plots.md lays out.
gp_status gp_plot(const gp_report *report, const gp_options *options, gp_report **out);

// As gp_plot, from copies of a report's entries that the caller has kept. Their labels are not
// read, and an array may have any shape that keeps its values in order, column after column.
gp_status gp_plot_entries(const gp_entry *entries,
                          size_t count,
                          const gp_options *options,
                          gp_report **out);

// Works out the figure of the prediction "along" one input or two, with the others held.
gp_status gp_plot_slice(const gp_model *model, const gp_options *options, gp_report **out);

// Predicts at the rows of x. `mean` and `sd` hold rows x outputs values, one output after
// another; either may be NULL. The means of a few points take no allocation, lock or thread.
// Nor does the sd at one point, up to 2,000 runs with no basis, once the model has given any sd.
gp_status gp_predict(const gp_model *model,
                     gp_matrix x,
                     const gp_options *options,
                     double *mean,
                     double *sd);

// gp_predict, with gradients. That of point i in input k for output o is at
// `i + rows * (k + inputs * o)`, and is 0 for a categorical input. Any result may be NULL.
gp_status gp_predict_gradient(const gp_model *model,
                              gp_matrix x,
                              const gp_options *options,
                              double *mean,
                              double *sd,
                              double *mean_gradient,
                              double *sd_gradient);

// gp_predict, with the ends of the central interval at the option "level". None may be NULL.
gp_status gp_predict_interval(const gp_model *model,
                              gp_matrix x,
                              const gp_options *options,
                              double *mean,
                              double *sd,
                              double *lower,
                              double *upper);

// Writes the covariance among the rows of x: rows x rows values for each output in turn.
gp_status gp_covariance(const gp_model *model,
                        gp_matrix x,
                        const gp_options *options,
                        double *covariance);

// Draws `count` sample paths through the rows of x. Point i of path p for output o is at
// `i + rows * (p + count * o)`. The same "seed" gives the same paths.
gp_status gp_simulate(const gp_model *model,
                      gp_matrix x,
                      size_t count,
                      const gp_options *options,
                      double *paths);

// Writes 1 for each row of x that lies outside the range of the runs in some input, and 0 for the
// rest.
gp_status gp_outside(const gp_model *model,
                     gp_matrix x,
                     const gp_options *options,
                     int32_t *outside);

// The distribution of each output under that of the inputs. Reports "output_mean", "output_sd",
// "quantiles", "histogram" and, given a "threshold", the probabilities "below" and "above" it. Each
// has "_lower" and "_upper" ends, which hold the emulator's uncertainty and the error of sampling.
gp_status gp_propagate(const gp_model *model, const gp_options *options, gp_report **out);

// Reads an array by name.
gp_status gp_report_array(const gp_report *report, const char *name, gp_matrix *out);

// Reads a list of strings by name.
gp_status gp_report_strings(const gp_report *report,
                            const char *name,
                            const char *const **out,
                            size_t *count);

// The number of entries, or 0 for NULL.
size_t gp_report_count(const gp_report *report);

// Reads an entry by its place, counted from 0.
gp_status gp_report_entry(const gp_report *report, size_t index, gp_entry *out);

// Frees a report. NULL is allowed.
void gp_report_free(gp_report *report);

// Shares each output's variance among the inputs. Reports the Sobol indices "main" and
// "total", "output_mean", "output_variance" and a ranked "table"; options add pairs, Shapley
// effects, groups and intervals.
gp_status gp_sensitivity(const gp_model *model, const gp_options *options, gp_report **out);

// Averages each output over all inputs but one. Reports "input", "x", "effect", "effect_lower" and
// "effect_upper", with a row for each point of each curve; the option "pair" adds a "surface".
gp_status gp_effects(const gp_model *model, const gp_options *options, gp_report **out);

// Lays out the first runs as an optimised Latin hypercube, and reports them as "points". An input
// with no distribution is uniform from 0 to 1, or over its levels.
gp_status gp_design(size_t count, size_t inputs, const gp_options *options, gp_report **out);

// Chooses the next runs for a goal. Reports their "points", the "mean" and "sd" that the model
// predicts there, and "candidate_rows" if they were chosen from candidates.
gp_status gp_suggest(const gp_model *model,
                     size_t count,
                     const gp_options *options,
                     gp_report **out);

// Makes a new model with more runs. The old one stays valid, and must still be freed.
gp_status gp_update(const gp_model *model,
                    gp_matrix x,
                    gp_matrix y,
                    const gp_options *options,
                    gp_model **out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* GPEMU_H */

#ifndef GPEMU_H_HELPERS
#define GPEMU_H_HELPERS

// A view of rows that lie one after another, as in a C array double[rows][cols].
static inline gp_matrix gp_row_major(const double *data, size_t rows, size_t cols) {
  gp_matrix view = {data, rows, cols, (ptrdiff_t)cols, 1};
  return view;
}

// A view of columns that lie one after another, as in Fortran, R, Julia and MATLAB.
static inline gp_matrix gp_col_major(const double *data, size_t rows, size_t cols) {
  gp_matrix view = {data, rows, cols, 1, (ptrdiff_t)rows};
  return view;
}

#endif  /* GPEMU_H_HELPERS */
