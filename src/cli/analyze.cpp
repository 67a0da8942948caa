#include <fmt/ranges.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/report.hpp"
#include "io/text.hpp"
#include "optimum/proven.hpp"
#include "options/field.hpp"
#include "run/analysis.hpp"
#include "run/analysis_folder.hpp"
#include "run/folder.hpp"
#include "run/problem.hpp"
#include "run/request.hpp"
#include "run/weights_file.hpp"
#include "shallow/core/error.hpp"
#include "study/folder.hpp"

namespace shallow {
namespace {

/// The items of a flag that may be given several times.
std::vector<std::string> flag_list(const Arguments& arguments, const std::string& name) {
  if (!arguments.has(name)) return {};
  auto items = codec::list().parse(fmt::to_string(fmt::join(arguments.flags.at(name), ",")));
  if (items.empty()) throw InputError(fmt::format("--{} is empty", name));
  return items;
}

/// What `trainer analyze` was asked to do, as rank 0 finds it.
struct AnalysisJob {
  std::filesystem::path run;
  Options options;
  std::vector<Snapshot> snapshots;
  AnalysisRequest request;
  LoggedExtremes logged;
  Formats formats;
};

AnalysisJob read_job(const Arguments& arguments) {
  Settings settings;
  Settings moved;
  for (const auto& [name, values] : arguments.flags) {
    if (name == "at" || name == "dump" || name == "format") continue;
    (name.ends_with("data") ? moved : settings)[name] =
        name == "measure" ? fmt::to_string(fmt::join(values, ",")) : values.back();
  }
  AnalysisJob job{unpack_if_in_study(arguments.operands.front(), moved)};
  job.options = with_data_at(stored_options(job.run), moved);
  job.snapshots = find_snapshots(
      job.run, arguments.has("at") ? flag_list(arguments, "at") : std::vector<std::string>{"last"});
  job.request = parse_analysis_request(settings, job.options);
  job.formats = requested_formats(arguments);
  job.request.dump = arguments.has("dump");
  job.logged = LoggedExtremes(job.run);
  if (Infimum& h_inf = job.request.settings.h_inf; h_inf.source == Infimum::Source::best_found)
    h_inf.value = least_loss_in_study(job.run);
  return job;
}

/// Prints each measure's question, its progress, and then its verdicts.
class Narrator {
 public:
  explicit Narrator(AnalysisRequest& request) {
    request.on_start = [this](const Measure& measure, const Demand& demand) {
      say(fmt::format("\n{} ({})", measure.title, measure.name));
      line_.emplace("left at most");
      passes_ = 0;
      budget_ = demand.passes;
    };
    request.settings.on_pass = [this] {
      if (!line_) return;
      budget_ = std::max(budget_, ++passes_);
      line_->update(fmt::format("pass {} of at most {} over the data", passes_, budget_),
                    1.0 * passes_ / budget_);
    };
    request.settings.on_solve = [this](Index rows) {
      if (!line_ || rows < 2000) return;  // Smaller ones take under a second.
      line_->clear();
      say(fmt::format("      solving for the eigenvalues of a {0}×{0} matrix", rows));
    };
    request.settings.on_search = [this](const OptimumSearch& search) { search_.update(search); };
    request.on_verdicts = [this](const std::vector<std::string>& verdicts) {
      search_.clear();
      line_.reset();
      for (const std::string& verdict : verdicts) say("  " + verdict);
    };
  }

 private:
  std::optional<ProgressLine> line_;
  SearchLine search_;
  Index passes_ = 0;
  Index budget_ = 0;
};

void analyze_snapshot(const AnalysisJob& job, const Problem& problem, const Snapshot& snapshot) {
  const Architecture& architecture = problem.architecture();
  const Vector theta = read_weights(snapshot.weights, architecture, job.options.is_population())
                           .to_theta(architecture);
  AnalysisRequest request = informed(job.request, job.logged, snapshot.step, problem.infimum());

  say(fmt::format("{} at step {}: {} parameters, in float64. ≥ and ≤ mark bounds, and ≈ estimates.",
                  job.run.string(), snapshot.step, theta.size()));
  Narrator narrator(request);
  const Stopwatch stopwatch;
  const Analysis analysis = analyze(problem.objective(), theta, request);
  const double seconds = stopwatch.seconds();
  say("");
  for (const auto& [measure, reason] : analysis.left_out) say("Left out: " + reason);
  if (const auto note = save_analysis(snapshot, analysis, job.formats)) say("note: " + *note);
  say(fmt::format("Took {}. Results are in {}", in_time_units(seconds), snapshot.folder.string()));
}

ExitCode analyze_run(const Arguments& arguments, Ranks& ranks) {
  AnalysisJob job;
  Settings settings;
  ranks.together([&] {
    if (!ranks.is_root()) return;
    job = read_job(arguments);
    job.request.settings.threads = ranks.threads();
    settings = to_settings(job.options);
  });
  const Options options = as_analysed(parse_stored_options(from_root(settings, ranks)));
  const Data data = load_problem(options, &ranks);
  std::optional<Problem> problem;
  std::optional<SearchHost> host;
  ranks.together([&] {
    if (ranks.is_root()) require_same_data(job.run, data);
    const Processors processors{ranks.threads(), &ranks};
    const std::string start = ranks.is_root() ? job.snapshots.front().weights : "";
    if (const Network* network = problem.emplace(options, data, processors, start).network())
      job.request.settings.host = &host.emplace(*network, processors);
  });
  ranks.lead([&] {
    for (const Snapshot& snapshot : job.snapshots) analyze_snapshot(job, problem.value(), snapshot);
  });
  return exit_done;
}

}  // namespace

Command analyze_command() {
  std::vector<std::string_view> names;
  for (const Measure& measure : measures()) names.push_back(measure.name);
  const AnalysisSettings defaults;
  return {
      "analyze",
      "Measure a run's gradient, curvature, convexity, PL ratios, stationarity and optimality.",
      "RUN",
      1,
      1,
      {{"measure", "A,B",
        fmt::format("Some of {} (default: all that suit the size)", fmt::join(names, ", "))},
       {"at", "A,B", "Steps that --save-every kept, all, or last [last]"},
       {"top", "N", fmt::format("Eigenvalues from each end of a spectrum [{}]", defaults.top)},
       {"products", "N",
        fmt::format("The budget of products for the Hessian's ends, which scales the others [{}]",
                    defaults.products)},
       {"radius", "X",
        fmt::format("Of the ball around the weights, and Goldstein's δ [{}, or the run's]",
                    defaults.radius)},
       {"epsilon", "X",
        fmt::format("The norm that certifies stationarity [{}, or the run's]", defaults.epsilon)},
       {"h-inf", "X|best|proven",
        "The least loss, the least that the run or its study has seen, or the proven bound "
        "(default: known, or a lower bound)"},
       {"gap", "X",
        fmt::format("The share of the loss within which a run counts as optimal [{}]",
                    defaults.gap)},
       {"nodes", "N", "Boxes that a proof may examine (default: about 30 s' worth on one core)"},
       {"data", "PATH", "The run's data, if it has moved"},
       {"test-data", "PATH", "Likewise its held-out rows"},
       {"dump", "", "Also write the gradient and the whole matrices to matrices.npz"},
       format_flag()},
      {"trainer analyze output/run",
       "mpirun -n 4 trainer analyze output/run --measure sharpness --top 10",
       "trainer analyze output/run --measure hessian,fisher --at 0,1000"},
      analyze_run};
}

}  // namespace shallow
