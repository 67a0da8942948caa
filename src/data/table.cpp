// From the cells of a table in any format to inputs and targets.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/encoding.hpp"
#include "data/storage.hpp"
#include "data/table_columns.hpp"
#include "data/table_rows.hpp"
#include "data/table_words.hpp"
#include "io/text.hpp"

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
  TableReader(const TableShape& shape, TableRows& rows, const Request& request)
      : request_(request), shape_(shape), rows_(rows) {
    rows_.next();  // First, or a title above the table would be blamed for lacking the target.
    columns_ = choose_columns(shape_, request_);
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

  void find_words() {
    const std::vector<Index>& inputs = columns_.input_columns;
    std::vector<ColumnSurvey> surveys;
    std::vector<std::size_t> open;
    for (const Index j : inputs) {
      if (shape_.type(j) != ColumnType::numbers) open.push_back(surveys.size());
      surveys.emplace_back(shape_.type(j));
    }
    for (rows_.rewind(); !open.empty() && rows_.next();) {
      if (std::ranges::equal(rows_.cells, shape_.names))
        fail(0, "the row repeats the header; delete it");
      for (const std::size_t k : open) surveys[k].add(cell(inputs[k]), rows_.line);
    }
    columns_.input_words = words_found(surveys, columns_, shape_);
    knows_words_ = true;
  }

  /// Where each column's inputs go.
  struct Layout {
    struct Words {
      Index column;
      Index first_input;
      WordColumn words;
    };
    std::vector<Words> worded;
    std::vector<Index> number_inputs;  ///< By column; -1 if it is no input of numbers.
  };

  Layout lay_out_inputs() const {
    Layout layout{.number_inputs = std::vector<Index>(shape_.width(), -1)};
    for (Index k = 0, input = 0; k < std::ssize(columns_.input_columns); ++k) {
      const Index j = columns_.input_columns[k];
      if (columns_.input_words.empty() || columns_.input_words[k].empty()) {
        layout.number_inputs[j] = input++;
      } else {
        layout.worded.push_back({j, input, {columns_.input_words[k], place_in(shape_, j)}});
        input += std::ssize(columns_.input_words[k]);
      }
    }
    return layout;
  }

  Index most_entries(const Layout& layout) const {
    // A later table may declare numbers where training had words.
    const Index unlisted = std::ranges::count_if(layout.worded, [&](const Layout::Words& words) {
      return shape_.type(words.column) == ColumnType::numbers;
    });
    return std::min(rows_.most_listed + rows_.most_rows * unlisted,
                    rows_.most_rows * std::ssize(columns_.input_columns));
  }

  std::optional<Task> task_for(ColumnType target) const {
    if (request_.options.task || target == ColumnType::unknown) return request_.options.task;
    return target == ColumnType::words ? Task::classification : Task::regression;
  }

  /// Gives up at a cell that is no number, unless it is known which columns hold words.
  std::optional<Samples> read_rows() {
    const auto& [inputs, targets] = std::tie(columns_.input_columns, columns_.target_columns);
    Layout layout = lay_out_inputs();
    const bool by_entries =
        !layout.worded.empty() || rows_.most_listed < rows_.most_rows * shape_.width();
    RowCollector collected(rows_.most_rows, table_inputs(columns_), most_entries(layout),
                           request_.allocate);
    Vector numbers(inputs.size());
    std::vector<Nonzero> entries;
    const Index only = targets.size() == 1 ? targets[0] : -1;
    const ColumnType type = only < 0 ? ColumnType::unknown : shape_.type(only);
    TargetCollector target(place_in(shape_, only), task_for(type));
    Matrix amounts(std::ssize(targets), 0);

    for (rows_.rewind(); rows_.next();) {
      by_entries ? read_entries(layout, entries) : read_numbers(numbers);
      if (only >= 0) {
        read_target(only, target);
      } else {
        for (const Index j : targets) amounts.values.push_back(number_in(j));
      }
      if (met_word_ && !knows_words_) {
        for (Mark* mark : {&point_, &comma_}) *mark = {mark->sign, mark->is_usual};
        return std::nullopt;
      }
      by_entries ? collected.add(entries) : collected.add(numbers);
    }
    Samples samples{.inputs = collected.rows(), .encoding = columns_};
    amounts.columns = samples.inputs.rows;
    samples.targets = only >= 0 ? target.finish() : RawTargets{.values = std::move(amounts)};
    if (type != ColumnType::unknown && samples.targets.kind == TargetKind::numbers) {
      samples.targets.kind = type == ColumnType::words ? TargetKind::labels : TargetKind::reals;
    }
    if (layout.worded.empty() && samples.inputs.is_compressed()) samples.scale = Scale::none;
    for (const auto& column : layout.worded) {
      if (const auto note = column.words.note()) samples.notes.push_back(*note);
    }
    return samples;
  }

  void read_numbers(Vector& row) {
    for (double* input = row.data(); const Index j : columns_.input_columns)
      *input++ = number_in(j);
  }

  /// At most one entry a cell, however many words its column has.
  void read_entries(Layout& layout, std::vector<Nonzero>& row) {
    row.clear();
    for (const Index j : rows_.listed) {
      if (const Index input = layout.number_inputs[j]; input >= 0)
        row.push_back({input, number_in(j)});
    }
    for (auto& [j, first_input, words] : layout.worded) {
      if (const auto position = words.position(cell(j), rows_.line))
        row.push_back({first_input + *position, 1});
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
      if (is_missing) fail(column, "the target is missing" + std::string(missing_advice));
    }
    target.add(text, is_number ? std::optional(number) : std::nullopt, rows_.line);
  }

  std::string_view cell(Index column) const { return trimmed(rows_.cells[column]); }

  [[noreturn]] void fail(Index column, std::string_view fault) const {
    shape_.fail(rows_.line, column, fault);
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
    mark.line = rows_.line;
    mark.column = column;
    mark.number = in_quotes(cell(column));
  }

  double number_in(Index column) {
    const std::string_view text = rows_.cells[column];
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
      fault += shape_.hint_near_top(rows_.line);
    } else if (!is_number && request_.training == nullptr) {
      fault += ", but stands among numbers; correct it, or --ignore the column";
    }
    fail(column, fault);
  }

  Index filled_numbers() const {
    return std::ranges::count_if(rows_.cells,
                                 [](auto text) { return cell_value(text).has_value(); });
  }

  void check_decimal_marks() const {
    if (comma_.line > 0 && point_.line > 0) {
      shape_.fail(
          comma_.line, comma_.column,
          fmt::format("{} has a comma, but {} on line {} has a point; use one decimal mark, and "
                      "none between thousands",
                      comma_.number, point_.number, point_.line));
    }
    for (const Mark* mark : {&point_, &comma_}) {
      if (mark->line == 0 || mark->is_decimal) continue;
      shape_.fail(
          mark->line, mark->column,
          fmt::format("the mark in {} could stand before decimals or between thousands; save the "
                      "table with commas between cells and numbers like 1234.5",
                      mark->number));
    }
  }

  const Request& request_;
  const TableShape& shape_;
  TableRows& rows_;
  Encoding columns_;
  bool knows_words_ = false;
  bool met_word_ = false;
  Mark point_{'.', shape_.delimiter != ';'};
  Mark comma_{',', shape_.delimiter == ';'};
};

}  // namespace

Samples read_cells(const TableShape& shape, TableRows& rows, const Request& request) {
  return TableReader(shape, rows, request).read();
}

}  // namespace shallow
