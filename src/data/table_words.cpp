#include "data/table_words.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "data/storage.hpp"
#include "data/targets.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

constexpr Index few_words = 20;

/// With 0 for each run of digits, and a for each run of letters.
std::string outline(std::string_view word) {
  std::string marks;
  for (const unsigned char c : word) {
    const bool in_run = std::isalnum(c) != 0;
    const char run = std::isdigit(c) != 0 ? '0' : 'a';
    if (!in_run || !marks.ends_with(run)) marks += in_run ? run : static_cast<char>(c);
  }
  return marks;
}

/// Such as 4kg, $1,200 or 12 %.
bool is_dressed_number(std::string_view word) {
  // With the bytes of the no-break spaces and the apostrophe that stand between thousands.
  constexpr std::string_view within = "0.,' \u00a0\u202f\u2019";
  const std::string marks = outline(word);
  const std::size_t first = marks.find('0');
  return first < marks.find('a') && marks.find_first_not_of(within, first) > marks.rfind('0');
}

bool is_date_or_time(std::string_view word) {
  const std::string marks = outline(word);
  return std::ranges::any_of(
      std::array{"0/0/0", "0-0-0", "0.0.0", "0:0", "0-a-0", "0 a 0", "a 0, 0"},
      [&](const char* start) { return marks.starts_with(start); });
}

}  // namespace

std::string word_in(std::string_view cell, const std::string& place) {
  if (marks_missing_value(cell)) return "";
  if (const auto number = parse_number(cell)) return fmt::format("{}", *number);
  const std::string word = checked_name(cell, place);
  // In a short code, such as the genotypes Aa and AA, letter case means something.
  return word.size() <= 2 ? word : folded(word.substr(0, word.size() - word.ends_with('.')));
}

void ColumnSurvey::add(std::string_view cell, Index line) {
  const auto number = cell_value(cell);
  if (number ? std::isnan(*number) : marks_missing_value(cell)) {
    has_missing_ = true;
    return;
  }
  const bool is_number = number && declared_ != ColumnType::words;
  ++(is_number ? numbers_ : words_);
  // A column of numbers alone is not worth remembering.
  has_many_numbers_ |= words_ == 0 && std::ssize(first_lines_) > few_words;
  if (!(is_number && has_many_numbers_) && std::ssize(first_lines_) <= most_classes) {
    first_lines_.try_emplace(std::string(cell), line);
  }
}

ColumnSurvey::Finding ColumnSurvey::finding() const {
  const Index different = std::ssize(first_lines_);
  const Index filled = numbers_ + words_;
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(first_lines_, [&](const auto& entry) { return test(entry.first); });
  };
  if (declared_ == ColumnType::words) {
    return different > most_classes ? Finding::names : Finding::words;
  }
  if (words_ == 0) return Finding::numbers;
  if (all(is_date_or_time)) return Finding::names;
  // Levels such as 2, 3, 4 and "more" recur, as a slip does not.
  const bool recur = different <= few_words && 2 * different <= filled;
  if (recur && words_ >= std::min<Index>(3, filled) && 10 * words_ >= filled) return Finding::words;
  if (numbers_ >= words_ || all(is_dressed_number)) return Finding::numbers;
  const bool are_names = different == filled || different > most_classes || has_many_numbers_ ||
                         (different > few_words && 2 * different > filled);
  return are_names ? Finding::names : Finding::words;
}

std::vector<std::string> ColumnSurvey::words(const Place& place) const {
  std::map<Index, std::string_view> by_line;
  for (const auto& [cell, line] : first_lines_) by_line[line] = cell;
  std::set<std::string> found;
  if (has_missing_) found.emplace();
  for (const auto& [line, cell] : by_line) found.insert(word_in(cell, place(line)));
  return {found.begin(), found.end()};
}

std::vector<std::vector<std::string>> words_found(const std::vector<ColumnSurvey>& surveys,
                                                  const Encoding& columns,
                                                  const TableShape& shape) {
  std::vector<std::vector<std::string>> words;
  std::vector<std::string> useless;
  for (std::size_t k = 0; k < surveys.size(); ++k) {
    const Index column = columns.input_columns[k];
    const ColumnSurvey::Finding finding = surveys[k].finding();
    if (finding == ColumnSurvey::Finding::words) {
      words.resize(surveys.size());
      words[k] = surveys[k].words(place_in(shape, column));
    } else if (finding == ColumnSurvey::Finding::names) {
      const std::string name = columns.input_names.empty() ? "" : columns.input_names[k];
      const bool can_be_typed = !name.empty() && name.find_first_of(",\r\n") == std::string::npos;
      useless.push_back(can_be_typed ? name : std::to_string(column + 1));
    }
  }
  if (useless.empty()) return words;
  throw InputError(
      fmt::format("{}: {} {} names, dates or free text, which cannot be inputs; give --ignore {}",
                  shape.source, useless.size() == 1 ? "the column" : "the columns",
                  in_quotes(useless) + (useless.size() == 1 ? " holds" : " hold"),
                  shell_word(fmt::to_string(fmt::join(useless, ",")))));
}

WordColumn::WordColumn(const std::vector<std::string>& words, Place place)
    : place_(std::move(place)) {
  for (const std::string& word : words) positions_.emplace(word, std::ssize(positions_));
}

std::optional<Index> WordColumn::position(std::string_view cell, Index line) {
  const auto [entry, is_new] = known_cells_.try_emplace(std::string(cell));
  if (is_new) {
    const auto found = positions_.find(word_in(cell, place_(line)));
    if (found != positions_.end()) entry->second = found->second;
  }
  if (!entry->second && unseen_++ == 0) {
    first_unseen_ = fmt::format("{}: training did not see {}", place_(line), in_quotes(cell));
  }
  return entry->second;
}

std::optional<std::string> WordColumn::note() const {
  if (unseen_ == 0) return std::nullopt;
  return fmt::format("{}. An unseen word sets all of this column's inputs to 0; rows with one: {}.",
                     first_unseen_, unseen_);
}

}  // namespace shallow
