#include <fmt/format.h>

#include "analysis/measures.hpp"
#include "optimum/proven.hpp"

namespace shallow {
namespace {

/// In many dimensions the search may miss what a long run found. New units may still improve that.
ProvenOptimum with_units_added(const Landscape& at, ProvenOptimum known) {
  const Network& network = *at.network();
  OptimumSearch search(network.architecture(), network.data(), network.settings(), {.nodes = 0},
                       {at.settings().threads});
  search.start_from(network.weights(at.theta()));
  for (int step = 0; step < 2; ++step) {
    at.settings().watch(search);
    search.advance();
  }
  if (Bracket found = search.bracket(); found.loss < known.bracket.loss) {
    found.lower_bound = known.bracket.lower_bound;
    found.boxes = known.bracket.boxes;
    return {found, search.weights()};
  }
  return known;
}

void keep_better_network(const Weights& weights, bool bias, Findings& found) {
  auto& archive = found.archives["better_network"];
  archive["W"] = weights.W;
  archive["V"] = weights.V;
  if (!bias) return;
  archive["b"] = weights.b.values;
  archive["c"] = weights.c.values;
}

void measure_optimality(Landscape& at, Findings& found) {
  const Architecture& shape = at.network()->architecture();
  if (const auto obstacle = obstacle_to_proof(shape, at.network()->settings())) {
    found.set("optimality.verdict", std::string("does not apply"));
    found.say(fmt::format("Nothing can be proven here: {}.", *obstacle));
    return;
  }
  const double tolerance = at.settings().gap;
  ProvenOptimum known = *at.settings().optimum_of(*at.network());
  const double gap = Bracket{at.loss(), known.bracket.lower_bound}.gap();
  const auto is_beaten = [&] { return known.bracket.loss < at.loss() * (1 - tolerance / 2); };
  if (gap > tolerance && !is_beaten()) known = with_units_added(at, known);

  const Bracket& bracket = known.bracket;
  const double least = std::min(bracket.loss, at.loss());
  found.set("optimality.lower_bound", Marked{bracket.lower_bound, Certainty::lower_bound});
  found.set("optimality.least_found", Marked{least, Certainty::upper_bound});
  found.set("optimality.gap", Marked{gap, Certainty::upper_bound});
  found.set("optimality.least_gap",
            Marked{Bracket{at.loss(), least}.gap(), Certainty::lower_bound});
  found.set("optimality.units", bracket.units_needed);
  found.set("optimality.boxes", bracket.boxes);
  found.set("optimality.too_narrow", bracket.units_needed > shape.width);
  found.say(fmt::format(
      "{} has h below {:.8g}. The least found is {:.8g}, and this one has {:.8g}.",
      shape.model == Model::mlp ? "No network of any width" : "No network of this width or more",
      bracket.lower_bound, least, at.loss()));
  if (gap <= tolerance) {
    found.set("optimality.verdict", std::string("within the gap"));
    found.say(
        fmt::format("So it is within the gap of the global optimum: (h - h*)/h ≤ {:.2g}.", gap));
    return;
  }
  if (is_beaten()) {
    found.set("optimality.verdict", std::string("not optimal"));
    keep_better_network(known.weights, shape.bias, found);
    found.say(
        fmt::format("So it is not optimal over all widths: better_network.npz, of width {}, is "
                    "lower by {:.3g}% of h.",
                    known.weights.W.rows, 100 * (1 - least / at.loss())));
  } else {
    found.set("optimality.verdict", std::string("between bounds"));
    found.say(
        fmt::format("The optimum is between these bounds, so (h - h*)/h ≤ {:.2g}. More --nodes, or "
                    "fewer inputs through --pca, narrow them.",
                    gap));
  }
  if (bracket.units_needed > shape.width) {
    found.say(fmt::format("With {} units it is too narrow to hold the best found, which has {}.",
                          shape.width, bracket.units_needed));
  }
}

}  // namespace

std::shared_ptr<const ProvenOptimum> AnalysisSettings::optimum_of(const Network& network) const {
  OptimumSettings chosen = yardstick_settings;
  chosen.gap = std::min(chosen.gap, gap / 10);
  chosen.nodes = nodes;
  SearchHost alone(network, {threads});
  return proven_optimum(host != nullptr ? *host : alone, chosen, [&](const OptimumSearch& search) {
    watch(search);
    return true;
  });
}

Measure optimality_measure() {
  return {"optimality", "How far is it from the global optimum?", true,
          [](const Landscape& at) {
            const Dataset& data = at.network()->data();
            return Demand{8.0 * data.rows * data.columns, 0, true};
          },
          measure_optimality};
}

}  // namespace shallow
