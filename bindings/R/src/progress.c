/* Progress and Ctrl-C. R leaves an interrupt by longjmp, which must not cross Rust's frames: the
 * jump is caught here, the call is cancelled, and the jump goes on once the library has returned. */
#include "glue.h"
#include <setjmp.h>

static const double QUIET_SECONDS = 1;

static SEXP attend(void *data) {
  watcher *w = data;
  int percent = (int)(100 * w->fraction);
  if (percent != w->percent && difftime(time(NULL), w->start) > QUIET_SECONDS) {
    SEXP wanted = Rf_GetOption1(Rf_install("gpemu.progress"));
    if (Rf_asLogical(wanted) == TRUE) {
      REprintf("\rgpemu: %3d%%", percent);
      w->visible = 1;
    }
    w->percent = percent;
  }
  R_CheckUserInterrupt();
  return R_NilValue;
}

static void catch_jump(void *back, Rboolean jumping) {
  if (jumping) longjmp(*(jmp_buf *)back, 1);
}

static int on_progress(double fraction, void *data) {
  watcher *w = data;
  jmp_buf back;
  w->fraction = fraction;
  if (setjmp(back))
    w->interrupted = 1;
  else
    R_UnwindProtect(attend, w, catch_jump, &back, w->unwind);
  return w->interrupted;
}

void watch(watcher *w, gp_options *options, SEXP unwind) {
  *w = (watcher){.unwind = unwind, .percent = -1, .start = time(NULL)};
  check(gp_options_set_progress(options, on_progress, w));
}

void end_watch(const watcher *w) {
  if (w->visible) REprintf("\r           \r");
  if (w->interrupted) R_ContinueUnwind(w->unwind);
}
