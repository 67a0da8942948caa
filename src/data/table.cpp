// CSV, TSV and their kin: a row a sample, with or without a header.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/encoding.hpp"
#include "data/storage.hpp"
#include "data/table_columns.hpp"
#include "data/table_words.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

/// Whether the mark in a number such as 1,234 could as well separate thousands.
bool could_group_thousands(std::string_view number, char mark) {
  number.remove_prefix(number.starts_with('-') || number.starts_with('+'));
  const std::size_t at = number.find(mark);
  return at >= 1 && at <= 3 && number.size() == at + 4 && number[0] != '0';
}

class TableReader {
 public:
  TableReader(const TableShape& shape, std::string source, const Request& request)
      : source_(std::move(source)), request_(request), shape_(shape), rows_(all_rows()) {
    next_row();  // First, or a title above the table would be blamed for lacking the target column.
    columns_ = choose_columns(shape_, request_, source_);
  }

  Samples read() {
    // A table of numbers is read in one pass. Any other cell calls for a survey of the columns.
    knows_words_ = request_.training != nullptr;
    std::optional<Samples> samples;
    if (knows_words_ || shape_.types.empty()) samples = read_rows();
    while (!samples) {
      find_words();
      samples = read_rows();
    }
    check_decimal_marks();
    if (request_.training == nullptr) add_doubts(*samples, shape_, request_.options);
    return std::move(*samples);
  }

 private:
  /// What the numbers so far show about the point or the comma.
  struct Mark {
    char sign;
    bool is_usual;  ///< As the decimal mark: spreadsheets use semicolons where that is the comma.
    bool is_decimal = false;
    Index line = 0;  ///< Of the first number that has it, or 0.
    Index column = 0;
    std::string number;
  };

  CsvRows all_rows() const { return {shape_.body, shape_.delimiter, source_, shape_.body_line}; }

  Place place_in(Index column) const {
    return [this, column](Index line) { return place(line, column); };
  }

  bool repeats_header() const {
    return std::ranges::equal(std::span(rows_.cells()).subspan(shape_.first, shape_.width()),
                              shape_.names);
  }

  void find_words() {
    const std::vector<Index>& inputs = columns_.input_columns;
    std::vector<ColumnSurvey> surveys;
    surveys.reserve(inputs.size());
    for (const Index j : inputs) surveys.emplace_back(shape_.type(j));
    for (rows_ = all_rows(); next_row();) {
      if (repeats_header()) fail(rows_.line(), 0, "the row repeats the header; delete it");
      for (std::size_t k = 0; k < inputs.size(); ++k) surveys[k].add(cell(inputs[k]), rows_.line());
    }
    columns_.input_words =
        words_found(surveys, columns_, source_, [&](Index j) { return place_in(j); });
    knows_words_ = true;
  }

  /// Gives up at a cell that is no number, unless it is known which columns hold words.
  std::optional<Samples> read_rows() {
    const auto& [inputs, targets] = std::tie(columns_.input_columns, columns_.target_columns);
    std::vector<WordColumn> words;
    words.reserve(columns_.input_words.size());
    for (std::size_t k = 0; k < columns_.input_words.size(); ++k) {
      words.emplace_back(columns_.input_words[k], place_in(inputs[k]));
    }
    const Index most = std::min(count_lines(shape_.body), std::ssize(shape_.body) / shape_.end + 1);
    RowCollector collected(most, table_inputs(columns_), most * std::ssize(inputs),
                           request_.allocate);
    Vector numbers(inputs.size());
    std::vector<Nonzero> entries;
    const Index only = targets.size() == 1 ? targets[0] : -1;
    const ColumnType type = only < 0 ? ColumnType::unknown : shape_.type(only);
    std::optional<Task> task = request_.options.task;
    if (!task && type != ColumnType::unknown)
      task = type == ColumnType::words ? Task::classification : Task::regression;
    TargetCollector target(place_in(only), task);
    Matrix amounts(std::ssize(targets), 0);

    for (rows_ = all_rows(); next_row();) {
      words.empty() ? read_numbers(numbers) : read_entries(words, entries);
      if (only >= 0) {
        read_target(only, target);
      } else {
        for (const Index j : targets) amounts.values.push_back(number_in(j));
      }
      if (met_word_ && !knows_words_) {
        for (Mark* mark : {&point_, &comma_}) *mark = {mark->sign, mark->is_usual};
        return std::nullopt;
      }
      words.empty() ? collected.add(numbers) : collected.add(entries);
    }
    Samples samples{.inputs = collected.rows(), .encoding = columns_};
    amounts.columns = samples.inputs.rows;
    samples.targets = only >= 0 ? target.finish() : RawTargets{.values = std::move(amounts)};
    if (type != ColumnType::unknown && samples.targets.kind == TargetKind::numbers) {
      samples.targets.kind = type == ColumnType::words ? TargetKind::labels : TargetKind::reals;
    }
    for (const WordColumn& column : words) {
      if (const auto note = column.note()) samples.notes.push_back(*note);
    }
    return samples;
  }

  void read_numbers(Vector& row) {
    for (double* input = row.data(); const Index j : columns_.input_columns)
      *input++ = number_in(j);
  }

  /// At most one entry a cell, however many words its column has.
  void read_entries(std::vector<WordColumn>& words, std::vector<Nonzero>& row) {
    row.clear();
    for (Index k = 0, input = 0; const Index j : columns_.input_columns) {
      WordColumn& column = words[k++];
      if (column.size() == 0) {
        row.push_back({input, number_in(j)});
      } else if (const auto position = column.position(cell(j), rows_.line())) {
        row.push_back({input + *position, 1});
      }
      input += std::max<Index>(column.size(), 1);
    }
  }

  void read_target(Index column, TargetCollector& target) {
    const std::string_view text = cell(column);
    double number = 0;
    const bool is_number = read_decimal(column, text, number);
    const bool is_listed = shape_.type(column) == ColumnType::words;
    if (request_.options.missing || is_listed) {
      const bool is_missing =
          is_listed ? text == "?"
                    : !std::isfinite(is_number ? number : NAN) && marks_missing_value(text);
      if (is_missing && request_.options.missing) return target.add_missing();
      if (is_missing)
        fail(rows_.line(), column, "the target is missing" + std::string(missing_advice));
    }
    target.add(text, is_number ? std::optional(number) : std::nullopt, rows_.line());
  }

  std::string_view cell(Index column) const {
    return trimmed(rows_.cells()[shape_.first + column]);
  }

  std::string place(Index line, Index column) const {
    const bool named = column < std::ssize(shape_.names) && !shape_.names[column].empty();
    return fmt::format("{}, line {}, column {}{}", source_, line, shape_.first + column + 1,
                       named ? " (" + in_quotes(shape_.names[column]) + ")" : "");
  }

  [[noreturn]] void fail(Index line, Index column, std::string_view fault) const {
    throw InputError(fmt::format("{}: {}", place(line, column), fault));
  }

  /// Passes over empty rows.
  bool next_row() {
    while (rows_.next()) {
      const Index filled = filled_length(rows_.cells());
      const Index size = std::ssize(rows_.cells());
      // In a table of one column, an empty line is an empty cell.
      const bool counts = shape_.end > 1 ? shape_.keeps_empty_rows && size >= shape_.end
                                         : filled > 0 || rows_.unread().find_first_not_of("\r\n") !=
                                                             std::string_view::npos;
      if (filled == 0 && !counts) continue;
      if (size >= shape_.end && filled <= shape_.end) return true;
      fail(rows_.line(), std::max<Index>(std::min(size, shape_.end) - shape_.first, 0),
           fmt::format("the row has {} cells, but the table's first has {}{}",
                       size < shape_.end ? size : filled, shape_.end, hint_near_top()));
    }
    return false;
  }

  std::string_view hint_near_top() const {
    return rows_.line() > shape_.body_line || shape_.names.empty()
               ? ""
               : "; only one row of names may stand above the data, and no title or units";
  }

  /// Whether the cell is a number. Notes which decimal mark it has.
  bool read_decimal(Index column, std::string_view text, double& number) {
    for (Mark* mark : {&point_, &comma_}) {
      if (!read_number(text, number, mark->sign)) continue;
      if (!mark->is_decimal && std::ranges::find(text, mark->sign) != text.end())
        note(*mark, column);
      return true;
    }
    return false;
  }

  void note(Mark& mark, Index column) const {
    mark.is_decimal = mark.is_usual || !could_group_thousands(cell(column), mark.sign);
    if (mark.line > 0) return;
    mark.line = rows_.line();
    mark.column = column;
    mark.number = in_quotes(cell(column));
  }

  double number_in(Index column) {
    const std::string_view text = rows_.cells()[shape_.first + column];
    if (text.size() == 1 && text[0] >= '0' && text[0] <= '9') return text[0] - '0';
    double number = 0;
    if (!read_decimal(column, text, number) && !read_decimal(column, cell(column), number)) {
      const auto truth = cell_value(text);
      if (!truth) return other_than_number(column, false);
      number = *truth;
    }
    return std::isfinite(number) ? number : other_than_number(column, true);
  }

  [[gnu::noinline]] double other_than_number(Index column, bool is_number) {
    if (request_.options.missing && marks_missing_value(cell(column))) return NAN;
    if (knows_words_) refuse_cell(column, is_number);
    met_word_ = true;
    return 0;
  }

  [[noreturn]] void refuse_cell(Index column, bool is_number) const {
    const std::string_view text = cell(column);
    std::string fault = in_quotes(text) + " is not a finite number";
    if (text.empty()) fault = "the cell is empty";
    if (marks_missing_value(text)) {
      fault += missing_advice;
    } else if (!is_number &&
               std::ranges::any_of(text, [](char c) { return c >= '0' && c <= '9'; })) {
      fault +=
          "; write numbers like -1234.5, without units or marks between thousands, or --ignore the "
          "column";
    } else if (!is_number && filled_numbers() == 0) {
      fault += hint_near_top();
    } else if (!is_number && request_.training == nullptr) {
      fault += ", but stands among numbers; correct it, or --ignore the column";
    }
    fail(rows_.line(), column, fault);
  }

  Index filled_numbers() const {
    return std::ranges::count_if(rows_.cells(),
                                 [](auto text) { return cell_value(text).has_value(); });
  }

  void check_decimal_marks() const {
    if (comma_.line > 0 && point_.line > 0) {
      fail(comma_.line, comma_.column,
           fmt::format("{} has a comma, but {} on line {} has a point; use one decimal mark, and "
                       "none between thousands",
                       comma_.number, point_.number, point_.line));
    }
    for (const Mark* mark : {&point_, &comma_}) {
      if (mark->line == 0 || mark->is_decimal) continue;
      fail(mark->line, mark->column,
           fmt::format("the mark in {} could stand before decimals or between thousands; save the "
                       "table with commas between cells and numbers like 1234.5",
                       mark->number));
    }
  }

  std::string source_;
  const Request& request_;
  const TableShape& shape_;
  CsvRows rows_;
  Encoding columns_;
  bool knows_words_ = false;
  bool met_word_ = false;
  Mark point_{'.', shape_.delimiter != ';'};
  Mark comma_{',', shape_.delimiter == ';'};
};

}  // namespace

Samples read_cells(const TableShape& shape, const std::string& source, const Request& request) {
  return TableReader(shape, source, request).read();
}

Samples read_table(std::string_view text, const std::string& source, const Request& request) {
  return read_cells(find_table_shape(text, source, request), source, request);
}

}  // namespace shallow
