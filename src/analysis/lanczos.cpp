#include "analysis/lanczos.hpp"

#include <algorithm>
#include <cmath>

#include "shallow/kernels/vector.hpp"

namespace shallow {

Lanczos::Lanczos(const SymmetricOperator& a, Vector start, Index capacity, const Random& random)
    : a_(a),
      random_(random),
      projected_(capacity, capacity),
      next_(std::move(start)),
      sketch_(a.size) {
  scale(next_, 1 / norm(next_));
}

void Lanczos::extend() {
  constexpr double negligible = 1e-12;
  constexpr double tolerated_overlap = 1e-12;
  if (next_.empty()) {
    next_ = random_.normals(a_.size);
    orthogonalize(next_);
    scale(next_, 1 / norm(next_));
  }
  const Index j = size();
  const Vector& v = basis_.emplace_back(std::move(next_));
  Vector w(a_.size);
  a_.multiply(v, w);
  for (Index i = 0; i < j; ++i) {
    projected_(j, i) = couplings_[i];
    if (couplings_[i] != 0) add_scaled(w, -couplings_[i], basis_[i]);
  }
  projected_(j, j) = dot(v, w);
  add_scaled(w, -projected_(j, j), v);
  coupling_ = norm(w);
  magnitude_ = std::max({magnitude_, std::abs(projected_(j, j)), coupling_});

  // A sweep over the whole basis can cost as much as a product. The sketch shows for one inner
  // product when rounding has built up, and the recurrence then needs two clean vectors.
  add_scaled(sketch_, random_.normal(), v);
  if (std::abs(dot(sketch_, w)) > tolerated_overlap * coupling_ && sweeps_due_ == 0)
    sweeps_due_ = 2;
  if (sweeps_due_ > 0) {
    --sweeps_due_;
    orthogonalize(w);
    coupling_ = norm(w);
  }

  next_.clear();
  if (coupling_ <= negligible * magnitude_ || size() == a_.size) {
    coupling_ = 0;
  } else {
    scale(w, 1 / coupling_);
    next_ = std::move(w);
  }
  couplings_.assign(j + 1, 0);
  couplings_[j] = coupling_;
}

void Lanczos::orthogonalize(Vector& w) const {
  const double before = norm(w);
  const auto sweep = [&] {
    for (const Vector& v : basis_) add_scaled(w, -dot(v, w), v);
  };
  sweep();
  if (norm(w) < before / 2) sweep();  // Cancellation has magnified the first sweep's rounding.
}

Eigensystem Lanczos::ritz() const {
  Matrix t(size(), size());
  for (Index j = 0; j < size(); ++j) {
    for (Index i = j; i < size(); ++i) t(i, j) = projected_(i, j);
  }
  return symmetric_eigensystem(std::move(t));
}

Density Lanczos::quadrature() const {
  const Eigensystem system = ritz();
  Density density{system.values};
  for (Index i = 0; i < size(); ++i) density.weights.push_back(std::pow(system.vectors(0, i), 2));
  return density;
}

void Lanczos::restart(const Eigensystem& ritz, const std::vector<Index>& kept) {
  const Index count = std::ssize(kept);
  Matrix rotation(size(), count);
  std::ranges::fill(projected_.values, 0);
  couplings_.resize(count);
  for (Index k = 0; k < count; ++k) {
    std::ranges::copy(ritz.vectors.column(kept[k]), rotation.column(k).begin());
    projected_(k, k) = ritz.values[kept[k]];
    couplings_[k] = coupling_ * rotation(size() - 1, k);
  }

  constexpr Index stripe = 512;  // Rotating a stripe of rows at a time needs no second basis.
  for (Index first = 0; first < a_.size; first += stripe) {
    Matrix rows(std::min(stripe, a_.size - first), size());
    for (Index j = 0; j < size(); ++j) std::copy_n(&basis_[j][first], rows.rows, &rows(0, j));
    const Matrix rotated = product(rows, rotation);
    for (Index k = 0; k < count; ++k) std::ranges::copy(rotated.column(k), &basis_[k][first]);
  }
  basis_.resize(count);
  sketch_ = combine(random_.normals(count));
  sweeps_due_ = 2;
}

Vector Lanczos::coordinates(ConstSpan x) const {
  Vector along(size());
  for (Index j = 0; j < size(); ++j) along[j] = dot(basis_[j], x);
  return along;
}

Vector Lanczos::combine(ConstSpan coordinates) const {
  Vector sum(a_.size);
  for (Index j = 0; j < size(); ++j) add_scaled(sum, coordinates[j], basis_[j]);
  return sum;
}

}  // namespace shallow
