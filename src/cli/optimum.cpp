#include <fmt/format.h>

#include "cli/banner.hpp"
#include "cli/console.hpp"
#include "cli/train.hpp"
#include "cli/watched_folder.hpp"
#include "run/optimum_run.hpp"

namespace shallow {
namespace {

class WatchedSearch final : public WatchedFolder {
 public:
  WatchedSearch(const TrainRequest& request, OptimumRun& run, const Ranks& ranks)
      : WatchedFolder(request, run), search_(run.search()) {
    print_banner(run, ranks);
  }

 private:
  void progress(double /*seconds*/) override { line_.update(search_); }
  void clear_progress() override { line_.clear(); }
  std::optional<std::string> plot() const override { return plot_bracket(path()); }

  void say_figures(const RunResult& /*result*/) const override {
    const Bracket bracket = search_.bracket();
    say(fmt::format("loss {:.9g}  lower bound {:.9g}  gap {:.2g}  units {}  boxes {}", bracket.loss,
                    bracket.lower_bound, bracket.gap(), bracket.units, bracket.boxes));
  }

  const OptimumSearch& search_;
  SearchLine line_;
};

ExitCode find_optimum(const Arguments& arguments, Ranks& ranks) {
  TrainRequest request = begin_request(arguments, ranks);
  ranks.together([&] { keep_stored_width(request); });
  const Options options = parse_options(from_root(request.settings, ranks));
  require_provable(shaped(options, 1, 1, 1), options.network);  // Before the data is read.
  const Data data = load_problem(options, &ranks);
  std::optional<OptimumRun> run;
  ranks.together([&] { run.emplace(options, data, Processors{ranks.threads(), &ranks}); });
  ExitCode code = exit_done;
  ranks.lead([&] { code = WatchedSearch(request, run.value(), ranks).solve(); });
  return code;
}

}  // namespace

Command optimum_command() {
  std::vector<Flag> flags = run_flags(concerns_optimum);
  for (Flag& flag : flags) {
    if (flag.name == "width")
      flag.help = "For two-layer, its p; an mlp gets the units that it needs";
    if (flag.name == "steps") flag.help = "Rounds of new units or of boxes";
    if (flag.name == "seed") flag.help = "Of the directions that are tried [0]";
    if (flag.name == "log-every") flag.help = "Steps between rows of the log [1]";
  }
  return {"optimum",
          "Find the best ReLU network with weight decay, and prove a lower bound for every width.",
          "[FILE.toml]",
          0,
          1,
          flags,
          {"trainer optimum --data run/studies/tables/iris.csv --weight-decay 0.01",
           "trainer optimum --data data/mnist --classes 3,8 --pca 5 --weight-decay 0.01",
           "trainer optimum --resume --out output/best --gap 1e-6"},
          find_optimum};
}

}  // namespace shallow
