#include "run/run.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/range.hpp"
#include "core/stopwatch.hpp"
#include "kernels/blas.hpp"
#include "kernels/processor.hpp"
#include "parallel/interruption.hpp"
#include "parallel/ranks.hpp"
#include "run/defaults.hpp"
#include "run/weights_file.hpp"

namespace shallow {
namespace {

/// Between looks at the clock. Each costs a copy of the weights, and a signal ends it early.
constexpr double stretch_seconds = 0.25;

/// Work shorter than this ends soon enough after a signal, and needs no rescue.
constexpr double rescued_seconds = 0.01;
/// More would take longer to write than a launcher waits, so a copy for the rescue is no use.
constexpr Index most_rescued_parameters = Index{1} << 24;

enum RunEntry : std::uint8_t { step_entry, seconds_entry };

class Driver {
 public:
  Driver(Solver& solver, Recorder& recorder) : solver_(solver), recorder_(recorder) {}

  RunResult run(const State* checkpoint) {
    solver_.begin(checkpoint);
    if (checkpoint != nullptr) seconds_ = checkpoint->at("run").at(seconds_entry);
    std::optional<Stop> stop;
    for (save_if_due(); !stop && !(stop = reason_to_stop()); save_if_due()) {
      stop = advance();
      recorder_.progress(seconds_);
    }
    recent_.clear();
    recorder_.row(solver_.measure(seconds_));
    std::string summary = summarize(*stop);
    State last = state();
    return {*stop, solver_.step(), solver_.theta(), std::move(summary), std::move(last)};
  }

 private:
  bool is_due(std::optional<Index> every) const { return every && solver_.step() % *every == 0; }

  void save_if_due() {
    if (is_due(options_.save_every)) recorder_.weights(solver_.step(), solver_.theta());
  }

  State state() const {
    State state = solver_.state();
    state["run"] = {static_cast<double>(solver_.step()), seconds_};
    return state;
  }

  /// Also writes a checkpoint if that is due.
  std::optional<Stop> reason_to_stop() {
    if (solver_.step() >= solver_.budget()) return solver_.advance(solver_.budget());
    if (seconds_ >= options_.max_time.value_or(INFINITY)) {
      return Stop{Status::finished, fmt::format("trained for {} s", options_.max_time.value_or(0))};
    }
    if (ranks_ != nullptr && ranks_->another_was_interrupted()) interrupt();
    const auto reason = interruption();
    if (reason || since_checkpoint_.seconds() >= options_.checkpoint_every) {
      recorder_.checkpoint(state());
      since_checkpoint_ = {};
      recent_.clear();
    }
    return reason ? std::optional(Stop{Status::interrupted, *reason}) : std::nullopt;
  }

  /// Copying it takes at most a hundredth of the time.
  const State& recent_state() {
    if (recent_.empty() || since_copy_.seconds() > 100 * seconds_to_copy_) {
      since_copy_ = {};
      recent_ = state();
      seconds_to_copy_ = since_copy_.lap();
    }
    return recent_;
  }

  /// Logs this step if that is due, and goes on to the next step at which there is something to do.
  std::optional<Stop> advance() {
    const Index step = solver_.step();
    const double seconds =
        std::min({stretch_seconds, options_.max_time.value_or(INFINITY) - seconds_,
                  options_.checkpoint_every});
    Index until = step + static_cast<Index>(std::clamp(seconds / step_seconds_, 1.0, 1e9));
    until = std::min(until, next_row(options_, step + 1));
    if (options_.save_every) until = std::min(until, round_up(step + 1, *options_.save_every));
    // A launcher may kill a quarter of a second after its signal, in the middle of a long step or
    // row.
    const Stopwatch whole;
    std::optional<OnInterruption> rescue;
    if (advance_seconds_ > rescued_seconds &&
        solver_.architecture().parameter_count() <= most_rescued_parameters) {
      rescue.emplace([this, &state = recent_state()] { recorder_.checkpoint(state); });
    }
    Stopwatch watch;
    solver_.anticipate();
    double took = watch.seconds();
    const Vector* row = next_row(options_, step) == step ? &solver_.measure(seconds_) : nullptr;
    watch = {};
    auto stop = solver_.advance(until);
    took += watch.seconds();
    rescue.reset();
    advance_seconds_ = std::max(whole.seconds(), 0.9 * advance_seconds_);

    const Index taken = solver_.step() - step;
    if (row != nullptr && taken > 0)
      recorder_.row(*row);  // Else the run's last row takes its place.
    seconds_ += took;
    step_seconds_ = took / static_cast<double>(taken);
    return stop;
  }

  std::string summarize(Stop& stop) const {
    nlohmann::ordered_json summary{{"format_version", format_version},
                                   {"status", ""},
                                   {"stop_reason", ""},
                                   {"steps", solver_.step()}};
    solver_.conclude(stop, summary);
    summary.update({{"status", to_string(stop.status)},
                    {"stop_reason", stop.reason},
                    {"parameters", solver_.architecture().parameter_count()},
                    {"train_seconds", seconds_},
                    {"ranks", ranks_ == nullptr ? 1 : ranks_->size()},
                    {"threads", solver_.processors().threads},
                    {"data_hash", solver_.data().hash},
                    {"label_map", solver_.data().encoding.class_labels},
                    {"version", SHALLOW_VERSION},
                    {"compiler", compiler()},
                    {"instruction_set", instruction_set()},
                    {"blas_kernel", blas_kernel()}});
    return summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  }

  Solver& solver_;
  Recorder& recorder_;
  const Options& options_ = solver_.options();
  const Ranks* ranks_ = solver_.processors().ranks;
  double seconds_ = 0;
  double step_seconds_ = solver_.expected_seconds().first;
  double advance_seconds_ = solver_.expected_seconds().second;
  Stopwatch since_checkpoint_, since_copy_;
  State recent_;
  double seconds_to_copy_ = 0;
};

}  // namespace

Index checkpoint_step(const State& state) {
  return static_cast<Index>(state.at("run").at(step_entry));
}

RunResult drive(Solver& solver, Recorder& recorder, const State* checkpoint) {
  return Driver(solver, recorder).run(checkpoint);
}

}  // namespace shallow
