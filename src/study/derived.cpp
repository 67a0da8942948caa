#include "study/derived.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "options/table.hpp"
#include "report/formula.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

/// The name of a column or class may start with = too.
bool is_formula(const Settings::value_type& setting) {
  const auto& [name, value] = setting;
  return value.starts_with('=') && name != "target" && name != "ignore" && name != "classes";
}

class Deriver {
 public:
  Deriver(Settings& settings, const std::set<std::string>& variables)
      : settings_(settings), variables_(variables) {}

  void derive(Settings::value_type& setting) {
    if (!is_formula(setting)) return;
    auto& [name, text] = setting;
    if (!begun_.insert(name).second) {
      throw InputError(fmt::format(
          "the formula of {} depends on itself; give the number that it starts from a name in "
          "`variables`",
          in_quotes(name)));
    }
    const Formula formula(text.substr(1));
    Vector values;
    for (std::string other : formula.names()) {
      std::ranges::replace(other, '_', '-');
      const auto number = parse_number(value_of(other));
      used[name].merge(Settings(used[other]));
      if (variables_.contains(other) && number) used[name][other] = settings_.at(other);
      if (!number) {
        throw InputError(fmt::format("the formula of {} needs {}, which is no number in this run",
                                     in_quotes(name), in_quotes(other)));
      }
      values.push_back(*number);
    }
    // Rounded as in a range, so that 0.1 * 3 is the same run as 0.3.
    const double value = formula(values);
    text =
        value == std::round(value) ? fmt::format("{:.0f}", value) : fmt::format("{:.12g}", value);
  }

  VariablesByOption used;

 private:
  std::string value_of(const std::string& name) {
    const auto given = settings_.find(name);
    if (given == settings_.end()) return variables_.contains(name) ? "" : default_of(name);
    derive(*given);
    return given->second;
  }

  std::string default_of(const std::string& name) const {
    find_option(name);
    Settings plain = settings_;
    std::erase_if(plain, [&](const auto& setting) {
      return is_formula(setting) || variables_.contains(setting.first);
    });
    return to_settings(drop_inapplicable(plain))[name];
  }

  Settings& settings_;
  const std::set<std::string>& variables_;
  std::set<std::string> begun_;
};

}  // namespace

VariablesByOption derive_options(Settings& settings, const std::set<std::string>& variables) {
  Deriver deriver(settings, variables);
  for (auto& setting : settings) {
    if (!variables.contains(setting.first)) deriver.derive(setting);
  }
  for (const std::string& variable : variables) settings.erase(variable);
  return deriver.used;
}

}  // namespace shallow
