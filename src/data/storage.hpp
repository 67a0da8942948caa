#pragma once

#include <utility>

#include "shallow/data/load.hpp"
#include "shallow/kernels/vectorized.hpp"

namespace shallow {

constexpr Index most_rows = 2'000'000'000;
constexpr Index most_columns = 10'000'000;
constexpr Index most_classes = 100'000;

Index row_bytes(const Dataset& set);

/// Gives `set` its sizes, the scaling that changes nothing, and room for inputs of type T, which it
/// returns. Refuses sizes beyond the limits or the memory.
template <class T>
T* reserve_inputs(Dataset& set, Index rows, Index columns, const Allocate& allocate);

/// A copy of the given rows, with their labels or targets.
Dataset gather_rows(const Dataset& set, const std::vector<Index>& rows, const Allocate& allocate);

/// Whether so many nonzeros are better kept compressed. From a 32nd on, the products that skip
/// zeros in a table are as fast, and narrow tables are small anyway.
constexpr bool suits_compression(double nonzeros, Index rows, Index columns) {
  return columns >= 512 && 32 * nonzeros <= 1.0 * rows * columns;
}

/// Centring fills a column, and many such leave nothing to compress.
constexpr bool stays_compressed(Index centred_columns, Index columns) {
  return suits_compression(centred_columns, 1, columns);
}

/// Calls visit(const Stored* row) for each row, with its zeros, from either store.
template <class Visit>
void for_each_full_row(const Dataset& set, const Visit& visit) {
  set.with_inputs([&]<class T>(const T* table) {
    std::vector<T> full(set.is_compressed() ? set.columns : 0);
    for (Index i = 0; i < set.rows; ++i) {
      if (!set.is_compressed()) {
        visit(table + i * set.columns);
        continue;
      }
      for (const auto& [column, value] : set.nonzeros(i)) full[column] = static_cast<T>(value);
      visit(std::as_const(full).data());
      for (const Nonzero& entry : set.nonzeros(i)) full[entry.column] = 0;
    }
  });
}

/// Calls visit(double x, column) for each number that is stored, row by row. Compressed rows have
/// no zeros. The calls for one row may overlap, so each must keep to what belongs to its column.
template <class Visit>
void for_each_stored(const Dataset& set, const Visit& visit) {
  if (set.is_compressed()) {
    for (Index i = 0; i < set.rows; ++i) {
      for (const auto& [column, value] : set.nonzeros(i)) visit(value, column);
    }
    return;
  }
  for_each_full_row(set, [&](const auto* row) {
    for_each_element(set.columns, [visit, row](Index j) { visit(row[j], j); });
  });
}

/// For each column, the number of zeros that for_each_stored() passes over.
Vector unstored_zeros(const Dataset& set);

/// The same set as a full table.
Dataset decompressed(Dataset set, const Allocate& allocate);

/// Collects inputs row by row, compressed if so few nonzeros suit that. In a table they are kept as
/// bytes until one is not a whole number from 0 to 255, so that pixels and counts from a text file
/// take an eighth of the memory.
class RowCollector {
 public:
  RowCollector(Index most_rows_to_come, Index columns, Index most_nonzeros, Allocate allocate);

  void add(ConstSpan row);
  /// In any order, but no column twice.
  void add(std::span<const Nonzero> row);
  /// The rows so far.
  const Dataset& rows() const { return set_; }

 private:
  void widen();

  Index capacity_;
  Allocate allocate_;
  Dataset set_;
  std::uint8_t* bytes_ = nullptr;
  double* numbers_ = nullptr;
  Nonzero* nonzeros_ = nullptr;
  Vector full_row_;
};

}  // namespace shallow
