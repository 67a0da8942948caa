#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/reader.hpp"
#include "io/csv.hpp"

namespace shallow {

enum class ColumnType : std::uint8_t { unknown, numbers, words };

/// What the first lines of a text table show about the rest.
struct TableShape {
  std::string source;
  char delimiter = ',';
  std::string_view body;  ///< From the first row of data on.
  Index body_line = 1;
  Index first = 0;  ///< 1 if each row starts with its name or number, as from pandas and R.
  Index end = 0;    ///< Cells from this one on are empty.
  std::vector<std::string> names;  ///< Of the cells from `first` to `end`, if there is a header.
  bool numbers_in_header = false;
  std::vector<ColumnType> types;  ///< If the file declares them.
  bool keeps_empty_rows = false;  ///< A row of empty cells is one whose values are all missing.

  Index width() const { return end - first; }
  ColumnType type(Index column) const {
    return types.empty() ? ColumnType::unknown : types[column];
  }

  std::string place(Index line, Index column) const;
  [[noreturn]] void fail(Index line, Index column, std::string_view fault) const;
  /// To follow a fault that a title or a row of units may have caused.
  std::string_view hint_near_top(Index line) const;
};

TableShape find_table_shape(std::string_view text, const std::string& source,
                            const Request& request);

/// The number of cells up to the last that is not empty.
Index filled_length(const std::vector<std::string_view>& cells);

/// A cell's value: a number with a decimal point or comma, or 1 for true and 0 for false.
std::optional<double> cell_value(std::string_view cell);

}  // namespace shallow
