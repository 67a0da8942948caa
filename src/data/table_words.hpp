#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "data/table_shape.hpp"

namespace shallow {

/// Says in errors where a column's cell on some line is.
using Place = std::function<std::string(Index line)>;
inline Place place_in(const TableShape& shape, Index column) {
  return [&shape, column](Index line) { return shape.place(line, column); };
}

/// Equal for cells that mean the same, such as 2 and 2.0, Red and red, or NA and ?.
std::string word_in(std::string_view cell, const std::string& place);

/// Finds from all its cells what an input column holds.
class ColumnSurvey {
 public:
  enum class Finding : std::uint8_t {
    numbers,  ///< Perhaps with stray words, which reading will refuse.
    words,
    names,  ///< Or dates: words that tell nothing about other rows.
  };

  explicit ColumnSurvey(ColumnType declared) : declared_(declared) {}

  void add(std::string_view cell, Index line);
  Finding finding() const;
  /// The different words, in order. The empty one stands for missing cells.
  std::vector<std::string> words(const Place& place) const;

 private:
  ColumnType declared_;
  Index numbers_ = 0;
  Index words_ = 0;
  bool has_missing_ = false;
  bool has_many_numbers_ = false;
  std::unordered_map<std::string, Index> first_lines_;
};

/// Encoding::input_words, from a survey of each input column. Refuses columns of names or dates.
std::vector<std::vector<std::string>> words_found(const std::vector<ColumnSurvey>& surveys,
                                                  const Encoding& columns, const TableShape& shape);

/// Gives each cell of a column of words the position of its word.
class WordColumn {
 public:
  WordColumn(const std::vector<std::string>& words, Place place);

  /// None for a word that training did not see.
  std::optional<Index> position(std::string_view cell, Index line);
  /// A note on such words, if there were any.
  std::optional<std::string> note() const;

 private:
  Place place_;
  std::map<std::string, Index> positions_;
  std::unordered_map<std::string, std::optional<Index>> known_cells_;
  Index unseen_ = 0;
  std::string first_unseen_;
};

}  // namespace shallow
