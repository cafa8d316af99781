/* What the files of the glue share. Any of these may leave by an R error, so what the library
 * allocates is held where a clean-up or a finalizer will free it. */
#define R_NO_REMAP
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <gpemu.h>
#include <time.h>

/* values.c */
void check(gp_status status);
gp_matrix view(SEXP numbers);
SEXP bind_columns(SEXP columns);
void set_options(gp_options *options, SEXP values);
gp_status plot_list(SEXP list, const gp_options *options, gp_report **out);
SEXP report_list(const gp_report *report);
SEXP library_version(void);

/* handle.c */
void register_bytes(DllInfo *dll);
SEXP new_handle(void);
void adopt(SEXP handle, gp_model *model);
const gp_model *model_of(SEXP handle);

/* progress.c */
typedef struct {
  SEXP unwind; /* where R was going when it was interrupted */
  int interrupted, visible, percent;
  time_t start;
  double fraction;
} watcher;
void watch(watcher *w, gp_options *options, SEXP unwind);
void end_watch(const watcher *w);
