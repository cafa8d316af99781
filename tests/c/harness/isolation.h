/* What runner.c shares with posix.c or windows.c, which give each test a process and a folder. */
#include "harness.h"

/* What context() last said. */
extern char doing[500];
/* Runs a function, frees what it deferred, and ends the process. */
__attribute__((noreturn)) void run_and_exit(void (*run)(void));
/* The function that this process was started to run, if it is such a child. */
void (*childs_function(void))(void);
bool passes_in_empty_folder(void (*run)(void));
