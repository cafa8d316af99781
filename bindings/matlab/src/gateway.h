/* What the files of the MEX gateway share. They use the C Matrix API that MATLAB and Octave have
 * in common. Arrays and mxMalloc's memory are the host's to free when the call ends. */
#ifndef GPEMU_GATEWAY_H
#define GPEMU_GATEWAY_H

#include "gpemu.h"
#include "mex.h"

#ifdef _MSC_VER
#define _Noreturn __declspec(noreturn)
#elif !defined _WIN32
#pragma GCC visibility push(hidden)
#endif

/* gateway.c. These raise the error gpemu:KIND, with the text at the format's %s or the library's
 * message. */
_Noreturn void fail(const char *kind, const char *format, const char *text);
void check(gp_status status);

/* values.c. `what` names the value in messages. */
bool is_text(const mxArray *value);
const char *to_text(const mxArray *value, const char *what);
const char **to_texts(const mxArray *value, const char *what, size_t *count);
gp_matrix to_matrix(const mxArray *value, const char *what);
size_t to_count(const mxArray *value, const char *what);
const gp_entry *to_entries(const mxArray *fields, size_t *count);
mxArray *from_texts(const char *const *texts, size_t count);
mxArray *from_report(const gp_report *report);

/* options.c. set_options says whether the columns of x were given names. */
bool set_options(gp_options *options, int count, const mxArray *pairs[]);
void forget_option_names(void);

/* progress.c */
bool is_interactive(void);
void watch(gp_options *options, bool shown);
void erase_progress(void);

/* models.c. A key is a uint8 row: an id, then the contents of the model's file. */
mxArray *keep_model(gp_model *model);
const gp_model *find_model(const mxArray *key);
mxArray *file_in_key(const mxArray *key);
void release_model(const mxArray *key);
void release_all_models(void);
size_t live_models(void);

#ifndef _WIN32
#pragma GCC visibility pop
#endif

#endif
