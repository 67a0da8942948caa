#include "report/number_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shallow {
namespace {

std::string figure_text(double value) {
  if (std::isinf(value)) return value > 0 ? "∞" : "-∞";
  const bool whole = std::abs(value) >= 999.5 && std::abs(value) < 1e7;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

/// With more decimals where one would make a few runs look like none, or most like all.
std::string percent(double share) {
  const double margin = 100 * std::min(share, 1 - share);
  const bool looks_whole = margin > 1e-9 && margin < 0.1;
  return fmt::format("{:.{}f}", 100 * share,
                     looks_whole ? static_cast<int>(std::ceil(-std::log10(margin) - 1e-9)) : 1);
}

}  // namespace

std::string spread_text(const Vector& values) {
  const auto [median, least, most] = median_and_band(values, 1);
  if (std::isnan(median)) return values.empty() ? "–" : "undefined";
  std::string text = figure_text(median);
  if (figure_text(least) != figure_text(most))
    text += fmt::format(" ({} to {})", figure_text(least), figure_text(most));
  const double undefined = values.size() - share_of(values).trials;
  return undefined > 0 ? fmt::format("{} [{} undefined]", text, undefined) : text;
}

std::string share_text(const Share& share) {
  if (share.trials == 0) return "–";
  if (share.undecided > 0) {
    return fmt::format("cannot tell ({}% to {}%)", percent(share.hits / share.trials),
                       percent((share.hits + share.undecided) / share.trials));
  }
  const auto [value, low, high] = estimate(share);
  return fmt::format("{}% ({} to {})", percent(value), percent(low), percent(high));
}

int digits_to_tell_apart(std::set<double> values) {
  values.insert(1);
  int digits = 3;
  const auto look_alike = [&](double a, double b) {
    return fmt::format("{:.{}g}", a, digits) == fmt::format("{:.{}g}", b, digits);
  };
  while (std::ranges::adjacent_find(values, look_alike) != values.end()) ++digits;
  return digits;
}

std::string count_text(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace shallow
