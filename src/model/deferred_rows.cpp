#include "model/deferred_rows.hpp"

#include <algorithm>

#include "core/buffer.hpp"
#include "shallow/core/error.hpp"
#include "shallow/kernels/vector.hpp"
#include "shallow/kernels/vectorized.hpp"

namespace shallow {
namespace {

/// A step costs one product of 2×2 matrices for each step of the window, 1 µs in all, and its share
/// of a pass over W.
constexpr Index window = 2048;

}  // namespace

template <class Real>
DeferredRows<Real>::DeferredRows(const Tiling& tiling, Real* weights, Real* buffer)
    : tiling_(tiling),
      weights_(weights),
      buffer_(buffer),
      ages_(tiling.features * tiling.layout.all_slabs().size()) {}

template <class Real>
inline void DeferredRows<Real>::apply(const Map& map, Index count, Real* theta, Real* v) {
  const std::array m{static_cast<Real>(map.a), static_cast<Real>(map.b), static_cast<Real>(map.c),
                     static_cast<Real>(map.d)};
  if (v == nullptr) {
#pragma omp simd
    for (Index h = 0; h < count; ++h) theta[h] *= m[0];
    return;
  }
#pragma omp simd
  for (Index h = 0; h < count; ++h) {
    const Real before = theta[h];
    theta[h] = m[0] * before + m[1] * v[h];
    v[h] = m[2] * before + m[3] * v[h];
  }
}

template <class Real>
inline void DeferredRows<Real>::fetch_ahead(const Slab& slab, const Age* ages,
                                            Index feature) const {
  __builtin_prefetch(ages + feature);
  const Index first = row_offset(slab, feature);
  for (Index h = first; h < first + slab.width; h += per_cache_line<Real>) {
    __builtin_prefetch(weights_ + h);
    if (buffer_ != nullptr) __builtin_prefetch(buffer_ + h);
  }
}

/// The rule shows its coefficients on θ = 1, on v = 1 and on a gradient of 1.
template <class Real>
void DeferredRows<Real>::begin(const RuleStep& rule) {
  std::array<double, 3> theta{1, 0, 0};
  std::array<double, 3> v{0, 1, 0};
  const std::array<double, 3> gradient{tiling_.settings.weight_decay, 0, 1};
  rule(Stretch<double>{3, theta.data(), gradient.data(), v.data(), 3, "W"});
  unused_ = {theta[0], theta[1], v[0], v[1]};
  from_gradient_ = {static_cast<Real>(theta[2]), static_cast<Real>(v[2])};
}

template <class Real>
void DeferredRows<Real>::catch_up(Index slab_number, const ListedRows<Real>& x) {
  if (now() == 0) return;
  const Slab& slab = tiling_.layout.slabs()[slab_number];
  Age* ages = &ages_[slab_number * tiling_.features];
  vectorized([&, age = now()] {
    for (Index k = x.starts[0]; k < x.starts[x.rows]; ++k) {
      fetch_ahead(slab, ages, x.columns[k + rows_fetched_ahead]);
      const Index feature = x.columns[k];
      if (ages[feature] == age) continue;
      const Index at = row_offset(slab, feature);
      apply(since_[std::exchange(ages[feature], age)], slab.width, weights_ + at,
            buffer_ != nullptr ? buffer_ + at : nullptr);
    }
  });
}

template <class Real>
void DeferredRows<Real>::step(Index slab_number, const ListedRows<Real>& x, const Real* u) {
  const Slab slab = tiling_.layout.slabs()[slab_number];
  Age* ages = &ages_[slab_number * tiling_.features];
  const auto add = [width = slab.width](Real* row, Real factor, const Real* term) {
#pragma omp simd
    for (Index h = 0; h < width; ++h) row[h] += factor * term[h];
  };
  vectorized([&, age = now(), moves = unused_ != Map{}] {
    for (Index i = 0; i < x.rows; ++i, u += slab.width) {
      for (Index k = x.starts[i]; k < x.starts[i + 1]; ++k) {
        fetch_ahead(slab, ages, x.columns[k + rows_fetched_ahead]);
        const Index at = row_offset(slab, x.columns[k]);
        Real* v = buffer_ != nullptr ? buffer_ + at : nullptr;
        if (moves && std::exchange(ages[x.columns[k]], age + 1) == age)
          apply(unused_, slab.width, weights_ + at, v);
        add(weights_ + at, from_gradient_[0] * x.values[k], u);
        if (v != nullptr) add(v, from_gradient_[1] * x.values[k], u);
      }
    }
  });
}

template <class Real>
void DeferredRows<Real>::end() {
  const Map& m = unused_;
  if (m == Map{}) return;
  for (Map& p : since_)
    p = {m.a * p.a + m.b * p.c, m.a * p.b + m.b * p.d, m.c * p.a + m.d * p.c,
         m.c * p.b + m.d * p.d};
  since_.emplace_back();
  if (now() < window) return;
  for (Index row = 0; const Slab& slab : tiling_.layout.slabs()) {
    for (Index feature = 0; feature < tiling_.features; ++feature) {
      const Index at = row_offset(slab, feature);
      apply(since_[std::exchange(ages_[row++], 0)], slab.width, weights_ + at,
            buffer_ != nullptr ? buffer_ + at : nullptr);
    }
  }
  since_.assign(1, Map{});
}

template <class Real>
void DeferredRows<Real>::read(Index slab_number,
                              const std::function<void(Index, const Real*)>& visit) const {
  const Slab& slab = tiling_.layout.slabs()[slab_number];
  std::vector<Real> copy(2 * slab.width);
  Real* v = buffer_ != nullptr ? &copy[slab.width] : nullptr;
  for (Index feature = 0; feature < tiling_.features; ++feature) {
    std::copy_n(weights_ + row_offset(slab, feature), slab.width, copy.data());
    if (v != nullptr) std::copy_n(buffer_ + row_offset(slab, feature), slab.width, v);
    apply(since_[ages_[slab_number * tiling_.features + feature]], slab.width, copy.data(), v);
    visit(feature, copy.data());
  }
}

template <class Real>
double DeferredRows<Real>::squares() const {
  double sum = 0;
  for (Index number = 0; const Slab& slab : tiling_.layout.slabs()) {
    read(number++, [&](Index /*feature*/, const Real* theta) {
      sum += dot(std::span(theta, slab.width), std::span(theta, slab.width));
    });
  }
  return sum;
}

template <class Real>
void DeferredRows<Real>::age_as_first_slab() {
  for (Index first = tiling_.features; first < std::ssize(ages_); first += tiling_.features)
    std::copy_n(ages_.begin(), tiling_.features, ages_.begin() + first);
}

template <class Real>
Vector DeferredRows<Real>::pending() const {
  if (now() == 0) return {};
  Vector numbers(ages_.begin(), ages_.end());
  for (const Map& p : since_) numbers.insert(numbers.end(), {p.a, p.b, p.c, p.d});
  return numbers;
}

template <class Real>
void DeferredRows<Real>::restore(ConstSpan pending) {
  if (pending.empty()) return;
  const Index maps = (std::ssize(pending) - std::ssize(ages_)) / 4;
  const auto is_age = [&](double age) { return age >= 0 && age < maps; };
  if (maps < 1 || maps > window || !std::ranges::all_of(pending.first(ages_.size()), is_age)) {
    throw InputError("the saved state's deferred steps belong to another problem");
  }
  std::ranges::transform(pending.first(ages_.size()), ages_.begin(),
                         [](double age) { return static_cast<Age>(age); });
  since_.clear();
  for (const double* p = &pending[ages_.size()]; std::ssize(since_) < maps; p += 4)
    since_.push_back({p[0], p[1], p[2], p[3]});
}

template class DeferredRows<float>;
template class DeferredRows<double>;

}  // namespace shallow
