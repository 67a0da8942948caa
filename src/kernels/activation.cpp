#include "kernels/activation.hpp"

#include <algorithm>
#include <cmath>

#include "core/buffer.hpp"
#include "core/range.hpp"
#include "kernels/kernels.hpp"

namespace shallow {

Activated activate(Activation activation, ConstSpan z) {
  const Index n = round_up(std::ssize(z), per_cache_line<double>);
  const Buffer<double> a(n);
  const Buffer<double> ones(n);
  const Buffer<double> slope(n);
  const Buffer<double> curvature(n);
  std::ranges::copy(z, a.data());
  std::fill_n(ones.data(), n, 1);

  const Kernels<double>& kernel = kernels<double>();
  if (!slope_needs_z(activation)) kernel.activate(activation, n, a.data(), a.data());
  kernel.times_slope(activation, n, a.data(), ones.data(), slope.data());
  kernel.add_curvature(activation, n, a.data(), ones.data(), ones.data(), curvature.data());
  if (slope_needs_z(activation)) kernel.activate(activation, n, a.data(), a.data());
  const auto head = [&](const Buffer<double>& values) {
    return Vector(values.data(), values.data() + z.size());
  };
  return {head(a), head(slope), head(curvature)};
}

Vector softmax(ConstSpan logits) {
  const double largest = std::ranges::max(logits);
  Vector shares(logits.size());
  double sum = 0;
  for (std::size_t k = 0; k < shares.size(); ++k) sum += shares[k] = std::exp(logits[k] - largest);
  for (double& share : shares) share /= sum;
  return shares;
}

}  // namespace shallow
