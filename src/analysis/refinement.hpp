#pragma once

#include "shallow/analysis/spectrum.hpp"

namespace shallow {

/// As spectrum(a), but the search multiplies by `rough`: a cheaper operator that agrees with A to
/// about six digits. A few products with A then give A's own values and residuals. A value with
/// residual r lies within r²/δ of an eigenvalue, where δ is its distance from the others (the
/// Kato-Temple bound), and has converged if that meets the tolerance. Else A is searched afresh.
Spectrum refined_spectrum(const SymmetricOperator& a, const SymmetricOperator& rough,
                          const SpectrumRequest& request);

}  // namespace shallow
