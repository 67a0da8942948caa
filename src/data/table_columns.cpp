#include "data/table_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

using Columns = std::vector<Index>;

class ColumnFinder {
 public:
  explicit ColumnFinder(const TableShape& shape) : shape_(shape) {
    for (Index j = 0; j < std::ssize(shape.names); ++j) {
      exact_[shape.names[j]].push_back(j);
      similar_[folded(shape.names[j])].push_back(j);
    }
  }

  /// As written, else in another letter case.
  std::optional<Index> named(const std::string& name) const {
    const bool is_exact = exact_.contains(name);
    const auto& places = is_exact ? exact_ : similar_;
    const auto found = places.find(is_exact ? name : folded(name));
    if (found == places.end()) return std::nullopt;
    if (found->second.size() > 1) {
      throw InputError(
          fmt::format("{} has several columns named {}", shape_.source, in_quotes(name)));
    }
    return found->second[0];
  }

  /// From an option's list of names and of numbers from 1.
  Columns listed(const std::vector<std::string>& list, std::string_view option) const {
    Columns columns;
    for (const std::string& entry : list) {
      auto column = named(entry);
      const double number = parse_number(entry).value_or(0);
      if (!column && number >= 1 && number <= shape_.width() && number == std::round(number)) {
        column = std::lround(number) - 1;
      }
      if (!column) {
        throw InputError(
            fmt::format("--{} names {}, but {}", option, in_quotes(entry), contents()));
      }
      columns.push_back(*column);
    }
    return columns;
  }

  Columns matching(const std::vector<std::string>& names) const {
    Columns columns;
    for (const std::string& name : names) {
      const auto column = named(name);
      if (!column) {
        throw InputError(
            fmt::format("the training data has a column {}, but {}", in_quotes(name), contents()));
      }
      columns.push_back(*column);
    }
    return columns;
  }

 private:
  std::string contents() const {
    return shape_.names.empty()
               ? fmt::format("{} has no header, and columns 1 to {}", shape_.source, shape_.width())
               : fmt::format("the {} columns of {} are {}", shape_.width(), shape_.source,
                             in_quotes(shape_.names));
  }

  const TableShape& shape_;
  std::unordered_map<std::string, Columns> exact_;
  std::unordered_map<std::string, Columns> similar_;
};

Columns count_up(Index first, Index end) {
  Columns columns(end - first);
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

std::vector<std::string> names_of(const Columns& columns, const TableShape& shape) {
  std::vector<std::string> names;
  if (shape.names.empty()) return names;
  for (const Index column : columns) names.push_back(shape.names[column]);
  return names;
}

void choose_by_options(Encoding& choice, const TableShape& shape, const DataOptions& options) {
  const ColumnFinder finder(shape);
  std::vector<bool> taken(shape.width());
  for (const Index column : finder.listed(options.ignore, "ignore")) taken[column] = true;
  choice.target_columns = finder.listed(options.target, "target");
  for (const Index column : choice.target_columns) {
    if (taken[column]) {
      throw InputError(fmt::format("--target and --ignore name column {} twice", column + 1));
    }
    taken[column] = true;
  }
  for (Index column = 0; column < shape.width(); ++column) {
    if (!taken[column]) choice.input_columns.push_back(column);
  }
  if (choice.target_columns.empty() && !choice.input_columns.empty()) {
    choice.target_columns.push_back(choice.input_columns.back());
    choice.input_columns.pop_back();
  }
  if (choice.input_columns.empty()) {
    throw InputError(fmt::format(
        "{}, line {}: a table needs an input column and a target column, with commas, semicolons, "
        "tabs or spaces between them, and no title above them",
        shape.source, shape.body_line));
  }
}

void choose_like_training(Encoding& choice, const TableShape& shape, const Request& request) {
  const Encoding& training = *request.training;
  const Index inputs = training.input_words.empty() ? std::ssize(training.inputs.factor)
                                                    : std::ssize(training.input_words);
  choice.input_words = training.input_words;
  const Index width = shape.width();
  if (!shape.names.empty() && !training.input_names.empty()) {
    const ColumnFinder finder(shape);
    const bool same_header = width == training.table_width && !training.input_columns.empty() &&
                             names_of(training.input_columns, shape) == training.input_names;
    choice.input_columns =
        same_header ? training.input_columns : finder.matching(training.input_names);
    if (request.wants_targets) choice.target_columns = finder.matching(training.target_names);
  } else if (width == training.table_width) {
    choice.input_columns = training.input_columns;
    choice.target_columns = training.target_columns;
  } else if (width == inputs && !request.wants_targets) {
    choice.input_columns = count_up(0, inputs);
  } else if (width == inputs + 1 && training.table_width == 0 && request.wants_targets) {
    choice.input_columns = count_up(0, inputs);
    choice.target_columns = {inputs};
  } else {
    throw InputError(fmt::format("{} has {} columns, but the training data has {} inputs{}",
                                 shape.source, width, inputs,
                                 request.wants_targets ? " and its targets" : ""));
  }
  if (!request.wants_targets) choice.target_columns.clear();
}

/// Whether the first input is 0, 1, 2, ... or 1, 2, 3, ... beside other inputs.
bool first_input_numbers_rows(const Dataset& set) {
  if (set.rows < 5 || set.columns < 2 || set.is_compressed()) return false;
  return set.with_inputs([&](const auto* x) {
    Index row = 0;
    while (row < set.rows && x[row * set.columns] == 1.0 * x[0] + row) ++row;
    return row == set.rows && (x[0] == 0 || x[0] == 1);
  });
}

/// Whether the numbers are whole, start at -1, 0 or 1, and are few enough to recur.
template <class T>
bool look_like_labels(const T* numbers, Index count, Index stride) {
  double least = numbers[0];
  double most = numbers[0];
  for (Index i = 0; i < count; ++i) {
    const double x = numbers[i * stride];
    if (std::abs(x) > 30 || x != std::round(x)) return false;
    least = std::min(least, x);
    most = std::max(most, x);
  }
  return std::abs(least) <= 1 && most > least && count >= 4 * (most - least + 1);
}

/// Whether the first column looks like labels, as the last does not, and hardly any other.
bool has_labels_first(const Samples& samples) {
  const Dataset& set = samples.inputs;
  if (set.rows == 0 || set.columns < 3 || !samples.encoding.input_words.empty() ||
      samples.targets.kind != TargetKind::numbers || samples.targets.distinct().size() == 2 ||
      look_like_labels(samples.targets.values.values.data(), set.rows, 1)) {
    return false;
  }
  return set.with_inputs([&](const auto* x) {
    if (!look_like_labels(x, set.rows, set.columns)) return false;
    Index others = 0;
    for (Index j = 1; j < set.columns; ++j)
      others += look_like_labels(x + j, set.rows, set.columns);
    return 10 * others < set.columns;
  });
}

bool names_a_target(const std::string& name) {
  const std::string word = lowercase(name);
  return word == "label" || word == "class" || word == "target";
}

std::string doubt_about_target(const Samples& samples) {
  const Encoding& columns = samples.encoding;
  const Index last = columns.target_columns[0] + 1;
  if (columns.target_names.empty()) {
    if (columns.input_columns[0] != 0 || !has_labels_first(samples)) return "";
    return fmt::format(
        "column 1 looks like the label, but the target is the last column by default; give "
        "--target 1 or --target {}",
        last);
  }
  const auto named = std::ranges::find_if(columns.input_names, names_a_target);
  if (named == columns.input_names.end() || names_a_target(columns.target_names[0])) return "";
  return fmt::format(
      "the target is the last column by default, {0}, but \"{1}\" looks like the label; give "
      "--target {1} or --target {2}",
      in_quotes(columns.target_names), *named, last);
}

}  // namespace

Encoding choose_columns(const TableShape& shape, const Request& request) {
  Encoding choice{.table_width = shape.width()};
  if (request.training == nullptr) {
    choose_by_options(choice, shape, request.options);
  } else {
    choose_like_training(choice, shape, request);
  }
  choice.input_names = names_of(choice.input_columns, shape);
  choice.target_names = names_of(choice.target_columns, shape);
  return choice;
}

void add_doubts(Samples& samples, const TableShape& shape, const DataOptions& options) {
  std::vector<std::string>& notes = samples.notes;
  if (shape.numbers_in_header) {
    notes.push_back(
        fmt::format("The first row is taken as the columns' names: {}.", in_quotes(shape.names)));
  }
  if (first_input_numbers_rows(samples.inputs)) {
    notes.push_back(fmt::format(
        "Column {0} only numbers the rows, but is an input; --ignore {0} leaves it out.",
        samples.encoding.input_columns[0] + 1));
  }
  if (options.target.empty()) samples.target_doubt = doubt_about_target(samples);
}

}  // namespace shallow
