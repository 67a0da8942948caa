#pragma once

#include "cli/command.hpp"
#include "run/folder.hpp"
#include "run/request.hpp"

namespace shallow {

/// The folder of a run that tells the user how it goes.
class WatchedFolder : public RunFolder {
 public:
  WatchedFolder(const TrainRequest& request, Solver& run);

  /// Drives the run to its end, stores and plots it, and says how it ended.
  ExitCode solve();

 private:
  virtual void clear_progress() = 0;
  /// Returns as draw() does.
  virtual std::optional<std::string> plot() const = 0;
  virtual void say_figures(const RunResult& result) const = 0;

  Solver& solver_;
  bool resume_;
};

}  // namespace shallow
