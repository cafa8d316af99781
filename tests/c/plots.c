/* Figures through the C interface: what they hold, the print-outs beside them, and bad requests. */
#include "harness.h"

static gp_report *plot(const gp_report *report, const gp_options *chosen) {
  gp_report *figure;
  OK(gp_plot(report, chosen, &figure));
  return keep_report(figure);
}

static gp_report *slice(const gp_model *model, const gp_options *chosen) {
  gp_report *figure;
  OK(gp_plot_slice(model, chosen, &figure));
  return keep_report(figure);
}

static size_t rows(const gp_report *report, const char *name) {
  gp_matrix all;
  OK(gp_report_array(report, name, &all));
  return all.rows;
}

static double *column(const gp_report *report, const char *name) {
  return array(report, name, rows(report, name), 1);
}

/* Whether one of the strings holds the text. */
static bool says(const gp_report *report, const char *name, const char *text) {
  const char *const *all;
  size_t count, found = 0;
  OK(gp_report_strings(report, name, &all, &count));
  for (size_t i = 0; i < count; i++) found += strstr(all[i], text) != NULL;
  return found;
}

/* A column of the marks of the first layer of a kind, which must have `count` of them. */
static double *marks(const gp_report *figure, const char *kind, const char *name, size_t count) {
  size_t layer = 0, first = 0, found = 0;
  while (strcmp(string(figure, "layer_kind", layer), kind)) layer++;
  double *owners = column(figure, "mark_layer");
  for (size_t i = 0; i < rows(figure, "mark_layer"); i++) {
    first += owners[i] < layer;
    found += owners[i] == layer;
  }
  CHECK(found == count);
  return column(figure, name) + first;
}

static void check_nothing_is_clipped(const gp_report *figure) {
  const char *parts[] = {"x", "y", "x2", "y2"};
  double *layers = column(figure, "mark_layer"), *panels = column(figure, "layer_panel");
  double *low = column(figure, "axis_low"), *high = column(figure, "axis_high");
  for (size_t part = 0; part < COUNT(parts); part++) {
    double *values = column(figure, parts[part]);
    for (size_t i = 0; i < rows(figure, "mark_layer"); i++) {
      size_t axis = 3 * (size_t)panels[(size_t)layers[i]] + part % 2;
      CHECK(low[axis] < high[axis]);
      if (!isnan(values[i])) BETWEEN(values[i], low[axis], high[axis]);
    }
  }
}

/* A report's entries, with room for one more. */
static gp_entry *entries(const gp_report *report) {
  gp_entry *all = defer(calloc(gp_report_count(report) + 1, sizeof *all), free);
  for (size_t i = 0; i < gp_report_count(report); i++) OK(gp_report_entry(report, i, all + i));
  return all;
}

static gp_model *with_metals(void) {
  runs r = latin(24, 3, 5, smooth);
  for (size_t i = 0; i < r.n; i++) r.y[i] += r.x[3 * i] * (r.x[3 * i + 2] = i % 2);
  gp_options *chosen = options("method=ml kernel=matern52");
  OK(gp_options_set_levels(chosen, 2, (const char *[]){"steel", "brass"}, 2));
  return fit(r, chosen);
}

TEST(a_slice_is_the_prediction_and_says_what_it_holds) {
  gp_model *model = with_metals();
  gp_report *figure = slice(model, options("along=x2 at=0.25,nan,1 limits=0,2 grid=3"));
  double points[] = {0.25, 0, 1, 0.25, 1, 1, 0.25, 2, 1};
  prediction p = predict(model, gp_row_major(points, 3, 3), NULL);
  ALL_NEAR(marks(figure, "line", "y", 3), p.mean, 3, 1e-9);
  NEAR(marks(figure, "band", "y2", 3)[2], p.mean[2] + 1.959964 * p.sd[2], 1e-5);
  CHECK(says(figure, "notes", "Held at x1 = 0.25, x3 = brass"));
  check_nothing_is_clipped(figure);
  CHECK(says(slice(model, options("along=x3")), "tick_name", "steel"));
}

TEST(contours_have_a_key_and_the_runs) {
  runs r = base_runs();
  gp_options *chosen = options("grid=5");
  OK(gp_options_set_strings(chosen, "along", (const char *[]){"x2", "x1"}, 2));
  gp_report *figure = slice(fit(r, NULL), chosen);
  double *x2 = marks(figure, "contours", "x", 25), *x1 = marks(figure, "contours", "y", 25);
  for (size_t i = 0; i < 25; i++) {
    double value = marks(figure, "contours", "value", 25)[i];
    NEAR(value, smooth((double[]){x1[i], x2[i]}), 0.05);
    BETWEEN(value, column(figure, "axis_low")[2], column(figure, "axis_high")[2]);
  }
  CHECK(marks(figure, "points", "x", r.n)[7] == r.x[15]);
}

TEST(every_mark_of_every_plot_is_inside_its_axes) {
  gp_model *model = with_metals();
  gp_options *chosen = options("second_order=1 shapley=1 intervals=1");
  OK(gp_options_add_group(chosen, "both", (size_t[]){0, 1}, 2));
  gp_report *indices = sensitivity(model, chosen), *curves;
  check_nothing_is_clipped(plot(leave_one_out(model, NULL), NULL));
  check_nothing_is_clipped(plot(indices, NULL));
  check_nothing_is_clipped(plot(indices, options("plot=groups")));
  check_nothing_is_clipped(plot(indices, options("plot=interactions")));
  check_nothing_is_clipped(plot(indices, options("log_axes=x")));
  chosen = options("grid=4");
  OK(gp_options_set_strings(chosen, "pair", (const char *[]){"x3", "x1"}, 2));
  OK(gp_effects(model, chosen, &curves));
  check_nothing_is_clipped(plot(keep_report(curves), NULL));
  check_nothing_is_clipped(plot(curves, options("along=x3")));
  ALL_NEAR(marks(plot(curves, NULL), "tiles", "value", 8), column(curves, "surface"), 8, 0);
}

TEST(indices_are_ranked_and_say_what_they_assume) {
  gp_options *chosen = options("second_order=1");
  OK(gp_options_set_distribution(chosen, 0, "normal", (double[]){0.5, 0.1}, 2));
  OK(gp_options_set_distribution(chosen, 1, "uniform", (double[]){0.50001, 0.50002}, 2));
  OK(gp_options_set_distribution(chosen, 2, "weighted", (double[]){0, 1, 3, 1}, 4));
  gp_report *indices = sensitivity(with_metals(), chosen);
  gp_report *figure = plot(indices, options("top=2"));
  const char *laws[] = {"x1 ~ normal(0.5, 0.1)", "x2 ~ uniform(0.50001, 0.50002)",
                        "x3 ~ weighted(steel 75%, brass 25%)"};
  for (size_t k = 0; k < COUNT(laws); k++) {
    CHECK(!strcmp(string(indices, "distributions", k), laws[k] + 5));
    CHECK(says(indices, "table", laws[k]) && says(figure, "notes", laws[k]));
  }
  CHECK(rows(figure, "tick_axis") == 2 && !says(figure, "tick_name", "x2"));
  figure = plot(indices, options("plot=interactions top=2"));
  CHECK(marks(figure, "tiles", "value", 4)[0] == column(indices, "second_order")[1]);
}

TEST(runs_that_were_set_aside_are_crosses) {
  gp_report *check = leave_one_out(fit(base_runs(), NULL), options("index_base=1")), *figure;
  CHECK(!says(plot(check, NULL), "layer_label", "set aside"));
  size_t count = gp_report_count(check), place = 0;
  gp_entry *all = entries(check);
  while (strcmp(all[place].name, "outlier_rows")) place++;
  double aside[] = {5, NAN};
  all[place].array = gp_row_major(aside, 2, 1);
  OK(gp_plot_entries(all, count, NULL, &figure));
  CHECK(says(keep_report(figure), "layer_label", "set aside"));
  CHECK(marks(figure, "crosses", "x", 1)[0] == column(check, "mean")[4]);
  CHECK(marks(figure, "crosses", "y", 1)[0] == column(check, "observed")[4]);
  CHECK(isnan(marks(figure, "points", "x", 30)[4]));
  aside[0] = 31;
  FAILS(gp_plot_entries(all, count, NULL, &figure), "out of range");
}

static size_t lines(const gp_report *report) {
  size_t count = 0;
  for (const char *c = string(report, "table", 0); *c; c++) count += *c == '\n';
  return count;
}

SLOW_TEST(many_outputs_print_in_one_screen_and_plots_name_theirs) {
  runs r = latin(12, 2, 1, smooth);
  double *y = zeros(12 * 200);
  for (size_t i = 0; i < 12 * 200; i++) y[i] = i % 200 == 76 ? normal() : r.y[i / 200] + i % 200;
  gp_model *model = fit_matrices(xs(r), gp_row_major(y, 12, 200), options("method=ml"));
  gp_report *check = leave_one_out(model, NULL);
  gp_report *indices = sensitivity(model, options("intervals=1"));
  CHECK(lines(check) < 12 && says(check, "table", "The worst output is y77."));
  CHECK(lines(indices) < 12 && says(indices, "table", "The worst resolved is y77:"));
  CHECK(says(plot(check, NULL), "notes", "Output 1 of 200: y1"));
  gp_report *figure = slice(model, options("output=y200 grid=2"));
  CHECK(says(figure, "notes", "Output 200 of 200: y200"));
  BETWEEN(marks(figure, "line", "y", 2)[0], 197, 202);
}

TEST(a_report_with_an_entry_missing_or_cut_short_is_no_fault) {
  gp_model *model = with_metals();
  gp_options *chosen = options("grid=3");
  OK(gp_options_set_strings(chosen, "pair", (const char *[]){"x1", "x2"}, 2));
  gp_report *indices = sensitivity(model, options("second_order=1")), *figure;
  gp_report *reports[] = {indices, indices, leave_one_out(model, NULL), NULL, NULL};
  OK(gp_effects(model, chosen, &reports[3]));
  reports[4] = keep_report(reports[3]);
  const gp_options *each[] = {NULL, options("plot=interactions"), NULL, NULL, options("along=x2")};
  for (size_t r = 0; r < COUNT(reports); r++) {
    size_t count = gp_report_count(reports[r]);
    for (size_t i = 0; i < 3 * count; i++) {
      gp_entry *all = entries(reports[r]), *entry = all + i / 3;
      context("report %zu, entry %s, change %zu", r, entry->name, i % 3);
      if (i % 3 == 0) entry->name = "other";
      else if (entry->is_array) entry->array.rows = i % 3 == 1 ? 0 : entry->array.rows - 1;
      else if (entry->string_count) entry->string_count = i % 3 == 1 ? 0 : entry->string_count - 1;
      NO_FAULT(gp_plot_entries(all, count, each[r], &figure));
      gp_report_free(figure);
    }
  }
}

TEST(bad_requests_are_refused) {
  gp_model *model = with_metals();
  gp_report *indices = sensitivity(model, NULL), *figure;
  FAILS(gp_plot(NULL, NULL, &figure), "report is NULL");
  FAILS(gp_plot_entries(NULL, 1, NULL, &figure), "entries is NULL");
  FAILS(gp_plot(describe(model), NULL, &figure), "no plot");
  FAILS(gp_plot(indices, options("plot=interaction"), &figure), "Did you mean 'interactions'");
  FAILS(gp_plot(indices, options("plot=interactions"), &figure), "second_order");
  FAILS(gp_plot(indices, options("output=z"), &figure), "no output 'z'");
  FAILS(gp_plot(indices, options("log_axes=y"), &figure), "logarithmic");
  FAILS(gp_plot_slice(model, options("along=y"), &figure), "no input 'y'");
  FAILS(gp_plot_slice(model, options("at=1,2"), &figure), "each of 3 inputs");
  FAILS(gp_plot_slice(model, options("at=0,0,2"), &figure), "'x3' cannot be held at 2");
  FAILS(gp_plot_slice(model, options("limits=0,inf"), &figure), "finite");
  FAILS(gp_plot_slice(model, options("limits=0,1,2"), &figure), "a low and a high");
  CHECK(!figure);
}

TEST(a_level_is_looked_up_by_name) {
  gp_model *model = with_metals();
  double code;
  OK(gp_level_code(model, 2, "brass", &code));
  CHECK(code == 1);
  FAILS(gp_level_code(model, 2, "steal", &code), "Did you mean 'steel'");
  FAILS(gp_level_code(model, 0, "brass", &code), "input 'x1' has no level");
  FAILS(gp_level_code(model, 3, "brass", &code), "no input 3");
  FAILS(gp_level_code(model, 2, NULL, &code), "level is NULL");
}

TEST(curves_are_drawn_along_their_grid) {
  enum { TIMES = 20 };
  runs r = latin(30, 2, 1, smooth);
  double *y = zeros(r.n * TIMES), grid[TIMES], point[] = {0.25, 0.5};
  for (size_t j = 0; j < TIMES; j++) grid[j] = 0.1 * (double)j;
  for (size_t i = 0; i < r.n * TIMES; i++) y[i] = sin(r.y[i / TIMES] + grid[i % TIMES]);
  gp_options *chosen = options("components=2");
  OK(gp_options_set_reals(chosen, "output_grid", grid, TIMES));
  gp_model *model = reloaded(fit_matrices(xs(r), gp_row_major(y, r.n, TIMES), chosen));
  gp_report *figure = slice(model, options("plot=curve at=0.25,0.5"));
  double *mean = predict(model, gp_row_major(point, 1, 2), NULL).mean;
  ALL_NEAR(marks(figure, "line", "x", TIMES), grid, TIMES, 0);
  ALL_NEAR(marks(figure, "line", "y", TIMES), mean, TIMES, 1e-12);

  gp_report *left_out = leave_one_out(model, NULL), *indices = sensitivity(model, NULL);
  CHECK(says(plot(left_out, NULL), "panel_title", "the worst"));
  CHECK(says(plot(left_out, options("output=y3")), "panel_title", "Standardized"));
  double *total = array(indices, "total", 2, TIMES), *overall = column(indices, "overall_total");
  CHECK(overall[0] > overall[1]);
  ALL_NEAR(marks(plot(indices, NULL), "line", "y", TIMES), total, TIMES, 0);
  FAILS(gp_plot_slice(model, options("plot=curves"), &figure), "slice or curve");
  FAILS(gp_plot_slice(fit(r, NULL), options("plot=curve"), &figure), "more than one");
}
