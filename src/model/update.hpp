#pragma once

#include "model/deferred_rows.hpp"
#include "model/parts.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {

/// Of θ before a step, and of its gradient.
struct Squares {
  double theta = 0;
  double gradient = 0;

  void add(std::span<const Squares> strips) {
    for (const Squares& strip : strips) *this = {theta + strip.theta, gradient + strip.gradient};
  }
};

/// One step of a rule on packed weights, applied to each part of the gradient as it is finished,
/// while that is still in the cache.
template <class Real>
struct Update {
  const Tiling& tiling;
  const Strips& strips;
  Real* weights;
  Real* buffers;  ///< Each as long as the packed vector.
  const RuleStep& rule;
  bool measures_gradient;
  std::span<Squares> squares;              ///< For each strip.
  DeferredRows<Real>* deferred = nullptr;  ///< If set, it takes the steps of W and b.

  bool measures() const { return measures_gradient || tiling.settings.weight_decay != 0; }

  void operator()(Index slab, Index part, Range stretch, Real* gradient) const {
    const auto gradient_at = [&](Range some) { return gradient + (some.first - stretch.first); };
    const auto decay = static_cast<Real>(tiling.settings.weight_decay);
    const Range numbers = measures() ? strips.numbers(stretch) : Range{};
    for (Index k = numbers.first; k < numbers.last; ++k) {
      const std::span<const Real> theta(weights + strips[k].first, strips[k].size());
      const std::span<Real> g(gradient_at(strips[k]), strips[k].size());
      if (decay != 0) add_scaled(g, decay, theta);
      squares[k] = {decay != 0 ? dot(theta, theta) : 0, measures_gradient ? dot(g, g) : 0};
    }
    const auto apply = [&](Range some, std::string_view block) {
      if (some.size() == 0) return;
      rule(Stretch<Real>{some.size(), weights + some.first, gradient_at(some), buffers + some.first,
                         tiling.layout.size(), block});
    };
    if (part < 0) return apply(stretch, part == part_c ? "c" : "V");
    const Slab& own = tiling.layout.slabs()[slab];
    const Index bias = std::clamp(own.offset + tiling.architecture.inputs * own.width,
                                  stretch.first, stretch.last);
    apply({stretch.first, bias}, "W");
    apply({bias, stretch.last}, "b");
  }
};

}  // namespace shallow
