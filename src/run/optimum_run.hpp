#pragma once

#include "run/request.hpp"
#include "run/solver.hpp"
#include "shallow/optimum/optimum.hpp"

namespace shallow {

/// Whether the search for the optimum reads this option. The others are for training.
bool concerns_optimum(const std::string& option);
/// All but those that only the search reads.
bool concerns_training(const std::string& option);

/// An mlp's width is a result, so a resumed run keeps the one that it stored.
void keep_stored_width(TrainRequest& request);

/// The search for the global optimum, as a run. Its architecture follows the best network so far.
class OptimumRun final : public Solver {
 public:
  /// Leaves aside the options that are for training.
  OptimumRun(const Options& options, const Data& data, const Processors& processors);

  const OptimumSearch& search() const { return search_; }

  Settings settings() const override;
  const std::vector<std::string>& columns() const override;
  std::pair<double, double> expected_seconds() const override { return {1, 1}; }
  void begin(const State* checkpoint) override;
  Index step() const override { return search_.steps(); }
  std::optional<Stop> advance(Index until) override;
  const Vector& measure(double seconds) override;
  State state() const override { return search_.state(); }
  void conclude(Stop& stop, nlohmann::ordered_json& summary) override;
  const Architecture& architecture() const override { return architecture_; }
  ConstSpan theta() const override { return theta_ = search_.weights().to_theta(architecture_); }
  Weights weights(ConstSpan theta) const override;

 private:
  NetworkSettings objective_;
  OptimumSearch search_;
  Architecture architecture_ = search_.architecture();
  Vector row_;
  mutable Vector theta_;
};

/// Draws the convergence.svg of such a run, with both bounds. Returns as draw() does.
std::optional<std::string> plot_bracket(const std::filesystem::path& run_folder);

}  // namespace shallow
