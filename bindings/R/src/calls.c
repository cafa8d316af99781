/* The entry points. R/library.R has checked the types of their arguments. */
#include "glue.h"
#include <R_ext/Visibility.h>
#include <string.h>

typedef struct {
  const char *name;
  SEXP handle, x, y, extra, values;
  gp_options *options;
  gp_report *report;
  gp_model *made;
} request;

static int is(const request *r, const char *name) { return !strcmp(r->name, name); }

static const char *path(const request *r) { return Rf_translateChar(STRING_ELT(r->extra, 0)); }

/* Puts a new vector in a place of `results`, and returns its storage. */
static double *room(SEXP results, int place, double length) {
  if (length > (double)R_XLEN_T_MAX) Rf_error("a result of %g numbers is too large for R", length);
  return REAL(SET_VECTOR_ELT(results, place, Rf_allocVector(REALSXP, (R_xlen_t)length)));
}

/* Makes the call. What it gives goes in r->made, in r->report, or in `out` as plain vectors. */
static gp_status dispatch(request *r, SEXP out) {
  const gp_model *m = Rf_isNull(r->handle) ? NULL : model_of(r->handle);
  const gp_options *o = r->options;
  gp_matrix x = view(r->x), y = view(r->y);
  size_t count = Rf_isInteger(r->extra) ? (size_t)Rf_asInteger(r->extra) : 0;
  double n = (double)x.rows * (double)gp_output_count(m), slopes = n * (double)gp_input_count(m);

  if (is(r, "mean")) return gp_predict(m, x, o, room(out, 0, n), NULL);
  if (is(r, "interval")) {
    int *outside = LOGICAL(SET_VECTOR_ELT(out, 4, Rf_allocVector(LGLSXP, x.rows)));
    gp_status status =
        gp_predict_interval(m, x, o, room(out, 0, n), room(out, 1, n), room(out, 2, n), room(out, 3, n));
    return status ? status : gp_outside(m, x, o, outside);
  }
  if (is(r, "mean_gradient")) return gp_predict_gradient(m, x, o, NULL, NULL, room(out, 0, slopes), NULL);
  if (is(r, "sd_gradient")) return gp_predict_gradient(m, x, o, NULL, NULL, NULL, room(out, 0, slopes));
  if (is(r, "covariance")) return gp_covariance(m, x, o, room(out, 0, n * (double)x.rows));
  if (is(r, "simulate")) return gp_simulate(m, x, count, o, room(out, 0, n * (double)count));
  if (is(r, "fit")) return gp_fit(x, y, o, &r->made);
  if (is(r, "update")) return gp_update(m, x, y, o, &r->made);
  if (is(r, "load")) return gp_load(path(r), &r->made);
  if (is(r, "save")) return gp_save(m, path(r));
  if (is(r, "describe")) return gp_describe(m, &r->report);
  if (is(r, "runs")) return gp_runs(m, &r->report);
  if (is(r, "likelihood")) return gp_likelihood(m, o, &r->report);
  if (is(r, "leave_one_out")) return gp_leave_one_out(m, o, &r->report);
  if (is(r, "cross_validate")) return gp_cross_validate(m, o, &r->report);
  if (is(r, "validate")) return gp_validate(m, x, y, o, &r->report);
  if (is(r, "sensitivity")) return gp_sensitivity(m, o, &r->report);
  if (is(r, "propagate")) return gp_propagate(m, o, &r->report);
  if (is(r, "calibrate")) return gp_calibrate(m, x, y, o, &r->report);
  if (is(r, "effects")) return gp_effects(m, o, &r->report);
  if (is(r, "plot")) return plot_list(r->extra, o, &r->report);
  if (is(r, "plot_slice")) return gp_plot_slice(m, o, &r->report);
  if (is(r, "design")) return gp_design(count, (size_t)INTEGER_ELT(r->extra, 1), o, &r->report);
  if (is(r, "suggest")) return gp_suggest(m, count, o, &r->report);
  if (is(r, "options")) return gp_options_list(&r->report);
  Rf_error("gpemu has no call '%s'", r->name);
}

static SEXP serve(void *data) {
  request *r = data;
  watcher w;
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 5));
  set_options(r->options, r->values);
  watch(&w, r->options, PROTECT(R_MakeUnwindCont()));
  gp_status status = dispatch(r, result);
  end_watch(&w);
  check(status);
  if (r->report) result = report_list(r->report);
  if (r->made) {
    gp_model *model = r->made;
    result = PROTECT(new_handle());
    r->made = NULL;
    adopt(result, model);
    UNPROTECT(1);
  }
  UNPROTECT(2);
  return result;
}

static void release(void *data) {
  request *r = data;
  gp_options_free(r->options);
  gp_report_free(r->report);
  gp_free(r->made);
}

static SEXP call_library(SEXP name, SEXP handle, SEXP x, SEXP y, SEXP extra, SEXP values) {
  request r = {CHAR(Rf_asChar(name)), handle, x, y, extra, values, gp_options_new(), NULL, NULL};
  return R_ExecWithCleanup(serve, &r, release, &r);
}

/* The mean at one plain point of a model with one output. For anything else, faults included, it
 * gives NULL and the general route takes over. */
static SEXP quick_mean(SEXP handle, SEXP x) {
  if (TYPEOF(x) != REALSXP || Rf_isObject(x) || Rf_isArray(x) || !Rf_isNull(Rf_getAttrib(x, R_NamesSymbol)))
    return R_NilValue;
  const gp_model *model = model_of(handle);
  double mean;
  if (gp_output_count(model) != 1 || gp_predict(model, gp_row_major(REAL_RO(x), 1, XLENGTH(x)), NULL, &mean, NULL))
    return R_NilValue;
  return Rf_ScalarReal(mean);
}

#define ENTRY(name, arguments) {#name, (DL_FUNC)(void (*)(void))name, arguments}

attribute_visible void R_init_gpemu(DllInfo *dll) {
  static const R_CallMethodDef entries[] = {
      ENTRY(call_library, 6), ENTRY(quick_mean, 2), ENTRY(bind_columns, 1), ENTRY(library_version, 0), {NULL, NULL, 0}};
  R_registerRoutines(dll, NULL, entries, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
  register_bytes(dll);
}
