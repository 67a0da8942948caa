#include "cli/train.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/banner.hpp"
#include "cli/console.hpp"
#include "cli/watched_folder.hpp"
#include "io/text.hpp"
#include "options/table.hpp"
#include "parallel/interruption.hpp"
#include "report/figure.hpp"
#include "run/optimum_run.hpp"
#include "study/folder.hpp"

namespace shallow {
namespace {

/// Of the log's last row, on the test rows if there are any. Empty without classes.
std::string last_accuracy(const Logbook& log) {
  if (const double share = log.last("test_accuracy"); !std::isnan(share)) {
    return fmt::format("  test {:.2f}%", 100 * share);
  }
  const double own = log.last("accuracy");
  return std::isnan(own) ? "" : fmt::format("  accuracy {:.2f}%", 100 * own);
}

std::string final_figures(const Logbook& log, const RunResult& result) {
  std::string text = fmt::format("loss {:.6g}  gradient {:.3g}", std::abs(log.last("loss")),
                                 std::abs(log.last("grad_norm")));
  if (result.stop.status == Status::diverged) return text;
  text += last_accuracy(log);
  if (const auto rmse = nlohmann::json::parse(result.summary)["test_rmse"]; rmse.is_number()) {
    text += fmt::format("  test RMSE {:.4g}", rmse.get<double>());
  }
  for (const std::string& column : log.tracked_columns()) {
    if (!std::isnan(log.last(column))) text += fmt::format("  {} {:.4g}", column, log.last(column));
  }
  return text;
}

class WatchedTraining final : public WatchedFolder {
 public:
  WatchedTraining(const TrainRequest& request, Training& run, const Ranks& ranks)
      : WatchedFolder(request, run), watched_(run) {
    print_banner(run, ranks);
  }

 private:
  void progress(double train_seconds) override {
    const Progress& progress = watched_.progress();
    const Options& options = watched_.options();
    const double done =
        std::max(static_cast<double>(progress.step) / std::max<Index>(1, watched_.budget()),
                 train_seconds / options.max_time.value_or(INFINITY));
    const Logbook& log = watched_.logbook();
    std::string text = fmt::format("step {}  {}loss {:.5g}", progress.step,
                                   log.has_batches() ? "batch " : "", progress.batch_loss);
    if (const std::string accuracy = last_accuracy(log); !accuracy.empty() && log.last_step() > 0) {
      text += fmt::format("{} at {}", accuracy, log.last_step());
    }
    line_.update(text, std::min(done, 1.0));
  }

  void clear_progress() override { line_.clear(); }
  std::optional<std::string> plot() const override { return plot_convergence(path()); }

  void say_figures(const RunResult& result) const override {
    say(final_figures(watched_.logbook(), result));
    const std::vector<std::string> dead =
        nlohmann::json::parse(result.summary)
            .value("dead_output_names", std::vector<std::string>());
    if (dead.empty() || result.stop.status == Status::collapsed) return;
    say(
        fmt::format("{} of the {} outputs are dead, and learn no more: {}. A smaller --lr, "
                    "or --model mlp, keeps them alive",
                    dead.size(), watched_.architecture().outputs, in_quotes(dead)));
  }

  const Training& watched_;
  ProgressLine line_;
};

/// Nothing where other options or the data decide. A method's option is as its first method has it.
std::optional<std::string> preset_of(const Option& option) {
  if (option.field.kind == ValueKind::flag) return std::nullopt;
  Options presets;
  if (option.name == "batch") presets.network.batch = parse_options({}).network.batch;
  const auto reads = [&](const Method& method) { return method.option(option.name) != nullptr; };
  if (const auto first = std::ranges::find_if(methods(), reads); first != methods().end())
    presets.optimizer = first->name;
  return option.field.show(presets);
}

ExitCode train(const Arguments& arguments, Ranks& ranks) {
  const TrainRequest request = begin_request(arguments, ranks);
  const Options options = parse_options(from_root(request.settings, ranks));
  const Data data = load_problem(options, &ranks);
  std::optional<Training> run;
  ranks.together(
      [&] { run.emplace(options, data, Processors{ranks.threads(), &ranks}, request.start); });
  ExitCode code = exit_done;
  ranks.lead([&] { code = WatchedTraining(request, run.value(), ranks).solve(); });
  return code;
}

}  // namespace

std::vector<Flag> run_flags(bool (*is_read)(const std::string& option)) {
  std::vector<Flag> flags;
  for (const Option& option : option_table()) {
    if (!is_read(option.name)) continue;
    const auto preset = preset_of(option);
    flags.push_back({option.name, option.field.hint,
                     preset ? fmt::format("{} [{}]", option.help, *preset) : option.help,
                     to_string(option.group)});
  }
  flags.push_back({"no-bias", "", "Train no biases", "Model"});
  flags.push_back({"out", "DIR", "The run's folder (default: a new one under output/)", "Output"});
  flags.push_back(
      {"resume", "", "Go on with the run in --out, or start it if there is none", "Output"});
  return flags;
}

TrainRequest begin_request(const Arguments& arguments, const Ranks& ranks) {
  catch_signals();
  TrainRequest request;
  ranks.together([&] {
    if (!ranks.is_root()) return;
    Settings flags;
    for (const auto& [name, values] : arguments.flags) flags[name] = values.back();
    for (const std::string& file : arguments.operands)
      unpack_if_in_study(std::filesystem::absolute(file).parent_path());
    request = read_request(
        arguments.operands.empty() ? std::nullopt : std::optional(arguments.operands.front()),
        flags);
    watch_time_limit();
  });
  return request;
}

Command train_command() {
  return {"train",
          "Train one network. Flags override the TOML file; defaults are in [brackets].",
          "[FILE.toml]",
          0,
          1,
          run_flags(concerns_training),
          {"mpirun -n 4 trainer",
           "trainer --data data/mnist --width 256 --lr 0.2 --epochs 10 --precision float32",
           "trainer --data houses.csv --target price --test-fraction 0.2",
           "trainer --activation tanh --optimizer armijo --track sharpness,pl",
           "trainer --resume --out output/long --epochs 100"},
          train};
}

}  // namespace shallow
