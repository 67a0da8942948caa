#include "run/slice.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/report.hpp"
#include "io/csv.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "options/field.hpp"
#include "run/analysis_folder.hpp"
#include "run/folder.hpp"
#include "run/request.hpp"
#include "run/weights_file.hpp"
#include "shallow/core/error.hpp"
#include "shallow/kernels/vector.hpp"
#include "study/folder.hpp"

namespace shallow {
namespace {

constexpr Index default_intervals = 16;

/// What `trainer slice` was asked to do, as rank 0 finds it.
struct SliceJob {
  std::vector<Snapshot> corners;
  Settings settings;  ///< Of the first run.
  Index intervals = default_intervals;
  Formats formats;
};

/// RUN, or RUN@STEP.
Snapshot named_weights(const std::string& operand) {
  const auto at = std::filesystem::exists(operand) ? std::string::npos : operand.rfind('@');
  const auto run = unpack_if_in_study(operand.substr(0, at));
  stored_options(run);
  return find_snapshots(run, {at == std::string::npos ? "last" : operand.substr(at + 1)}).front();
}

/// The same weights must mean the same function in every run.
void require_same_network(const SliceJob& job, const std::filesystem::path& run) {
  Settings first = job.settings;
  Settings other = to_settings(stored_options(run));
  for (const char* name :
       {"model", "width", "activation", "bias", "output-scale", "centered", "scale", "pca"}) {
    if (first[name] == other[name]) continue;
    throw InputError(fmt::format("{} and {} differ in --{}", job.corners.front().run.string(),
                                 run.string(), name));
  }
}

SliceJob read_slice_job(const Arguments& arguments) {
  SliceJob job{.formats = requested_formats(arguments)};
  for (const std::string& operand : arguments.operands)
    job.corners.push_back(named_weights(operand));
  job.settings = to_settings(with_data_at(stored_options(job.corners.front().run), {}));
  for (const Snapshot& corner : job.corners) require_same_network(job, corner.run);
  if (const auto text = arguments.get("intervals")) try {
      job.intervals = codec::whole(1, job.corners.size() == 2 ? 10'000 : 200).parse(*text);
    } catch (const InputError& rule) {
      throw InputError(
          fmt::format("--intervals is {}, but must be {}", in_quotes(*text), rule.what()));
    }
  if (const auto out = arguments.get("out"); out && std::filesystem::exists(*out)) {
    if (!std::filesystem::is_directory(*out) || !std::filesystem::is_empty(*out))
      throw InputError(fmt::format("--out {} exists and is no empty folder; choose another", *out));
  }
  return job;
}

std::vector<Vector> read_corners(const SliceJob& job, const Problem& problem) {
  const Architecture& net = problem.architecture();
  std::vector<Vector> corners;
  for (const Snapshot& corner : job.corners) {
    const Weights weights = read_weights(corner.weights, net, problem.network() == nullptr);
    corners.push_back(weights.to_theta(net));
    if (net.centered &&
        (!weights.origin || weights.origin->to_theta(net) != problem.start().origin->to_theta(net)))
      throw InputError(
          "the runs are centered at different starting weights, so they have different losses");
    const Weights used = problem.weights(corners.back());
    if (used.V.values == weights.V.values && used.c.values == weights.c.values) continue;
    throw InputError(fmt::format("{} has another output layer than the frozen one of {}",
                                 corner.run.string(), job.corners.front().run.string()));
  }
  return corners;
}

void write_slice(const SliceJob& job, const Problem& problem, Network* test,
                 const std::optional<std::string>& out) {
  const std::vector<Vector> corners = read_corners(job, problem);
  std::optional<ProgressLine> line(std::in_place, "left");
  const Slice slice(problem, test, corners, job.intervals,
                    [&](double done) { line->update("evaluating", done); });
  line.reset();

  std::string pairs = "from,to,distance,barrier\n";
  for (std::size_t to = 1; to < corners.size(); ++to) {
    for (std::size_t from = 0; from < to; ++from) {
      const Vector pair{from + 1.0, to + 1.0, distance(corners[from], corners[to]),
                        slice.barrier(from, to)};
      pairs += csv_line(pair);
      say(
          fmt::format("Runs {} and {} are {:.4g} apart. At the points between them, the loss is at "
                      "most {:.4g} above its chord.",
                      from + 1, to + 1, pair[2], pair[3]));
    }
  }
  const std::filesystem::path folder = out ? std::filesystem::path(*out) : new_output_folder();
  create_directories(folder);
  write_file(folder / "points.csv", slice.csv());
  write_file(folder / "pairs.csv", pairs);
  if (const auto note = draw(slice.figure(), folder / "slice", job.formats)) say("note: " + *note);
  say("Results are in " + folder.string());
}

ExitCode slice_runs(const Arguments& arguments, Ranks& ranks) {
  SliceJob job;
  ranks.together([&] {
    if (ranks.is_root()) job = read_slice_job(arguments);
  });
  const Options options = as_analysed(parse_stored_options(from_root(job.settings, ranks)));
  const Data data = load_problem(options, &ranks);
  const Processors processors{ranks.threads(), &ranks};
  std::optional<Problem> problem;
  std::unique_ptr<Network> test;
  ranks.together([&] {
    for (const Snapshot& corner : job.corners) require_same_data(corner.run, data);
    problem.emplace(options, data, processors, ranks.is_root() ? job.corners.front().weights : "");
    if (data.test.rows == 0) return;
    test = Network::create(problem->architecture(), problem->start(), data.test,
                           problem->network()->settings(), processors);
  });
  ranks.lead([&] { write_slice(job, problem.value(), test.get(), arguments.get("out")); });
  return exit_done;
}

}  // namespace

Command slice_command() {
  return {"slice",
          "Draw the loss along the line through two runs' weights, or on the plane through three.",
          "RUN[@STEP] RUN[@STEP] [RUN[@STEP]]",
          2,
          3,
          {{"intervals", "N",
            fmt::format("Between the first run and each other [{}]", default_intervals)},
           {"out", "DIR", "A new folder (default: output/DATE-TIME)"},
           format_flag()},
          {"trainer slice output/seed-1 output/seed-2",
           "trainer slice output/run@0 output/run@500 output/run"},
          slice_runs};
}

}  // namespace shallow
