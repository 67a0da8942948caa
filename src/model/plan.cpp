#include "model/plan.hpp"

#include <algorithm>

#include "core/buffer.hpp"

namespace shallow {
namespace {

// Costs are in multiply-adds of one large product. A gradient has two such products, and a core
// gets through this many of both in a second, in float32.
constexpr double cost_a_second = 5e10;
constexpr double least_work_of_thread = 1e5;           // Starting and joining it takes 2 µs.
constexpr Index least_parameters_of_thread = 1 << 15;  // Copying them takes as long as that start.
constexpr double gather_cost = 6;                      // To fetch, scale and mark one input.
constexpr double addition_cost = 20;  // For one number of two gradients, from another core's cache.
constexpr double update_cost = 5;     // To apply a rule to one weight, or to pack it.

constexpr Link within_node{1.5e-6, 3e-11};  // From one core's cache to another's.
constexpr double switch_seconds = 1e-5;     // Until a rank that shares its core gets it back.
constexpr double equally_fast = 1.03;       // The predictions tell plans no closer apart.
constexpr double slightly_slower = 1.1;

/// A rank of the first `ranks` sends so many messages and bytes, and waits for as many.
double exchange_seconds(const Cluster& cluster, int ranks, double messages, double bytes) {
  const bool far = ranks > cluster.near_ranks;
  const Link& link = far ? cluster.link : within_node;
  const bool crowded = std::min(ranks, cluster.near_ranks) * cluster.threads > cluster.node_cores;
  // Each further message takes about half a latency of the rank's time, and a node has one link.
  return link.latency * (1 + messages) / 2 + (crowded ? switch_seconds : 0) +
         bytes * link.seconds_a_byte * (far ? cluster.near_ranks : 1);
}

Index pass_samples(const Tiling& tiling) {
  // A longer pass saves adding gradients, but that pays only while they outweigh its inputs.
  return std::clamp(tiling.architecture.width, most_samples_of_pass / 2, most_samples_of_pass);
}

}  // namespace

double step_seconds(const Tiling& tiling, Index samples, bool for_rule, const Cluster& cluster,
                    RankPlan plan) {
  const auto [groups, parts] = plan;
  const Index blocks = ceil_divide(samples, tiling.block);
  const Index own = std::min(samples, ceil_divide(blocks, groups) * tiling.block);
  const Index slabs = tiling.layout.all_slabs().size();
  const double number = static_cast<double>(cache_line) / tiling.per_cache_line;
  const double model = number * tiling.layout.size();
  const double swept = tiling.layout.size() / static_cast<double>(for_rule ? plan.ranks() : 1);
  const double cost = plan_threads(tiling, own, ceil_divide(slabs, parts), cluster.threads).cost +
                      update_cost * swept / cluster.threads;
  const Index turns = ceil_divide(
      Index{std::min(plan.ranks(), cluster.near_ranks)} * cluster.threads, cluster.node_cores);
  double seconds = cost * number / sizeof(float) / cost_a_second * turns;
  if (plan.ranks() == 1) return seconds;

  const auto exchange = [&](int ranks, double messages, double bytes) {
    return exchange_seconds(cluster, ranks, messages, bytes * (1 - 1.0 / (messages + 1)));
  };
  seconds +=
      2 * exchange(plan.ranks(), plan.ranks() - 1, for_rule ? 0 : model);  // To and from rank 0.
  if (groups > 1) seconds += 2 * exchange(groups, groups - 1, model / parts);
  if (parts > 1) {
    const double passes = ceil_divide(own, pass_samples(tiling));
    seconds += passes * exchange(plan.ranks(), parts - 1,
                                 number * own / passes * tiling.architecture.outputs * slabs);
  }
  return seconds;
}

RankPlan plan_ranks(const Tiling& tiling, Index samples, bool for_rule, const Cluster& cluster) {
  const auto at_most = [](Index wanted, int ranks) {
    return static_cast<int>(std::clamp<Index>(wanted, 1, ranks));
  };
  const int max_groups = at_most(samples / tiling.block, cluster.ranks);
  const bool is_neuron = tiling.architecture.model == Model::neuron;
  const int max_parts = at_most(is_neuron ? 1 : tiling.layout.all_slabs().size(), cluster.ranks);
  if (tiling.settings.split == Split::samples) return {max_groups, 1};
  if (tiling.settings.split == Split::units)
    return {std::min(max_groups, cluster.ranks / max_parts), max_parts};

  std::vector<std::pair<double, RankPlan>> plans;  // Those with the most groups first.
  for (int groups = max_groups; groups > 0; --groups) {
    for (int parts = 1; parts <= std::min(max_parts, cluster.ranks / groups); ++parts) {
      plans.emplace_back(step_seconds(tiling, samples, for_rule, cluster, {groups, parts}),
                         RankPlan{groups, parts});
    }
  }
  const auto seconds = &decltype(plans)::value_type::first;
  const double least = std::ranges::min(plans, {}, seconds).first;
  // Ranks that outnumber the cores cannot gain. They were started to see them all compute.
  const bool crowded = cluster.near_ranks * cluster.threads > cluster.node_cores;
  if (crowded && max_groups == cluster.ranks && plans.front().first <= slightly_slower * least)
    return plans.front().second;
  return std::ranges::find_if(
             plans, [&](double own) { return own <= equally_fast * least; }, seconds)
      ->second;
}

/// Few groups of many threads gather the same inputs many times; many groups add many gradients.
ThreadPlan plan_threads(const Tiling& tiling, Index samples, Index slabs, Index available) {
  const Index blocks = ceil_divide(samples, tiling.block);
  const double slab_cost = tiling.unit_cost() * tiling.layout.slabs().front().width;
  const double row_cost =
      gather_cost * tiling.features * (tiling.data.is_compressed() ? tiling.density : 1);
  // However few the samples, a table's gradient has a number to write and apply for each weight.
  const Index swept = tiling.data.is_compressed() ? 0 : tiling.layout.extent({0, slabs}).size();
  const double work = samples * (slabs * slab_cost + row_cost) + update_cost * swept;
  const auto threads =
      static_cast<Index>(std::clamp<double>(work / least_work_of_thread, 1, available));
  const Index max_groups =
      slabs < tiling.layout.all_slabs().size() ? 1 : std::clamp<Index>(blocks, 1, threads);

  ThreadPlan best{.cost = std::numeric_limits<double>::infinity()};
  for (Index groups = 1; groups <= max_groups; ++groups) {
    const Index size = std::min(threads / groups, slabs);
    const Index own = std::min(samples, ceil_divide(blocks, groups) * tiling.block);
    const double cost = own * (ceil_divide(slabs, size) * slab_cost + row_cost) +
                        (groups > 1 ? addition_cost * tiling.layout.size() : 0);
    if (cost < best.cost) best = {groups, size, cost};
  }
  return best;
}

Index plan_sweep(Index parameters, Index available) {
  return std::clamp<Index>(parameters / least_parameters_of_thread, 1, available);
}

bool fits_one_pass(const Tiling& tiling, Range blocks) {
  return blocks.size() == 1 || blocks.size() * tiling.block <= pass_samples(tiling);
}

}  // namespace shallow
