#include "run/record.hpp"

#include <fmt/format.h>

#include "io/csv.hpp"
#include "io/file.hpp"
#include "io/memory_arrays.hpp"
#include "options/settings_file.hpp"
#include "options/table.hpp"
#include "parallel/interruption.hpp"
#include "report/figure.hpp"
#include "run/folder.hpp"
#include "run/optimum_run.hpp"
#include "run/request.hpp"
#include "run/training.hpp"
#include "run/weights_file.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

constexpr const char* kept_arrays = "data.npz";

RunRecord drive_in_memory(Solver& solver) {
  struct : Recorder {
    std::string lines;
    void row(const Vector& values) override { lines += csv_line(values); }
  } log;
  RunResult result = drive(solver, log);
  const NpzWriter weights = weights_archive(solver.options(), solver.architecture(),
                                            solver.weights(result.theta), solver.data().encoding);
  return {solver.settings(), std::move(result.summary), csv_line(solver.columns()) + log.lines,
          weights.bytes()};
}

RunRecord drive_in_folder(Solver& solver, const std::filesystem::path& out, bool resume,
                          const MemoryArrays* arrays) {
  if (arrays && !holds_run(out) && exists(out / kept_arrays)) {
    throw InputError(
        fmt::format("{} already holds {}; choose another --out", out.string(), kept_arrays));
  }
  RunFolder folder(out, solver, resume);
  if (arrays && !exists(out / kept_arrays)) arrays->save(out / kept_arrays);
  RunResult result = drive(solver, folder, folder.resumed());
  folder.finish(result);
  return read_record(out);
}

/// With a name for `arrays`, if there are any, as --data.
Settings with_arrays_as_data(Settings flags, const MemoryArrays* arrays) {
  if (arrays == nullptr) return flags;
  const std::filesystem::path folder = flags.contains("out") ? flags.at("out") : "";
  if (!flags.emplace("data", folder / kept_arrays).second)
    throw InputError("give either arrays or --data, not both");
  if (flags.contains("encoding") && !flags.contains("test-data"))
    throw InputError("--encoding is for text files, and the data is arrays");
  return flags;
}

/// Messages name the source, and the arrays are in no file before a run's folder keeps them.
Options reading(const std::shared_ptr<const MemoryArrays>& arrays, Options options) {
  options.data.arrays = arrays;
  if (arrays) options.data.source = "the array data";
  return options;
}

/// The command line has no such flags, but a host can pass any.
void refuse_unread(const Settings& flags, const std::function<bool(const std::string&)>& is_read,
                   std::string_view reason) {
  for (const auto& [flag, value] : flags) {
    const std::string name = normal_setting(flag, value, ".").first;
    if (name != "out" && name != "resume" && !is_read(name))
      throw InputError(fmt::format("--{} {}", name, reason));
  }
}

}  // namespace

RunRecord read_record(const std::filesystem::path& folder) {
  stored_options(folder);  // Refuses what is no run.
  if (!exists(folder / "summary.json")) {
    throw InputError(folder.string() + " has no results yet; let it finish, or resume it");
  }
  return {read_settings(folder / "config.toml"), read_file(folder / "summary.json"),
          read_file(folder / "log.csv"), read_file(folder / "weights.npz")};
}

Options options_of_problem(const Settings& flags,
                           const std::shared_ptr<const MemoryArrays>& arrays) {
  if (flags.contains("out") || flags.contains("resume"))
    throw InputError("--out and --resume are for a run, and a problem writes nothing");
  const auto is_read = [&](const std::string& option) {
    const Group group = find_option(option).group;
    return group == Group::data || group == Group::model || group == Group::computing ||
           (option == "batch" && flags.at(option) == "full");
  };
  refuse_unread(flags, is_read, "is for a run, and a problem does not use it");
  return reading(
      arrays, parse_options(read_request({}, with_arrays_as_data(flags, arrays.get())).settings));
}

RunRecord solve_to_record(RunKind kind, const Settings& flags,
                          const std::shared_ptr<const MemoryArrays>& arrays, Ranks& ranks) {
  TrainRequest request;
  ranks.together([&] {
    if (!ranks.is_root()) return;
    if (kind == RunKind::training) {
      refuse_unread(flags, concerns_training, "is for the optimum, and training does not use it");
    } else {
      refuse_unread(flags, concerns_optimum, "is for training, and the optimum does not use it");
    }
    request = read_request(std::nullopt, with_arrays_as_data(flags, arrays.get()));
    for (const char* name : {"save-every", "checkpoint-every"}) {
      if (flags.contains(name) && !request.out)
        throw InputError(fmt::format("--{} needs --out, the run's folder", name));
    }
    if (request.out) watch_time_limit();
    if (kind == RunKind::optimum) keep_stored_width(request);
  });
  Options options = parse_options(from_root(request.settings, ranks));
  const Data data = load_problem(reading(arrays, options), &ranks);
  if (!flags.contains("out")) options = reading(arrays, options);
  const Processors processors{ranks.threads(), &ranks};
  std::unique_ptr<Solver> solver;
  ranks.together([&] {
    if (kind == RunKind::optimum) {
      solver = std::make_unique<OptimumRun>(options, data, processors);
    } else {
      solver = std::make_unique<Training>(options, data, processors, request.start);
    }
  });
  RunRecord record;
  ranks.lead([&] {
    if (!request.out) {
      record = drive_in_memory(*solver);
      return;
    }
    record = drive_in_folder(*solver, *request.out, request.resume, arrays.get());
    (kind == RunKind::optimum ? plot_bracket : plot_convergence)(*request.out);
  });
  record.settings = from_root(record.settings, ranks);
  for (std::string* bytes : {&record.summary, &record.log, &record.weights})
    ranks.broadcast(*bytes);
  return record;
}

}  // namespace shallow
