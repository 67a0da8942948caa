#include "data/classes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/storage.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

bool is_one_hot(const Matrix& values) {
  for (Index j = 0; j < values.columns; ++j) {
    const ConstSpan column = values.column(j);
    if (std::ranges::count(column, 1.0) != 1 ||
        std::ranges::count(column, 0.0) != values.rows - 1) {
      return false;
    }
  }
  return true;
}

/// What one column of whole numbers holds, if they leave no doubt.
std::optional<Task> task_of_whole_numbers(const RawTargets& targets, const Vector& distinct) {
  constexpr Index few = 20;
  constexpr Index many = 100;
  const Index count = std::ssize(distinct);
  const bool counts_up = std::abs(distinct[0]) <= 1 && distinct.back() - distinct[0] == count - 1;
  const bool repeats = targets.values.columns >= 2 * count;
  const bool scattered = !counts_up && (count > many || (count > few && !repeats));
  if (targets.kind == TargetKind::integers) {
    return scattered ? std::nullopt : std::optional(Task::classification);
  }
  if (count == 2 || (counts_up && count <= few)) return Task::classification;
  return scattered ? std::optional(Task::regression) : std::nullopt;
}

}  // namespace

Task decide_task(const RawTargets& targets, const DataOptions& options,
                 std::vector<std::string>& notes) {
  if (options.task) return *options.task;
  if (targets.kind == TargetKind::labels || targets.kind == TargetKind::words ||
      !options.classes.empty()) {
    return Task::classification;
  }
  const bool wants_classes = options.task_if_unclear == Task::classification;
  const Matrix& values = targets.values;
  if (values.rows > 1) {
    const bool classes =
        (wants_classes || targets.kind == TargetKind::integers) && is_one_hot(values);
    return classes ? Task::classification : Task::regression;
  }
  if (!std::ranges::all_of(values.values, [](double y) { return y == std::round(y); })) {
    return Task::regression;
  }
  if (wants_classes) return Task::classification;
  if (targets.kind == TargetKind::reals) return Task::regression;

  const Vector distinct = targets.distinct();
  const std::string description =
      fmt::format("{} whole numbers from {} to {}", distinct.size(), distinct[0], distinct.back());
  const auto task = task_of_whole_numbers(targets, distinct);
  if (task == Task::classification && distinct.size() > 2 && targets.kind == TargetKind::numbers) {
    notes.push_back(fmt::format(
        "The targets, {}, are taken as classes; if they are amounts, give --task regression.",
        description));
  }
  if (task) return *task;
  if (options.task_if_unclear) return *options.task_if_unclear;
  throw InputError(fmt::format(
      "the targets in {} are {}, which could be classes or amounts; give --task classification or "
      "--task regression{}",
      options.source, description,
      targets.kind == TargetKind::numbers && options.target.empty() ? target_advice : ""));
}

RawTargets as_labels(RawTargets targets) {
  if (targets.values.rows == 1) return targets;
  if (!is_one_hot(targets.values)) {
    throw InputError(
        fmt::format("classes need one target column or one-hot rows, not {} columns "
                    "of amounts",
                    targets.values.rows));
  }
  return largest_as_labels(targets.values);
}

ClassMap::Key ClassMap::key(const std::string& label) {
  auto number = parse_number(label);
  if (!number) number = parse_number(label, ',');
  return number && std::isfinite(*number) ? Key{*number, ""} : Key{INFINITY, label};
}

ClassMap::ClassMap(const RawTargets& targets, const std::vector<std::string>& chosen)
    : keeps_all_(chosen.empty()) {
  std::map<Key, std::string> classes;
  for (const double value : targets.distinct()) {
    const std::string label = targets.label(value);
    classes.emplace(key(label), label);
  }
  if (std::ssize(classes) > most_classes) {
    throw InputError(
        fmt::format("there are more than {} classes; if the targets are amounts, give "
                    "--task regression",
                    most_classes));
  }
  std::vector<std::string> all_labels;
  all_labels.reserve(classes.size());
  for (const auto& entry : classes) all_labels.push_back(entry.second);

  std::map<Key, std::string> kept;
  for (const std::string& label : chosen) {
    const Index alias = std::ranges::find(targets.aliases, label) - targets.aliases.begin();
    const auto found =
        classes.find(alias < std::ssize(targets.aliases) ? Key{alias, ""}
                                                         : key(checked_name(label, "--classes")));
    if (found == classes.end()) {
      throw InputError(fmt::format("--classes names {}, but the labels are {}", in_quotes(label),
                                   in_quotes(all_labels)));
    }
    kept.insert(*found);
  }
  for (const auto& [label_key, label] : keeps_all_ ? classes : kept) {
    numbers_[label_key] = static_cast<std::int32_t>(labels_.size());
    labels_.push_back(label);
  }
  if (labels_.size() < 2) {
    throw InputError(fmt::format("classification needs two classes, but {} is the only one",
                                 in_quotes(labels_)));
  }
}

std::vector<std::int32_t> ClassMap::classify(const RawTargets& targets,
                                             const std::string& source) const {
  std::unordered_map<double, std::int32_t> known;
  std::vector<std::int32_t> classes;
  classes.reserve(targets.values.columns);
  for (const double value : targets.values.values) {
    const auto [entry, is_new] = known.try_emplace(value, -1);
    if (is_new) {
      if (const auto found = numbers_.find(key(targets.label(value))); found != numbers_.end()) {
        entry->second = found->second;
      } else if (keeps_all_) {
        throw InputError(fmt::format(
            "row {} of {} has the label {}, which the training data lacks; its labels are {}",
            classes.size() + 1, source, in_quotes(targets.label(value)), in_quotes(labels_)));
      }
    }
    classes.push_back(entry->second);
  }
  return classes;
}

}  // namespace shallow
