#include "study/run.hpp"

#include <fmt/format.h>

#include "core/limits.hpp"
#include "options/settings_file.hpp"
#include "parallel/interruption.hpp"
#include "parallel/ranks.hpp"
#include "run/analysis.hpp"
#include "run/defaults.hpp"
#include "run/problem.hpp"
#include "run/run.hpp"
#include "run/training.hpp"
#include "shallow/core/error.hpp"
#include "study/identity.hpp"
#include "study/review.hpp"

namespace shallow {
namespace {

using Keep = std::function<void(std::string)>;

class RunInMemory final : public Recorder {
 public:
  RunInMemory(StoredRun& run, const Keep& keep) : run_(run), keep_(keep) {}

  void row(const Vector& values) override {
    run_.log.insert(run_.log.end(), values.begin(), values.end());
  }
  void weights(Index step, ConstSpan theta) override {
    run_.weights[step].assign(theta.begin(), theta.end());
  }
  void checkpoint(const State& state) override {
    run_.checkpoint = state;
    keep_(encode(run_));
  }

 private:
  StoredRun& run_;
  const Keep& keep_;
};

/// Every rank of the processors runs build(), and then rank 0 alone runs use().
void build_and_use(const Processors& processors, const std::function<void()>& build,
                   const std::function<void()>& use) {
  if (processors.ranks == nullptr) {
    build();
    use();
    return;
  }
  processors.ranks->together(build);
  processors.ranks->lead(use);
}

void train_stored(Training& training, StoredRun& run, const Keep& keep) {
  const State resumed = std::move(run.checkpoint);
  run.use_columns(training.columns());
  if (!resumed.empty()) {  // The run writes these again.
    const Index step = checkpoint_step(resumed);
    while (run.rows() > 0 && run.row(run.rows() - 1).front() >= step) {
      run.log.resize(run.log.size() - run.columns.size());
    }
    run.weights.erase(run.weights.lower_bound(step), run.weights.end());
  }
  RunInMemory recorder(run, keep);
  RunResult result = drive(training, recorder, resumed.empty() ? nullptr : &resumed);
  if (result.stop.status == Status::interrupted) return;
  run.checkpoint.clear();
  run.weights[result.steps].assign(result.theta.begin(), result.theta.end());
  run.summary = std::move(result.summary);
}

/// Returns false if it was interrupted.
bool analyze_stored(const Problem& problem, AnalysisRequest request, StoredRun& run) {
  struct Interrupted : std::exception {};
  request.settings.on_pass = [] {
    if (interruption()) throw Interrupted();
  };
  if (request.settings.h_inf.source == Infimum::Source::lower_bound) {
    request.settings.h_inf = problem.infimum();
  } else if (request.settings.h_inf.source == Infimum::Source::best_found) {
    // The run's own least, until a report puts that of all runs in its place.
    Arrays log = log_columns(run);
    for (const double loss : log["loss"])
      request.settings.h_inf.value = std::fmin(request.settings.h_inf.value, loss);
  }
  try {
    for (const auto& [step, theta] : run.weights) {
      const Landscape at(problem.objective(), theta, {});
      if (!std::isfinite(at.loss()) || !std::isfinite(at.gradient_norm())) continue;
      run.analyses[step] = analysis_json(problem.objective(), theta, request);
    }
  } catch (const Interrupted&) {
    return false;
  }
  return true;
}

/// A study holds a run's log and saved weights in memory, and copies them on the way to its store.
double bytes_to_record(const Training& run, double parameters) {
  constexpr double copies = 5;
  const Options& options = run.options();
  if (options.max_time && !options.steps && !options.epochs) return 0;  // Its steps are unknown.
  const auto count = [&](std::optional<Index> every) {
    return 2 + (every ? run.budget() / *every : 0);
  };
  return copies * 8 *
         (parameters * count(options.save_every) +
          1.0 * run.columns().size() * count(options.log_every));
}

/// The file of --init may have changed since the study began, or differ on this node.
void require_planned_inputs(const StoredRun& run, const Options& options, const Data& data,
                            const Processors& processors) {
  const bool reads_start = processors.ranks == nullptr || processors.ranks->is_root();
  if (options.initialization() || !reads_start) return;
  if (inputs_hash(options, data.hash) == run.stamp.inputs) return;
  throw InputError(options.init + " differs from the copy that rank 0 read when the study began");
}

}  // namespace

std::uint64_t StudyAnalysis::hash() const {
  return settings.empty() ? 0 : hash_text(pack(settings));
}

RunSize check_run(const Options& options, const Data& data, const StudyAnalysis& analysis,
                  std::set<std::string>& names) {
  const Training run(options, data, {});
  const Architecture& architecture = run.problem().architecture();
  std::vector<std::string> measures;
  if (!analysis.settings.empty()) {
    const AnalysisRequest request = parse_analysis_request(analysis.settings, options);
    const Problem exact(as_analysed(options), data, {});
    const Plan plan =
        plan_measures({exact.objective(), exact.start().to_theta(architecture), request.settings},
                      request.measures);
    for (const Measure* measure : plan.chosen) measures.emplace_back(measure->name);
  }
  names.merge(result_names(run.columns(), measures));
  const double bytes = memory_to_train(options, architecture, data.train, {}) +
                       bytes_to_record(run, static_cast<double>(run.problem().objective().size()));
  require_memory(bytes, fmt::format("keeping what --save-every and --log-every ask of {} steps",
                                    run.budget()));
  return {step_cost(run.problem()), bytes};
}

void complete_run(StoredRun run, const Options& options, const Data& data,
                  const StudyAnalysis& analysis, const Processors& processors, const Keep& keep) {
  run.stamp.analysis = 0;
  run.analyses.clear();
  if (run.summary.empty()) {
    std::optional<Training> training;
    build_and_use(
        processors,
        [&] {
          training.emplace(options, data, processors);
          require_planned_inputs(run, options, data, processors);
        },
        [&] {
          train_stored(training.value(), run, keep);
          // Kept at once, so that no fate of the analysis can cost the training.
          if (!run.summary.empty()) keep(encode(run));
        });
  }
  if (analysis.settings.empty()) return;
  const AnalysisRequest request = parse_analysis_request(analysis.settings, options);
  std::optional<Problem> exact;
  build_and_use(
      processors,
      [&] {
        exact.emplace(as_analysed(options), data, processors);
        require_planned_inputs(run, options, data, processors);
      },
      [&] {
        if (run.summary.empty() || !analyze_stored(exact.value(), request, run)) return;
        run.stamp.analysis = analysis.hash();
        keep(encode(run));
      });
}

}  // namespace shallow
