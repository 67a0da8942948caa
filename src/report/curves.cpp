#include "report/curves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/groups.hpp"

namespace shallow {
namespace {

constexpr double most_points = 400;

struct Curve {
  Vector x;
  Vector y;
  double beyond = NAN;  ///< The value after the last x.

  double at(double place) const {
    const std::size_t i = std::ranges::lower_bound(x, place) - x.begin();
    if (i == x.size()) return beyond;
    if (i == 0 || x[i] == place || std::isinf(y[i])) return y[i];
    const double t = (place - x[i - 1]) / (x[i] - x[i - 1]);
    // Losses fall geometrically.
    return y[i - 1] > 0 && y[i] > 0 ? std::pow(y[i - 1], 1 - t) * std::pow(y[i], t)
                                    : std::lerp(y[i - 1], y[i], t);
  }
};

/// Beside a density's `weights`, adds the shares of the eigenvalues `below` and `above` each node.
Arrays with_tails(Arrays arrays) {
  Arrays tails;
  for (const auto& [name, weights] : arrays) {
    if (!name.ends_with(".weights")) continue;
    const std::string stem = name.substr(0, name.rfind('.'));
    Vector& below = tails[stem + ".below"] = weights;
    Vector& above = tails[stem + ".above"] = weights;
    std::partial_sum(below.begin(), below.end(), below.begin());
    std::partial_sum(above.rbegin(), above.rend(), above.rbegin());
  }
  arrays.merge(tails);
  return arrays;
}

Arrays arrays_of(const StoredRun& run, bool spectrum, std::optional<Index> step) {
  if (spectrum) {
    const auto analysis =
        run.analyses.find(step.value_or(run.analyses.empty() ? 0 : run.analyses.rbegin()->first));
    return analysis == run.analyses.end() ? Arrays{}
                                          : with_tails(analysis_arrays(analysis->second));
  }
  Arrays arrays = log_columns(run);
  std::ranges::transform(arrays["f_evals"], arrays["g_evals"],
                         std::back_inserter(arrays["evaluations"]), std::plus());
  return arrays;
}

std::size_t longest_used(const Formula& formula, const Arrays& arrays) {
  std::size_t length = 0;
  for (const std::string& name : formula.names()) {
    if (arrays.contains(name)) length = std::max(length, arrays.at(name).size());
  }
  return length;
}

/// Element by element. A name that is no array is one of the run's numbers, or `index`.
Vector along(const Formula& formula, const Arrays& arrays, std::size_t length,
             const Results& results, std::size_t run) {
  std::vector<Vector> columns;
  for (const std::string& name : formula.names()) {
    const auto array = arrays.find(name);
    Vector& column = columns.emplace_back(length);
    if (array != arrays.end() && (array->second.size() > 1 || length == 1)) {
      column = array->second;
      column.resize(length, NAN);
    } else if (name == "index") {
      std::iota(column.begin(), column.end(), 1);
    } else {
      std::ranges::fill(column, array != arrays.end() && !array->second.empty()
                                    ? array->second.front()
                                    : results.number(run, name));
    }
  }
  Vector values;
  Vector row(columns.size());
  for (std::size_t i = 0; i < length; ++i) {
    std::ranges::transform(columns, row.begin(), [&](const Vector& column) { return column[i]; });
    values.push_back(formula(row));
  }
  return values;
}

/// One row: what each column of a log counts as after a divergence.
Arrays as_diverged(const Arrays& log) {
  Arrays row;
  for (const auto& column : log) row[column.first] = {diverged_value(column.first)};
  return row;
}

/// Keeps the points that are defined, the last, and otherwise only those that a figure can show
/// apart on a linear or a logarithmic axis.
Curve thinned(Vector x, Vector y) {
  if (!x.empty() && x.front() > x.back()) {
    std::ranges::reverse(x);
    std::ranges::reverse(y);
  }
  Curve curve;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double gap = std::min(x.size() / most_points, std::min(i, x.size() - i) / 50.);
    const bool last = i + 1 == x.size() || std::isnan(y[i + 1]);
    if (std::isnan(x[i]) || std::isnan(y[i]) || (i - kept < gap && !last)) continue;
    curve.x.push_back(x[i]);
    curve.y.push_back(y[i]);
    curve.beyond = y[i];
    kept = i;
  }
  return curve;
}

Series median_of(const std::vector<Curve>& curves, double band) {
  const auto reach = [](const Curve& curve) {
    return curve.x.empty() ? -HUGE_VAL : curve.x.back();
  };
  if (curves.size() == 1) {
    const Curve& only = curves.front();
    return {.x = only.x, .y = only.y, .runs = Vector(only.x.size(), 1)};
  }
  Series series{.x = std::ranges::max_element(curves, {}, reach)->x};
  Vector values(curves.size());
  for (const double x : series.x) {
    std::ranges::transform(curves, values.begin(), [&](const Curve& curve) { return curve.at(x); });
    const auto [median, low, high] = median_and_band(values, band);
    series.runs.push_back(share_of(values).trials);
    series.y.push_back(median);
    series.low.push_back(low);
    series.high.push_back(high);
  }
  return series;
}

}  // namespace

std::vector<Series> median_curves(const Results& results, const Runs& runs,
                                  const FigureRequest& figure,
                                  std::span<const NamedFormula> quantities,
                                  std::optional<Index> step, Census& census) {
  const bool spectrum = figure.kind == FigureRequest::Kind::spectrum;
  std::vector<std::pair<Formula, Formula>> formulas;
  for (const NamedFormula& y : quantities)
    formulas.emplace_back(y.x.empty() ? figure.x : y.x, y.formula);
  std::vector<std::vector<Curve>> curves(formulas.size());
  const auto used = std::span(runs).first(std::min(runs.size(), most_runs_in_a_curve));
  census.cut_short |= used.size() < runs.size();
  for (const std::size_t run : used) {
    const Arrays arrays = arrays_of(results.load(run), spectrum, step);
    for (std::size_t k = 0; k < formulas.size(); ++k) {
      const auto& [x, y] = formulas[k];
      const std::size_t length = std::max(longest_used(x, arrays), longest_used(y, arrays));
      const Vector values = along(y, arrays, length, results, run);
      Curve& curve =
          curves[k].emplace_back(thinned(along(x, arrays, length, results, run), values));
      if (!spectrum && !values.empty()) {
        const bool diverged = results.diverged(run) && !curve.x.empty();
        curve.beyond = diverged ? along(y, as_diverged(arrays), 1, results, run)[0] : values.back();
      }
      if (k + figure.theory.size() >= formulas.size()) continue;
      if (!curve.x.empty()) census.used.insert(run);
      const bool lacks_end = curve.x.empty() || std::isnan(curve.beyond);
      if (lacks_end && !eligible(results, quantities[k], {run}).empty())
        census.undefined.insert(run);
    }
  }
  std::vector<Series> series;
  series.reserve(curves.size());
  for (const auto& family : curves) series.push_back(median_of(family, figure.band));
  return series;
}

}  // namespace shallow
