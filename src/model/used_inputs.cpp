#include "model/used_inputs.hpp"

#include <algorithm>

#include "kernels/dense.hpp"

namespace shallow {
namespace {

/// In rising order. An input with an offset is not zero in any row, and a network needs one input.
std::vector<Index> columns_used(const Dataset& data, std::span<const Index> rows) {
  std::vector<bool> is_used(data.columns);
  for (const Index row : rows) {
    for (const Nonzero& entry : data.nonzeros(row)) is_used[entry.column] = true;
  }
  std::vector<Index> columns;
  for (Index j = 0; j < data.columns; ++j) {
    if (j == 0 || is_used[j] || data.scaling.offset[j] != 0) columns.push_back(j);
  }
  return columns;
}

Weights with_columns(const Weights& all, const std::vector<Index>& columns) {
  Weights some(Architecture{});
  some.W = Matrix(all.W.rows, 0);
  some.W.values.reserve(all.W.rows * columns.size());
  for (const Index j : columns) append_column(some.W, all.W.column(j));
  for (const char* name : {"V", "b", "c"}) some[name] = all[name];
  if (all.origin) some.origin = std::make_shared<Weights>(with_columns(*all.origin, columns));
  return some;
}

Dataset with_columns(const Dataset& all, const std::vector<Index>& columns,
                     std::span<const Index> rows) {
  Dataset some{.rows = all.rows,
               .columns = std::ssize(columns),
               .type = all.type,
               .scaling = {.unit_norm = all.scaling.unit_norm},
               .classes = all.classes,
               .labels = all.labels,
               .targets = all.targets,
               .starts = {0}};
  for (const Index j : columns) {
    some.scaling.offset.push_back(all.scaling.offset[j]);
    some.scaling.factor.push_back(all.scaling.factor[j]);
  }
  std::vector<bool> is_kept(all.rows);
  for (const Index row : rows) is_kept[row] = true;
  const auto entries = std::make_shared<std::vector<Nonzero>>();
  entries->reserve(1);  // Data without a pointer counts as missing.
  for (Index i = 0; i < all.rows; ++i) {
    for (const auto& [column, value] : is_kept[i] ? all.nonzeros(i) : std::span<const Nonzero>())
      entries->push_back({std::ranges::lower_bound(columns, column) - columns.begin(), value});
    some.starts.push_back(std::ssize(*entries));
  }
  some.inputs = {entries, reinterpret_cast<const std::byte*>(entries->data())};
  return some;
}

}  // namespace

UsedInputs::UsedInputs(const Architecture& whole, const Weights& all_weights,
                       const Dataset& all_data, std::span<const Index> rows)
    : architecture(whole), weights(Architecture{}) {
  const std::vector<Index> columns = columns_used(all_data, rows);
  architecture.inputs = std::ssize(columns);
  weights = with_columns(all_weights, columns);
  data = with_columns(all_data, columns, rows);
}

}  // namespace shallow
