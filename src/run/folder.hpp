#pragma once

#include <nlohmann/json_fwd.hpp>

#include "io/lock.hpp"
#include "run/run.hpp"

namespace shallow {

/// Writes a run's folder, on rank 0, and holds its lock meanwhile.
class RunFolder : public Recorder {
 public:
  /// Refuses a folder that holds a run, unless `resume` is set and that run fits this one.
  RunFolder(std::filesystem::path folder, const Solver& run, bool resume);

  /// To go on from, or null.
  const State* resumed() const { return resumed_ ? &*resumed_ : nullptr; }
  /// What the user should know about the resumed run.
  const std::optional<std::string>& note() const { return note_; }

  const std::filesystem::path& path() const { return folder_; }

  void row(const Vector& values) override;
  void weights(Index step, ConstSpan theta) override;
  void checkpoint(const State& state) override;
  /// Writes the weights, the summary and, if the result has a state, a last checkpoint.
  /// The state is given up before the weights are written, since both can be large.
  void finish(RunResult& result);

 private:
  void write_config() const;
  void take_over();
  void cut_log(Index step);
  void write_theta(const std::filesystem::path& file, ConstSpan theta) const;

  std::filesystem::path folder_;
  const Solver& run_;
  std::optional<FileLock> lock_;
  std::optional<State> resumed_;
  std::optional<std::string> note_;
};

/// Whether trainer has begun a run there. A config.toml that someone typed does not count.
bool holds_run(const std::filesystem::path& folder);
bool has_diverged(const std::filesystem::path& folder);
/// That run's own copy of the weights in --init, if it started from a file.
std::optional<std::filesystem::path> stored_start(const std::filesystem::path& folder);
/// Throws if a new run there would overwrite something.
void require_no_run(const std::filesystem::path& folder);

/// Creates output/DATE-TIME, with a number added if that exists.
std::filesystem::path new_output_folder();

/// A run's summary.json, or an empty object before it has one.
nlohmann::json stored_summary(const std::filesystem::path& folder);
/// The options in a run's config.toml.
Options stored_options(const std::filesystem::path& folder);
/// Refuses data other than that which the run began with.
void require_same_data(const std::filesystem::path& folder, const Data& data);

}  // namespace shallow
