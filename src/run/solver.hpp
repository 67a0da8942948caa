#pragma once

#include <nlohmann/json_fwd.hpp>

#include "options/options.hpp"

namespace shallow {

/// What a run drives: it takes steps towards a network, and reports named metrics. Every rank
/// builds it, and rank 0 uses it inside Ranks::lead. Those without ranks may go on side by side in
/// threads.
class Solver {
 public:
  virtual ~Solver() = default;

  /// With what the problem decides filled in.
  const Options& options() const { return options_; }
  /// Those that config.toml stores.
  virtual Settings settings() const { return to_settings(options_); }
  const Data& data() const { return data_; }
  const Processors& processors() const { return processors_; }
  /// In steps.
  Index budget() const { return budget_; }
  /// The log's columns, of which the first is `step`.
  virtual const std::vector<std::string>& columns() const = 0;
  /// A first guess, for a step and for a row of the log.
  virtual std::pair<double, double> expected_seconds() const = 0;

  virtual void begin(const State* checkpoint) = 0;
  virtual Index step() const = 0;
  /// Goes on until that step, an end, or within a step of is_interrupted(). Called at the budget's
  /// end, it gives the verdict.
  virtual std::optional<Stop> advance(Index until) = 0;
  /// Does the work that this step's row shares with the next step.
  virtual void anticipate() {}
  /// A value for each column, with NaN for none. It never changes the solver's path.
  virtual const Vector& measure(double seconds) = 0;
  virtual State state() const = 0;
  /// After the last row: may revise the verdict, and adds to the summary.
  virtual void conclude(Stop& stop, nlohmann::ordered_json& summary) = 0;

  virtual const Architecture& architecture() const = 0;
  /// Valid until the next call of any member.
  virtual ConstSpan theta() const = 0;
  virtual Weights weights(ConstSpan theta) const = 0;
  /// Null unless it starts from given weights.
  virtual const Weights* given_start() const { return nullptr; }
  /// Throws if it cannot go on from a run that differs from it only in the budget.
  virtual void require_budget_fits(const Options& /*earlier*/) const {}

 protected:
  Solver(Options options, const Data& data, const Processors& processors)
      : options_(std::move(options)), data_(data), processors_(processors) {}

  Options options_;
  Index budget_ = 0;

 private:
  const Data& data_;
  Processors processors_;
};

}  // namespace shallow
