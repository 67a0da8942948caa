#pragma once

#include "parallel/service.hpp"
#include "shallow/optimum/optimum.hpp"

namespace shallow {

/// What a search for the optimum ended with.
struct ProvenOptimum {
  Bracket bracket;
  Weights weights;
};

/// For a bound that other work is measured against: tighter than a search's default, and sooner
/// given up.
constexpr OptimumSettings yardstick_settings{.gap = 1e-6, .patience = 30};

/// Lets rank 0 begin searches in which all ranks take part. Every rank builds one.
class SearchHost {
 public:
  SearchHost(const Network& network, const Processors& processors);

  const Network& network() const { return network_; }
  /// Ends the search before it.
  OptimumSearch& begin(const OptimumSettings& settings);

 private:
  OptimumSearch& join(const OptimumSettings& settings);

  const Network& network_;
  Processors processors_;
  Service<OptimumSettings> service_;
  std::optional<OptimumSearch> search_;
};

/// The optimum of a network's problem. A process searches once for each problem, and threads that
/// ask for the same one wait for it. `watch` is called between steps. If it returns false, the
/// search ends with the bounds so far, which are not kept.
std::shared_ptr<const ProvenOptimum> proven_optimum(
    SearchHost& host, const OptimumSettings& settings,
    const std::function<bool(const OptimumSearch&)>& watch);

}  // namespace shallow
