#pragma once

#include "data/targets.hpp"

namespace shallow {

constexpr std::string_view target_advice =
    " (a table's target is its last column, unless --target names another)";

/// Whether the targets are classes or amounts. Throws if that is unclear. May add a note.
Task decide_task(const RawTargets& targets, const DataOptions& options,
                 std::vector<std::string>& notes);

/// Numbers the classes in the order of their labels: by value where labels are numbers.
class ClassMap {
 public:
  /// Of the training targets' labels, or only of those in `chosen` if it has any.
  ClassMap(const RawTargets& targets, const std::vector<std::string>& chosen);

  const std::vector<std::string>& labels() const { return labels_; }
  /// Each row's class, or -1 if it was not chosen. A label that training never saw is an error.
  std::vector<std::int32_t> classify(const RawTargets& targets, const std::string& source) const;

 private:
  /// Equal for 1, +1 and 1.0.
  using Key = std::pair<double, std::string>;
  static Key key(const std::string& label);

  std::map<Key, std::int32_t> numbers_;
  std::vector<std::string> labels_;
  bool keeps_all_;
};

/// The targets with one value a row, as classes need: one-hot rows become their class's number.
RawTargets as_labels(RawTargets targets);

}  // namespace shallow
