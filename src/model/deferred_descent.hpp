#pragma once

#include "model/rank_sum.hpp"

namespace shallow {

/// A linear rule's steps on batches of compressed data, at a cost that follows their nonzeros. They
/// are too short to share among nodes, so the ranks of rank 0's node split the units.
template <class Real>
class DeferredDescent {
 public:
  DeferredDescent(const Tiling& tiling, RankSum<Real>& sums, Index batch, Ranks* ranks);

  /// On rank 0.
  RankPlan plan() const;
  std::shared_ptr<Descender> descender(Span theta, Span buffer);

 private:
  class Session;

  /// A rank's packed weights. Only those of its own slabs follow the steps.
  struct Held {
    Held(const Tiling& tiling, const RankSum<Real>& sums, bool has_buffer)
        : weights(sums.new_point()),
          buffer(has_buffer ? tiling.layout.size() : 0),
          rows(tiling, weights.data(), buffer.data()),
          squares(sums.strips().count()) {}

    Buffer<Real> weights;
    Buffer<Real> buffer;
    DeferredRows<Real> rows;
    std::vector<Squares> squares;
  };

  enum class Action : std::uint8_t { deal, step, collect };
  struct Request {
    Action action;
    RankPlan plan;
    bool has_buffer = false;
    bool is_last = false;
    Index step = 0;
    RuleStep rule;
  };
  void serve(const Request& request);
  Sum<Real> perform(const Request& request, Held& held);
  void deal_pending(DeferredRows<Real>& rows, int ranks) const;

  const Tiling& tiling_;
  RankSum<Real>& sums_;
  Index batch_;
  Ranks* ranks_;
  Service<Request> service_;
  std::unique_ptr<Held> served_;  ///< On the other ranks.
  std::weak_ptr<Session> dealt_;  ///< Whose weights they hold.
};

}  // namespace shallow
