#include "analysis/refinement.hpp"

#include <cmath>
#include <utility>

#include "analysis/repeats.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

/// Davidson's method for one end of A's spectrum. Rounding leaves errors that lie mostly in the
/// bulk of the spectrum and along the search's Ritz vectors, where the search knows (A - λ)⁻¹.
class Refinement {
 public:
  Refinement(const SymmetricOperator& a, const RitzSearch& search)
      : a_(a), search_(search), basis_(a.size, 0), images_(a.size, 0) {}

  /// Returns whether all that had converged for the rough operator now has for A.
  bool refine(std::vector<Eigenvalue>& end, bool is_top) {
    constexpr int most_rounds = 6;  // The two bases then hold no more than that of a search.
    Vector tolerated;
    std::vector<Vector> directions;
    for (Eigenvalue& pair : end) {
      const double error = search_.accuracy(pair.value);
      tolerated.push_back(std::sqrt(error * std::max(error, search_.gap(pair.value))));
      directions.push_back(std::move(pair.vector));
    }
    for (int round = 0; round < most_rounds && !directions.empty(); ++round) {
      for (Vector& direction : std::exchange(directions, {})) extend(std::move(direction));
      const Eigensystem ritz = symmetric_eigensystem(inner_products(basis_, images_));
      for (Index k = 0; k < std::ssize(end); ++k) {
        const Vector residual = update(end[k], ritz, is_top ? basis_.columns - 1 - k : k);
        if (end[k].converged && !(end[k].residual <= tolerated[k]))
          directions.push_back(search_.solve_shifted(end[k].value, residual));
      }
    }
    return directions.empty();
  }

 private:
  void extend(Vector v) {
    for (int sweep = 0; sweep < 2 && basis_.columns > 0; ++sweep)
      add_scaled(v, -1, product(basis_, inner_products(basis_, v)));
    scale(v, 1 / norm(v));
    Vector image(a_.size);
    a_.multiply(v, image);
    append_column(basis_, v);
    append_column(images_, image);
  }

  /// Makes `pair` Ritz pair i, and returns Av - λv.
  Vector update(Eigenvalue& pair, const Eigensystem& ritz, Index i) const {
    pair.value = ritz.values[i];
    pair.vector = product(basis_, ritz.vectors.column(i));
    Vector residual = product(images_, ritz.vectors.column(i));
    add_scaled(residual, -pair.value, pair.vector);
    pair.residual = norm(residual);
    return residual;
  }

  const SymmetricOperator& a_;
  const RitzSearch& search_;
  Matrix basis_;
  Matrix images_;
};

/// Returns whether the refinement succeeded.
bool search_and_refine(const SymmetricOperator& a, const SymmetricOperator& rough,
                       SpectrumRequest request, Spectrum& ends) {
  request.vectors = true;
  const RitzSearch search(rough, request);
  ends = ends_with_repeats(rough, search, request);
  const SymmetricOperator counted{a.size, [&](ConstSpan x, Span y) {
                                    a.multiply(x, y);
                                    ++ends.products;
                                  }};
  return Refinement(counted, search).refine(ends.largest, true) &&
         Refinement(counted, search).refine(ends.smallest, false);
}

}  // namespace

Spectrum refined_spectrum(const SymmetricOperator& a, const SymmetricOperator& rough,
                          const SpectrumRequest& request) {
  Spectrum ends;
  if (!search_and_refine(a, rough, request, ends)) {
    Spectrum afresh = spectrum(a, request);
    afresh.products += ends.products;
    afresh.density = std::move(ends.density);
    return afresh;
  }
  for (std::vector<Eigenvalue>* end : {&ends.largest, &ends.smallest}) {
    for (Eigenvalue& pair : *end) {
      if (!request.vectors) pair.vector = Vector();
    }
  }
  return ends;
}

}  // namespace shallow
