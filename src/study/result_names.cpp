#include <algorithm>

#include "study/review.hpp"

namespace shallow {
namespace {

using Words = std::vector<std::string>;

/// Each word of the first list followed by each of the second, and so on.
Words all_joined(const std::vector<Words>& lists) {
  Words names{""};
  for (const Words& endings : lists) {
    Words longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  return names;
}

/// What each measure may write in a study. A test holds this against real analyses, both ways.
std::multimap<std::string, Words> analysis_names() {
  const Words arrays{"W", "V"};
  const Words fishers{"gauss_newton", "empirical_fisher"};
  const Words ends = all_joined({{".largest", ".smallest"}, {"", "_residuals"}});
  const Words lists{".nodes", ".weights", ".below", ".above"};
  return {
      {"gradient", all_joined({{"gradient."},
                               {"norm", "difference_error", "sample", "radius", "lipschitz",
                                "lipschitz_bound", "lipschitz_proven", "kink_distance"}})},
      {"gradient",
       all_joined({{"gradient."}, {"sample", "batch"}, {"_rank.", "_singular_values."}, arrays})},
      {"sharpness", {"hessian.largest", "hessian.largest_residuals"}},
      {"hessian", all_joined({{"hessian", "hessian.layers.W", "hessian.layers.V",
                               "hessian.layers.b", "hessian.layers.c"},
                              ends})},
      {"hessian",
       all_joined({{"hessian."}, {"norm", "trace", "trace_error", "lower_bound", "upper_bound"}})},
      {"density",
       all_joined({{"density", "density.gauss_newton", "density.empirical_fisher"}, lists})},
      {"density", all_joined({{"density."}, {"bulk_edge", "share_below", "share_above"}})},
      {"kronecker", all_joined({{"kronecker."},
                                {"WW", "VV", "WV", "WV_layerwise"},
                                {".sample", ".sum"},
                                {"", "_error"}})},
      {"kronecker", {"kronecker.sample"}},
      {"fisher", all_joined({fishers, ends})},
      {"fisher", all_joined({fishers, {".trace", ".trace_error", ".upper_bound"}})},
      {"fisher", all_joined({{"fisher."}, fishers, {"_distance", "_distance_error"}})},
      {"convexity", all_joined({{"convexity.", "convexity.reduced_"},
                                {"smallest", "negative_directions", "flat_directions"}})},
      {"convexity",
       all_joined({{"convexity."},
                   {"tried_directions", "tried_curving_down", "tried_falling", "flat_threshold",
                    "symmetries", "radius", "ball_smallest", "positive_definite"}})},
      {"pl", all_joined({{"pl."},
                         {"h_inf", "gap", "finite", "radius", "ratio", "ratio_linear", "ball_ratio",
                          "ball_ratio_linear", "ratio_bound", "tangent_kernel_smallest",
                          "sampled_losses", "sampled_gradient_norms"}})},
      {"stationarity", all_joined({{"stationarity."},
                                   {"goldstein", "goldstein_norm", "goldstein_points",
                                    "near_approximate", "near_approximate_norm",
                                    "near_approximate_distance", "kinks", "radius", "epsilon"}})},
      {"optimality", all_joined({{"optimality."},
                                 {"lower_bound", "least_found", "gap", "least_gap", "units",
                                  "boxes", "too_narrow"}})}};
}

}  // namespace

std::set<std::string> result_names(const Words& columns, const Words& measures) {
  std::set<std::string> names{"converged",  "finished",      "stalled",       "diverged",
                              "collapsed",  "h_best",        "h_inf",         "steps",
                              "epochs",     "index",         "dead_units",    "dead_outputs",
                              "parameters", "train_seconds", "ranks",         "threads",
                              "busy_ranks", "evaluations",   "format_version"};
  const auto add = [&](const Words& more) { names.insert(more.begin(), more.end()); };
  add(all_joined({{"rank0_seconds."}, {"broadcast", "compute", "reduce", "update"}}));
  add({"split.samples", "split.units", "most_bytes_of_a_rank.sent",
       "most_bytes_of_a_rank.received"});
  add(all_joined({{"", "first.", "middle.", "last.", "min.", "max."}, columns}));
  if (names.contains("test_loss") && !names.contains("test_accuracy")) add({"test_rmse"});
  for (const auto& [measure, written] : analysis_names()) {
    if (std::ranges::count(measures, measure) > 0) add(written);
  }
  return names;
}

}  // namespace shallow
