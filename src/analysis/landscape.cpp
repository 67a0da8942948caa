#include "analysis/landscape.hpp"

#include <array>

#include "analysis/probes.hpp"
#include "analysis/refinement.hpp"
#include "analysis/submatrix.hpp"
#include "analysis/zeros.hpp"
#include "kernels/dense.hpp"
#include "model/survey.hpp"
#include "shallow/kernels/vector.hpp"
#include "shallow/optim/nearby.hpp"

namespace shallow {
namespace {

template <class Value, class Compute>
const Value& cached(std::map<Curvature, Value>& cache, Curvature kind, const Compute& compute) {
  if (!cache.contains(kind)) cache.emplace(kind, compute());
  return cache.at(kind);
}

}  // namespace

std::string key_of(Curvature kind) {
  constexpr std::array keys{"hessian", "gauss_newton", "empirical_fisher"};
  return keys.at(static_cast<std::size_t>(kind));
}

Landscape::Landscape(Objective& objective, ConstSpan theta, AnalysisSettings settings)
    : objective_(objective),
      network_(objective.network()),
      settings_(std::move(settings)),
      theta_(theta.begin(), theta.end()),
      gradient_(theta.size()),
      loss_(evaluate(theta_, gradient_)) {}

double Landscape::gradient_norm() const { return norm(gradient_); }

double Landscape::evaluate(ConstSpan point, Span gradient) {
  if (settings_.on_pass) settings_.on_pass();
  if (network_) return network_->evaluate(point, gradient).loss;
  return gradient.empty() ? objective_.value(point) : objective_.gradient(point, gradient);
}

Vector Landscape::ball_point(Index number) const {
  Vector point = theta_;
  if (number < 2 && gradient_norm() > 0) {
    add_scaled(point, (number == 0 ? -1 : 1) * settings_.radius / gradient_norm(), gradient_);
  } else {
    Random random(0, Purpose::ball, number);
    add_scaled(point, settings_.radius, random_direction(size(), random));
  }
  return point;
}

SymmetricOperator Landscape::counted(SymmetricOperator a) {
  return {size(), [this, multiply = std::move(a.multiply)](ConstSpan x, Span y) {
            multiply(x, y);
            ++products_;
            if (settings_.on_pass) settings_.on_pass();
          }};
}

SymmetricOperator Landscape::curvature(Curvature kind, ConstSpan point) {
  return counted(network_ ? network_->curvature(kind, point) : objective_.hessian(point));
}

/// Infinite where float32 would save little. It is large where numbers leave float32's range, and
/// near interpolation, where residuals are its noise.
double Landscape::float32_error() {
  if (!network_ || 1.0 * network_->data().rows * size() < settings_.float32_from) return HUGE_VAL;
  if (float32_error_) return *float32_error_;
  const Vector z = sign_probe(size(), 0, 0);
  Vector fine(size());
  Vector rough(size());
  float32_error_ = 0;
  for (const Curvature kind :
       {Curvature::empirical_fisher, Curvature::gauss_newton, Curvature::hessian}) {
    curvature(kind).multiply(z, fine);
    counted(network_->survey().in_float32().curvature(kind, theta_)).multiply(z, rough);
    *float32_error_ += distance(fine, rough) / norm(fine);
  }
  return *float32_error_;
}

SymmetricOperator Landscape::rough_curvature(Curvature kind) {
  return float32_error() < 1e-3 ? counted(network_->survey().in_float32().curvature(kind, theta_))
                                : curvature(kind);
}

const Matrix& Landscape::dense(Curvature kind) {
  return cached(dense_, kind, [&] { return to_dense(curvature(kind)); });
}

Spectrum Landscape::ends_of(const SymmetricOperator& a, const SpectrumRequest& request) const {
  return is_cheaper_whole(a, request) ? spectrum(to_dense(a), request) : spectrum(a, request);
}

Spectrum Landscape::ends_of(Curvature kind, const Block& block, const SpectrumRequest& request) {
  const SymmetricOperator a = restricted(curvature(kind), block);
  if (is_cheaper_whole(a, request) || !float32_can_search()) return ends_of(a, request);
  return refined_spectrum(a, restricted(rough_curvature(kind), block), request);
}

const Spectrum& Landscape::ends(Curvature kind) {
  return cached(ends_, kind, [&] {
    SpectrumRequest request{.largest = settings_.top,
                            .smallest = settings_.top,
                            .products = budget(kind == Curvature::hessian ? 1 : 3),
                            .density_steps = budget(5)};
    const bool ends_in_zeros =
        !is_small() && network_ && known_zeros(*network_, kind) >= settings_.top;
    if (ends_in_zeros) request.smallest = 0;
    Spectrum found =
        is_small() ? spectrum(dense(kind), request) : ends_of(kind, {"", 0, size(), 1}, request);
    if (ends_in_zeros) found.smallest.assign(settings_.top, {.converged = true});
    for (Eigenvalue& pair : found.smallest) {  // A Fisher matrix goes below 0 only by rounding.
      if (kind != Curvature::hessian && pair.value < 0) pair.value = 0;
    }
    return found;
  });
}

Density Landscape::density(Curvature kind, Index probes) {
  if (is_small()) return {ends(kind).all, Vector(size(), 1.0 / size())};
  const SpectrumRequest only_density{.largest = 0, .smallest = 0, .density_steps = budget(5)};
  const auto first_probe = [&] {
    // The Hessian's ends would cost several times as much.
    if (kind != Curvature::hessian || ends_.contains(kind)) return ends(kind).density;
    return spectrum(float32_can_search() ? rough_curvature(kind) : curvature(kind), only_density)
        .density;
  };
  std::vector<Density> parts{first_probe()};
  for (Index k = 1; k < probes; ++k)
    parts.push_back(probe_density(rough_curvature(kind), budget(5), 0, k));
  return mean_density(parts);
}

const Matrix& Landscape::probed(Curvature kind) {
  return cached(probed_, kind, [&] {
    const SymmetricOperator a = rough_curvature(kind);
    Matrix images(size(), budget(10));
    for (Index k = 0; k < images.columns; ++k)
      a.multiply(sign_probe(size(), 0, k), images.column(k));
    return images;
  });
}

Matrices Landscape::moment(Moment which, const Matrices& given) {
  Matrices sums = network_->survey().sum(which, theta_, given);
  if (settings_.on_pass) settings_.on_pass();
  return sums;
}

Matrices Landscape::v_norm() const {
  Matrix largest(1, 1);
  largest(0, 0) = singular_values(network_->weights(theta_).V).front();
  return {largest};
}

const Matrices& Landscape::totals() {
  if (totals_.empty()) totals_ = moment(Moment::totals, v_norm());
  return totals_;
}

/// A positive semidefinite matrix's norm is at most the sum of its diagonal blocks' norms.
double Landscape::gauss_newton_bound() {
  if (!gauss_newton_bound_) {
    gauss_newton_bound_ = 0;
    for (const Matrix& layer : moment(Moment::majorants, v_norm()))
      *gauss_newton_bound_ += symmetric_eigenvalues(layer).back();
  }
  return *gauss_newton_bound_;
}

Estimate Landscape::trace(Curvature kind) {
  if (network_) {
    const Vector& total = totals().front().values;
    if (kind == Curvature::hessian) return {total[hessian_trace] + weight_decay() * size()};
    return {total[kind == Curvature::gauss_newton ? gauss_newton_trace : empirical_fisher_trace]};
  }
  if (is_small()) {
    double sum = 0;
    for (Index i = 0; i < size(); ++i) sum += dense(kind)(i, i);
    return {sum};
  }
  const Matrix& images = probed(kind);
  Vector samples(images.columns);
  for (Index k = 0; k < images.columns; ++k) {
    samples[k] = dot(sign_probe(size(), 0, k), images.column(k));
  }
  return sample_mean(samples);
}

/// Over the columns, or over probes since E‖Az‖² = ‖A‖², with the delta method's error for a ratio.
Estimate Landscape::distance_from_hessian(Curvature kind) {
  const Matrix& h = is_small() ? dense(Curvature::hessian) : probed(Curvature::hessian);
  const Matrix& a = is_small() ? dense(kind) : probed(kind);
  Vector gaps(h.columns);
  Vector sizes(h.columns);
  for (Index k = 0; k < h.columns; ++k) {
    gaps[k] = std::pow(distance(h.column(k), a.column(k)), 2);
    sizes[k] = dot(h.column(k), h.column(k));
  }
  const double gap = sample_mean(gaps).value;
  const double whole = sample_mean(sizes).value;
  if (gap == 0) return {whole == 0 ? NAN : 0};
  const double ratio = std::sqrt(gap / whole);
  if (is_small()) return {ratio};
  add_scaled(gaps, -gap / whole, sizes);
  return {ratio, sample_mean(gaps).standard_error / whole / (2 * ratio)};
}

}  // namespace shallow
