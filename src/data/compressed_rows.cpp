#include "data/compressed_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "data/storage.hpp"
#include "data/targets.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

void require_well_formed(const CompressedRows& rows, bool allows_nan) {
  const auto& [columns, starts, indices, values] = rows;
  if (starts.empty() || starts.front() != 0 || !std::ranges::is_sorted(starts) ||
      starts.back() != std::ssize(indices) || indices.size() != values.size()) {
    throw InputError("the sparse inputs' indptr, indices and data do not fit together");
  }
  for (Index i = 0; i + 1 < std::ssize(starts); ++i) {
    for (Index k = starts[i]; k < starts[i + 1]; ++k) {
      if (indices[k] >= columns) {
        throw InputError(fmt::format(
            "the indices in row {} of the sparse inputs must stay below {}", i, columns));
      }
      if (std::isinf(values[k]) || (std::isnan(values[k]) && !allows_nan)) {
        throw InputError(fmt::format("X[{}, {}] is {}{}", i, indices[k], values[k],
                                     std::isnan(values[k]) ? missing_advice : ""));
      }
    }
  }
}

}  // namespace

Dataset sparse_inputs(const CompressedRows& rows, bool allows_nan, const Allocate& allocate) {
  require_well_formed(rows, allows_nan);
  const Index count = std::ssize(rows.starts) - 1;
  RowCollector inputs(count, rows.columns, std::ssize(rows.values), allocate);
  std::vector<Nonzero> row;
  for (Index i = 0; i < count; ++i) {
    row.clear();
    for (Index k = rows.starts[i]; k < rows.starts[i + 1]; ++k)
      row.push_back({rows.indices[k], rows.values[k]});
    std::ranges::sort(row, {}, [](const Nonzero& entry) {
      return std::pair(entry.column, std::bit_cast<std::uint64_t>(entry.value));
    });
    for (std::size_t k = row.size(); k > 1; --k) {  // As in SciPy, repeated entries add up.
      if (row[k - 2].column == row[k - 1].column) row[k - 2].value += row[k - 1].value;
    }
    row.erase(std::ranges::unique(row, {}, &Nonzero::column).begin(), row.end());
    inputs.add(row);
  }
  return inputs.rows();
}

}  // namespace shallow
