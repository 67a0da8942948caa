#include "model/dead_units.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/activation.hpp"

namespace shallow {
namespace {

/// A sigmoid this flat, beyond ±9.2, passes a 2,500th of its largest gradient.
constexpr double dead_slope = 1e-4;

/// Whether σ is flat from `least` to `most`.
bool is_flat(Activation sigma, double least, double most) {
  const Activated ends = activate(sigma, Vector{least, most});
  return std::abs(ends.value[1] - ends.value[0]) <= dead_slope &&
         std::max(std::abs(ends.slope[0]), std::abs(ends.slope[1])) <= dead_slope;
}

/// Those of `count` signals whose range over all rows passes `stays`. values(suspects, rows) has a
/// row for each suspect. Most are cleared by the first rows, so the rest cost little.
template <class Values, class Stays>
std::vector<Index> signals_that_stay(Index count, const Dataset& data, const Values& values,
                                     const Stays& stays) {
  std::vector<Index> suspects(count);
  std::iota(suspects.begin(), suspects.end(), 0);
  Vector least(count, HUGE_VAL);
  Vector most(count, -HUGE_VAL);
  for (Index first = 0; first < data.rows && !suspects.empty();) {
    const Index affordable = std::max<Index>(1, (Index{1} << 21) / std::ssize(suspects));
    const Index rows = std::min({data.rows - first, 32 + 4 * first, affordable});
    const Matrix z = values(suspects, data.slice(first, rows));
    for (Index i = 0; i < rows; ++i) {
      for (Index k = 0; k < z.rows; ++k) {
        least[suspects[k]] = std::min(least[suspects[k]], z(k, i));
        most[suspects[k]] = std::max(most[suspects[k]], z(k, i));
      }
    }
    std::erase_if(suspects, [&](Index k) { return !stays(least[k], most[k]); });
    first += rows;
  }
  return suspects;
}

Matrix rows_of(const Matrix& all, const std::vector<Index>& rows) {
  Matrix some(std::ssize(rows), all.columns);
  for (Index j = 0; j < all.columns; ++j) {
    for (Index k = 0; k < some.rows; ++k) some(k, j) = all(rows[k], j);
  }
  return some;
}

/// The classes that are never predicted, and whose output is flat for most of their own rows. A few
/// rows may still reach it, but too weakly to revive it. o(outputs, rows) gives what τ is applied
/// to.
template <class Preactivations>
std::vector<Index> lost_classes(Activation tau, const Dataset& data, const Preactivations& o) {
  std::vector<Index> all(data.classes);
  std::iota(all.begin(), all.end(), 0);
  std::vector<Index> flat_less_live(data.classes);
  const auto is_predicted = [&](const std::vector<Index>& suspects, const Dataset& rows) {
    Matrix marks = o(all, rows);
    for (Index i = 0; i < rows.rows; ++i) {
      const double own = marks(rows.labels[i], i);
      flat_less_live[rows.labels[i]] += is_flat(tau, own, own) ? 1 : -1;
      const double best = std::ranges::max(marks.column(i));
      const bool is_heard = !is_flat(tau, -1e30, best);
      for (double& mark : marks.column(i)) mark = mark == best && is_heard;
    }
    return rows_of(marks, suspects);
  };
  auto lost = signals_that_stay(data.classes, data, is_predicted,
                                [](double /*least*/, double most) { return most == 0; });
  std::erase_if(lost, [&](Index k) { return flat_less_live[k] <= 0; });
  return lost;
}

}  // namespace

DeadParts find_dead_parts(const Architecture& architecture, const Weights& weights,
                          const Dataset& data, int threads) {
  const auto z = [&](const std::vector<Index>& units, const Dataset& rows) {
    const Index count = std::ssize(units);
    const Architecture linear{Model::neuron, architecture.inputs, count, count,
                              Activation::identity};
    if (count == architecture.width) return predict(linear, weights, rows, threads);
    Weights some(Architecture{});  // A neuron's V and c are never read.
    some.W = rows_of(weights.W, units);
    some.b = rows_of(weights.b, units);
    return predict(linear, some, rows, threads);
  };
  Architecture before_tau = architecture.plain();
  if (architecture.model == Model::two_activation) before_tau.model = Model::mlp;
  if (architecture.model == Model::neuron) before_tau.activation = Activation::identity;
  const auto o = [&](const std::vector<Index>& outputs, const Dataset& rows) {
    return rows_of(predict(before_tau, weights, rows, threads), outputs);
  };
  const auto flat_under = [](Activation sigma) {
    return [sigma](double least, double most) { return is_flat(sigma, least, most); };
  };

  const Index m = architecture.outputs;
  DeadParts dead{
      signals_that_stay(architecture.width, data, z, flat_under(architecture.activation))};
  if (architecture.model == Model::neuron) dead.outputs = dead.units;
  if (architecture.model == Model::two_activation) {
    dead.outputs = signals_that_stay(m, data, o, flat_under(architecture.activation));
  }
  dead.is_constant = std::ssize(dead.units) == architecture.width ||
                     std::ssize(dead.outputs) == m ||
                     std::ssize(signals_that_stay(m, data, o, std::equal_to())) == m;
  // The class with the largest o is the predicted one only under a rising τ, and without centering.
  if (const Activation last = architecture.last_activation();
      last != Activation::identity && last != Activation::square && !architecture.centered &&
      m == data.classes) {
    std::vector<Index> either;
    std::ranges::set_union(dead.outputs, lost_classes(last, data, o), std::back_inserter(either));
    dead.outputs = either;
  }
  return dead;
}

}  // namespace shallow
