#pragma once

#include "kernels/dense.hpp"
#include "shallow/analysis/spectrum.hpp"
#include "shallow/core/random.hpp"

namespace shallow {

/// An orthonormal basis V with T = VᵀAV, where AV - VT has only a last column, β times the next
/// vector. T is tridiagonal but for the row that a restart leaves.
class Lanczos {
 public:
  Lanczos(const SymmetricOperator& a, Vector start, Index capacity, const Random& random);

  Index size() const { return std::ssize(basis_); }
  /// β, which is 0 once the basis spans an invariant subspace.
  double coupling() const { return coupling_; }

  /// Adds a vector at the price of one product. After an invariant subspace it is a random one.
  void extend();
  /// Of T. Its values are the Ritz values, and β times its vectors' last row their residuals.
  Eigensystem ritz() const;
  /// Before any restart: the Gauss quadrature of A's spectrum as the start sees it.
  Density quadrature() const;
  /// Replaces the basis with the Ritz vectors numbered `kept` (Wu and Simon's thick restart).
  void restart(const Eigensystem& ritz, const std::vector<Index>& kept);
  /// Vᵀx.
  Vector coordinates(ConstSpan x) const;
  /// V times the coordinates.
  Vector combine(ConstSpan coordinates) const;

 private:
  void orthogonalize(Vector& w) const;

  const SymmetricOperator& a_;
  Random random_;
  std::vector<Vector> basis_;
  Matrix projected_;
  Vector next_;
  Vector couplings_;  ///< Of the next vector with the basis.
  double coupling_ = 0;
  double magnitude_ = 0;  ///< About ‖A‖.
  Vector sketch_;         ///< A random combination of the basis.
  int sweeps_due_ = 0;
};

/// How many vectors a search for `wanted` eigenvalues holds before it restarts.
inline Index lanczos_capacity(Index wanted) { return 64 + 2 * wanted; }

}  // namespace shallow
