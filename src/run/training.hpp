#pragma once

#include "run/logbook.hpp"
#include "run/solver.hpp"

namespace shallow {

/// An optimiser at work on a problem.
class Training final : public Solver {
 public:
  /// `start` is a file of weights that takes the place of --init.
  Training(const Options& options, const Data& data, const Processors& processors,
           const std::optional<std::filesystem::path>& start = std::nullopt);

  const Problem& problem() const { return problem_; }
  const Logbook& logbook() const { return *logbook_; }
  /// How the ranks share its steps.
  RankPlan rank_plan() const;
  const Progress& progress() const { return minimizer_->progress(); }

  const std::vector<std::string>& columns() const override { return logbook_->columns(); }
  std::pair<double, double> expected_seconds() const override;
  void begin(const State* checkpoint) override;
  Index step() const override { return progress().step; }
  std::optional<Stop> advance(Index until) override;
  void anticipate() override { minimizer_->standing(); }
  const Vector& measure(double seconds) override { return logbook_->add_row(*minimizer_, seconds); }
  State state() const override;
  void conclude(Stop& stop, nlohmann::ordered_json& summary) override;
  const Architecture& architecture() const override { return problem_.architecture(); }
  ConstSpan theta() const override { return minimizer_->theta(); }
  Weights weights(ConstSpan theta) const override { return problem_.weights(theta); }
  const Weights* given_start() const override {
    return options_.initialization() ? nullptr : &problem_.start();
  }
  void require_budget_fits(const Options& earlier) const override;

 private:
  Problem problem_;
  std::unique_ptr<Logbook> logbook_;
  std::unique_ptr<Minimizer> minimizer_;
};

}  // namespace shallow
