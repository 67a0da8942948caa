#include "cli/banner.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/console.hpp"
#include "io/text.hpp"
#include "kernels/activation.hpp"
#include "kernels/processor.hpp"
#include "options/table.hpp"
#include "parallel/ranks.hpp"
#include "report/number_text.hpp"

namespace shallow {
namespace {

std::string objective_formula(const Options& options, const Architecture& net) {
  if (options.is_population()) return "h = ½ E(Σᵢ relu(wᵢ·x) - Σⱼ relu(xⱼ))² for x ~ N(0, I)";
  const char* sigma = activation_names.at(static_cast<std::size_t>(net.activation));
  std::string f = fmt::format("{}(Wx{})", sigma, net.bias ? " + b" : "");
  if (net.model != Model::neuron) {
    f = fmt::format("V {}{}{}", f, net.model == Model::two_layer ? " / √p" : "",
                    net.bias ? " + c" : "");
  }
  if (net.model == Model::two_activation) f = fmt::format("{}({})", sigma, f);
  if (net.centered) f += " - that at the start";
  if (net.gain != 1) f = fmt::format("{}({})", net.gain, f);
  constexpr std::array losses{"½‖y - f‖²", "-log softmax(f)[y]", "log(1 + exp(-yf))"};
  const double decay = options.network.weight_decay;
  return fmt::format("h = {} of {}{}, f = {}",
                     options.network.reduction == Reduction::sum ? "sum" : "mean",
                     losses.at(static_cast<std::size_t>(options.loss.value_or(Loss::l2))),
                     decay > 0 ? fmt::format(" + {}‖θ‖²/2", decay) : "", f);
}

std::string settings_in(const Settings& settings, Group group) {
  std::vector<std::string> shown;
  for (const Option& option : option_table()) {
    const auto found = settings.find(option.name);
    if (option.group == group && found != settings.end())
      shown.push_back(option.name + "=" + found->second);
  }
  return fmt::to_string(fmt::join(shown, " "));
}

std::string scaling_of(const Data& data) {
  const auto changes = [](const Scaling& scaling) {
    return std::ranges::any_of(scaling.factor, [](double factor) { return factor != 1; });
  };
  std::string inputs = changes(data.encoding.inputs) ? "divided by 255" : "as given";
  if (data.scale == Scale::standardize) inputs = "standardised";
  if (data.scale == Scale::mixed) inputs = "standardised, apart from columns of 0 and 1";
  if (data.scale == Scale::nonzeros)
    inputs = fmt::format("times {}, so that nonzeros are about 1", data.encoding.inputs.factor[0]);
  if (data.scale == Scale::unit_norm) inputs = "divided by their row's length";
  const bool standard_targets = data.scale == Scale::standardize || data.scale == Scale::mixed ||
                                changes(data.encoding.targets);
  if (data.train.classes > 0 || !standard_targets) return "inputs " + inputs;
  return "inputs " + inputs + "; targets standardised, so the loss is in units of their variance";
}

std::optional<std::string> unreachable_targets(const Network& network) {
  const Architecture& net = network.architecture();
  const Activation last = net.last_activation();
  if (net.centered) return std::nullopt;  // Each row has its own range.
  Vector reach = activate(last, Vector{last == Activation::square ? 0 : -1e30, 1e30}).value;
  for (double& end : reach) end *= std::abs(end) < 1e29 ? net.gain : 1;
  const double low = std::abs(reach[0]) < 1e-9 ? 0 : reach[0];
  if (low < -1e29) return std::nullopt;
  const std::string outputs =
      fmt::format("the outputs pass through {}, so they stay {}",
                  activation_names.at(static_cast<std::size_t>(last)),
                  reach[1] > 1e29 ? fmt::format("at or above {}", low)
                                  : fmt::format("between {} and {}", low, reach[1]));
  if (network.settings().loss != Loss::l2) {
    if (reach[1] > 1e29 && network.settings().loss == Loss::cross_entropy) return std::nullopt;
    return outputs + " and this loss cannot reach 0; --model mlp or --loss l2 can";
  }
  const Vector& y = network.data().targets.values;
  if (y.empty()) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(y);
  if (least >= low && most <= reach[1]) return std::nullopt;
  return fmt::format("{}, but the targets run from {:.4g} to {:.4g}; --model mlp can reach them",
                     outputs, least, most);
}

std::string split_in_words(RankPlan plan, const Ranks& ranks) {
  std::string text = "one rank computes";
  if (plan.groups > 1) text = fmt::format("{} ranks share the samples", plan.groups);
  if (plan.parts > 1) text = fmt::format("{} ranks share the hidden units", plan.parts);
  if (plan.groups > 1 && plan.parts > 1)
    text = fmt::format("{} groups share the samples, and in each {}", plan.groups, text);
  if (plan.ranks() == ranks.size()) return text;
  return fmt::format(
      "{}; the other {} would not speed up a step {}", text, ranks.size() - plan.ranks(),
      ranks.oversubscribed() ? "on " + count_text(ranks.node_cores(), "core")
                             : "of this size, but `trainer study` gives each whole runs");
}

}  // namespace

std::optional<std::string> core_advice(const Ranks& ranks) {
  if (ranks.unused_cores() == 0) return std::nullopt;
  return fmt::format("the launcher's binding leaves {} unused; add `--bind-to none` to mpirun",
                     count_text(ranks.unused_cores(), "core"));
}

void print_banner(const Solver& run, const Ranks& ranks) {
  const Options& options = run.options();
  const Architecture& net = run.architecture();
  Settings settings = run.settings();
  const Data& data = run.data();
  const auto line = [](const std::string& label, const std::string& text) {
    if (!text.empty()) say(fmt::format("{:<10} {}", label, text));
  };
  line("Objective", objective_formula(options, net));
  std::string sizes = fmt::format("{}, {}, {}, {}", count_text(net.inputs, "input"),
                                  count_text(net.width, "unit"), count_text(net.outputs, "output"),
                                  count_text(net.parameter_count(), "parameter"));
  if (options.gap && net.model == Model::mlp) {
    sizes = fmt::format("{}, any width, {}", count_text(net.inputs, "input"),
                        count_text(net.outputs, "output"));
    settings.erase("width");
  }
  if (data.train.rows > 0) sizes += "; " + count_text(data.train.rows, "row");
  if (data.test.rows > 0) sizes += fmt::format(" and {} held out", data.test.rows);
  line("Sizes", sizes);
  if (options.data.target.empty() && data.encoding.table_width > 0) {
    const auto& names = data.encoding.target_names;
    line("Target", fmt::format("the last column{}; --target names another",
                               names.empty() ? "" : ", " + in_quotes(names)));
  }
  if (names_a_path("data", options.data.source)) line("Scale", scaling_of(data));
  for (const Group group : {Group::data, Group::model, Group::optimiser, Group::stopping})
    line(to_string(group), settings_in(settings, group));
  line("Computing", fmt::format("{}; {} × {}, {}", settings_in(settings, Group::computing),
                                count_text(ranks.size(), "rank"),
                                count_text(ranks.threads(), "thread"), instruction_set()));

  for (const std::string& note : data.notes) say("note: " + note);
  if (const auto note = core_advice(ranks)) say("note: " + *note);
}

void print_banner(const Training& run, const Ranks& ranks) {
  print_banner(static_cast<const Solver&>(run), ranks);
  const Network* network = run.problem().network();
  if (network == nullptr) return;
  if (ranks.size() > 1) say("Split      " + split_in_words(run.rank_plan(), ranks));
  if (const auto note = unreachable_targets(*network)) say("note: " + *note);
}

}  // namespace shallow
