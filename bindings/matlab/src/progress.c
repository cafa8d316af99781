/* Progress and Ctrl-C. No m-code may run in the callback, since an error or an interrupt there
 * would unwind through the library. */
#include "gateway.h"
#include <signal.h>
#include <time.h>

#if defined GPEMU_OCTAVE && !defined GPEMU_MEX_INTERFACE_ONLY
extern sig_atomic_t octave_interrupt_state;
static bool interrupted(void) { return octave_interrupt_state > 0; }
#else
/* The MEX interface has no way to see a pending Ctrl-C; the host acts on one when the call returns. */
static bool interrupted(void) { return false; }
#endif

#ifdef GPEMU_OCTAVE
#include <unistd.h> /* Octave always compiles with GCC or Clang, on Windows too. */
static bool interactive(void) { return isatty(STDOUT_FILENO); }
#else
static bool interactive(void) {
  mxArray *batch;
  mexCallMATLAB(1, &batch, 0, NULL, "batchStartupOptionUsed");
  return !mxIsLogicalScalarTrue(batch);
}
#endif

enum { QUIET_SECONDS = 2, WIDTH = sizeof "gpemu: 100%" - 1 };
static bool wanted;
static time_t started;
static int on_screen = -1;

void erase_progress(void) {
  for (int i = 0; on_screen >= 0 && i < WIDTH; i++) mexPrintf("\b \b");
  on_screen = -1;
}

static int on_progress(double fraction, void *unused) {
  (void)unused;
  int percent = (int)(100 * fraction);
  if (wanted && percent != on_screen && difftime(time(NULL), started) >= QUIET_SECONDS) {
    erase_progress();
    mexPrintf("gpemu: %3d%%", percent);
    on_screen = percent;
  }
  return interrupted();
}

void watch(gp_options *options, bool shown) {
  wanted = shown;
  started = time(NULL);
  check(gp_options_set_progress(options, on_progress, NULL));
}

bool is_interactive(void) {
  static int answer = -1;
  if (answer < 0) answer = interactive();
  return answer;
}
