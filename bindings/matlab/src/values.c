/* Numbers, text and reports, between the host's types and the library's. */
#include "gateway.h"

static mxArray *call_host(const char *function, const mxArray *argument) {
  mxArray *result, *arguments[] = {(mxArray *)argument};
  mexCallMATLAB(1, &result, 1, arguments, function);
  return result;
}

/* Octave 7 leaks the class name or the dimensions of a cell array or a range if they are read
 * before its contents. Hence the order of the calls here and in to_matrix. */
static bool is_text_object(const mxArray *value) {
  if (mxIsCell(value) || mxIsNumeric(value)) return false;
  return mxIsClass(value, "string") || mxIsClass(value, "categorical");
}

bool is_text(const mxArray *value) {
  return mxIsChar(value) || mxIsCell(value) || is_text_object(value);
}

const char *to_text(const mxArray *value, const char *what) {
  if (value && is_text_object(value)) {
    const mxArray *cells = call_host("cellstr", value);
    value = mxGetNumberOfElements(cells) == 1 ? mxGetCell(cells, 0) : NULL;
  }
  if (!value || !mxIsChar(value) || mxGetM(value) > 1) fail("input", "%s must be text", what);
  size_t length = mxGetNumberOfElements(value);
  const mxChar *chars = mxGetChars(value);
  for (size_t i = 0; i < length; i++) {
    if (!chars[i]) fail("input", "%s must not hold the character 0", what);
  }
#ifdef GPEMU_OCTAVE
  char *text = mxMalloc(length + 1); /* Octave's characters are already UTF-8. */
  mxGetString(value, text, length + 1);
  return text;
#else
  return mxArrayToUTF8String(value);
#endif
}

const char **to_texts(const mxArray *value, const char *what, size_t *count) {
  if (is_text_object(value) || (mxIsChar(value) && mxGetM(value) > 1)) {
    value = call_host("cellstr", value);
  }
  *count = mxIsCell(value) ? mxGetNumberOfElements(value) : 1;
  const char **texts = mxMalloc((*count + 1) * sizeof *texts);
  for (size_t i = 0; i < *count; i++) {
    texts[i] = to_text(mxIsCell(value) ? mxGetCell(value, i) : value, what);
  }
  return texts;
}

gp_matrix to_matrix(const mxArray *value, const char *what) {
  if (!mxIsNumeric(value) && !mxIsLogical(value)) fail("input", "%s must be numeric", what);
  if (mxIsComplex(value)) fail("input", "%s must be real, not complex", what);
  if (mxIsSparse(value)) value = call_host("full", value);
  if (!mxIsDouble(value)) value = call_host("double", value);
  const double *data = mxGetData(value);
  if (mxGetNumberOfDimensions(value) > 2) fail("input", "%s has more than two dimensions", what);
  return gp_col_major(data, mxGetM(value), mxGetN(value));
}

size_t to_count(const mxArray *value, const char *what) {
  gp_matrix number = to_matrix(value, what);
  double count = number.rows * number.cols == 1 ? number.data[0] : -1;
  if (!(count >= 0 && count < 1e15) || count != (double)(size_t)count) {
    fail("input", "%s must be a whole number from 0", what);
  }
  return (size_t)count;
}

const gp_entry *to_entries(const mxArray *fields, size_t *count) {
  if (!mxIsStruct(fields) || mxGetNumberOfElements(fields) != 1) fail("input", "%s", "not a report");
  *count = (size_t)mxGetNumberOfFields(fields);
  gp_entry *entries = mxCalloc(*count + 1, sizeof *entries);
  for (size_t i = 0; i < *count; i++) {
    gp_entry *entry = entries + i;
    const mxArray *value = mxGetFieldByNumber(fields, 0, (int)i);
    entry->name = mxGetFieldNameByNumber(fields, (int)i);
    entry->is_array = value && !is_text(value);
    if (entry->is_array) entry->array = to_matrix(value, entry->name);
    else if (value) entry->strings = to_texts(value, entry->name, &entry->string_count);
  }
  return entries;
}

static mxArray *from_matrix(gp_matrix view) {
  mxArray *matrix = mxCreateDoubleMatrix(view.rows, view.cols, mxREAL);
  double *next = mxGetData(matrix);
  for (ptrdiff_t j = 0; j < (ptrdiff_t)view.cols; j++) {
    for (ptrdiff_t i = 0; i < (ptrdiff_t)view.rows; i++) {
      *next++ = view.data[i * view.row_stride + j * view.col_stride];
    }
  }
  return matrix;
}

mxArray *from_texts(const char *const *texts, size_t count) {
  mxArray *cells = mxCreateCellMatrix(count, 1);
  for (size_t i = 0; i < count; i++) mxSetCell(cells, i, mxCreateString(texts[i]));
  return cells;
}

mxArray *from_report(const gp_report *report) {
  mxArray *fields = mxCreateStructMatrix(1, 1, 0, NULL);
  for (size_t i = 0; i < gp_report_count(report); i++) {
    gp_entry entry;
    check(gp_report_entry(report, i, &entry));
    mxSetFieldByNumber(fields, 0, mxAddField(fields, entry.name),
                       entry.is_array ? from_matrix(entry.array)
                                      : from_texts(entry.strings, entry.string_count));
  }
  return fields;
}
