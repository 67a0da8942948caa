#include "optimum/proven.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <mutex>

namespace shallow {
namespace {

std::string problem_key(const Network& network, const OptimumSettings& settings) {
  const Dataset& data = network.data();
  XXH64_hash_t hash = XXH3_64bits(data.stored_bytes().data(), data.stored_bytes().size());
  const auto add = [&](const auto& items) {
    hash = XXH3_64bits_withSeed(items.data(), std::span(items).size_bytes(), hash);
  };
  if (data.is_compressed()) add(data.starts);
  add(data.scaling.offset);
  add(data.scaling.factor);
  add(data.labels);
  add(data.targets.values);
  const Architecture& shape = network.architecture();
  const NetworkSettings& objective = network.settings();
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", hash, data.scaling.unit_norm,
                     shape.bias, shape.outputs, shape.model == Model::two_layer ? shape.width : 0,
                     static_cast<int>(objective.loss), static_cast<int>(objective.reduction),
                     objective.weight_decay, settings.gap, settings.nodes.value_or(-1),
                     settings.patience, settings.seed);
}

struct Remembered {
  std::mutex searching;
  std::shared_ptr<const ProvenOptimum> result;
};

Remembered& remembered(const std::string& key) {
  static std::mutex mutex;
  static std::map<std::string, Remembered> all;
  const std::lock_guard lock(mutex);
  return all[key];
}

}  // namespace

SearchHost::SearchHost(const Network& network, const Processors& processors)
    : network_(network),
      processors_(processors),
      service_(processors.ranks, std::bind_front(&SearchHost::join, this)) {}

OptimumSearch& SearchHost::join(const OptimumSettings& settings) {
  return search_.emplace(network_.architecture(), network_.data(), network_.settings(), settings,
                         processors_);
}

OptimumSearch& SearchHost::begin(const OptimumSettings& settings) {
  OptimumSearch& search = join(settings);
  service_.call(settings, processors_.ranks ? processors_.ranks->size() : 1);
  return search;
}

std::shared_ptr<const ProvenOptimum> proven_optimum(
    SearchHost& host, const OptimumSettings& settings,
    const std::function<bool(const OptimumSearch&)>& watch) {
  const Network& network = host.network();
  require_provable(network.architecture(), network.settings());
  Remembered& known = remembered(problem_key(network, settings));
  const std::lock_guard lock(known.searching);
  if (known.result) return known.result;
  OptimumSearch& search = host.begin(settings);
  bool is_over = false;
  while (!is_over && watch(search)) is_over = search.advance().has_value();
  auto result =
      std::make_shared<const ProvenOptimum>(ProvenOptimum{search.bracket(), search.weights()});
  if (is_over) known.result = result;
  return result;
}

}  // namespace shallow
