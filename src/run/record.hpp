#pragma once

#include "options/options.hpp"
#include "parallel/ranks.hpp"

// Runs for a host such as Python, which may have its data in memory and want no folder.

namespace shallow {

/// What a run's folder holds, in memory.
struct RunRecord {
  Settings settings;
  std::string summary;  ///< The content of summary.json,
  std::string log;      ///< of log.csv,
  std::string weights;  ///< and of weights.npz.
};

RunRecord read_record(const std::filesystem::path& folder);

/// From those flags of `trainer train` that define the objective and its start. Refuses the others.
Options options_of_problem(const Settings& flags,
                           const std::shared_ptr<const MemoryArrays>& arrays);

enum class RunKind : std::uint8_t { training, optimum };

/// Works as `trainer train` or `trainer optimum` does, but silently, and writes a folder only with
/// `out`. That keeps `arrays` as data.npz. Every rank calls it and gets the record.
RunRecord solve_to_record(RunKind kind, const Settings& flags,
                          const std::shared_ptr<const MemoryArrays>& arrays, Ranks& ranks);

}  // namespace shallow
