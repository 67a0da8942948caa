#include "report/option_axis.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {

OptionAxis::OptionAxis(const Results& results, const Runs& runs, const std::string& option) {
  for (const RunGroup& group : split_sharing(results, runs, {option})) {
    const auto given = [&](std::size_t run) { return !results.option(run, option).empty(); };
    const auto run = std::ranges::find_if(group.runs, given);
    if (run == group.runs.end()) continue;
    values.push_back(results.option(*run, option));
    labels[values.back()] = results.brief_option(*run, option);
  }
  if (values.empty()) throw InputError("no run has the option " + in_quotes(option));
  const auto number = [](const std::string& value) { return parse_number(value); };
  numeric = std::ranges::all_of(values, [&](const auto& value) { return !!number(value); });
  if (numeric) std::ranges::sort(values, {}, number);
}

double OptionAxis::place(std::size_t i) const {
  return numeric ? parse_number(values[i]).value_or(0) : i;
}

void OptionAxis::label(Axis& axis, bool as_categories) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (as_categories || !numeric) {
      axis.categories.push_back(labels.at(values[i]));
    } else if (values.size() <= 8) {
      axis.ticks.push_back(place(i));
    }
  }
}

std::string axis_words(const std::string& name) {
  static const std::map<std::string, std::string> words{
      {"lr", "learning rate"},
      {"grad_norm", "gradient norm"},
      {"test_loss", "test loss"},
      {"test_accuracy", "test accuracy"},
      {"test_rmse", "test RMSE"},
      {"seconds", "seconds of training"},
      {"evaluations", "evaluations (values plus gradients)"}};
  return words.contains(name) ? words.at(name) : name;
}

}  // namespace shallow
