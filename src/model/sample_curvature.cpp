#include "model/sample_curvature.hpp"

#include <algorithm>

#include "kernels/activation.hpp"
#include "kernels/dense.hpp"
#include "shallow/kernels/vector.hpp"
#include "shallow/kernels/vectorized.hpp"

namespace shallow {
namespace {

/// Λ = diag μ - qqᵀ at the outputs f.
void loss_curvature(Loss kind, ConstSpan f, Span mu, Span q) {
  if (kind != Loss::cross_entropy) {
    std::ranges::fill(mu, kind == Loss::l2 ? 1 : 1 / (2 + 2 * std::cosh(f[0])));
    return;
  }
  std::ranges::copy(softmax(f), q.begin());
  std::ranges::copy(q, mu.begin());
}

}  // namespace

SampleCurvature::SampleCurvature(const Architecture& architecture, Loss kind,
                                 const Matrix& output_weights, Signals signals)
    : Signals(std::move(signals)),
      net(architecture),
      v(output_weights),
      a(net.width, count()),
      slope(net.width, count()),
      e(inner_products(v, delta)),
      mu(net.outputs, count()),
      q(net.outputs, count()),
      bend(net.outputs, count()) {
  const Activated tau = activate(net.output_activation(), o.values);
  for (Index i = 0; i < count(); ++i) loss_curvature(kind, f.column(i), mu.column(i), q.column(i));
  for (std::size_t k = 0; k < o.values.size(); ++k) {
    const double steepness = net.gain * tau.slope[k];
    mu.values[k] *= steepness * steepness;
    q.values[k] *= steepness;
    bend.values[k] = net.gain * tau.curvature[k] * g.values[k];
  }

  const Activated sigma = activate(net.activation, z.values);
  pq = inner_products(v, q);
  for_each_element(std::ssize(z.values), [&, s = net.output_scale()](Index j) {
    a.values[j] = s * sigma.value[j];
    slope.values[j] = s * sigma.slope[j];
    e.values[j] *= s * sigma.curvature[j];
    pq.values[j] *= s * sigma.slope[j];
  });
}

Matrix SampleCurvature::p_matrices() const {
  Matrix transposed(net.width, net.outputs);
  for (Index k = 0; k < net.outputs; ++k) {
    for (Index j = 0; j < net.width; ++j) transposed(j, k) = v(k, j);
  }
  Matrix all(net.width, net.outputs * count());
  for (Index c = 0; c < all.columns; ++c) {
    for_each_element(
        net.width, [to = all.column(c), d = slope.column(c / net.outputs),
                    row = transposed.column(c % net.outputs)](Index j) { to[j] = d[j] * row[j]; });
  }
  return all;
}

Matrix SampleCurvature::pm_matrices() const {
  Matrix all = p_matrices();
  for (Index c = 0; c < all.columns; ++c) {
    scale(all.column(c), mu.values[c] + bend.values[c]);
    add_scaled(all.column(c), -q.values[c], pq.column(c / net.outputs));
  }
  return all;
}

Matrix SampleCurvature::m_matrices() const {
  const Index m = net.outputs;
  Matrix all(m * m, count());
  for (Index i = 0; i < count(); ++i) {
    for (Index k = 0; k < m; ++k) {
      add_scaled(all.column(i).subspan(k * m, m), -q(k, i), q.column(i));
      all(k + k * m, i) += mu(k, i) + bend(k, i);
    }
  }
  return all;
}

}  // namespace shallow
