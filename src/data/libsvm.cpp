// LIBSVM's format: on each line a target, then index:value for the inputs that are not zero.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "data/reader.hpp"
#include "data/storage.hpp"
#include "io/text.hpp"
#include "io/text_file.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

/// Splits text into lines of words, without comments and empty lines.
class WordLines {
 public:
  explicit WordLines(std::string_view text) : text_(text) {}

  bool next() {
    words_.clear();
    while (words_.empty() && !text_.empty()) read_line();
    return !words_.empty();
  }
  const std::vector<std::string_view>& words() const { return words_; }
  Index line() const { return line_; }

 private:
  void read_line() {
    const char* const end =
        std::ranges::find_if(text_, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(text_.begin(), std::find(text_.begin(), end, '#'));
    const auto blank = [](char c) { return c == ' ' || c == '\t'; };
    for (const char* at = line.begin();
         (at = std::find_if_not(at, line.end(), blank)) != line.end();) {
      at = words_.emplace_back(at, std::find_if(at, line.end(), blank)).end();
    }
    text_ = {end, text_.end()};
    text_.remove_prefix(text_.starts_with("\r\n") ? 2 : !text_.empty());
    ++line_;
  }

  std::string_view text_;
  std::vector<std::string_view> words_;
  Index line_ = 0;
};

struct Feature {
  Index index = -1;  ///< Negative if the word does not start with "index:".
  std::string_view value;

  explicit Feature(std::string_view word) {
    const char* end = std::from_chars(word.begin(), word.end(), index).ptr;
    if (end == word.end() || *end != ':') {
      index = -1;
    } else {
      value = {end + 1, word.end()};
    }
  }
};

struct IndexRange {
  Index first = 1;
  Index last = 0;
};

class LibsvmFile {
 public:
  LibsvmFile(std::string_view text, std::string path) : path_(std::move(path)), text_(text) {}

  /// Widens `range` to hold this file's indices.
  void cover(IndexRange& range) const {
    for (WordLines lines(text_); lines.next();) {
      for (const std::string_view& word : lines.words()) {
        const Index index = Feature(word).index;
        if (index >= most_columns) {
          fail(lines, word, fmt::format("is past the limit of {} inputs", most_columns));
        }
        if (index == 0) range.first = 0;
        range.last = std::max(range.last, index);
      }
    }
  }

  Samples read(IndexRange range, const Request& request) const {
    const Index width = range.last - range.first + 1;
    RowCollector inputs(count_lines(text_), width, std::ranges::count(text_, ':'),
                        request.allocate);
    std::vector<Nonzero> row;
    Index ignored = 0;
    std::vector<Index> set_on_line(width);
    TargetCollector targets([&](Index line) { return place(line, 1); }, request.options.task);
    for (WordLines lines(text_); lines.next();) {
      std::span words(lines.words());
      if (Feature(words[0]).index < 0) {
        if (words[0].find(',') != std::string_view::npos &&
            (request.wants_targets || words[0].ends_with(','))) {
          fail(lines, words[0], "is several targets, not one");
        }
        if (request.wants_targets) targets.add(words[0], parse_number(words[0]), lines.line());
        words = words.subspan(1);
      } else if (request.wants_targets) {
        fail(lines, words[0], "stands where the target should");
      }
      row.clear();
      for (const std::string_view& word : words) {
        if (word.starts_with("qid:")) continue;
        const auto [column, value] = entry(lines, word, range, request);
        if (column >= width) {
          ++ignored;
          continue;
        }
        if (std::exchange(set_on_line[column], lines.line()) == lines.line()) {
          fail(lines, word, "repeats an index");
        }
        row.push_back({column, value});
      }
      inputs.add(row);
    }
    Samples samples{.inputs = inputs.rows(), .targets = targets.finish(), .scale = Scale::none};
    samples.encoding.first_index = range.first;
    samples.encoding.sparse = true;
    if (ignored > 0) {
      samples.notes.push_back(fmt::format(
          "Training saw no index above {}, so such entries of {} are ignored: {} in all.",
          range.last, path_, ignored));
    }
    return samples;
  }

 private:
  std::string place(Index line, Index column) const {
    return fmt::format("{}, line {}, column {}", path_, line, column);
  }

  /// `word` is one of lines.words().
  [[noreturn]] void fail(const WordLines& lines, const std::string_view& word,
                         std::string_view fault) const {
    throw InputError(fmt::format("{}: {} {}", place(lines.line(), &word - lines.words().data() + 1),
                                 in_quotes(word), fault));
  }

  std::pair<Index, double> entry(const WordLines& lines, const std::string_view& word,
                                 IndexRange range, const Request& request) const {
    const Feature feature(word);
    const auto value = feature.index < 0 ? std::nullopt : parse_number(feature.value);
    if (!value || !std::isfinite(*value)) fail(lines, word, "is not index:number");
    const bool may_be_wider = request.training != nullptr && request.training->sparse;
    if (feature.index < range.first || (feature.index > range.last && !may_be_wider)) {
      fail(lines, word,
           fmt::format("lies outside the training data's indices, {} to {}", range.first,
                       range.last));
    }
    return {feature.index - range.first, *value};
  }

  std::string path_;
  std::string_view text_;
};

}  // namespace

bool looks_like_libsvm(std::string_view text, const Encoding* training) {
  for (WordLines lines(text); lines.next();) {
    const auto& words = lines.words();
    // A table may have a time such as 12:30 in it, but also has other cells.
    const auto is_entry = [](std::string_view word) {
      return word.starts_with("qid:") ||
             (Feature(word).index >= 0 && word.find_first_of(",;") == std::string_view::npos);
    };
    // Several targets, as in "3, 4 1:1", are recognised so that they can be refused.
    std::size_t last = 0;
    while (last + 1 < words.size() && words[last].ends_with(',')) ++last;
    if (last > 0 && !parse_number(words[last])) last = 0;
    const auto entry_at = [&](std::size_t i) { return i < words.size() && is_entry(words[i]); };
    if (entry_at(0) || entry_at(1) || entry_at(last + 1)) return true;
    if (words.size() > 1 || !parse_number(words[0])) return false;
  }
  return training != nullptr && training->sparse;
}

Samples read_libsvm(std::string_view text, const std::string& source, const Request& request) {
  const LibsvmFile file(text, source);
  if (const Encoding* training = request.training) {
    const Index first = training->first_index;
    return file.read({first, first + std::ssize(training->inputs.factor) - 1}, request);
  }
  // Either file may lack the first or the last input, so both decide the width and the base.
  IndexRange range;
  file.cover(range);
  const std::filesystem::path test = request.options.test_source;
  if (is_regular_file(test)) {
    const TextFile other(test, request.options.text_encoding);
    if (looks_like_libsvm(other.text())) LibsvmFile(other.text(), test).cover(range);
  }
  return file.read(range, request);
}

}  // namespace shallow
