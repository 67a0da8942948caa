#include "run/defaults.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "core/range.hpp"
#include "io/text.hpp"
#include "model/sampler.hpp"
#include "model/used_inputs.hpp"
#include "shallow/analysis/spectrum.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

constexpr Index default_epochs = 10;
constexpr Index default_steps = 1000;

/// A table of some thousand rows needs this many epochs, and gets as many of them as fit in a few
/// seconds' multiply-adds.
constexpr double table_epochs = 200;
constexpr double table_cost = 5e10;

/// A row costs about an epoch, so there is one for every ten epochs, but at least 10 and at most
/// 100 in all; more than that share where they cost next to nothing.
Index default_log_interval(Index steps, Index epoch, double cost) {
  const double epochs = static_cast<double>(steps) / epoch;
  const double nearly_free = std::min(2e8 / (cost * epoch), epoch == 1 ? 100.0 : 20.0);
  const double rows =
      std::min(100.0, std::max({std::min(10.0, epochs), epochs / 10, nearly_free, 1.0}));
  const auto interval = std::max<Index>(1, static_cast<Index>(std::ceil(steps / rows - 1e-6)));
  return 2 * interval > epoch ? round_up(interval, epoch) : interval;
}

// One digit of the rate needs few rows and few products.
constexpr Index sampled_rows = 256;
constexpr Index power_iterations = 6;
constexpr Index trace_probes = 4;

/// For the Gauss-Newton matrix G. Gradient steps are stable while lr·λ_max(G) < 2, and with batches
/// of b rows and momentum μ, their noise is while lr·tr G/(b(1 - μ)) < 2. This adds the two.
double curvature_with_noise(const Options& options, const Network& network,
                            const SymmetricOperator& g) {
  Vector x = Random(0, Purpose::probe).normals(g.size);
  Vector product(g.size);
  for (Index k = 0; k < power_iterations; ++k) {
    scale(x, 1 / norm(x));
    g.multiply(x, product);
    std::swap(x, product);
  }
  const double curvature = norm(x) + network.weight_decay();
  if (network.steps_per_epoch() == 1 || options.method().needs_fisher) return curvature;
  const double momentum = options.method_option("momentum", 0);
  const double averaged_rows = network.batch() * std::max(1 - momentum, 1e-3);
  return curvature + estimate_trace(g, trace_probes).value / averaged_rows;
}

double effective_curvature(const Options& options, const Network& network, const Weights& weights) {
  NetworkSettings sample = network.settings();
  sample.batch = sampled_rows;
  sample.sampling = Sampling::shuffle;
  sample.seed = 0;
  const auto on_first_batch = [&](const Architecture& architecture, const Weights& at,
                                  const Dataset& data) {
    const auto probe = Network::create(architecture, at, data, sample);
    return curvature_with_noise(
        options, network,
        Batch(*probe, 0).curvature(Curvature::gauss_newton, at.to_theta(architecture)));
  };
  const Dataset& data = network.data();
  if (!data.is_compressed()) return on_first_batch(network.architecture(), weights, data);
  const UsedInputs used(network.architecture(), weights, data, Sampler(data.rows, sample).rows(0));
  return on_first_batch(used.architecture, used.weights, used.data);
}

/// Small weights grow, and curvature with them, so it is measured at weights of the usual size.
double starting_curvature(const Options& options, const Problem& problem) {
  const Initialization scheme =
      options.initialization().value_or(default_initialization(options.model));
  Weights usual = random_weights(problem.architecture(), scheme, 1, Random(0, Purpose::weights));
  scale_layers(usual, problem.architecture(), std::max(1.0, options.init_scale),
               std::max(1.0, options.init_scale_output.value_or(options.init_scale)));
  const double curvature = effective_curvature(options, *problem.network(), usual);
  if (options.initialization()) return curvature;
  return std::fmax(curvature, effective_curvature(options, *problem.network(), problem.start()));
}

double one_digit(double x, double otherwise) {
  return std::isnormal(x) ? parse_number(fmt::format("{:.0e}", x)).value_or(otherwise) : otherwise;
}

double default_rate(const Options& options, const Problem& problem) {
  const double usual = options.method_option("lr", 0);
  if (problem.network() == nullptr || options.method().ignores_scale) return usual;
  // Training sharpens most networks several times over. The large weights of `two-layer` move
  // little, and its classifiers flatten.
  double share = 0.25;
  if (options.model == Model::two_layer) share = problem.loss() == Loss::l2 ? 1 : 4;
  return one_digit(share / starting_curvature(options, problem), usual);
}

}  // namespace

double step_cost(const Problem& problem) {
  const Objective& objective = problem.objective();
  const double samples =
      problem.network() == nullptr
          ? problem.architecture().width
          : static_cast<double>(problem.network()->data().rows) / objective.steps_per_epoch();
  return (samples + 8) * (objective.size() + 200);
}

Index resolve_budget(Options& options, const Problem& problem) {
  const Index epoch = problem.objective().steps_per_epoch();
  if (!options.epochs && !options.steps && !options.max_time) {
    Index epochs = default_epochs;
    if (names_a_path("data", options.data.source)) {
      const double affordable = table_cost / (step_cost(problem) * epoch);
      epochs = static_cast<Index>(std::clamp<double>(affordable, epochs, table_epochs));
    }
    if (epochs * epoch >= default_steps) {
      options.epochs = epochs;
    } else {
      options.steps = default_steps;
    }
  }
  Index steps = options.steps.value_or(unlimited_steps);
  if (options.epochs && *options.epochs <= steps / epoch) steps = *options.epochs * epoch;
  if (options.log_every || options.log_per_decade) return steps;
  constexpr double cost_a_second = 2e10;  // Of one core, roughly.
  const double cost = step_cost(problem);
  const double in_time = options.max_time.value_or(INFINITY) * cost_a_second / cost;
  options.log_every =
      default_log_interval(static_cast<Index>(std::min<double>(steps, in_time)), epoch, cost);
  return steps;
}

Index next_row(const Options& options, Index step) {
  Index next = options.log_every ? round_up(step, *options.log_every) : unlimited_steps;
  if (!options.log_per_decade) return next;
  if (step <= 1) return step;
  const auto n = static_cast<double>(*options.log_per_decade);
  const auto at = [n](double k) { return static_cast<Index>(std::round(std::pow(10, k / n))); };
  double k = std::floor(n * std::log10(step - 1));
  while (at(k) < step) ++k;
  return std::min(next, at(k));
}

void resolve_method_options(Options& options, const Problem& problem) {
  OptionValues& values = options.method_options;
  if (options.leaves_open("lr")) values["lr"] = default_rate(options, problem);
  if (options.leaves_open("damping")) {
    const double usual = options.method_option("damping", 0);
    values["damping"] = one_digit(usual * starting_curvature(options, problem), usual);
  }
  if (options.leaves_open("cg-tolerance")) {  // A batch's own noise makes an exact solve pointless.
    values["cg-tolerance"] =
        problem.objective().steps_per_epoch() > 1 ? 0.1 : options.method_option("cg-tolerance", 0);
  }
}

}  // namespace shallow
