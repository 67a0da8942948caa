#include "run/optimum_run.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "io/csv.hpp"
#include "options/table.hpp"
#include "parallel/interruption.hpp"
#include "report/figure.hpp"
#include "run/folder.hpp"
#include "run/problem.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

Settings optimum_settings(const Options& options) {
  Settings settings = to_settings(options);
  std::erase_if(settings, [](const auto& setting) { return !concerns_optimum(setting.first); });
  return settings;
}

Options resolved_for_optimum(const Options& given, const Data& data) {
  if (given.is_population()) {
    throw InputError("the proof needs samples, which population has not; its optimum is known");
  }
  Options options = parse_options(optimum_settings(given));
  note_data_choices(options, data);
  options.gap = given.gap.value_or(OptimumSettings().gap);
  options.log_every = given.log_every.value_or(1);
  return options;
}

OptimumSettings search_settings(const Options& options) {
  OptimumSettings settings{.nodes = options.nodes, .seed = options.network.seed};
  settings.gap = options.gap.value_or(settings.gap);
  if (options.max_time || options.steps) settings.patience = 1e9;  // The user has set a budget.
  return settings;
}

}  // namespace

bool concerns_optimum(const std::string& option) {
  static const std::set<std::string> others{"gap",  "nodes",     "steps",           "max-time",
                                            "seed", "log-every", "checkpoint-every"};
  const Group group = find_option(option).group;
  return group == Group::data || (group == Group::model && !option.starts_with("init")) ||
         others.contains(option);
}

bool concerns_training(const std::string& option) { return option != "gap" && option != "nodes"; }

void keep_stored_width(TrainRequest& request) {
  if (!request.resume || !request.out || !holds_run(*request.out)) return;
  const Options stored = stored_options(*request.out);
  if (stored.model == Model::mlp) request.settings["width"] = std::to_string(stored.width);
}

OptimumRun::OptimumRun(const Options& options, const Data& data, const Processors& processors)
    : Solver(resolved_for_optimum(options, data), data, processors),
      objective_{.loss = options.loss_for(data.train.classes),
                 .reduction = options.network.reduction,
                 .weight_decay = options.network.weight_decay},
      search_(shaped(options_, data.train.columns, options_.width,
                     output_count(data.train, objective_.loss)),
              data.train, objective_, search_settings(options_), processors) {
  budget_ = options.steps.value_or(Index{1} << 53);
}

Settings OptimumRun::settings() const { return optimum_settings(options_); }

const std::vector<std::string>& OptimumRun::columns() const {
  static const std::vector<std::string> names{"step", "seconds", "loss",  "lower_bound",
                                              "gap",  "width",   "units", "boxes"};
  return names;
}

void OptimumRun::begin(const State* checkpoint) {
  if (checkpoint != nullptr) search_.restore(*checkpoint);
  architecture_ = search_.architecture();
}

std::optional<Stop> OptimumRun::advance(Index until) {
  if (step() >= budget_) {
    return search_.stop().value_or(
        Stop{Status::finished, fmt::format("took all {} steps", step())});
  }
  std::optional<Stop> stop;
  while (!stop && step() < until && !is_interrupted()) stop = search_.advance(is_interrupted);
  architecture_ = search_.architecture();
  return stop;
}

const Vector& OptimumRun::measure(double seconds) {
  const Bracket bracket = search_.bracket();
  const auto number = [](Index count) { return static_cast<double>(count); };
  return row_ = {number(step()),        seconds,
                 bracket.loss,          bracket.lower_bound,
                 bracket.gap(),         number(architecture_.width),
                 number(bracket.units), number(bracket.boxes)};
}

void OptimumRun::conclude(Stop& stop, nlohmann::ordered_json& summary) {
  if (stop.status == Status::finished) stop = search_.stop().value_or(stop);
  options_.width = architecture_.width;
  const Bracket bracket = search_.bracket();
  summary.update({{"loss", bracket.loss},
                  {"lower_bound", bracket.lower_bound},
                  {"gap", bracket.gap()},
                  {"width", architecture_.width},
                  {"units", bracket.units},
                  {"boxes", bracket.boxes}});
  const auto evaluate = [&](const Dataset& rows) {
    return Network::create(architecture_, search_.weights(), rows, objective_,
                           {processors().threads})
        ->evaluate(theta());
  };
  const Evaluation train = evaluate(data().train);
  summary["data_loss"] = train.data_loss;
  if (data().train.classes > 0) summary["accuracy"] = train.accuracy;
  if (data().test.rows == 0) return;
  const Evaluation test = evaluate(data().test);
  summary["test_loss"] = test.mean_loss;
  if (data().test.classes > 0) summary["test_accuracy"] = test.accuracy;
}

Weights OptimumRun::weights(ConstSpan theta) const {
  Weights all(architecture_);
  all.assign(architecture_, theta);
  return all;
}

std::optional<std::string> plot_bracket(const std::filesystem::path& run_folder) {
  const CsvFile log = read_csv(run_folder / "log.csv");
  const Vector seconds = log.numbers("seconds");
  const Panel bounds{.x = {"seconds", true},
                     .y = {"loss"},
                     .series = {{"best network", seconds, log.numbers("loss")},
                                {"proven lower bound", seconds, log.numbers("lower_bound")}}};
  const Panel gap{.x = {"seconds", true},
                  .y = {"gap, as a share of the loss", true},
                  .series = {{"", seconds, log.numbers("gap")}}};
  return draw({.panels = {bounds, gap}}, run_folder / "convergence");
}

}  // namespace shallow
