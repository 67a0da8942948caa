#include "model/pass.hpp"

#include <bit>

#include "parallel/tree.hpp"
#include "shallow/kernels/vectorized.hpp"

namespace shallow {

template <class Real>
void Pass<Real>::reserve(Index samples, Range slabs, bool with_tangent) {
  const auto& all = tiling_.layout.slabs();
  const Index width = all.front().width;  // No slab is wider.
  const Index units = all[slabs.last - 1].units.first + width - all[slabs.first].units.first;
  inputs_->reserve(samples);
  output_.reserve(samples);
  a_.reserve(samples * units);
  if (slope_needs_z(sigma_)) z_.reserve(samples * units);
  u_.reserve(samples * width);
  if (with_tangent) {
    dz_.reserve(samples * units);
    da_.reserve(samples * width);
    back_.reserve(samples * width);
  }
  v_transposed_.reserve(width * tiling_.padded_outputs());
  output_sums_.reserve(samples * tiling_.padded_outputs());
  stack_stride_ = std::max(tiling_.panel, tiling_.architecture.outputs) * width;
  const auto blocks = static_cast<std::size_t>(ceil_divide(samples, tiling_.block));
  stack_.reserve((static_cast<Index>(std::bit_width(blocks)) + 1) * stack_stride_);
}

template <class Real>
void Pass<Real>::begin(const Operands<Real>& operands, OutputShares<Real>& shares, Range slabs) {
  operands_ = &operands;
  shares_ = &shares;
  slabs_ = slabs;
  second_set_ = false;
}

template <class Real>
void Pass<Real>::forward(Range blocks, DeferredRows<Real>* deferred) {
  const Range own = Range{0, std::ssize(operands_->rows)}.pieces(blocks, tiling_.block);
  first_sample_ = own.first;
  rows_ = operands_->rows.subspan(own.first, own.size());
  const auto computes = [](Source source) {
    return source != Source::kept && source != Source::unused;
  };
  if (job().has_vector() || computes(job().z) || computes(job().dz)) inputs_->gather(rows_);

  second_set_ = !second_set_;
  for (Index slab = slabs_.first; slab < slabs_.last; ++slab) {
    if (deferred != nullptr) deferred->catch_up(slab, inputs_->listed());
    hidden_layer(slab);
  }
  shares_->meet(second_set_, samples(), job().has_tangent());
  output_.forward(sum_of_shares(false), rows_);
  if (job().has_tangent()) output_.forward_tangent(sum_of_shares(true));
}

/// XW for a slab: in the cache `kept` if the source says so, else in `scratch`.
template <class Real>
Real* Pass<Real>::preactivation(Source source, const Real* weights, Real* kept, Real* scratch,
                                const Slab& slab) const {
  if (source == Source::unused) return nullptr;
  const Range cached = operands_->kept_samples;
  Real* z = source == Source::computed
                ? scratch
                : kept + (slab.units.first - operands_->first_kept_unit) * cached.size() +
                      (first_sample_ - cached.first) * slab.width;
  if (source != Source::kept) inputs_->multiply(weights + slab.offset, slab.width, z);
  return z;
}

template <class Real>
void Pass<Real>::hidden_layer(Index slab_number) {
  const Slab& slab = tiling_.layout.slabs()[slab_number];
  const Operands<Real>& in = *operands_;
  const Index n = samples() * slab.width;
  Real* a = of(slab, a_);
  Real* z = preactivation(job().z, in.point, in.kept_z, a, slab);
  const Real* dz = preactivation(job().dz, in.direction, in.kept_dz,
                                 job().dz == Source::computed ? of(slab, dz_) : nullptr, slab);
  const auto activate = [&](const Real* from, Index first, Index count) {
    if (slope_needs_z(sigma_)) std::copy_n(from + first, count, of(slab, z_) + first);
    kernels_.activate(sigma_, count, from + first, a + first);
  };
  if (const auto alpha = static_cast<Real>(job().trial + job().advance); alpha != 0) {
    Real* moved = job().advance != 0 ? z : a;
    constexpr Index piece = 256;  // So that reading the caches overlaps with computing σ.
    for (Index first = 0; first < n; first += piece) {
      const Index count = std::min(piece, n - first);
      for_each_element(count,
                       [=](Index i) { moved[first + i] = z[first + i] + alpha * dz[first + i]; });
      activate(moved, first, count);
    }
  } else {
    activate(z, 0, n);
  }

  // Adds (c + α·dc) / s to the first slab's share, so that c is read by its owner alone.
  const auto add_bias = [&](const Real* weights, double trial, Real* share) {
    if (slab_number != 0 || !tiling_.architecture.has_output_bias()) return;
    const Index row = tiling_.padded_outputs();
    for (Index k = 0; k < tiling_.architecture.outputs; ++k) {
      Real c = weights[k];
      if (trial != 0) c += static_cast<Real>(trial) * in.direction[k];
      c /= static_cast<Real>(s_);
      for (Index i = k; i < samples() * row; i += row) share[i] += c;
    }
  };
  Real* share = shares_->share(second_set_, slab_number, false);
  add_output_share(a, in.point, job().trial, slab, share, false);
  add_bias(in.point, job().trial, share);
  if (!job().has_tangent()) return;

  // do = s(V·da + dV·a) + dc, with da = σ′∘dz.
  share = shares_->share(second_set_, slab_number, true);
  kernels_.times_slope(sigma_, n, slope_argument(slab), dz, da_.data());
  add_output_share(da_.data(), in.point, job().trial, slab, share, false);
  if (!tiling_.architecture.trains_output()) return;
  add_output_share(a, in.direction, 0, slab, share, true);
  add_bias(in.direction, 0, share);
}

/// share (+)= (V + trial·dV)a, with V from `weights`.
template <class Real>
void Pass<Real>::add_output_share(const Real* a, const Real* weights, double trial,
                                  const Slab& slab, Real* share, bool accumulate) {
  const Index row = tiling_.padded_outputs();
  if (is_neuron_) {
    for (Index i = 0; i < samples(); ++i) {
      std::copy_n(a + i * slab.width, slab.width, share + i * row + slab.units.first);
    }
    return;
  }
  const auto alpha = static_cast<Real>(trial);
  for (Index k = 0; k < tiling_.architecture.outputs; ++k) {
    const Index start = slab.v_offset + k * slab.width;
    for (Index h = 0; h < slab.units.size(); ++h) {
      const Real v = weights[start + h];
      v_transposed_[h * row + k] = alpha == 0 ? v : v + alpha * operands_->direction[start + h];
    }
  }
  kernels_.multiply({samples(), slab.units.size(), row, a, slab.width, 1, v_transposed_.data(),
                     share, accumulate});
}

template <class Real>
const Real* Pass<Real>::sum_of_shares(bool tangent) {
  const Real* sum = shares_->share(second_set_, 0, tangent);
  for (Index slab = 1; slab < shares_->share_count; ++slab) {
    const Real* share = shares_->share(second_set_, slab, tangent);
    Real* next = output_sums_.data();
    for_each_element(samples() * tiling_.padded_outputs(),
                     [=](Index i) { next[i] = sum[i] + share[i]; });
    sum = next;
  }
  return sum;
}

template <class Real>
Totals Pass<Real>::compare() {
  output_.compare(rows_);
  std::array<Totals, 32> stack;
  tree_sum(
      Range{0, ceil_divide(samples(), tiling_.block)},
      [&](Range node, Index slot) {
        if (node.size() > 1) return false;
        const Range own = block_samples(node.first);
        stack[slot] = {output_.loss_of(own),
                       job().quantity == Quantity::slope ? output_.slope_of(own) : 0,
                       job().counts_correct ? output_.correct_of(own, rows_) : 0};
        return true;
      },
      [&](Index slot) { stack[slot] = stack[slot] + stack[slot + 1]; });

  const bool curves = job().quantity == Quantity::curvature;
  if (curves) output_.curve(job().curvature);
  if (job().has_vector()) output_.weigh(operands_->weight * s_, curves);  // From here δ holds s.
  return stack[0];
}

/// out (+)= Vᵀδ, with V from `weights`.
template <class Real>
void Pass<Real>::times_v(const Real* delta, const Real* weights, const Slab& slab, Real* out,
                         bool accumulate) const {
  const Index stride = output_.stride();
  if (!is_neuron_) {
    return kernels_.multiply({samples(), tiling_.architecture.outputs, slab.width, delta, 1, stride,
                              weights + slab.v_offset, out, accumulate});
  }
  std::fill_n(out, samples() * slab.width, 0);
  for (Index h = 0; h < slab.units.size(); ++h) {
    for (Index i = 0; i < samples(); ++i)
      out[i * slab.width + h] = delta[(slab.units.first + h) * stride + i];
  }
}

template <class Real>
const Real* Pass<Real>::backpropagate(Index slab_number) {
  const Slab& slab = tiling_.layout.slabs()[slab_number];
  const Index n = samples() * slab.width;
  const Real* a = slope_argument(slab);
  Real* u = u_.data();
  // u = σ′∘Vᵀδ and du = σ′∘Vᵀdδ. The Hessian adds σ′∘dVᵀδ + σ″∘dz∘Vᵀδ.
  const bool curves = job().quantity == Quantity::curvature;
  const bool hessian = curves && job().curvature == Curvature::hessian;
  times_v(curves ? output_.delta_tangent() : output_.delta(), operands_->point, slab, u, false);
  if (hessian && tiling_.architecture.trains_output()) {
    times_v(output_.delta(), operands_->direction, slab, u, true);
  }
  kernels_.times_slope(sigma_, n, a, u, u);
  if (hessian && !is_piecewise_linear(sigma_)) {
    times_v(output_.delta(), operands_->point, slab, back_.data(), false);
    kernels_.add_curvature(sigma_, n, a, of(slab, dz_), back_.data(), u);
  }
  if (hessian) kernels_.times_slope(sigma_, n, a, of(slab, dz_), da_.data());
  return u;
}

/// One block's term of one part: u·xᵀ for W and b, s·δaᵀ for V, and δ for c; for curvature du·xᵀ,
/// s(dδ·aᵀ + δ·daᵀ) and dδ, where only the Hessian has the term in da.
template <class Real>
void Pass<Real>::block_part(Index part, Index block, const Slab& slab, Real* out) {
  if (part >= 0) return inputs_->multiply_transposed(part, block, out);

  const Range own = block_samples(block);
  const Index start = own.first * slab.width;
  const Index m = tiling_.architecture.outputs;
  const bool curves = job().quantity == Quantity::curvature;
  const Real* delta = (curves ? output_.delta_tangent() : output_.delta()) + own.first;
  if (part == part_c) {
    std::fill_n(out, slab.offset, 0);
    for (Index i = 0; i < own.size(); ++i) {
      for (Index k = 0; k < m; ++k) out[k] += delta[k * output_.stride() + i];
    }
    for (Index k = 0; k < m; ++k) out[k] /= static_cast<Real>(s_);
    return;
  }
  kernels_.multiply(
      {m, own.size(), slab.width, delta, output_.stride(), 1, of(slab, a_) + start, out});
  if (curves && job().curvature == Curvature::hessian) {
    kernels_.multiply({m, own.size(), slab.width, output_.delta() + own.first, output_.stride(), 1,
                       &da_[start], out, true});
  }
  if (slab.units.size() == slab.width) return;
  for (Index k = 0; k < m; ++k) {  // σ(0) need not be 0, but padding must get no gradient.
    std::fill(out + k * slab.width + slab.units.size(), out + (k + 1) * slab.width, 0);
  }
}

template <class Real>
void Pass<Real>::backward(Real* sum, const Update<Real>* update) {
  for (Index number = slabs_.first; number < slabs_.last; ++number) {
    const Real* u = backpropagate(number);
    const bool defers = update != nullptr && update->deferred != nullptr;
    if (defers) {
      update->deferred->step(number, inputs_->listed(), u);
    } else {
      inputs_->use(u, tiling_.layout.slabs()[number].width);
    }
    const auto sum_part = [&](Index part, Range stretch) {
      const auto slot_at = [&](Index slot) {
        return slot == 0 && update == nullptr ? sum + stretch.first : &stack_[slot * stack_stride_];
      };
      tree_sum(
          Range{0, ceil_divide(samples(), tiling_.block)},
          [&](Range node, Index slot) {
            if (node.size() > 1) return false;
            block_part(part, node.first, tiling_.layout.slabs()[number], slot_at(slot));
            return true;
          },
          [&](Index slot) { add_to(slot_at(slot), slot_at(slot + 1), stretch.size()); });
      if (update != nullptr) (*update)(number, part, stretch, slot_at(0));
    };
    defers ? for_each_output_part(tiling_, number, sum_part)
           : for_each_part(tiling_, number, sum_part);
  }
}

template class Pass<float>;
template class Pass<double>;

}  // namespace shallow
