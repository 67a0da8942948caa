#pragma once

#include "report/groups.hpp"

namespace shallow {

/// The values that an option takes, as places on an axis: its numbers, or else categories.
struct OptionAxis {
  Names values;
  std::map<std::string, std::string> labels;  ///< By value.
  bool numeric;

  OptionAxis(const Results& results, const Runs& runs, const std::string& option);

  double place(std::size_t i) const;
  void label(Axis& axis, bool as_categories) const;
};

/// "learning rate" for `lr`.
std::string axis_words(const std::string& name);

}  // namespace shallow
