#include "analysis/ritz_search.hpp"

#include <cmath>

#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

Index unconverged(const std::vector<Eigenvalue>& end) {
  return std::ranges::count(end, false, &Eigenvalue::converged);
}

/// The Ritz vectors that a restart keeps: those wanted, and neighbours at the ends still open.
std::vector<Index> worth_keeping(const Spectrum& ends, Index count) {
  Index top = std::ssize(ends.largest);
  Index bottom = std::ssize(ends.smallest);
  const Index spare = (count - top - bottom) / 2;
  const bool top_open = unconverged(ends.largest) > 0;
  const bool bottom_open = unconverged(ends.smallest) > 0;
  top += top_open && !bottom_open ? spare * 3 / 4 : spare / 2;
  bottom += top_open && !bottom_open ? spare / 4 : spare / 2;
  std::vector<Index> kept;
  for (Index i = 0; i < count; ++i) {
    if (i < bottom || i >= count - top) kept.push_back(i);
  }
  return kept;
}

Index capacity_for(const SymmetricOperator& a, const SpectrumRequest& request) {
  const Index for_ends = lanczos_capacity(request.largest + request.smallest);
  return std::min(std::max(for_ends, request.density_steps), a.size);
}

}  // namespace

RitzSearch::RitzSearch(const SymmetricOperator& a, Vector start, const SpectrumRequest& request,
                       const Random& random)
    : request_(request), lanczos_(a, std::move(start), capacity_for(a, request), random) {
  const Index wanted = std::clamp<Index>(std::max(request.largest, request.smallest), 1, a.size);
  const Index test_period = a.size < 4096 ? 4 : 1;  // A small product costs less than a test.
  const Index density_steps = std::min(request.density_steps, a.size);
  while (true) {
    lanczos_.extend();
    if (products_ == 0) mean_ = lanczos_.ritz().values[0];
    if (++products_ == density_steps) density_ = lanczos_.quadrature();
    if (products_ < std::max(wanted, density_steps)) continue;
    const bool spent = products_ >= request.products || size() == a.size;
    const bool full = size() == capacity_for(a, request);
    if (!spent && !full && products_ % test_period != 0) continue;

    ritz_ = lanczos_.ritz();
    const Spectrum found = ends(false);
    const bool settled = unconverged(found.largest) + unconverged(found.smallest) == 0;
    if (spent || settled || std::isnan(ritz_.values[0])) return;
    if (full) lanczos_.restart(ritz_, worth_keeping(found, size()));
  }
}

RitzSearch::RitzSearch(const SymmetricOperator& a, const SpectrumRequest& request)
    : RitzSearch(a, Random(request.seed, Purpose::probe).normals(a.size), request,
                 Random(request.seed, Purpose::probe, 1)) {}

Eigenvalue RitzSearch::pair(Index i, bool with_vector) const {
  const double value = ritz_.values[i];
  const double residual = std::abs(lanczos_.coupling() * ritz_.vectors(size() - 1, i));
  return {value, residual, residual <= accuracy(value),
          with_vector ? lanczos_.combine(ritz_.vectors.column(i)) : Vector()};
}

Spectrum RitzSearch::ends(bool with_vectors) const {
  Spectrum found = both_ends(size(), request_, [&](Index i) { return pair(i, with_vectors); });
  found.products = products_;
  found.density = density_;
  return found;
}

double RitzSearch::accuracy(double value) const {
  const double floor = std::max(-ritz_.values.front(), ritz_.values.back()) / 1000;
  return request_.tolerance * std::max(std::abs(value), floor);
}

double RitzSearch::gap(double value) const {
  const double same = 2 * accuracy(value);
  const Index below = std::ranges::lower_bound(ritz_.values, value - same) - ritz_.values.begin();
  const Index above = std::ranges::upper_bound(ritz_.values, value + same) - ritz_.values.begin();
  double least = HUGE_VAL;
  for (const Index i : {below - 1, above}) {
    if (i < 0 || i == size()) continue;
    least = std::min(least, std::abs(ritz_.values[i] - value) - pair(i, false).residual);
  }
  return std::isfinite(least) ? least : 0;
}

Vector RitzSearch::solve_shifted(double shift, ConstSpan r) const {
  const auto inverse = [&](double value) {
    return std::abs(value - shift) < 1e4 * accuracy(shift) ? 0 : 1 / (value - shift);
  };
  Vector along = inner_products(ritz_.vectors, lanczos_.coordinates(r));
  for (Index i = 0; i < size(); ++i) along[i] *= inverse(ritz_.values[i]) - inverse(mean_);
  Vector solution = lanczos_.combine(product(ritz_.vectors, along));
  add_scaled(solution, inverse(mean_), r);
  return solution;
}

}  // namespace shallow
