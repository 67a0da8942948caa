// Weka's and OpenML's format: @attribute lines that name and type the columns, and after @data the
// rows, dense or as {index value, ...}.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "data/table_rows.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

/// Splits text into lines of tokens, without comments. Commas and blanks both separate.
class ArffLines {
 public:
  ArffLines(std::string_view text, std::string source) : text_(text), source_(std::move(source)) {}

  bool next() {
    if (text_.empty()) return false;
    rest_ = {text_.begin(),
             std::ranges::find_if(text_, [](char c) { return c == '\n' || c == '\r'; })};
    text_.remove_prefix(rest_.size());
    text_.remove_prefix(text_.starts_with("\r\n") ? 2 : !text_.empty());
    ++line_;
    return true;
  }

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t,"), rest_.size()));
    return rest_.empty() || rest_[0] == '%';
  }

  /// Passes over `brace`, if it comes next.
  bool take(char brace) {
    if (at_end() || rest_[0] != brace) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string token() {
    if (at_end()) fail("the line ends too soon");
    if (rest_[0] == '\'' || rest_[0] == '"') return quoted();
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t,{}%"));
    if (word.empty()) fail("a brace is out of place");
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  Index line() const { return line_; }
  std::string_view unread() const { return text_; }
  std::string place() const { return fmt::format("{}, line {}", source_, line_); }
  [[noreturn]] void fail(std::string_view fault) const {
    throw InputError(fmt::format("{}: {}", place(), fault));
  }

 private:
  std::string quoted() {
    std::string word;
    for (std::size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == rest_[0]) {
        rest_.remove_prefix(i + 1);
        return word;
      }
      i += rest_[i] == '\\' && i + 1 < rest_.size();
      word += rest_[i];
    }
    fail("a quote is never closed");
  }

  std::string_view text_;
  std::string_view rest_;  ///< Of this line.
  std::string source_;
  Index line_ = 0;
};

class ArffRows final : public TableRows {
 public:
  ArffRows(std::string_view text, const std::string& source)
      : lines_(text, source), shape_{.source = source}, header_end_(read_header()) {
    shape_.end = std::ssize(shape_.names);
    shape_.body_line = lines_.line() + 1;
    values_.resize(shape_.end);
    views_.assign(omitted_.begin(), omitted_.end());
    cells = views_;
    const std::string_view body = lines_.unread();
    if (body.find('{') == std::string_view::npos) {
      most_rows = std::min(count_lines(body), std::ssize(body) / shape_.end + 1);
      most_listed = most_rows * shape_.end;
    } else {
      for (rewind(); next(); ++most_rows) most_listed += std::ssize(listed);
    }
    rewind();
  }

  const TableShape& shape() const { return shape_; }

  void rewind() override {
    lines_ = header_end_;
    set_on_line_.assign(shape_.end, 0);
  }

  bool next() override {
    while (lines_.at_end()) {
      if (!lines_.next()) return false;
    }
    line = lines_.line();
    for (const Index j : listed) views_[j] = omitted_[j];
    lines_.take('{') ? read_sparse_row() : read_dense_row();
    return true;
  }

 private:
  /// Returns the lines as they stand after @data.
  ArffLines read_header() {
    while (lines_.next()) {
      if (lines_.at_end()) continue;
      const std::string keyword = lowercase(lines_.token());
      if (keyword == "@data" && !shape_.names.empty()) {
        if (!lines_.at_end()) lines_.fail("text follows @data");
        return lines_;
      }
      if (keyword == "@attribute") {
        read_attribute();
      } else if (keyword != "@relation") {
        lines_.fail(in_quotes(keyword) + " stands where @attribute should");
      }
    }
    lines_.fail("the file ends before @data");
  }

  void read_attribute() {
    shape_.names.push_back(checked_name(lines_.token(), lines_.place()));
    auto& levels = levels_.emplace_back();
    omitted_.emplace_back("0");
    if (lines_.take('{')) {
      while (!lines_.take('}')) {
        while (lines_.at_end() && lines_.next()) continue;  // A long list may be wrapped.
        if (lines_.take('}')) break;
        const std::string level = lines_.token();
        if (levels.empty()) omitted_.back() = level;
        levels.insert(level);
      }
      not_numeric_.push_back(std::ssize(shape_.types));
      shape_.types.push_back(ColumnType::words);
      return;
    }
    const std::string type = lowercase(lines_.token());
    const bool is_number = type == "numeric" || type == "real" || type == "integer";
    if (!is_number && type != "string" && type != "date") {
      lines_.fail(fmt::format("the type {} is not numeric, string, date or a list in braces",
                              in_quotes(type)));
    }
    if (!is_number) not_numeric_.push_back(std::ssize(shape_.types));
    shape_.types.push_back(is_number ? ColumnType::numbers : ColumnType::unknown);
  }

  void read_dense_row() {
    Index count = 0;
    for (; !lines_.at_end(); ++count) {
      std::string value = lines_.token();
      if (count < shape_.end) values_[count] = std::move(value);
    }
    if (count != shape_.end) {
      lines_.fail(fmt::format("the row has {} values for {} attributes", count, shape_.end));
    }
    listed.resize(count);
    std::iota(listed.begin(), listed.end(), 0);
    for (const Index j : listed) accept_value(j);
  }

  void read_sparse_row() {
    listed = not_numeric_;
    while (!lines_.take('}')) {
      const std::string word = lines_.token();
      Index j = -1;
      const char* end = word.data() + word.size();
      if (std::from_chars(word.data(), end, j).ptr != end || j < 0 || j >= shape_.end) {
        lines_.fail(fmt::format("{} is no index from 0 to {}", in_quotes(word), shape_.end - 1));
      }
      if (std::exchange(set_on_line_[j], line) == line)
        lines_.fail("the row repeats index " + word);
      if (shape_.types[j] == ColumnType::numbers) listed.push_back(j);
      values_[j] = lines_.token();
      accept_value(j);
    }
    if (!lines_.at_end()) lines_.fail("text follows the closing brace");
  }

  void accept_value(Index j) {
    const std::string& value = values_[j];
    if (!levels_[j].empty() && value != "?" && !levels_[j].contains(value)) {
      lines_.fail(fmt::format("{} is not among the values that @attribute lists for {}",
                              in_quotes(value), in_quotes(shape_.names[j])));
    }
    views_[j] = value;
  }

  ArffLines lines_;
  TableShape shape_;
  std::vector<std::unordered_set<std::string>> levels_;
  std::vector<std::string> omitted_;  ///< What a sparse row holds where it says nothing.
  std::vector<Index> not_numeric_;
  ArffLines header_end_;  ///< After the members that reading the header fills.

  std::vector<std::string> values_;
  std::vector<std::string_view> views_;
  std::vector<Index> set_on_line_;
};

}  // namespace

bool looks_like_arff(std::string_view text) {
  ArffLines lines(text, "");
  for (std::string_view start = text; lines.next(); start = lines.unread()) {
    if (!lines.at_end()) return lowercase(trimmed(start.substr(0, 99))).starts_with("@relation");
  }
  return false;
}

Samples read_arff(std::string_view text, const std::string& source, const Request& request) {
  ArffRows rows(text, source);
  return read_cells(rows.shape(), rows, request);
}

}  // namespace shallow
