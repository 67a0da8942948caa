#include "study/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "io/text.hpp"
#include "run/optimum_run.hpp"
#include "run/problem.hpp"
#include "shallow/core/error.hpp"
#include "study/derived.hpp"
#include "study/identity.hpp"

namespace shallow {
namespace {

/// Adds axes to a grid. Each takes its options away from those before it.
void overlay(Grid& grid, const Grid& later) {
  for (const GridAxis& added : later) {
    for (GridAxis& axis : grid) {
      for (Index i = std::ssize(axis.options) - 1; i >= 0; --i) {
        if (std::ranges::count(added.options, axis.options[i]) == 0) continue;
        axis.options.erase(axis.options.begin() + i);
        for (auto& values : axis.values) values.erase(values.begin() + i);
      }
    }
    std::erase_if(grid, [](const GridAxis& axis) { return axis.options.empty(); });
    grid.push_back(added);
  }
}

double combinations(const Grid& grid) {
  double count = 1;
  for (const GridAxis& axis : grid) count *= axis.values.size();
  return count;
}

/// The last axis changes fastest.
Settings combination(const Grid& grid, std::size_t number) {
  Settings settings;
  for (std::size_t k = grid.size(); k-- > 0;) {
    const GridAxis& axis = grid[k];
    const auto& values = axis.values[number % axis.values.size()];
    for (std::size_t i = 0; i < values.size(); ++i) settings[axis.options[i]] = values[i];
    number /= axis.values.size();
  }
  return settings;
}

std::string spelled_seed(const std::string& seed) {
  const bool plain = !seed.empty() && seed.size() < 16 && (seed[0] != '0' || seed == "0") &&
                     seed.find_first_not_of("0123456789") == std::string::npos;
  return plain ? seed : to_settings(parse_options({{"seed", seed}})).at("seed");
}

class Planner {
 public:
  explicit Planner(std::set<std::string> variables) : variables_(std::move(variables)) {}

  /// Returns the options that apply to some run of this method.
  std::set<std::string> add_method(const std::string& name, const Grid& grid) {
    const std::size_t method = std::ranges::find(plan_.methods, name) - plan_.methods.begin();
    if (method == plan_.methods.size()) plan_.methods.push_back(name);
    places_.resize(plan_.methods.size());
    for (const GridAxis& axis : grid) {
      auto& names = axis.values.size() > 1 ? swept_ : fixed_;
      names.insert(names.end(), axis.options.begin(), axis.options.end());
    }

    std::set<std::string> applied{"seed"};
    // Checking options takes far longer than all else here, so it is done once for all seeds.
    std::unordered_map<std::string, std::pair<std::size_t, std::string>> known;
    const auto count = static_cast<std::size_t>(combinations(grid));
    for (std::size_t number = 0; number < count; ++number) {
      Settings given = combination(grid, number);
      VariablesByOption used = derive_options(given, variables_);
      const std::string seed = spelled_seed(given.try_emplace("seed", "0").first->second);
      given.erase("seed");
      const auto [entry, is_new] = known.try_emplace(pack(given));
      if (is_new) entry->second = add_configuration(given, applied);
      const auto& [configuration, identity] = entry->second;
      const std::uint64_t id = run_id(identity, seed);
      const Settings variables = variables_that_count(std::move(used), configuration);
      for (const auto& variable : variables) applied.insert(variable.first);
      if (places_[method].insert(id ^ hash_text(pack(variables))).second)
        plan_.runs.push_back({id, method, configuration, seed, pack(variables)});
      if (!variables_.empty()) note_differences(unpack(plan_.runs.front().variables), variables);
      if (seed != plan_.runs.front().seed) differing_.insert("seed");
    }
    plan_.applied.insert(applied.begin(), applied.end());
    return applied;
  }

  StudyPlan finish() {
    swept_.insert(swept_.end(), fixed_.begin(), fixed_.end());
    for (const std::string& option : swept_) {
      if (differing_.erase(option) > 0) plan_.varying.push_back(option);
    }
    return std::move(plan_);
  }

 private:
  /// Returns its number, and a hash of what decides its results.
  std::pair<std::size_t, std::string> add_configuration(Settings kept,
                                                        std::set<std::string>& applied) {
    std::erase_if(kept, [](const auto& setting) { return !concerns_training(setting.first); });
    const Options options = drop_inapplicable(kept);
    require_agreement(options);
    for (const auto& setting : kept) applied.insert(setting.first);
    Settings settings = to_settings(options);
    settings.erase("seed");
    if (plan_.configurations.empty()) first_ = settings;
    note_differences(first_, settings);

    plan_.configurations.push_back(pack(settings));
    plan_.data_keys.push_back(hash_text(data_key(options)));
    return {plan_.configurations.size() - 1, configuration_identity(std::move(settings))};
  }

  /// Not those of an option that does not apply.
  Settings variables_that_count(VariablesByOption used, std::size_t configuration) const {
    if (variables_.empty()) return {};
    Settings variables = used["seed"];
    for (const auto& setting : unpack(plan_.configurations[configuration]))
      variables.merge(used[setting.first]);
    return variables;
  }

  void note_differences(const Settings& a, const Settings& b) {
    Settings differences;
    std::ranges::set_symmetric_difference(a, b, std::inserter(differences, differences.end()));
    for (const auto& difference : differences) differing_.insert(difference.first);
  }

  std::set<std::string> variables_;
  StudyPlan plan_;
  std::vector<std::unordered_set<std::uint64_t>> places_;  ///< By method: ids with variables.
  std::vector<std::string> swept_;                         ///< The options that the user named.
  std::vector<std::string> fixed_;
  Settings first_;
  std::set<std::string> differing_;
};

}  // namespace

Settings StudyPlan::settings(const Run& run) const {
  Settings settings = unpack(configurations[run.configuration]);
  settings["seed"] = run.seed;
  return settings;
}

std::string StudyPlan::describe(const Run& run) const {
  Settings all = settings(run);
  all.merge(unpack(run.variables));
  std::string words = methods[run.method];
  for (const std::string& option : varying) {
    if (all.contains(option))
      words += fmt::format("{}{}={}", words.empty() ? "" : " ", option, all.at(option));
  }
  return words;
}

void require_applied(const Grid& grid, const std::set<std::string>& applied) {
  for (const GridAxis& axis : grid) {
    for (const std::string& option : axis.options) {
      if (!applied.contains(option))
        throw InputError(in_quotes(option) + " applies to none of the runs");
    }
  }
}

StudyPlan plan_study(const StudyFile& file, const Grid& overrides) {
  const auto grid_of = [&](const StudyFile::Method& method) {
    Grid grid;
    for (const Grid* layer : {&file.grid, &method.grid, &overrides}) overlay(grid, *layer);
    return grid;
  };
  std::string place = file.path.string();
  try {
    double count = 0;
    for (const auto& method : file.methods) count += combinations(grid_of(method));
    require_room_for_runs(count);

    // With overrides, such as other data, some of the file's options may rightly fall away.
    Planner planner(file.variables);
    for (const auto& method : file.methods) {
      if (!method.name.empty()) place += ", method " + in_quotes(method.name);
      const auto applied = planner.add_method(method.name, grid_of(method));
      if (overrides.empty()) require_applied(method.grid, applied);
      place = file.path.string();
    }
    StudyPlan plan = planner.finish();
    if (overrides.empty()) require_applied(file.grid, plan.applied);
    return plan;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace shallow
