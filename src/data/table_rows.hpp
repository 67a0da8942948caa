#pragma once

#include "data/table_shape.hpp"

namespace shallow {

/// Goes through a table's rows of data, whichever format holds them.
class TableRows {
 public:
  virtual ~TableRows() = default;

  /// To before the first row.
  virtual void rewind() = 0;
  virtual bool next() = 0;

  Index line = 0;
  std::span<const std::string_view> cells;  ///< One a column. They last until the next row.
  std::vector<Index> listed;                ///< The columns outside this list are numbers, and 0.

  Index most_rows = 0;
  Index most_listed = 0;  ///< In all rows together.
};

/// Turns the cells into inputs and targets.
Samples read_cells(const TableShape& shape, TableRows& rows, const Request& request);

}  // namespace shallow
