#include "cli/watched_folder.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "io/text.hpp"

namespace shallow {

WatchedFolder::WatchedFolder(const TrainRequest& request, Solver& run)
    : RunFolder(request.out ? *request.out : new_output_folder(), run, request.resume),
      solver_(run),
      resume_(request.resume) {}

ExitCode WatchedFolder::solve() {
  if (resumed() != nullptr) {
    say(fmt::format("Resuming from step {}", checkpoint_step(*resumed())));
  } else if (resume_) {
    say(fmt::format("note: {} holds nothing to resume, so this run starts anew", path().string()));
  }
  if (const auto& remark = note()) say("note: " + *remark);

  RunResult result = drive(solver_, *this, resumed());
  finish(result);
  clear_progress();
  if (const auto remark = plot()) say("note: " + *remark);

  const auto& [status, reason] = result.stop;
  say(fmt::format("{} at step {} after {}: {}", to_string(status), result.steps,
                  in_time_units(nlohmann::json::parse(result.summary).at("train_seconds")),
                  reason));
  say_figures(result);
  say("Results are in " + path().string());
  if (status == Status::interrupted) {
    say("To go on, start it again with: --resume --out " + shell_word(path()));
    return exit_interrupted;
  }
  return status == Status::converged || status == Status::finished ? exit_done : exit_no_progress;
}

}  // namespace shallow
