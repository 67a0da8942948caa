#pragma once

#include <algorithm>

#include "analysis/lanczos.hpp"
#include "shallow/analysis/spectrum.hpp"

namespace shallow {

/// The ends of `count` ascending eigenvalues, where describe(i) gives number i.
template <class Describe>
Spectrum both_ends(Index count, const SpectrumRequest& request, const Describe& describe) {
  Spectrum ends;
  for (Index k = 0; k < std::min(request.largest, count); ++k) {
    ends.largest.push_back(describe(count - 1 - k));
  }
  for (Index k = 0; k < std::min(request.smallest, count); ++k)
    ends.smallest.push_back(describe(k));
  return ends;
}

/// Thick-restart Lanczos from one vector, until the requested ends converge or the budget is spent.
/// One vector has a single direction in each eigenspace, so the search may miss repeats.
class RitzSearch {
 public:
  RitzSearch(const SymmetricOperator& a, Vector start, const SpectrumRequest& request,
             const Random& random);
  /// From the random start that the request's seed gives.
  RitzSearch(const SymmetricOperator& a, const SpectrumRequest& request);

  /// The Ritz pairs, in ascending order.
  Index size() const { return lanczos_.size(); }
  Eigenvalue pair(Index i, bool with_vector) const;
  Spectrum ends(bool with_vectors) const;
  /// The residual at which an eigenvalue of this size has converged.
  double accuracy(double value) const;
  /// From a Ritz value to the nearest that differs from it, less that one's residual.
  double gap(double value) const;
  /// About (A - shift)⁻¹r, without the Ritz pairs at the shift. Beside the basis, A is taken to be
  /// the mean of its eigenvalues.
  Vector solve_shifted(double shift, ConstSpan r) const;

 private:
  SpectrumRequest request_;
  Lanczos lanczos_;
  Eigensystem ritz_;
  Density density_;
  double mean_ = 0;
  Index products_ = 0;
};

}  // namespace shallow
