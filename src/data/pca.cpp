#include "data/pca.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "core/range.hpp"
#include "data/storage.hpp"
#include "kernels/dense.hpp"
#include "shallow/core/error.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

/// Calls visit(x, rows) for stretches of rows, scaled and less `centre`, one column a row.
template <class Visit>
void for_centred_rows(const Dataset& set, ConstSpan centre, Index stretch, const Visit& visit) {
  for (Index number = 0; number < ceil_divide(set.rows, stretch); ++number) {
    const Range rows = Range{0, set.rows}.piece(number, stretch);
    Matrix x(set.columns, rows.size());
    for (Index i = 0; i < x.columns; ++i) {
      const Span row = x.column(i);
      set.scaled_row(rows.first + i, row);
      add_scaled(row, -1, centre);
    }
    visit(x, rows);
  }
}

Index rows_at_a_time(const Dataset& set) {
  return std::clamp<Index>(4'000'000 / set.columns, 1, 512);
}

/// Of XXᵀ for the centred rows X. With fewer rows than columns they come from XᵀX, and are only the
/// `count` leading ones, of any length.
Eigensystem scatter_eigensystem(const Dataset& set, ConstSpan centre, Index count) {
  Eigensystem system;
  if (set.rows < set.columns) {
    for_centred_rows(set, centre, set.rows, [&](const Matrix& x, Range) {
      system = symmetric_eigensystem(inner_products(x, x));
      Matrix leading(x.columns, count);
      std::copy_n(system.vectors.column(x.columns - count).begin(), leading.values.size(),
                  leading.values.begin());
      system.vectors = product(x, leading);
    });
    return system;
  }
  Matrix scatter(set.columns, set.columns);
  for_centred_rows(set, centre, rows_at_a_time(set), [&](const Matrix& x, Range) {
    add_scaled(scatter.values, 1, outer_products(x, x).values);
  });
  return symmetric_eigensystem(std::move(scatter));
}

}  // namespace

Projection principal_components(const Dataset& set, Index count) {
  if (count < 1 || count > std::min(set.columns, set.rows - 1)) {
    throw InputError(fmt::format(
        "--pca {} is not between 1 and {}, the most that {} training rows of {} inputs have", count,
        std::min(set.columns, set.rows - 1), set.rows, set.columns));
  }
  const auto side = static_cast<double>(std::min(set.rows, set.columns));
  require_memory(8 * side * (4 * side + static_cast<double>(set.columns)),
                 fmt::format("--pca of {} rows and {} inputs", set.rows, set.columns));
  Projection projection{Vector(set.columns), Matrix(set.columns, count)};
  for_centred_rows(set, Vector(set.columns), rows_at_a_time(set), [&](const Matrix& x, Range) {
    for (Index i = 0; i < x.columns; ++i) add_scaled(projection.centre, 1, x.column(i));
  });
  scale(projection.centre, 1.0 / set.rows);

  const auto [values, vectors] = scatter_eigensystem(set, projection.centre, count);
  if (!std::isfinite(values.back())) {
    throw InputError("the inputs are too large for --pca; use --scale standardize");
  }
  for (Index k = 0; k < count && values[values.size() - 1 - k] > 1e-13 * values.back(); ++k) {
    const ConstSpan axis = vectors.column(vectors.columns - 1 - k);
    // Entries that tie, as two standardised columns' do, must not leave the sign to rounding.
    const double largest = std::ranges::max(axis, {}, [](double v) { return std::abs(v); });
    const double first = *std::ranges::find_if(
        axis, [&](double v) { return std::abs(v) >= (1 - 1e-6) * std::abs(largest); });
    add_scaled(projection.axes.column(k), std::copysign(1 / norm(axis), first), axis);
  }
  return projection;
}

Dataset projected(const Dataset& set, const Projection& projection, const Allocate& allocate) {
  Dataset result = set;
  const Index count = projection.axes.columns;
  auto* inputs = reserve_inputs<double>(result, set.rows, count, allocate);
  for_centred_rows(set, projection.centre, rows_at_a_time(set), [&](const Matrix& x, Range rows) {
    std::ranges::copy(inner_products(projection.axes, x).values, inputs + rows.first * count);
  });
  return result;
}

}  // namespace shallow
