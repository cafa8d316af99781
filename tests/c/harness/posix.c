/* Isolation by fork. */
#define _GNU_SOURCE
#include "isolation.h"
#include <ftw.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only a hang takes this long. */
enum { HANG_SECONDS = 600 };

void (*childs_function(void))(void) { return NULL; }

/* Says what the test was doing, and lets the signal take its course. */
static void on_fatal_signal(int number) {
  dprintf(STDOUT_FILENO, "%s [%s]\n", number == SIGALRM ? "hung" : "crashed", doing);
  signal(number, SIG_DFL);
  raise(number);
}

bool passes_in_child(void (*run)(void)) {
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    const int fatal[] = {SIGALRM, SIGABRT, SIGSEGV};
    for (size_t s = 0; s < COUNT(fatal); s++) signal(fatal[s], on_fatal_signal);
    alarm(HANG_SECONDS);
    run_and_exit(run);
  }
  int status;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  if (WIFSIGNALED(status)) printf("killed: %s\n", strsignal(WTERMSIG(status)));
  return status == 0;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  return remove(path);
}

bool passes_in_empty_folder(void (*run)(void)) {
  char folder[] = P_tmpdir "/gpemu-test-XXXXXX";
  CHECK(mkdtemp(folder) && chdir(folder) == 0);
  bool passed = passes_in_child(run);
  CHECK(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
  return passed;
}
