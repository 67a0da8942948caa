#include "shallow/analysis/spectrum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/probes.hpp"
#include "analysis/repeats.hpp"
#include "core/limits.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {

double Spectrum::norm() const {
  return std::max(std::abs(largest.at(0).value), std::abs(smallest.at(0).value));
}

Spectrum spectrum(const SymmetricOperator& a, const SpectrumRequest& request) {
  if (a.size == 0) return {};
  const RitzSearch search(a, request);
  return search.size() == a.size ? search.ends(request.vectors)
                                 : ends_with_repeats(a, search, request);
}

Spectrum spectrum(const Matrix& a, const SpectrumRequest& request) {
  Eigensystem system = symmetric_eigensystem(a);
  Spectrum ends = both_ends(a.rows, request, [&](Index i) {
    const ConstSpan v = system.vectors.column(i);
    Vector residual = product(a, v);
    add_scaled(residual, -system.values[i], v);
    return Eigenvalue{system.values[i], norm(residual), std::isfinite(system.values[i]),
                      request.vectors ? Vector(v.begin(), v.end()) : Vector()};
  });
  ends.all = std::move(system.values);
  return ends;
}

Matrix to_dense(const SymmetricOperator& a) {
  const double bytes = 8.0 * a.size * a.size;
  if (bytes > 1e7) require_memory(bytes, fmt::format("a dense matrix of {} parameters", a.size));
  Matrix dense(a.size, a.size);
  Vector unit(a.size);
  for (Index j = 0; j < a.size; ++j) {
    unit[j] = 1;
    a.multiply(unit, dense.column(j));
    unit[j] = 0;
  }
  for (Index j = 0; j < a.size; ++j) {
    for (Index i = 0; i < j; ++i) dense(i, j) = dense(j, i) = (dense(i, j) + dense(j, i)) / 2;
  }
  return dense;
}

Estimate estimate_trace(const SymmetricOperator& a, Index probes, std::uint64_t seed) {
  Vector samples;
  Vector image(a.size);
  for (Index k = 0; k < probes; ++k) {
    const Vector z = sign_probe(a.size, seed, k);
    a.multiply(z, image);
    samples.push_back(dot(z, image));
  }
  return sample_mean(samples);
}

Density spectral_density(const SymmetricOperator& a, Index probes, Index steps,
                         std::uint64_t seed) {
  std::vector<Density> parts;
  parts.reserve(probes);
  for (Index k = 0; k < probes; ++k) parts.push_back(probe_density(a, steps, seed, k));
  return mean_density(parts);
}

}  // namespace shallow
