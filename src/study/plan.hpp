#pragma once

#include <set>

#include "options/settings_file.hpp"
#include "store/store.hpp"
#include "study/file.hpp"

namespace shallow {

/// The runs that a study's file stands for.
struct StudyPlan {
  struct Run {
    std::uint64_t id;
    std::size_t method;
    std::size_t configuration;
    std::string seed;
    std::string variables;  ///< Those that its formulas use, packed.
  };

  std::vector<std::string> methods;
  /// All options of a run but its seed, spelled one way and packed.
  std::vector<std::string> configurations;
  std::vector<std::uint64_t> data_keys;  ///< Equal for configurations with the same data.
  /// A run is listed once for each method and each set of variables that lead to it, but made once.
  std::vector<Run> runs;
  std::vector<std::string> varying;  ///< Of the options that the user named, axes first.
  std::set<std::string> applied;     ///< Those that apply to some run.

  Settings settings(const Run& run) const;
  /// The run's method and varying options, in words.
  std::string describe(const Run& run) const;
};

/// Later wins: base, grid, method, overrides. Refuses a bad option, and one of the file's that
/// applies to no run.
StudyPlan plan_study(const StudyFile& file, const Grid& overrides);

/// Refuses an option of the grid that is not among those `applied`.
void require_applied(const Grid& grid, const std::set<std::string>& applied);

}  // namespace shallow
