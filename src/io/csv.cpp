#include "io/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/file.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

/// Leading apostrophes are passed over, so that adding one can be undone.
bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("' "), text.size()));
  if (text.empty() || std::string_view("=+-@\t\r").find(text[0]) == std::string_view::npos) {
    return false;
  }
  // Signs alone, as in the labels - and +/-, have nothing to compute.
  return !parse_number(text) && text.find_first_not_of("+-/") != std::string_view::npos;
}

template <class Values, class Format>
std::string joined_cells(const Values& values, const Format& format) {
  std::string line;
  for (const auto& value : values) line.append(format(value)).push_back(',');
  if (!line.empty()) line.pop_back();
  return line + '\n';
}

}  // namespace

std::string csv_number(double number) {
  return std::isnan(number) ? "" : fmt::format("{}", number);
}

std::string csv_text(std::string_view text) {
  std::string cell = looks_like_formula(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  const bool plain = cell.find_first_of(",;\"\t\r\n") == std::string::npos && trimmed(cell) == cell;
  return plain ? cell : '"' + cell + '"';
}

std::string csv_line(ConstSpan numbers) { return joined_cells(numbers, csv_number); }
std::string csv_line(const std::vector<std::string>& texts) {
  return joined_cells(texts, csv_text);
}

CsvRows::CsvRows(std::string_view text, char delimiter, std::string source, Index first_line)
    : text_(text), delimiter_(delimiter), source_(std::move(source)), next_line_(first_line) {
  for (const unsigned char c : {'\n', '\r', delimiter, delimiter == ' ' ? '\t' : delimiter})
    ends_cell_[c] = true;
}

[[gnu::flatten]] bool CsvRows::next() {
  if (position_ >= text_.size()) return false;
  cells_.clear();
  unescaped_.clear();
  line_ = next_line_++;
  while (true) {
    skip_blanks();
    const bool quoted = position_ < text_.size() && text_[position_] == '"';
    const std::string_view cell = quoted ? quoted_cell() : plain_cell();
    cells_.emplace_back(cell.data(), cell.size());
    if (delimiter_ == ' ') skip_blanks();
    if (position_ == text_.size() || text_[position_] == '\n' || text_[position_] == '\r') break;
    if (delimiter_ != ' ') ++position_;
  }
  if (unread().starts_with('\r')) ++position_;
  if (unread().starts_with('\n')) ++position_;
  return true;
}

void CsvRows::skip_blanks() {
  while (position_ < text_.size() &&
         (text_[position_] == ' ' || (text_[position_] == '\t' && delimiter_ != '\t'))) {
    ++position_;
  }
}

std::string_view CsvRows::plain_cell() {
  const char* start = text_.data() + position_;
  const char* end = start;
  while (end != text_.end() && !ends_cell(*end)) ++end;
  position_ += end - start;
  while (end > start && (end[-1] == ' ' || end[-1] == '\t')) --end;
  return {start, end};
}

[[gnu::noinline]] std::string_view CsvRows::quoted_cell() {
  const auto fail = [&](std::string_view fault) {
    throw InputError(
        fmt::format("{}, line {}, column {}: {}", source_, line_, cells_.size() + 1, fault));
  };
  const std::size_t start = position_ + 1;
  std::size_t end = text_.find('"', start);
  while (end != std::string_view::npos && text_.substr(end).starts_with("\"\"")) {
    end = text_.find('"', end + 2);
  }
  if (end == std::string_view::npos) fail("a quote is never closed");
  position_ = end + 1;
  if (delimiter_ != ' ') skip_blanks();
  if (position_ < text_.size() && !ends_cell(text_[position_]))
    fail("text follows a closing quote");

  const std::string_view cell = text_.substr(start, end - start);
  next_line_ += std::ranges::count(cell, '\n');
  if (cell.find('"') == std::string_view::npos) return cell;
  std::string& copy = unescaped_.emplace_back();
  for (std::size_t i = 0; i < cell.size(); i += cell[i] == '"' ? 2 : 1) copy += cell[i];
  return copy;
}

Index CsvFile::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column);
  return found == columns.end() ? -1 : found - columns.begin();
}

Vector CsvFile::numbers(std::string_view column) const {
  const Index position = find(column);
  if (position < 0) throw InputError("there is no column " + in_quotes(column));
  Vector values;
  values.reserve(rows.size());
  for (const auto& row : rows) values.push_back(parse_number(row[position]).value_or(NAN));
  return values;
}

CsvFile parse_csv(std::string_view text, const std::string& source) {
  CsvFile file;
  for (CsvRows rows(text.substr(0, text.rfind('\n') + 1), ',', source); rows.next();) {
    auto& row = rows.line() == 1 ? file.columns : file.rows.emplace_back();
    for (const std::string_view cell : rows.cells()) {
      row.emplace_back(cell.substr(cell.starts_with('\'') && looks_like_formula(cell) ? 1 : 0));
    }
    if (row.size() != file.columns.size()) {
      throw InputError(fmt::format("{}, line {}: {} cells under {} columns", source, rows.line(),
                                   row.size(), file.columns.size()));
    }
  }
  return file;
}

CsvFile read_csv(const std::filesystem::path& path) {
  return parse_csv(FileReader(path).rest(), path.string());
}

}  // namespace shallow
