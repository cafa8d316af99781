// gpemu.hpp gives what the C calls give, owns what it makes, and throws their errors.
#include "harness.h"
#include <gpemu.hpp>

using gpemu::Model;
using gpemu::Options;
using gpemu::Reals;

template <class Exception, class Call> static Exception thrown_by(Call call) {
  try {
    call();
  } catch (const Exception &exception) {
    return exception;
  }
  fail(__FILE__, __LINE__, "nothing was thrown");
}

static Model base_model() {
  runs b = base_runs();
  Options chosen;
  chosen.set("method", "ml")
      .set("kernel", std::string("matern52"))
      .set("nugget", 1e-6)
      .set("seed", 0);
  chosen.set("length_scales", {1, 2.5}).set("input_names", {"flow", "heat"});
  return Model::fit(xs(b), Reals(b.y, b.y + b.n), chosen);
}

TEST(predictions_are_those_of_the_c_calls) {
  Model model = base_model();
  const gp_model *plain =
      fit(base_runs(), options("kernel=matern52 nugget=1e-6 length_scales=1,2.5"));
  runs points = take(base_points(), 0, 5);
  points.x[8] = 2;
  gp_matrix x = xs(points);
  prediction p = predict(plain, x, nullptr), slopes = gradients(plain, x, nullptr);
  NEAR(model(points.x), p.mean[0], 1e-12);
  ALL_NEAR(model.mean(x).data(), p.mean, 5, 1e-12);
  ALL_NEAR(model.predict(x).sd.data(), p.sd, 5, 0);
  ALL_NEAR(model.gradient(x).mean_gradient.data(), slopes.mean, 10, 0);
  ALL_NEAR(model.gradient(x).sd_gradient.data(), slopes.sd, 10, 0);
  ALL_NEAR(model.covariance(x).data(), covariance(plain, x, nullptr), 25, 0);
  ALL_NEAR(model.simulate(x, 3, Options().set("seed", 4)).data(),
           simulate(plain, x, 3, options("seed=4")), 15, 0);
  gpemu::Interval interval = model.interval(x, Options().set("level", 0.5));
  NEAR(interval.upper[2] - interval.lower[2], 2 * 0.6744897501960817 * p.sd[2], 1e-9);
  CHECK(model.outside(x)[4] && model.outside(xs(base_runs())) == std::vector<bool>(30));
}

TEST(data_is_borrowed_from_standard_containers) {
  const double rows[][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}, {0.5, 0.2}};
  const std::array<double, 5> y{1, 2, 3, 5, 1.8};
  std::vector<std::array<double, 2>> listed;
  for (auto &row : rows) listed.push_back({row[0], row[1]});
  Options fixed;
  fixed.set("length_scales", std::array{1.0, 2.0}).set("trend_powers", {0, 0});
  const Model model = Model::fit(gp_row_major(rows[0], 5, 2), Reals(y.begin(), y.end()), fixed);
  CHECK(Model::fit(rows, y, fixed).to_bytes() == model.to_bytes());
  CHECK(Model::fit(listed, {1, 2, 3, 5, 1.8}, fixed).to_bytes() == model.to_bytes());
#if __cplusplus >= 202002L
  CHECK(Model::fit(std::span(listed), std::span(y), fixed).to_bytes() == model.to_bytes());
#endif
}

TEST(a_bare_vector_is_one_point) {
  const Model model = base_model();
  const double point[] = {0.3, 0.8};
  const auto [mean, sd, lower, upper] = model.interval(gp_row_major(point, 1, 2));
  CHECK(model.predict({0.3, 0.8}).sd == sd && model.interval(point).upper == upper);
  NEAR(model(Reals{0.3, 0.8}), mean[0], 1e-12);
  NEAR(model({0.3, 0.8}), model(point), 0);
  CHECK(model.update(point, {1.5}).runs().column("x", 1).back() == 0.8);
  thrown_by<std::invalid_argument>([&] { model({0.3, 0.8, 0.1}); });
  thrown_by<gpemu::Error>([&] { model({0.3}); });
}

TEST(reports_give_arrays_and_strings) {
  Model model = base_model();
  runs b = base_runs(), points = base_points();
  gpemu::Report fitted = model.describe();
  NEAR(fitted.array("length_scales")(1), 2.5, 1e-12);
  CHECK(fitted.strings("input_names") == gpemu::Strings({"flow", "heat"}));
  CHECK(fitted.entries().size() == gp_report_count(fitted.get()));
  CHECK(model.runs().column("x", 1)[3] == b.x[7]);
  CHECK(model.likelihood().column("likelihood_gradient").size() == 2);
  BETWEEN(model.leave_one_out().column("q2")[0], 0.99, 1);
  BETWEEN(model.cross_validate(Options().set("folds", 5)).column("q2")[0], 0.99, 1);
  BETWEEN(model.validate(xs(points), ys(points)).column("q2")[0], 0.99, 1);
  BETWEEN(model.propagate(Options().set("threshold", 5)).column("below")[0], 0.999, 1);
  Options measured = Options().set("measurement_sd", 0.5).set("discrepancy", "none");
  CHECK(model.calibrate({b.y[0]}, measured).column("posterior_mean").size() == 2);
  gpemu::Report indices =
      model.sensitivity(Options().distribution(1, "fixed", {0.5}).group("all", {0, 1}));
  NEAR(indices.column("main")[0], 1, 1e-9);
  NEAR(indices.column("group_main")[0], 1, 1e-9);
  CHECK(model.effects(Options().set("grid", 4)).column("effect").size() == 8);
  CHECK(Options::list().strings("name")[0] == "method");
}

TEST(models_are_values) {
  Model copy = base_model();
  {
    Model original = Model::from_bytes(copy.to_bytes());
    original.save("model.json");
    copy = original;
  }
  SAME_PREDICTIONS(copy.get(), Model::load("model.json").get(), xs(base_points()), 0);
}

TEST(options_are_values) {
  int calls = 0;
  Options copy;
  {
    auto original = Options().set("grid", 4).progress([&](double) { return ++calls < 0; });
    copy = original;
    original.set("grid", 5).progress(nullptr);
  }
  CHECK(base_model().effects(copy).column("effect").size() == 8 && calls > 0);
}

TEST(levels_and_matrices_are_options_too) {
  const double x[] = {0, 0, 1, 0, 2, 0, 0, 1, 1, 1, 2, 1}, powers[] = {0, 0, 1, 0};
  Options chosen;
  chosen.levels(1, {"off", "on"}).set("trend_powers", gp_row_major(powers, 2, 2));
  Model model = Model::fit(gp_row_major(x, 6, 2), Reals{1, 2, 4, 2, 3, 6}, chosen);
  CHECK(model.describe().strings("levels") == gpemu::Strings({"off", "on"}));
  CHECK(model.describe().column("trend_coefficients").size() == 2);
  CHECK(model.level_code(1, "on") == 1);
}

TEST(models_and_reports_have_figures) {
  Model model = base_model();
  CHECK(model.plot_slice(Options().set("along", "heat")).strings("axis_label")[0] == "heat");
  gpemu::Report indices = model.sensitivity();
  CHECK(gpemu::plot(indices).strings("tick_name") == gpemu::Strings({"heat", "flow"}));
  CHECK(gpemu::plot(indices.entries(), Options().set("top", 1)).strings("tick_name").size() == 1);
}

TEST(a_study_designs_suggests_and_updates) {
  gpemu::Report first = gpemu::design(6, 1, Options().distribution(0, "uniform", {2, 3}));
  Reals x = first.column("points");
  CHECK(x.size() == 6);
  BETWEEN(x[0], 2, 3);
  Model model = Model::fit(x, x, Options().set("kernel", "matern32").set("length_scales", 1));
  NEAR(model({0}), model.mean({0})[0], 1e-12);
  Reals next = model.suggest(2).column("points");
  CHECK(model.update(next, next).runs().column("x").size() == 8);
  CHECK(model.runs().column("x") == x);
}

TEST(a_curve_is_fitted_in_a_basis) {
  runs b = base_runs();
  Reals y;
  for (size_t i = 0; i < b.n * 20; i++) y.push_back(std::sin(b.y[i / 20] + 0.1 * double(i % 20)));
  Model model = Model::fit(xs(b), gp_row_major(y.data(), b.n, 20));
  CHECK(model.describe().column("components")[0] == 2);
  CHECK(model.sensitivity().column("overall_total").size() == 2);
  Reals curve = model.mean(gp_row_major(b.x, 1, 2));
  ALL_NEAR(curve.data(), y.data(), 20, 1e-3);
}

TEST(failures_are_exceptions) {
  gpemu::Error error = thrown_by<gpemu::Error>([] { Options().set("kernal", "gaussian"); });
  CHECK(error.status == GP_STATUS_OPTION && strstr(error.what(), "'kernel'"));
  CHECK(thrown_by<gpemu::Error>([] { Model::load("missing.json"); }).status == GP_STATUS_IO);
  thrown_by<std::out_of_range>([] { base_model().describe().column("variance", 1); });
  thrown_by<std::length_error>([] { base_model().simulate(xs(base_runs()), SIZE_MAX); });
}

TEST(a_progress_callback_may_cancel_or_throw) {
  runs b = base_runs();
  auto fit_with = [b](Options::Progress callback) {
    return [=] { Model::fit(xs(b), ys(b), Options().progress(callback)); };
  };
  CHECK(thrown_by<gpemu::Error>(fit_with([](double) { return true; })).status ==
        GP_STATUS_CANCELLED);
  CHECK(thrown_by<int>(fit_with([](double) -> bool { throw 42; })) == 42);
  fit_with(nullptr)();
}
