#pragma once

#include "model/exchange.hpp"
#include "parallel/service.hpp"

namespace shallow {

/// The sum of a job over its batch. The vector is packed, and lasts until the next job.
template <class Real>
struct Sum {
  Totals totals;
  double weight;  ///< Of one sample's loss in h.
  Real* vector;
};

/// Takes one rank through a job: the exchanges before and after its threads' work. Every rank has
/// one, and those of the other ranks follow rank 0's.
template <class Real>
class RankSum {
 public:
  RankSum(const Tiling& tiling, const Weights& weights, Sampler& sampler,
          const Processors& processors);

  const StepTimes& times() const { return times_; }
  const Strips& strips() const { return strips_; }
  Exchange<Real>& exchange() { return exchange_; }
  /// On rank 0. It stays the same for a number of samples, as kept products lie where it puts them.
  RankPlan plan(Index samples, bool for_rule) const;

  /// The packed vector of a role. A point starts as the network's weights.
  Real* vector(Role role);
  void release(Role role) { vectors_[static_cast<std::size_t>(role)] = {}; }
  /// A new packed vector with the weights that are not trained.
  Buffer<Real> new_point() const;
  /// From θ's order, and back, on this rank's threads.
  void pack(ConstSpan theta, Real* packed) const;
  void unpack(const Real* packed, Span theta) const;

  /// On rank 0, which has the other ranks join it.
  Sum<Real> sum(const Job& job);
  /// On every rank of the plan. With `update`, that takes the gradient, and the sum has no vector.
  Sum<Real> take_part(const Job& job, RankPlan plan, const Update<Real>* update = nullptr);
  /// Allocates what take_part() will need.
  Operands<Real> prepare(const Job& job, RankPlan plan, const Real* point = nullptr);

 private:
  struct Request {
    Job job;
    RankPlan plan;
  };

  void add_up(const NodeSums<Real>& sums, Range blocks, const Update<Real>* update,
              StepTimes& times);

  const Tiling& tiling_;
  const Weights& weights_;
  Sampler& sampler_;
  Cluster cluster_;
  mutable std::map<std::pair<Index, bool>, RankPlan> plans_;
  Strips strips_{tiling_};
  Exchange<Real> exchange_;
  ThreadSum<Real> threads_;
  Service<Request> service_;
  StepTimes times_;
  Traffic traffic_;  ///< This rank's, in the jobs that `times_` counts.
  std::array<Buffer<Real>, static_cast<std::size_t>(Role::count)> vectors_, kept_;
};

}  // namespace shallow
