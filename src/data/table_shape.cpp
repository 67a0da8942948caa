#include "data/table_shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "data/table_words.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

constexpr Index top_lines = 1000;

/// A row near the top of the table, without the empty cells at its end.
struct TopRow {
  std::vector<std::string> cells;
  std::string_view text;  ///< From this row on.
  Index line = 0;

  Index size() const { return std::ssize(cells); }
};

/// Up to `count` rows that are not empty.
std::vector<TopRow> top_rows(CsvRows rows, std::size_t count) {
  std::vector<TopRow> found;
  for (auto text = rows.unread(); found.size() < count && rows.next(); text = rows.unread()) {
    const auto& cells = rows.cells();
    if (const Index length = filled_length(cells); length > 0) {
      found.push_back({{cells.begin(), cells.begin() + length}, text, rows.line()});
    }
  }
  return found;
}

bool holds_number(std::string_view cell) { return cell_value(cell).has_value(); }

/// Such as "1.5  4", but not "1 500", whose space may stand between thousands.
bool holds_several_numbers(std::string_view cell) {
  if (cell.find(' ') == std::string_view::npos || cell.find('"') != std::string_view::npos)
    return false;
  CsvRows parts(cell, ' ', "");
  parts.next();
  const auto& numbers = parts.cells();
  const auto is_group = [](std::string_view part) {
    return part.substr(0, part.find_first_of(".,")).size() == 3;
  };
  const bool grouped = cell.find("  ") == std::string_view::npos &&
                       numbers[0].find('.') == std::string_view::npos &&
                       std::all_of(numbers.begin() + 1, numbers.end(), is_group);
  return !grouped && std::ranges::all_of(numbers, holds_number);
}

/// Whether tabs only align the columns, as spaces do: runs of blanks split the first rows evenly,
/// while tabs alone split them unevenly or leave several numbers in a cell.
bool tabs_are_blanks(std::string_view text) try {
  std::set<Index> by_blanks;
  std::set<Index> by_tabs;
  std::set<Index> filled_by_tabs;
  bool crowded = false;
  CsvRows blanks(text, ' ', "");
  CsvRows tabs(text, '\t', "");
  while (blanks.line() < top_lines && by_blanks.size() < 2 && blanks.next() && tabs.next()) {
    if (filled_length(blanks.cells()) == 0) continue;
    by_blanks.insert(std::ssize(blanks.cells()));
    by_tabs.insert(std::ssize(tabs.cells()));
    filled_by_tabs.insert(filled_length(tabs.cells()));
    crowded = crowded || (tabs.cells().size() != blanks.cells().size() &&
                          std::ranges::any_of(tabs.cells(), holds_several_numbers));
  }
  return by_blanks.size() == 1 && (crowded || (by_tabs.size() > 1 && filled_by_tabs.size() > 1));
} catch (const InputError&) {
  return false;
}

/// The delimiter that splits most of the first rows. A comma may also be a decimal mark, and a
/// space padding, so those lose a tie.
char find_delimiter(std::string_view text) {
  char best = ',';
  Index best_count = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    Index split = 0;
    Index whole = 0;
    try {
      for (CsvRows rows(text, delimiter, ""); split + whole < 20 && rows.next();) {
        if (filled_length(rows.cells()) > 0) ++(rows.cells().size() > 1 ? split : whole);
      }
    } catch (const InputError&) {
      ++whole;  // Its quotes do not fit this delimiter. If none fits, reading says what is wrong.
    }
    const bool convincing = delimiter != ' ' || best_count == 0;
    if (split > best_count && split >= whole && convincing) {
      std::tie(best, best_count) = std::pair(delimiter, split);
    }
  }
  return best == '\t' && tabs_are_blanks(text) ? ' ' : best;
}

/// The lines above the table: comments, and Excel's "sep=;".
struct Preamble {
  std::optional<char> delimiter;
  std::string_view last_comment;
  Index lines = 0;

  /// Removes them from `text`.
  explicit Preamble(std::string_view& text) {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      if (line.starts_with("sep=") && line.size() == 5) {
        delimiter = line[4];
      } else if (line.starts_with('#') &&
                 !marks_missing_value(line.substr(0, line.find_first_of(",;\t")))) {
        last_comment = line.substr(1);
      } else if (!trimmed(line).empty()) {
        return;
      }
      text.remove_prefix(line.size());
      text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
      ++lines;
    }
  }
};

bool names_row_index(std::string_view name) { return name.empty() || name == "Unnamed: 0"; }

/// A header has words where the row below it has numbers. It may have numbers too, if they rise
/// as years and wavelengths do, or count from 0 as the names that pandas gives by default.
bool is_header(const TopRow& top, const TopRow& below) {
  Vector numbers;
  bool word_above_number = false;
  bool fractions_below = false;
  for (Index j = 0; j < top.size(); ++j) {
    const auto under = j < below.size() ? cell_value(below.cells[j]) : std::nullopt;
    if (const auto number = cell_value(top.cells[j])) {
      numbers.push_back(*number);
      fractions_below |= under && below.cells[j].find_first_of(".,") != std::string::npos;
    } else if (under && ((j == 0 && top.cells[j].empty()) || !marks_missing_value(top.cells[j]))) {
      word_above_number = true;
    }
  }
  if (numbers.empty()) return word_above_number || std::ranges::none_of(below.cells, holds_number);
  const auto is_whole = [](const std::string& cell) {
    return !cell_value(cell) || cell.find_first_not_of("0123456789") == std::string::npos;
  };
  const bool rise = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
  const bool count = rise && numbers[0] == 0 && numbers.back() == std::ssize(numbers) - 1 &&
                     std::ranges::all_of(top.cells, is_whole);
  if (word_above_number) return count || (rise && (numbers.size() >= 6 || numbers[0] >= 100));
  return count && numbers.size() >= (fractions_below ? 3 : 6);
}

/// The columns whose first cell would be a name: the words above numbers, or among words alone,
/// all.
std::vector<Index> telling_columns(const TopRow& top, const TopRow& below) {
  const bool has_numbers = std::ranges::any_of(below.cells, holds_number);
  std::vector<Index> columns;
  for (Index j = 0; j < top.size(); ++j) {
    if (!has_numbers ||
        (j < below.size() && holds_number(below.cells[j]) && !holds_number(top.cells[j])))
      columns.push_back(j);
  }
  return columns;
}

/// A first row that looks like a header is data if its words recur in their columns or, in a later
/// table, if training knew them as words rather than as names.
bool starts_with_words(CsvRows rows, const TopRow& top, const TopRow& below,
                       const Encoding* training) {
  const std::vector<Index> columns = telling_columns(top, below);
  if (training != nullptr) {
    Index votes = 0;
    for (const auto& words : training->input_words) {
      votes += !words.empty() && std::ranges::any_of(columns, [&](Index j) {
        return std::ranges::binary_search(words, word_in(top.cells[j], "the first row"));
      });
    }
    if (votes == 0) return false;
    for (const std::string& name : training->input_names)
      votes -= std::ranges::count(top.cells, name);
    return votes > 0;
  }
  const bool has_numbers = std::ranges::any_of(below.cells, holds_number);
  std::set<Index> recurring;
  for (rows.next(); rows.line() < top.line + top_lines && rows.next();) {
    const auto& cells = rows.cells();
    if (has_numbers && std::ranges::equal(cells, top.cells)) continue;  // Files were joined.
    for (const Index j : columns) {
      if (j < std::ssize(cells) && cells[j] == top.cells[j]) recurring.insert(j);
    }
  }
  return 2 * recurring.size() > columns.size();
}

void take_header(TableShape& shape, const TopRow& header, const TopRow& below) {
  // R's write.table gives the column of row names no cell in the header, and quotes the names.
  const bool short_header = below.size() == header.size() + 1 && below.text.starts_with('"');
  const bool index_cell = !short_header && names_row_index(header.cells[0]);
  shape.first = short_header || index_cell ? 1 : 0;
  shape.end = header.size() + short_header;
  for (Index j = index_cell; j < header.size(); ++j) {
    shape.names.push_back(checked_name(
        header.cells[j], fmt::format("{}, line {}, column {}", shape.source, header.line, j + 1)));
    shape.numbers_in_header |= holds_number(header.cells[j]);
  }
}

}  // namespace

std::string TableShape::place(Index line, Index column) const {
  const bool named = column < std::ssize(names) && !names[column].empty();
  return fmt::format("{}, line {}, column {}{}", source, line, first + column + 1,
                     named ? " (" + in_quotes(names[column]) + ")" : "");
}

void TableShape::fail(Index line, Index column, std::string_view fault) const {
  throw InputError(fmt::format("{}: {}", place(line, column), fault));
}

std::string_view TableShape::hint_near_top(Index line) const {
  return line > body_line || names.empty()
             ? ""
             : "; only one row of names may stand above the data, and no title or units";
}

Index filled_length(const std::vector<std::string_view>& cells) {
  Index length = std::ssize(cells);
  while (length > 0 && cells[length - 1].empty()) --length;
  return length;
}

std::optional<double> cell_value(std::string_view cell) {
  cell = trimmed(cell);
  for (const char mark : {'.', ','}) {
    if (const auto number = parse_number(cell, mark)) return number;
  }
  if (cell == "True" || cell == "TRUE" || cell == "true") return 1;
  if (cell == "False" || cell == "FALSE" || cell == "false") return 0;
  return std::nullopt;
}

TableShape find_table_shape(std::string_view text, const std::string& source,
                            const Request& request) {
  if (text.substr(0, text.find_first_of("\r\n")).find('\0') != std::string_view::npos) {
    throw InputError(source +
                     " is neither a text table nor LIBSVM, IDX, CIFAR or .npz data; if it is text, "
                     "name its --encoding");
  }
  const Preamble preamble(text);
  TableShape shape{.source = source,
                   .delimiter = preamble.delimiter ? *preamble.delimiter : find_delimiter(text)};
  const auto rows = top_rows({text, shape.delimiter, source, preamble.lines + 1}, 2);
  if (rows.empty()) throw InputError(source + " has no rows of data");

  CsvRows from_top(rows[0].text, shape.delimiter, source, rows[0].line);
  const bool has_header = is_header(rows[0], rows.back()) &&
                          !starts_with_words(from_top, rows[0], rows.back(), request.training);
  if (has_header && rows.size() == 1) throw InputError(source + " has no rows of data");
  const TopRow& first_row = rows[has_header];
  shape.body = first_row.text;
  shape.body_line = first_row.line;
  shape.end = std::max(first_row.size(), rows.back().size());
  shape.keeps_empty_rows = !request.wants_targets && request.options.missing;
  if (shape.keeps_empty_rows) {
    if (has_header) from_top.next();
    shape.body = has_header ? from_top.unread() : text;
    shape.body_line = 1 + (has_header ? from_top.line() : preamble.lines);
  }
  if (has_header) {
    take_header(shape, rows[0], first_row);
  } else if (preamble.last_comment.find('"') == std::string_view::npos) {
    // numpy.savetxt writes the header as a comment.
    const auto comment = top_rows({preamble.last_comment, shape.delimiter, source}, 1);
    if (!comment.empty() && comment[0].size() == shape.end && is_header(comment[0], first_row)) {
      take_header(shape, comment[0], first_row);
    }
  }
  return shape;
}

}  // namespace shallow
