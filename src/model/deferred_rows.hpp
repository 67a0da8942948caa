#pragma once

#include "kernels/kernels.hpp"
#include "model/tiling.hpp"

namespace shallow {

/// A linear rule's steps on the packed rows of W, of which a batch of compressed data uses few. On
/// an unused row a step is one 2×2 matrix on its weights and buffer, so those steps are deferred,
/// and their product applied when the row is next used. All rows catch up once in a window of
/// steps.
template <class Real>
class DeferredRows {
 public:
  /// Whether the batches of this problem leave most rows of W unused.
  static bool pays(const Tiling& tiling, Index batch) {
    return tiling.data.is_compressed() && batch < tiling.data.rows && batch <= tiling.block;
  }

  /// `buffer` is null for a rule without one.
  DeferredRows(const Tiling& tiling, Real* weights, Real* buffer);

  // For each step, in this order. The middle two are for any thread, on slabs of its own.
  void begin(const RuleStep& rule);
  void catch_up(Index slab, const ListedRows<Real>& x);
  /// The step of the rows that x uses, whose gradient is xᵀu.
  void step(Index slab, const ListedRows<Real>& x, const Real* u);
  void end();

  /// Calls visit(feature, weights) with a copy of each of a slab's rows, caught up.
  void read(Index slab, const std::function<void(Index, const Real*)>& visit) const;
  /// ‖W‖² + ‖b‖²
  double squares() const;

  /// For slabs that other ranks have stepped: a batch uses the same rows of each.
  void age_as_first_slab();

  /// What is deferred, which a checkpoint needs beside the rows as they are. Empty if nothing is.
  Vector pending() const;
  bool has_pending() const { return now() > 0; }
  void restore(ConstSpan pending);

 private:
  /// (θ, v) ← (aθ + bv, cθ + dv)
  struct Map {
    double a = 1, b = 0, c = 0, d = 1;
    bool operator==(const Map&) const = default;
  };
  using Age = std::uint16_t;

  static void apply(const Map& map, Index count, Real* theta, Real* v);
  void fetch_ahead(const Slab& slab, const Age* ages, Index feature) const;
  Index row_offset(const Slab& slab, Index feature) const {
    return slab.offset + feature * slab.width;
  }
  Age now() const { return static_cast<Age>(since_.size() - 1); }

  const Tiling& tiling_;
  Real* weights_;
  Real* buffer_;
  Map unused_;                           ///< This step, for a row without a gradient.
  std::array<Real, 2> from_gradient_{};  ///< What it adds to θ and v for each unit of gradient.
  std::vector<Map> since_{Map{}};        ///< From each age to now.
  std::vector<Age> ages_;  ///< Of each slab's rows: the steps of this window that they have taken.
};

}  // namespace shallow
