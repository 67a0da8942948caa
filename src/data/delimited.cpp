// CSV, TSV and their kin: a row a sample, with or without a header.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/table_rows.hpp"
#include "io/text.hpp"

namespace shallow {
namespace {

class DelimitedRows final : public TableRows {
 public:
  explicit DelimitedRows(const TableShape& shape) : shape_(shape), rows_(all_rows()) {
    listed.resize(shape.width());
    std::iota(listed.begin(), listed.end(), 0);
    most_rows = std::min(count_lines(shape.body), std::ssize(shape.body) / shape.end + 1);
    most_listed = most_rows * shape.width();
  }

  void rewind() override { rows_ = all_rows(); }

  /// Passes over empty rows.
  bool next() override {
    while (rows_.next()) {
      line = rows_.line();
      const Index filled = filled_length(rows_.cells());
      const Index size = std::ssize(rows_.cells());
      if (filled == 0 && !counts_although_empty()) continue;
      if (size < shape_.end || filled > shape_.end) {
        shape_.fail(
            line, std::max<Index>(std::min(size, shape_.end) - shape_.first, 0),
            fmt::format("the row has {} cells, but the table's first has {}{}",
                        size < shape_.end ? size : filled, shape_.end, shape_.hint_near_top(line)));
      }
      cells = std::span(rows_.cells()).subspan(shape_.first, shape_.width());
      return true;
    }
    return false;
  }

 private:
  CsvRows all_rows() const {
    return {shape_.body, shape_.delimiter, shape_.source, shape_.body_line};
  }

  /// In a table of one column, an empty line before the last is an empty cell.
  bool counts_although_empty() const {
    if (shape_.end > 1) return shape_.keeps_empty_rows && std::ssize(rows_.cells()) >= shape_.end;
    return rows_.unread().find_first_not_of("\r\n") != std::string_view::npos;
  }

  const TableShape& shape_;
  CsvRows rows_;
};

}  // namespace

Samples read_table(std::string_view text, const std::string& source, const Request& request) {
  const TableShape shape = find_table_shape(text, source, request);
  DelimitedRows rows(shape);
  return read_cells(shape, rows, request);
}

}  // namespace shallow
