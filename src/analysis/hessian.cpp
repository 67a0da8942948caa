#include <fmt/format.h>

#include "analysis/measures.hpp"
#include "analysis/submatrix.hpp"
#include "analysis/zeros.hpp"

namespace shallow {
namespace {

/// H_bb and H_cc, unless that pass would cost more than the products that it saves.
Matrices bias_blocks(Landscape& at) {
  const Architecture& net = at.network()->architecture();
  const bool pays = net.width <= at.settings().dense_up_to && net.outputs <= 64 &&
                    net.outputs * net.width <= 32 * net.inputs;
  if (!net.bias || at.is_small() || !pays) return {};
  Matrices blocks = at.moment(Moment::bias_blocks);
  for (Matrix& block : blocks) {
    for (Index i = 0; i < block.rows; ++i) block(i, i) += at.weight_decay();
  }
  return blocks;
}

Spectrum ends_of_layer(Landscape& at, const Block& block, const Matrices& of_biases) {
  if (at.is_small()) return spectrum(submatrix(at.dense(Curvature::hessian), block, block));
  if (!of_biases.empty() && (block.name == "b" || block.name == "c"))
    return spectrum(of_biases[block.name == "b" ? 0 : 1]);
  const bool ends_at_zero = is_known_to_end_at_zero(at, block);
  Spectrum ends = at.ends_of(Curvature::hessian, block,
                             {.smallest = ends_at_zero ? 0 : 1, .products = at.budget(5)});
  if (ends_at_zero) ends.smallest = {{.value = at.weight_decay(), .converged = true}};
  return ends;
}

void measure_layers(Landscape& at, Findings& found) {
  const Matrices of_biases = bias_blocks(at);
  for (const auto& block : at.network()->architecture().blocks()) {
    const Spectrum ends = ends_of_layer(at, block, of_biases);
    found.set("hessian.layers." + std::string(block.name), ends);
    found.say(fmt::format("The block of {} alone runs from {} to {}.", block.name,
                          to_text(mark_smallest(ends)), to_text(mark_largest(ends))));
  }
}

void measure_hessian(Landscape& at, Findings& found) {
  const Spectrum& ends = at.ends(Curvature::hessian);
  const Estimate trace = at.trace(Curvature::hessian);
  found.set("hessian", ends);
  found.set("hessian.norm", mark_norm(ends));
  found.set("hessian.trace", trace);
  found.say(fmt::format("Largest: {}.", to_text(mark_largest(ends))));
  found.say(fmt::format("Smallest: {}.", to_text(mark_smallest(ends))));
  found.say(fmt::format("The trace is {}.", to_text(trace)));
  if (!at.network()) return;

  const Vector& total = at.totals().front().values;
  const double low = at.weight_decay() - total[most_below_gauss_newton];
  const double high = at.weight_decay() + at.gauss_newton_bound() + total[most_above_gauss_newton];
  found.set("hessian.lower_bound", Marked{low, Certainty::lower_bound});
  found.set("hessian.upper_bound", Marked{high, Certainty::upper_bound});
  found.say(fmt::format("The analytic bounds put all eigenvalues in [{:.4g}, {:.4g}].", low, high));
  measure_layers(at, found);
  if (at.has_kinks()) found.say("All this holds between ReLU's kinks, and not across them.");
}

}  // namespace

Measure hessian_measure() {
  return {"hessian", "What are the Hessian's eigenvalues?", false,
          [](const Landscape& at) { return spectral_demand(at, 2.9); }, measure_hessian};
}

}  // namespace shallow
