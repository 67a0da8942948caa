#include "shallow/optimum/optimum.hpp"

#include "optimum/quest.hpp"
#include "shallow/core/error.hpp"

namespace shallow {

std::optional<std::string> obstacle_to_proof(const Architecture& architecture,
                                             const NetworkSettings& settings) {
  if (!(settings.weight_decay > 0)) {
    return "the proof needs weight decay, without which a wide enough network simply fits the "
           "rows; give --weight-decay a positive value, such as 0.01";
  }
  if (architecture.model != Model::mlp && architecture.model != Model::two_layer) {
    return "the proof needs outputs that are sums of units; use --model mlp or --model two-layer";
  }
  if (architecture.activation != Activation::relu) {
    return "the proof needs units that can be rescaled without changing the network; use "
           "--activation relu";
  }
  if (!architecture.is_plain()) return "the proof does not cover --output-scale or --centered";
  if (architecture.freeze_output)
    return "the proof needs both layers to train; drop --freeze-output";
  return std::nullopt;
}

void require_provable(const Architecture& architecture, const NetworkSettings& settings) {
  if (const auto obstacle = obstacle_to_proof(architecture, settings)) throw InputError(*obstacle);
}

OptimumSearch::OptimumSearch(const Architecture& architecture, const Dataset& data,
                             const NetworkSettings& network, const OptimumSettings& settings,
                             const Processors& processors) {
  require_provable(architecture, network);
  if (std::isnan(settings.gap) || settings.gap < 0 || settings.gap >= 1)
    throw InputError("the gap must lie in [0, 1)");
  if (settings.nodes.value_or(0) < 0) throw InputError("the number of nodes cannot be negative");
  quest_ = std::make_unique<Quest>(architecture, data, network, settings, processors);
}

OptimumSearch::~OptimumSearch() = default;

void OptimumSearch::start_from(const Weights& weights) {
  const Architecture& shape = quest_->architecture;
  if (weights.W.columns != shape.inputs || weights.V.rows != shape.outputs) {
    throw InputError("the weights belong to another architecture");
  }
  quest_->start_from(to_mixture(weights, shape.bias, shape.output_scale()));
}

std::optional<Stop> OptimumSearch::advance(const std::function<bool()>& halted) {
  if (auto stop = quest_->stop()) return stop;
  quest_->workers.halted = halted;
  try {
    quest_->step();
  } catch (const Halted&) {
    return std::nullopt;
  }
  return quest_->stop();
}

Stop OptimumSearch::finish() {
  while (true) {
    if (const auto stop = advance()) return *stop;
  }
}

std::optional<Stop> OptimumSearch::stop() const { return quest_->stop(); }

Index OptimumSearch::steps() const { return quest_->now.steps; }

Bracket OptimumSearch::bracket() const {
  const QuestState& now = quest_->now;
  return {now.loss, now.lower_bound, std::ssize(now.best.units), now.boxes, now.units_needed};
}

std::string OptimumSearch::activity() const { return quest_->activity(); }

double OptimumSearch::covered() const {
  const std::optional<Proof>& proof = quest_->now.proof;
  return proof ? proof->covered : 0;
}

Architecture OptimumSearch::architecture() const {
  Architecture shape = quest_->architecture;
  if (shape.model == Model::mlp) shape.width = std::max<Index>(1, bracket().units);
  return shape;
}

Weights OptimumSearch::weights() const {
  const Architecture shape = architecture();
  return to_weights(quest_->now.best, shape, shape.output_scale());
}

State OptimumSearch::state() const { return saved(quest_->now); }

void OptimumSearch::restore(const State& state) { quest_->now = restored(state, quest_->problem); }

}  // namespace shallow
