#include "analysis/zeros.hpp"

#include <algorithm>

namespace shallow {
namespace {

/// Then adding the same to every logit changes nothing.
bool logits_may_shift(const Network& network) {
  return network.settings().loss == Loss::cross_entropy && network.architecture().trains_output() &&
         network.architecture().output_activation() == Activation::identity;
}

}  // namespace

/// Each sample adds at most m to the rank, or 1 for the empirical Fisher. Where σ is homogeneous,
/// each unit can be rescaled without changing f.
Index known_zeros(const Network& network, Curvature kind) {
  if (kind == Curvature::hessian) return 0;
  const Architecture& net = network.architecture();
  const Index rank = network.data().rows * (kind == Curvature::gauss_newton ? net.outputs : 1);
  const bool has_symmetry =
      logits_may_shift(network) || (net.trains_output() && is_piecewise_linear(net.activation));
  return std::max(network.size() - rank, has_symmetry ? net.width : 0);
}

bool is_known_to_end_at_zero(Landscape& at, const Block& block) {
  const Network& network = *at.network();
  const Architecture& net = network.architecture();
  const bool is_hidden = block.name == "W" || block.name == "b";
  // Then the block is Gauss-Newton's.
  if (!is_piecewise_linear(is_hidden ? net.activation : net.output_activation())) return false;
  if (block.size() > network.data().rows * net.outputs) return true;
  if (!is_hidden) return logits_may_shift(network);
  const auto has_zero = [](const Matrix& sums) { return std::ranges::count(sums.values, 0) > 0; };
  const bool has_blank_input = block.name == "W" && has_zero(at.totals()[1]);
  return has_blank_input || has_zero(at.totals()[2]);
}

}  // namespace shallow
