/* R values as the library's, and back. */
#include "glue.h"
#include <string.h>

static SEXP string(const char *text) { return Rf_ScalarString(Rf_mkCharCE(text, CE_UTF8)); }

/* Raises a failure as an R condition of its own class. */
void check(gp_status status) {
  if (status == GP_STATUS_OK) return;
  SEXP message = PROTECT(string(gp_last_error())), kind = PROTECT(string(gp_status_name(status)));
  SEXP call = PROTECT(Rf_lang3(Rf_install("fail"), message, kind));
  SET_TAG(CDDR(call), Rf_install("kind"));
  Rf_eval(call, PROTECT(R_FindNamespace(PROTECT(string("gpemu")))));
  UNPROTECT(5);
}

gp_matrix view(SEXP numbers) {
  if (Rf_isNull(numbers)) return gp_col_major(NULL, 0, 0);
  return gp_col_major(REAL_RO(numbers), Rf_nrows(numbers), Rf_ncols(numbers));
}

/* Columns side by side in a matrix, or NULL unless all are plain doubles of one length. */
SEXP bind_columns(SEXP columns) {
  int count = Rf_length(columns), rows = count ? Rf_length(VECTOR_ELT(columns, 0)) : 0;
  for (int k = 0; k < count; k++) {
    SEXP column = VECTOR_ELT(columns, k);
    if (TYPEOF(column) != REALSXP || Rf_isObject(column) || Rf_isMatrix(column) || XLENGTH(column) != rows)
      return R_NilValue;
  }
  SEXP matrix = PROTECT(Rf_allocMatrix(REALSXP, rows, count));
  for (int k = 0; k < count && rows; k++)
    memcpy(REAL(matrix) + (size_t)k * rows, REAL_RO(VECTOR_ELT(columns, k)), rows * sizeof(double));
  UNPROTECT(1);
  return matrix;
}

static const char *const *texts(SEXP strings) {
  const char **all = (const char **)R_alloc(XLENGTH(strings) + 1, sizeof *all);
  for (R_xlen_t i = 0; i < XLENGTH(strings); i++) all[i] = Rf_translateCharUTF8(STRING_ELT(strings, i));
  return all;
}

/* The options that have setters of their own come from special() in R/library.R. */
static gp_status set_special(gp_options *options, const char *name, SEXP value) {
  SEXP places = VECTOR_ELT(value, 0), numbers = VECTOR_ELT(value, 2);
  const char *const *words = texts(VECTOR_ELT(value, 1));
  size_t *inputs = (size_t *)R_alloc(XLENGTH(places) + 1, sizeof *inputs);
  for (R_xlen_t i = 0; i < XLENGTH(places); i++) inputs[i] = (size_t)INTEGER_ELT(places, i) - 1;
  if (!strcmp(name, "levels")) return gp_options_set_levels(options, *inputs, words, XLENGTH(VECTOR_ELT(value, 1)));
  if (!strcmp(name, "distribution"))
    return gp_options_set_distribution(options, *inputs, *words, REAL_RO(numbers), XLENGTH(numbers));
  return gp_options_add_group(options, *words, inputs, XLENGTH(places));
}

static gp_status set_option(gp_options *options, const char *name, SEXP value) {
  if (Rf_isNewList(value)) return set_special(options, name, value);
  if (Rf_isString(value)) return gp_options_set_strings(options, name, texts(value), XLENGTH(value));
  if (Rf_isMatrix(value)) return gp_options_set_matrix(options, name, view(value));
  return gp_options_set_reals(options, name, REAL_RO(value), XLENGTH(value));
}

void set_options(gp_options *options, SEXP values) {
  check(gp_options_set_int(options, "index_base", 1));
  if (!Rf_length(values)) return;
  const char *const *names = texts(Rf_getAttrib(values, R_NamesSymbol));
  for (R_xlen_t i = 0; i < XLENGTH(values); i++) check(set_option(options, names[i], VECTOR_ELT(values, i)));
}

/* The figure of a report that R holds as a named list of doubles and strings. */
gp_status plot_list(SEXP list, const gp_options *options, gp_report **out) {
  const char *const *names = texts(Rf_getAttrib(list, R_NamesSymbol));
  gp_entry *entries = (gp_entry *)R_alloc(XLENGTH(list), sizeof *entries);
  for (R_xlen_t i = 0; i < XLENGTH(list); i++) {
    SEXP value = VECTOR_ELT(list, i);
    entries[i] = Rf_isString(value) ? (gp_entry){.name = names[i], .strings = texts(value), .string_count = XLENGTH(value)}
                                    : (gp_entry){.name = names[i], .is_array = 1, .array = view(value)};
  }
  return gp_plot_entries(entries, XLENGTH(list), options, out);
}

static SEXP string_vector(const char *const *strings, size_t count) {
  SEXP all = PROTECT(Rf_allocVector(STRSXP, count));
  for (size_t i = 0; i < count; i++) SET_STRING_ELT(all, i, Rf_mkCharCE(strings[i], CE_UTF8));
  UNPROTECT(1);
  return all;
}

/* A matrix whose dimnames are named after the entries that they came from. */
static SEXP labelled_matrix(const gp_report *report, const gp_entry *entry) {
  gp_matrix a = entry->array;
  SEXP matrix = PROTECT(Rf_allocMatrix(REALSXP, (int)a.rows, (int)a.cols));
  double *next = REAL(matrix);
  for (ptrdiff_t j = 0; j < (ptrdiff_t)a.cols; j++)
    for (ptrdiff_t i = 0; i < (ptrdiff_t)a.rows; i++) *next++ = a.data[i * a.row_stride + j * a.col_stride];

  const char *axes[] = {entry->row_labels, entry->col_labels};
  SEXP dimnames = PROTECT(Rf_allocVector(VECSXP, 2));
  for (int k = 0; k < 2; k++) {
    const char *const *labels;
    size_t count;
    if (axes[k]) {
      check(gp_report_strings(report, axes[k], &labels, &count));
      SET_VECTOR_ELT(dimnames, k, string_vector(labels, count));
    } else {
      axes[k] = "";
    }
  }
  Rf_setAttrib(dimnames, R_NamesSymbol, PROTECT(string_vector(axes, 2)));
  if (entry->row_labels || entry->col_labels) Rf_setAttrib(matrix, R_DimNamesSymbol, dimnames);
  UNPROTECT(3);
  return matrix;
}

SEXP report_list(const gp_report *report) {
  size_t count = gp_report_count(report);
  SEXP list = PROTECT(Rf_allocVector(VECSXP, count)), names = PROTECT(Rf_allocVector(STRSXP, count));
  for (size_t i = 0; i < count; i++) {
    gp_entry entry;
    check(gp_report_entry(report, i, &entry));
    SET_STRING_ELT(names, i, Rf_mkChar(entry.name));
    SET_VECTOR_ELT(list, i,
                   entry.is_array ? labelled_matrix(report, &entry)
                                  : string_vector(entry.strings, entry.string_count));
  }
  Rf_setAttrib(list, R_NamesSymbol, names);
  UNPROTECT(2);
  return list;
}

SEXP library_version(void) {
  SEXP both = PROTECT(string_vector((const char *[]){gp_version(), gp_provider()}, 2));
  Rf_setAttrib(both, R_NamesSymbol, PROTECT(string_vector((const char *[]){"version", "provider"}, 2)));
  UNPROTECT(2);
  return both;
}
