// gpemu for C++17: owning handles and exceptions over gpemu.h, which documents each call.
#ifndef GPEMU_HPP
#define GPEMU_HPP

#include "gpemu.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>
#if __cplusplus >= 202002L
#include <span>
#endif

namespace gpemu {

using Reals = std::vector<double>;
using Strings = std::vector<std::string>;

/// A failed call, with its GP_STATUS_*.
struct Error : std::runtime_error {
  explicit Error(gp_status code) : std::runtime_error(gp_last_error()), status(code) {}
  gp_status status;
};

namespace detail {

/// What a progress callback threw, held until the library has returned.
inline thread_local std::exception_ptr thrown;

inline void check(gp_status status) {
  if (status == GP_STATUS_OK) return;
  if (thrown) std::rethrow_exception(std::exchange(thrown, nullptr));
  throw Error(status);
}

/// Calls an export whose last argument receives a new object.
template <class Object, class Function, class... Arguments>
Object *make(Function function, Arguments... arguments) {
  Object *object = nullptr;
  check(function(arguments..., &object));
  return object;
}

template <class Row> inline constexpr bool is_row = std::is_same_v<Row, double>;
template <std::size_t N> inline constexpr bool is_row<double[N]> = true;
template <std::size_t N> inline constexpr bool is_row<std::array<double, N>> = true;

inline std::vector<const char *> pointers(const Strings &strings) {
  std::vector<const char *> result;
  for (const std::string &string : strings) result.push_back(string.c_str());
  return result;
}

} // namespace detail

/// A borrowed matrix with a row for each run or point. A sequence of doubles is one column, and a
/// sequence of arrays of doubles has a row in each. Like a string_view, it must not outlive them.
struct View : gp_matrix {
  View(gp_matrix matrix) : gp_matrix(matrix) {}
  View(const Reals &column) : View(column.data(), column.size()) {}
  View(std::initializer_list<double> column) : View(column.begin(), column.size()) {}
  template <class Row> View(const std::vector<Row> &all) : View(all.data(), all.size()) {}
  template <class Row, std::size_t N> View(const std::array<Row, N> &all) : View(all.data(), N) {}
  template <class Row, std::size_t N> View(const Row (&all)[N]) : View(&all[0], N) {}
#if __cplusplus >= 202002L
  template <class Row, std::size_t N> View(std::span<Row, N> all) : View(all.data(), all.size()) {}
#endif

  double operator()(std::size_t row, std::size_t col = 0) const {
    return data[std::ptrdiff_t(row) * row_stride + std::ptrdiff_t(col) * col_stride];
  }

private:
  template <class Row>
  View(const Row *first, std::size_t count)
      : gp_matrix(gp_row_major(reinterpret_cast<const double *>(first), count,
                               sizeof(Row) / sizeof(double))) {
    static_assert(detail::is_row<Row>, "gpemu borrows its data, so each element must be a double, "
                                       "a double[N] or a std::array<double, N>");
  }
};

/// Named arrays and lists of strings. A View lives as long as the report.
class Report {
public:
  explicit Report(gp_report *owned) : handle_(owned, gp_report_free) {}
  const gp_report *get() const { return handle_.get(); }

  View array(const std::string &name) const & {
    gp_matrix view;
    detail::check(gp_report_array(get(), name.c_str(), &view));
    return view;
  }
  View array(const std::string &) const && = delete; // the view would dangle

  /// A copy of one column of an array, which is one output's.
  Reals column(const std::string &name, std::size_t col = 0) const {
    View view = array(name);
    if (col >= view.cols) throw std::out_of_range(name + " has no column " + std::to_string(col));
    Reals values(view.rows);
    for (std::size_t row = 0; row < view.rows; row++) values[row] = view(row, col);
    return values;
  }

  Strings strings(const std::string &name) const {
    const char *const *first;
    std::size_t count;
    detail::check(gp_report_strings(get(), name.c_str(), &first, &count));
    return Strings(first, first + count);
  }

  std::vector<gp_entry> entries() const & {
    std::vector<gp_entry> all(gp_report_count(get()));
    for (std::size_t i = 0; i < all.size(); i++) detail::check(gp_report_entry(get(), i, &all[i]));
    return all;
  }
  std::vector<gp_entry> entries() const && = delete;

private:
  std::shared_ptr<gp_report> handle_;
};

/// Options by name, set in a chain: Options().set("kernel", "matern52").set("starts", 5).
/// They allocate nothing until the first is set.
class Options {
public:
  /// Takes the share of the work that is done. It cancels by returning true or by throwing.
  using Progress = std::function<bool(double)>;

  Options() = default;
  Options(const Options &other)
      : handle_(other.handle_ ? gp_options_copy(other.get()) : nullptr),
        progress_(other.progress_) {}
  Options(Options &&) = default;
  Options &operator=(const Options &other) { return *this = Options(other); }
  Options &operator=(Options &&) = default;

  static Report list() { return Report(detail::make<gp_report>(gp_options_list)); }
  const gp_options *get() const { return handle_.get(); }

  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Options &set(const std::string &name, Number value) {
    if constexpr (std::is_integral_v<Number>)
      return apply(gp_options_set_int, name.c_str(), std::int64_t(value));
    else return apply(gp_options_set_real, name.c_str(), double(value));
  }
  Options &set(const std::string &name, const std::string &value) {
    return set(name, value.c_str());
  }
  Options &set(const std::string &name, const char *value) {
    return apply(gp_options_set_string, name.c_str(), value);
  }
  Options &set(const std::string &name, const Reals &values) {
    return apply(gp_options_set_reals, name.c_str(), values.data(), values.size());
  }
  Options &set(const std::string &name, const Strings &values) {
    return apply(gp_options_set_strings, name.c_str(), detail::pointers(values).data(),
                 values.size());
  }
  Options &set(const std::string &name, std::initializer_list<double> values) {
    return set(name, Reals(values));
  }
  /// A template, so that {0, 0} is taken as numbers and not as two null strings.
  template <class = void>
  Options &set(const std::string &name, std::initializer_list<const char *> values) {
    return set(name, Strings(values.begin(), values.end()));
  }
  Options &set(const std::string &name, View values) {
    return apply(gp_options_set_matrix, name.c_str(), values);
  }
  Options &distribution(std::size_t input, const std::string &kind, const Reals &parameters) {
    return apply(gp_options_set_distribution, input, kind.c_str(), parameters.data(),
                 parameters.size());
  }
  Options &levels(std::size_t column, const Strings &names) {
    return apply(gp_options_set_levels, column, detail::pointers(names).data(), names.size());
  }
  Options &group(const std::string &name, const std::vector<std::size_t> &inputs) {
    return apply(gp_options_add_group, name.c_str(), inputs.data(), inputs.size());
  }
  Options &progress(Progress callback) {
    progress_ = std::make_shared<Progress>(std::move(callback));
    return apply(gp_options_set_progress, *progress_ ? relay : nullptr, progress_.get());
  }

private:
  template <class Setter, class... Arguments>
  Options &apply(Setter setter, Arguments... arguments) {
    if (!handle_) handle_.reset(gp_options_new());
    detail::check(setter(handle_.get(), arguments...));
    return *this;
  }

  static int relay(double fraction, void *callback) noexcept {
    try {
      return (*static_cast<Progress *>(callback))(fraction);
    } catch (...) {
      detail::thrown = std::current_exception();
      return 1;
    }
  }

  struct Free {
    void operator()(gp_options *options) const { gp_options_free(options); }
  };
  std::unique_ptr<gp_options, Free> handle_;
  std::shared_ptr<Progress> progress_;
};

/// Results at points. Each vector is laid out as the C call lays it out.
struct Prediction {
  Reals mean, sd;
};
struct Interval {
  Reals mean, sd, lower, upper;
};
struct Gradient {
  Reals mean, sd, mean_gradient, sd_gradient;
};

/// A fitted emulator. Copies share it, and so may threads.
class Model {
public:
  explicit Model(gp_model *owned) : handle_(owned, gp_free) {}
  const gp_model *get() const { return handle_.get(); }

  static Model fit(View x, View y, const Options &options = {}) {
    return Model(detail::make<gp_model>(gp_fit, x, y, options.get()));
  }
  static Model load(const std::string &path) {
    return Model(detail::make<gp_model>(gp_load, path.c_str()));
  }
  static Model from_bytes(const std::vector<std::uint8_t> &bytes) {
    return Model(detail::make<gp_model>(gp_from_bytes, bytes.data(), bytes.size()));
  }
  void save(const std::string &path) const { detail::check(gp_save(get(), path.c_str())); }
  std::vector<std::uint8_t> to_bytes() const {
    std::uint8_t *first;
    std::size_t size;
    detail::check(gp_to_bytes(get(), &first, &size));
    auto release = [size](std::uint8_t *bytes) { gp_bytes_free(bytes, size); };
    std::unique_ptr<std::uint8_t, decltype(release)> owner(first, release);
    return {first, first + size};
  }

  std::size_t input_count() const { return gp_input_count(get()); }
  std::size_t output_count() const { return gp_output_count(get()); }

  double level_code(std::size_t input, const std::string &level) const {
    double code;
    detail::check(gp_level_code(get(), input, level.c_str(), &code));
    return code;
  }

  /// The mean of a model of one output at one point. It allocates nothing.
  double operator()(View point) const {
    point = points(point);
    if (output_count() > 1) throw std::logic_error("the model has several outputs: call mean()");
    if (point.rows != 1)
      throw std::invalid_argument("a point of this model has " + std::to_string(input_count()) +
                                  " values; for several points, call mean()");
    double value;
    detail::check(gp_predict(get(), point, nullptr, &value, nullptr));
    return value;
  }
  double operator()(std::initializer_list<double> point) const { return (*this)(View(point)); }
  double operator()(const double *point) const {
    return (*this)(gp_row_major(point, 1, input_count()));
  }

  Reals mean(View x, const Options &options = {}) const {
    x = points(x);
    Reals means = room(x);
    detail::check(gp_predict(get(), x, options.get(), means.data(), nullptr));
    return means;
  }
  Prediction predict(View x, const Options &options = {}) const {
    x = points(x);
    Prediction p{room(x), room(x)};
    detail::check(gp_predict(get(), x, options.get(), p.mean.data(), p.sd.data()));
    return p;
  }
  Interval interval(View x, const Options &options = {}) const {
    x = points(x);
    Interval p{room(x), room(x), room(x), room(x)};
    detail::check(gp_predict_interval(get(), x, options.get(), p.mean.data(), p.sd.data(),
                                      p.lower.data(), p.upper.data()));
    return p;
  }
  Gradient gradient(View x, const Options &options = {}) const {
    x = points(x);
    Gradient p{room(x), room(x), room(x, input_count()), room(x, input_count())};
    detail::check(gp_predict_gradient(get(), x, options.get(), p.mean.data(), p.sd.data(),
                                      p.mean_gradient.data(), p.sd_gradient.data()));
    return p;
  }
  Reals covariance(View x, const Options &options = {}) const {
    x = points(x);
    Reals matrix = room(x, x.rows);
    detail::check(gp_covariance(get(), x, options.get(), matrix.data()));
    return matrix;
  }
  Reals simulate(View x, std::size_t count, const Options &options = {}) const {
    x = points(x);
    Reals paths = room(x, count);
    detail::check(gp_simulate(get(), x, count, options.get(), paths.data()));
    return paths;
  }
  std::vector<bool> outside(View x, const Options &options = {}) const {
    x = points(x);
    std::vector<std::int32_t> flags(x.rows);
    detail::check(gp_outside(get(), x, options.get(), flags.data()));
    return {flags.begin(), flags.end()};
  }

  Report describe() const { return report(gp_describe); }
  Report runs() const { return report(gp_runs); }
  Report likelihood(const Options &options = {}) const {
    return report(gp_likelihood, options.get());
  }
  Report leave_one_out(const Options &options = {}) const {
    return report(gp_leave_one_out, options.get());
  }
  Report cross_validate(const Options &options = {}) const {
    return report(gp_cross_validate, options.get());
  }
  Report validate(View x, View y, const Options &options = {}) const {
    return report(gp_validate, points(x), y, options.get());
  }
  Report sensitivity(const Options &options = {}) const {
    return report(gp_sensitivity, options.get());
  }
  Report effects(const Options &options = {}) const { return report(gp_effects, options.get()); }
  Report propagate(const Options &options = {}) const {
    return report(gp_propagate, options.get());
  }
  Report calibrate(View x, View y, const Options &options = {}) const {
    return report(gp_calibrate, x, y, options.get());
  }
  Report calibrate(View y, const Options &options = {}) const {
    return calibrate(gp_row_major(nullptr, 0, 0), y, options);
  }
  Report plot_slice(const Options &options = {}) const {
    return report(gp_plot_slice, options.get());
  }

  Report suggest(std::size_t count, const Options &options = {}) const {
    return report(gp_suggest, count, options.get());
  }
  [[nodiscard]] Model update(View x, View y, const Options &options = {}) const {
    return Model(detail::make<gp_model>(gp_update, get(), points(x), y, options.get()));
  }

private:
  /// A column with a value for each input is one point.
  View points(View x) const {
    if (x.cols != 1 || x.rows != input_count()) return x;
    return gp_matrix{x.data, 1, x.rows, x.col_stride, x.row_stride};
  }

  /// Room for `each` values for every point and output.
  Reals room(View x, std::size_t each = 1) const {
    if (double(x.rows) * double(each) * double(output_count()) > double(Reals().max_size()))
      throw std::length_error("the size of the result overflows");
    return Reals(x.rows * each * output_count());
  }

  template <class Function, class... Arguments>
  Report report(Function function, Arguments... arguments) const {
    return Report(detail::make<gp_report>(function, get(), arguments...));
  }

  std::shared_ptr<gp_model> handle_;
};

/// The first runs of a simulator, as the report's "points".
inline Report design(std::size_t count, std::size_t inputs, const Options &options = {}) {
  return Report(detail::make<gp_report>(gp_design, count, inputs, options.get()));
}

/// The figure of a report, or of entries that were kept from one.
inline Report plot(const Report &report, const Options &options = {}) {
  return Report(detail::make<gp_report>(gp_plot, report.get(), options.get()));
}
inline Report plot(const std::vector<gp_entry> &entries, const Options &options = {}) {
  return Report(
      detail::make<gp_report>(gp_plot_entries, entries.data(), entries.size(), options.get()));
}

} // namespace gpemu

#endif
