#include "data/missing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/storage.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

template <class T>
bool has_gap(const T* numbers, Index count) {
  return std::any_of(numbers, numbers + count, [](double x) { return std::isnan(x); });
}

/// Whether the row lacks a number. If there are `values`, they take the gaps' places.
bool replace_gaps(const Dataset& set, Index row, const double* values) {
  bool found = false;
  const auto visit = [&]<class T>(const T& x, Index column) {
    if (!std::isnan(x)) return;
    found = true;
    if (values != nullptr)
      const_cast<T&>(x) = static_cast<T>(values[column]);  // The set is still being made.
  };
  if (set.is_compressed()) {
    for (const Nonzero& entry : set.nonzeros(row)) visit(entry.value, entry.column);
  } else {
    set.with_inputs([&](const auto* inputs) {
      for (Index j = 0; j < set.columns; ++j) visit(inputs[row * set.columns + j], j);
    });
  }
  return found;
}

}  // namespace

void drop_incomplete_rows(Samples& samples, const std::string& source, const Request& request) {
  Dataset& set = samples.inputs;
  set.targets = std::move(samples.targets.values);
  const bool needs_inputs = request.options.missing == Missing::drop;
  std::vector<Index> kept;
  for (Index row = 0; row < set.rows; ++row) {
    if (has_gap(set.targets.column(row).data(), set.targets.rows)) continue;
    if (!needs_inputs || !replace_gaps(set, row, nullptr)) kept.push_back(row);
  }
  const char* lack = needs_inputs ? "a number or a target" : "a target";
  if (kept.empty()) {
    throw InputError(fmt::format("every row of {} lacks {}{}", source, lack,
                                 needs_inputs ? "; try --missing mean, or --ignore" : ""));
  }
  if (std::ssize(kept) < set.rows) {
    samples.notes.push_back(fmt::format("Rows of {} that lack {} are left out: {} of {}.", source,
                                        lack, set.rows - std::ssize(kept), set.rows));
  }
  set = gather_rows(set, kept, request.allocate);
  samples.targets.values = std::exchange(set.targets, {});
}

Vector column_means(const Dataset& set) {
  // From its first number a constant column is exactly 0, and in shares no sum overflows.
  Vector first(set.columns, NAN);
  Vector sums(set.columns);
  Vector gaps(set.columns);
  const double share = 0.5 / set.rows;
  for_each_stored(
      set, [share, start = first.data(), sum = sums.data(), gap = gaps.data()](double x, Index j) {
        start[j] = std::isnan(start[j]) ? x : start[j];
        const double term = x * share - start[j] * share;
        sum[j] += std::isnan(term) ? 0 : term;
        gap[j] += std::isnan(x) ? 1 : 0;
      });
  const Vector zeros = unstored_zeros(set);
  for (Index j = 0; j < set.columns; ++j) {
    const double count = std::max(set.rows - gaps[j], 1.0);
    const double sum = sums[j] - first[j] * share * zeros[j];
    first[j] = std::isnan(first[j]) ? 0 : 2 * (first[j] / 2 + sum * (set.rows / count));
  }
  return first;
}

std::vector<Index> fill_inputs(Dataset& set, const Vector& values) {
  std::vector<Index> rows;
  for (Index row = 0; row < set.rows; ++row) {
    if (replace_gaps(set, row, values.data())) rows.push_back(row);
  }
  return rows;
}

}  // namespace shallow
