/* Isolation on Windows, which has no fork: the program runs itself again, and names the function
 * by its distance from main. */
#include "isolation.h"
#include <direct.h>
#include <process.h>
#include <windows.h>

int main(int count, char **arguments);
static const char CHILD[] = "GPEMU_TEST_FUNCTION";

void (*childs_function(void))(void) {
  const char *distance = getenv(CHILD);
  return distance ? (void (*)(void))((intptr_t)main + atoll(distance)) : NULL;
}

bool passes_in_child(void (*run)(void)) {
  char program[MAX_PATH], distance[32];
  CHECK(GetModuleFileNameA(NULL, program, sizeof program));
  snprintf(distance, sizeof distance, "%lld", (long long)((intptr_t)run - (intptr_t)main));
  CHECK(_putenv_s(CHILD, distance) == 0);
  fflush(stdout);
  /* A process that could not be started has tested nothing, so that alone is tried again. */
  intptr_t child = -1;
  for (int tries = 0; child == -1 && tries < 3; tries++)
    child = _spawnl(_P_NOWAIT, program, "test", NULL);
  int status;
  CHECK(child != -1 && _cwait(&status, child, _WAIT_CHILD) != -1);
  if (status != 0) printf("the test's process ended with status %#x\n", (unsigned)status);
  return status == 0;
}

bool passes_in_empty_folder(void (*run)(void)) {
  char *folder = _tempnam(NULL, "gpemu-test-"), own[MAX_PATH];
  snprintf(own, sizeof own, "%s-%d", folder, _getpid());
  free(folder);
  CHECK(_mkdir(own) == 0 && _chdir(own) == 0);
  bool passed = passes_in_child(run);
  WIN32_FIND_DATAW file;
  HANDLE files = FindFirstFileW(L"*", &file);
  do DeleteFileW(file.cFileName);
  while (FindNextFileW(files, &file));
  CHECK(FindClose(files) && _chdir("..") == 0 && _rmdir(own) == 0);
  return passed;
}
