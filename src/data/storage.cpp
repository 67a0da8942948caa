#include "data/storage.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

#include "core/limits.hpp"
#include "shallow/core/error.hpp"

namespace shallow {

std::shared_ptr<std::byte[]> allocate_private(std::size_t bytes) {
  // Huge pages spare a large set most of its page faults, and its shuffled batches their TLB
  // misses.
  constexpr std::size_t huge_page = 1 << 21;
  const std::align_val_t alignment{bytes < huge_page ? 64 : huge_page};
  auto* block = static_cast<std::byte*>(operator new(bytes, alignment));
  if (bytes >= huge_page) madvise(block, bytes, MADV_HUGEPAGE);
  return {block, [alignment](std::byte* start) { operator delete(start, alignment); }};
}

Index row_bytes(const Dataset& set) {
  return set.columns * set.with_inputs([](auto* inputs) { return Index{sizeof(*inputs)}; });
}

namespace {

std::byte* reserve_bytes(Dataset& set, Index rows, Index columns, double bytes,
                         const Allocate& allocate) {
  const std::string title = fmt::format("data of {} rows and {} inputs", rows, columns);
  if (rows > most_rows || columns > most_columns) {
    throw InputError(fmt::format("{} is past the limit of {} rows and {} inputs", title, most_rows,
                                 most_columns));
  }
  constexpr double row_overhead = 24;  // A target, a label and a place in the order of rows.
  require_memory(rows * row_overhead + bytes, title);
  const auto block = allocate(static_cast<std::size_t>(std::max(bytes, 1.0)));
  set.rows = rows;
  set.columns = columns;
  set.inputs = block;
  set.scaling = {Vector(columns, 0), Vector(columns, 1)};
  return block.get();
}

/// Likewise for a compressed set, whose rows are then appended.
Nonzero* reserve_nonzeros(Dataset& set, Index rows, Index columns, Index count,
                          const Allocate& allocate) {
  set.starts = {0};
  return reinterpret_cast<Nonzero*>(
      reserve_bytes(set, rows, columns, 1.0 * count * sizeof(Nonzero), allocate));
}

/// Equal to the value if that is a byte. The sum has its whole part in the last bits, and so needs
/// no branch to keep the conversion in range.
std::uint8_t as_byte(double value) {
  return static_cast<std::uint8_t>(std::bit_cast<std::uint64_t>(value + 0x1p52));
}

/// Whether the bytes are exact.
bool copy_as_bytes(ConstSpan row, std::uint8_t* bytes) {
  bool exact = true;
  for (const double value : row) {
    *bytes++ = as_byte(value);
    exact &= as_byte(value) == value;
  }
  return exact;
}

}  // namespace

template <class T>
T* reserve_inputs(Dataset& set, Index rows, Index columns, const Allocate& allocate) {
  set.type = NumberType::float64;
  if (std::is_same_v<T, float>) set.type = NumberType::float32;
  if (std::is_same_v<T, std::uint8_t>) set.type = NumberType::byte;
  return reinterpret_cast<T*>(
      reserve_bytes(set, rows, columns, 1.0 * rows * columns * sizeof(T), allocate));
}
template std::uint8_t* reserve_inputs(Dataset&, Index, Index, const Allocate&);
template float* reserve_inputs(Dataset&, Index, Index, const Allocate&);
template double* reserve_inputs(Dataset&, Index, Index, const Allocate&);

Dataset gather_rows(const Dataset& set, const std::vector<Index>& rows, const Allocate& allocate) {
  Dataset part{.type = set.type, .classes = set.classes};
  if (set.is_compressed()) {
    Index count = 0;
    for (const Index row : rows) count += std::ssize(set.nonzeros(row));
    Nonzero* copy = reserve_nonzeros(part, std::ssize(rows), set.columns, count, allocate);
    for (const Index row : rows) {
      part.starts.push_back(std::ranges::copy(set.nonzeros(row), copy + part.starts.back()).out -
                            copy);
    }
  } else {
    set.with_inputs([&]<class T>(const T* inputs) {
      T* copy = reserve_inputs<T>(part, std::ssize(rows), set.columns, allocate);
      for (const Index row : rows)
        copy = std::copy_n(inputs + row * set.columns, set.columns, copy);
    });
  }
  part.scaling = set.scaling;
  part.targets = Matrix(set.targets.rows, part.rows);
  for (Index i = 0; i < part.rows; ++i) {
    if (set.classes > 0) part.labels.push_back(set.labels[rows[i]]);
    std::ranges::copy(set.targets.column(rows[i]), part.targets.column(i).begin());
  }
  return part;
}

Vector unstored_zeros(const Dataset& set) {
  if (!set.is_compressed()) return Vector(set.columns);
  Vector zeros(set.columns, set.rows);
  for_each_stored(set, [&](double, Index j) { --zeros[j]; });
  return zeros;
}

Dataset decompressed(Dataset set, const Allocate& allocate) {
  if (!set.is_compressed()) return set;
  Dataset table;
  std::byte* next = set.with_inputs([&]<class T>(const T*) {
    return reinterpret_cast<std::byte*>(reserve_inputs<T>(table, set.rows, set.columns, allocate));
  });
  for_each_full_row(set, [&](const auto* row) {
    next = std::ranges::copy(std::as_bytes(std::span(row, set.columns)), next).out;
  });
  set.inputs = table.inputs;
  set.starts.clear();
  return set;
}

RowCollector::RowCollector(Index most_rows_to_come, Index columns, Index most_nonzeros,
                           Allocate allocate)
    : capacity_(most_rows_to_come), allocate_(std::move(allocate)) {
  if (suits_compression(most_nonzeros, capacity_, columns)) {
    nonzeros_ = reserve_nonzeros(set_, capacity_, columns, most_nonzeros, allocate_);
    set_.type = NumberType::byte;
  } else {
    bytes_ = reserve_inputs<std::uint8_t>(set_, capacity_, columns, allocate_);
  }
  set_.rows = 0;
}

void RowCollector::add(std::span<const Nonzero> row) {
  if (nonzeros_ == nullptr) {
    full_row_.assign(set_.columns, 0);
    for (const auto& [column, value] : row) full_row_[column] = value;
    return add(full_row_);
  }
  Index end = set_.starts.back();
  for (const Nonzero& entry : row) {
    if (as_byte(entry.value) != entry.value) set_.type = NumberType::float64;
    if (entry.value != 0) nonzeros_[end++] = entry;
  }
  const std::span added(nonzeros_ + set_.starts.back(), nonzeros_ + end);
  if (!std::ranges::is_sorted(added, {}, &Nonzero::column))
    std::ranges::sort(added, {}, &Nonzero::column);
  set_.starts.push_back(end);
  ++set_.rows;
}

void RowCollector::add(ConstSpan row) {
  if (nonzeros_ != nullptr) {
    std::vector<Nonzero> entries;
    for (Index j = 0; j < set_.columns; ++j) {
      if (row[j] != 0) entries.push_back({j, row[j]});
    }
    return add(entries);
  }
  const Index start = set_.rows * set_.columns;
  if (numbers_ == nullptr && !copy_as_bytes(row, bytes_ + start)) widen();
  if (numbers_ != nullptr) std::ranges::copy(row, numbers_ + start);
  ++set_.rows;
}

void RowCollector::widen() {
  const Dataset narrow = set_;
  numbers_ = reserve_inputs<double>(set_, capacity_, narrow.columns, allocate_);
  set_.rows = narrow.rows;
  std::copy_n(bytes_, narrow.rows * narrow.columns, numbers_);
}

}  // namespace shallow
