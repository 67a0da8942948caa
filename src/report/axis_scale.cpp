#include "report/axis_scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "report/number_text.hpp"

namespace shallow {
namespace {

/// Beyond this, gnuplot's own arithmetic on a range overflows.
constexpr double largest_drawn = 1e290;

std::string tick_label(int digit, int exponent) {
  if (exponent >= -2 && exponent <= 4) return fmt::format("{:g}", digit * std::pow(10., exponent));
  return fmt::format("{}10^{{{}}}", digit == 1 ? "" : fmt::format("{}×", digit), exponent);
}

/// At most eight multiples of 1, 2 or 5 times a power of ten.
std::vector<AxisScale::Tick> linear_ticks(double min, double max) {
  const double rough = (max - min) / 7.2;
  double step = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {2., 2.5, 2.}) step *= step < rough ? factor : 1;
  std::vector<AxisScale::Tick> ticks;
  for (auto k = std::lround(std::ceil(min / step)); k * step <= max + step * 1e-9; ++k) {
    ticks.push_back({k * step, fmt::format("{:.7g}", k * step)});
  }
  return ticks;
}

/// At most seven powers of ten, with some multiples between them on a short axis.
std::vector<AxisScale::Tick> log_ticks(double min, double max) {
  const double decades = std::log10(max) - std::log10(min);
  if (decades < 0.8) return {};
  std::vector digits{1};
  if (decades <= 3.3) digits = decades > 1.6 ? std::vector{1, 3} : std::vector{1, 2, 5};
  const int stride = static_cast<int>(std::ceil(decades / 7));
  std::vector<AxisScale::Tick> ticks;
  for (int exponent = static_cast<int>(std::floor(std::log10(min))); exponent <= std::log10(max);
       ++exponent) {
    if (exponent % stride != 0) continue;
    for (const int digit : digits) {
      const double position = digit * std::pow(10., exponent);
      if (position < min || position > max) continue;
      ticks.push_back({position, decades > 4 ? fmt::format("10^{{{}}}", exponent)
                                             : tick_label(digit, exponent)});
    }
  }
  return ticks;
}

std::vector<AxisScale::Tick> given_ticks(const Vector& positions) {
  std::vector<AxisScale::Tick> ticks;
  ticks.reserve(positions.size());
  const int digits = digits_to_tell_apart({positions.begin(), positions.end()});
  for (const double at : positions)
    ticks.push_back({at, fmt::format("{:.{}g}", at, at < 1000 ? digits : std::max(digits, 7))});
  return ticks;
}

}  // namespace

AxisScale scale_axis(const Axis& axis, Vector values, double margin) {
  if (!axis.categories.empty()) return {false, -0.5, axis.categories.size() - 0.5};

  std::erase_if(values, [](double value) { return !(std::abs(value) < largest_drawn); });
  const auto fits_log = [](double value) { return value > 1 / largest_drawn; };
  const bool log = axis.log && std::ranges::any_of(values, fits_log);
  if (log) std::erase_if(values, std::not_fn(fits_log));
  if (values.empty()) values = {0, 1};

  const auto place = [&](double value) { return log ? std::log10(value) : value; };
  const auto [least, most] = std::ranges::minmax(values);
  const bool fixed_min = axis.min && (!log || fits_log(*axis.min));
  const bool fixed_max = axis.max && (!log || fits_log(*axis.max));
  double from = place(fixed_min ? axis.min.value_or(0) : least);
  double to = place(fixed_max ? axis.max.value_or(0) : most);
  if (to - from <= 1e-6 * std::abs(from) + (log ? 1e-6 : 0)) {
    const double half = log || from == 0 ? 0.5 : std::abs(from) / 10;
    to = from + half;
    from -= half;
  }
  const double free = std::min(margin * (to - from), log ? 5 : largest_drawn);
  if (!fixed_min) from -= free;
  if (!fixed_max) to += free;

  AxisScale scale{log, log ? std::pow(10, from) : from, log ? std::pow(10, to) : to};
  const auto crowded = [&](double a, double b) {
    return !(place(b) - place(a) > (to - from) / 14);
  };
  if (std::ranges::adjacent_find(axis.ticks, crowded) == axis.ticks.end())
    scale.ticks = given_ticks(axis.ticks);
  if (scale.ticks.empty() && log) scale.ticks = log_ticks(scale.min, scale.max);
  if (scale.ticks.empty()) scale.ticks = linear_ticks(scale.min, scale.max);
  return scale;
}

}  // namespace shallow
