#pragma once

#include "run/solver.hpp"

namespace shallow {

/// Takes what a run produces, on rank 0: a folder, or a study's memory.
class Recorder {
 public:
  virtual ~Recorder() = default;
  /// A row of the log, under Solver::columns(). NaN is an empty cell.
  virtual void row(const Vector& values) = 0;
  virtual void weights(Index /*step*/, ConstSpan /*theta*/) {}
  /// Perhaps from another thread, but never during another call.
  /// A run resumed from `state` repeats the rows from checkpoint_step(state) on.
  virtual void checkpoint(const State& /*state*/) {}
  /// Called several times a second.
  virtual void progress(double /*train_seconds*/) {}
};

Index checkpoint_step(const State& state);

struct RunResult {
  Stop stop;
  Index steps;
  ConstSpan theta;      ///< The solver holds it.
  std::string summary;  ///< The content of summary.json.
  State state;          ///< From which a longer budget, or the interrupted run, goes on.
};

/// Drives a solver to its end, with its log, saved weights and checkpoints. Ends as `interrupted`,
/// after a checkpoint, once interruption() has a reason.
RunResult drive(Solver& solver, Recorder& recorder, const State* checkpoint = nullptr);

}  // namespace shallow
