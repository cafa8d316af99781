/* Model files: whole, damaged, mutated, and on a full disk. */
#include "harness.h"
#ifndef _WIN32
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#endif

/* The model's file as a string, with room to grow. */
static char *text_of(const gp_model *model) {
  uint8_t *bytes;
  size_t size;
  OK(gp_to_bytes(model, &bytes, &size));
  char *text = memcpy(zeros(size), bytes, size);
  gp_bytes_free(bytes, size);
  return text;
}

static gp_status load(const char *text, size_t size, gp_model **model) {
  return gp_from_bytes((const uint8_t *)text, size, model);
}

static void write_file(const char *path, const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  CHECK(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void fit_and_save(void) {
  gp_model *model = fit(base_runs(), NULL);
  prediction p = predict(model, xs(base_points()), NULL);
  OK(gp_save(model, "débit 100%s.json"));
  write_file("means", p.mean, 200 * sizeof(double));
  write_file("sds", p.sd, 200 * sizeof(double));
}

static double *read_doubles(const char *path, size_t count) {
  FILE *file = fopen(path, "rb");
  double *values = zeros(count);
  CHECK(file && fread(values, sizeof *values, count, file) == count && fclose(file) == 0);
  return values;
}

TEST(another_process_predicts_the_same_bits) {
  CHECK(passes_in_child(fit_and_save));
  gp_model *model;
  OK(gp_load("débit 100%s.json", &model));
  prediction p = predict(keep_model(model), xs(base_points()), NULL);
  ALL_NEAR(p.mean, read_doubles("means", 200), 200, 0);
  ALL_NEAR(p.sd, read_doubles("sds", 200), 200, 0);
  CHECK(!strcmp(text_of(reloaded(model)), text_of(model)));
}

static gp_model *small_model(void) { return fit(latin(8, 2, 1, smooth), NULL); }

TEST(a_damaged_file_says_what_is_wrong) {
  char *text = text_of(small_model());
  size_t size = strlen(text);
  gp_model *model;
  for (size_t cut = 1; cut < size - 1; cut += 13) FAILS(load(text, cut, &model), "cut short");
  CHECK(load(text, 0, &model) == GP_STATUS_FORMAT);
  FAILS(load("a,b\n1,2\n", 8, &model), "not a gpemu model");

  char *digit = strpbrk(strstr(text, "\"y\""), "12345678");
  ++*digit;
  FAILS(load(text, size, &model), "edited");
  --*digit;
  strstr(text, "\"version\":")[10] = '9';
  write_file("newer.json", text, size);
  FAILS(gp_load("newer.json", &model), "newer gpemu");
  FAILS(gp_load("missing.json", &model), "missing.json");
  CHECK(gp_load(".", &model) == GP_STATUS_IO && model == NULL);
}

TEST(a_failed_save_leaves_the_old_file_whole) {
  gp_model *old = small_model(), *larger = fit(base_runs(), options("length_scales=1,1")), *loaded;
  OK(gp_save(old, "model.json"));
  FAILS(gp_save(larger, "missing/model.json"), "missing/model.json");

#ifndef _WIN32
  /* A limit on the size of files fails a write part-way, as a full disk does. */
  struct rlimit before;
  CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &before) == 0);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, before.rlim_max}) == 0);
  gp_status status = gp_save(larger, "model.json");
  CHECK(setrlimit(RLIMIT_FSIZE, &before) == 0);
  FAILS(status, "cannot save");
  CHECK(status == GP_STATUS_IO);
  glob_t files;
  CHECK(glob("*", GLOB_PERIOD, NULL, &files) == 0 && files.gl_pathc == 3); /* with . and .. */
  globfree(&files);
#endif

  OK(gp_load("model.json", &loaded));
  CHECK(!strcmp(text_of(keep_model(loaded)), text_of(old)));
  OK(gp_save(larger, "model.json"));
  OK(gp_load("model.json", &loaded));
  CHECK(!strcmp(text_of(keep_model(loaded)), text_of(larger)));
}

static void splice(char *at, size_t removed, const char *inserted) {
  memmove(at + strlen(inserted), at + removed, strlen(at + removed) + 1);
  memcpy(at, inserted, strlen(inserted));
}

/* Replaces a number, drops one from a list, adds one, or changes any byte. */
static void mutate(char *body) {
  static const char *const values[] = {
      "0",    "1",     "2",    "7",  "-1",  "0.5",    "1e-300",     "1e300",
      "1e30", "1e-30", "null", "[]", "1e9", "-1e308", "4294967296", "18446744073709551615"};
  const char *numeric = "0123456789.e+-";
  char *at = body + below(strlen(body) - 2), *digit = strpbrk(at, "0123456789");
  size_t kind = below(10);
  if (kind == 0 || !digit) {
    *at = (char)(1 + below(255));
    return;
  }
  while (digit > body && strchr(numeric, digit[-1])) digit--;
  size_t length = strspn(digit, numeric);
  if (kind == 1) splice(digit, length + (digit[length] == ','), "");
  else if (kind == 2) splice(digit, 0, "1,");
  else splice(digit, length, values[below(COUNT(values))]);
}

/* Renews the CRC-32 of the body, so that a mutation reaches the checks behind it. */
static void seal(char *text) {
  const char *body = strstr(text, "\"model\":") + 8, *end = body + strlen(body) - 2;
  uint32_t crc = ~0u;
  for (; body < end; body++) {
    crc ^= (uint8_t)*body;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  char digits[16], *field = strstr(text, "\"checksum\":") + 11;
  snprintf(digits, sizeof digits, "%u", ~crc);
  splice(field, strcspn(field, ","), digits);
}

static void exercise(const gp_model *model) {
  double point[2] = {0.4, 1}, out[4][8];
  gp_matrix x = {point, 2, 2, 0, 1};
  gp_report *reports[5];
  NO_FAULT(gp_predict_gradient(model, x, NULL, out[0], out[1], out[2], out[3]));
  NO_FAULT(gp_simulate(model, x, 2, NULL, out[0]));
  NO_FAULT(gp_describe(model, &reports[0]));
  NO_FAULT(gp_leave_one_out(model, NULL, &reports[1]));
  NO_FAULT(gp_likelihood(model, NULL, &reports[2]));
  NO_FAULT(gp_sensitivity(model, options("samples=64"), &reports[3]));
  NO_FAULT(gp_runs(model, &reports[4]));
  for (size_t r = 0; r < COUNT(reports); r++) gp_report_free(reports[r]);
}

static void load_mutations(unsigned count) {
  runs r = latin(8, 2, 1, smooth), coded = take(r, 0, 10);
  for (size_t i = 0; i < coded.n; i++) coded.x[2 * i + 1] = (double)(i % 2);
  gp_options *categorical = options("method=reml noise_variance=0.01");
  OK(gp_options_set_levels(categorical, 1, (const char *[]){"off", "on"}, 2));
  const char *originals[] = {
      text_of(small_model()),
      text_of(fit(latin(30, 2, 1, smooth), options("solver=vecchia neighbours=5"))),
      text_of(fit(r, options("kernel_form=radial trend=quadratic length_scales=1,2"))),
      text_of(fit_matrices(xs(coded), (gp_matrix){r.x, 10, 2, 1, 3}, categorical)),
  };
  unsigned accepted = 0;
  for (unsigned trial = 0; trial < count; trial++) {
    context("mutation %u", trial);
    seed(trial);
    const char *original = originals[trial % COUNT(originals)];
    char *text = strcpy(malloc(strlen(original) + 200), original);
    for (size_t changes = 1 + below(2); changes--;) mutate(strstr(text, "\"model\":") + 8);
    seal(text);
    gp_model *model;
    gp_status status = load(text, strlen(text), &model);
    free(text);
    CHECK(status == GP_STATUS_OK || status == GP_STATUS_FORMAT);
    if (status == GP_STATUS_OK) accepted++, exercise(model);
    gp_free(model);
  }
  BETWEEN(accepted, count / 10, count * 0.9);
}

TEST(a_few_mutated_files_are_refused_or_usable) { load_mutations(60); }
SLOW_TEST(many_mutated_files_are_refused_or_usable) { load_mutations(6000); }
