/* Registers and reports the tests. */
#include "isolation.h"
#include <stdarg.h>

enum { MOST_TESTS = 100 };

static struct {
  const char *name;
  void (*run)(void);
  bool slow;
} tests[MOST_TESTS];
static size_t test_count;
char doing[500];

static struct deferred {
  void *object;
  void (*release)(void *);
  struct deferred *next;
} *deferred;

void add_test(const char *name, void (*run)(void), bool slow) {
  CHECK(test_count < MOST_TESTS);
  tests[test_count].name = name;
  tests[test_count].run = run;
  tests[test_count++].slow = slow;
}

void context(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(doing, sizeof doing, format, arguments);
  va_end(arguments);
}

void fail(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printf("%s:%d: ", strrchr(file, '/') ? strrchr(file, '/') + 1 : file, line);
  vprintf(format, arguments);
  va_end(arguments);
  printf(*doing ? " [%s]\n" : "%s\n", doing);
  exit(1);
}

void check_between(const char *file, int line, const char *what, double value, double low,
                   double high) {
  if (!(low <= value && value <= high))
    fail(file, line, "%s is %.15g, outside [%.15g, %.15g]", what, value, low, high);
}

void check_failure(const char *file, int line, const char *call, gp_status status,
                   const char *text) {
  if (status == GP_STATUS_OK) fail(file, line, "%s succeeded", call);
  if (!strstr(gp_last_error(), text))
    fail(file, line, "%s said \"%s\", without \"%s\"", call, gp_last_error(), text);
}

void *defer(void *object, void (*release)(void *)) {
  struct deferred *entry = malloc(sizeof *entry);
  CHECK(entry && object);
  *entry = (struct deferred){object, release, deferred};
  deferred = entry;
  return object;
}

void run_and_exit(void (*run)(void)) {
  run();
  for (struct deferred *entry; (entry = deferred); free(entry)) {
    entry->release(entry->object);
    deferred = entry->next;
  }
  exit(0);
}

int main(int count, char **arguments) {
  if (childs_function()) run_and_exit(childs_function());
  bool quick = count == 2 && !strcmp(arguments[1], "--quick");
  int ran = 0, failed = 0;
  for (size_t t = 0; t < test_count; t++) {
    bool wanted = count == 1 || (quick && !tests[t].slow);
    for (int a = 1; a < count; a++) wanted |= !strcmp(arguments[a], tests[t].name);
    if (!wanted) continue;
    bool passed = passes_in_empty_folder(tests[t].run);
    printf("%s %s\n", passed ? "ok    " : "FAILED", tests[t].name);
    ran++;
    failed += !passed;
  }
  return failed || (!ran && !quick);
}
