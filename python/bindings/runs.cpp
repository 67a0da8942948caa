// Problems, and the runs that train them.
#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "io/csv.hpp"
#include "options/settings_file.hpp"
#include "parallel/interruption.hpp"
#include "run/analysis_folder.hpp"
#include "run/folder.hpp"
#include "run/prediction.hpp"
#include "run/problem.hpp"
#include "run/record.hpp"
#include "shallow/core/error.hpp"
#include "study/folder.hpp"

namespace shallow::python {
namespace {

using Path = std::filesystem::path;

std::string analysis_of(const Problem& exact, ConstSpan theta, AnalysisRequest request,
                        int threads) {
  const auto obey_signals = [](const auto&... /*progress*/) {
    if (is_interrupted()) throw std::runtime_error("the analysis was interrupted");
  };
  request.settings.on_pass = obey_signals;
  request.settings.on_search = obey_signals;
  request.settings.threads = threads;
  return analysis_json(exact.objective(), theta, request);
}

struct Posed {
  Options options;
  Processors processors;
  Data data = load_problem(options);
  Problem problem{options, data, processors};
};

/// A problem on the threads of this process.
class OwnProblem final : public Function {
 public:
  explicit OwnProblem(std::shared_ptr<const Posed> posed)
      : Function(posed->problem.objective()), posed_(std::move(posed)) {}

  static std::shared_ptr<OwnProblem> pose(const Settings& flags, const Arrays& arrays) {
    const Processors processors{job_ranks()->threads()};
    const py::gil_scoped_release unlocked;
    return std::make_shared<OwnProblem>(
        std::shared_ptr<const Posed>(new Posed{options_of_problem(flags, arrays), processors}));
  }

  std::vector<std::string> notes() const { return posed_->data.notes; }
  Numbers start() const {
    return to_numpy(posed_->problem.start().to_theta(posed_->problem.architecture()));
  }

  std::string analyze(const Numbers& theta, const Settings& settings) const {
    const ConstSpan at = as_span(theta, size(), "theta");
    const AnalysisRequest request = parse_analysis_request(settings, posed_->options);
    if (request.settings.h_inf.source == Infimum::Source::best_found)
      throw InputError("--h-inf best needs a run's log; give the least loss as a number");
    std::string json;
    interruptibly([&] {
      const Problem exact(as_analysed(posed_->options), posed_->data, posed_->processors);
      json = analysis_of(exact, at, informed(request, {}, 0, exact.infimum()),
                         posed_->processors.threads);
    });
    return json;
  }

 private:
  std::shared_ptr<const Posed> posed_;
};

Options options_of(const RunRecord& run) { return parse_stored_options(run.settings); }
NpzReader weights_of(const RunRecord& run) { return {run.weights, "the run's weights"}; }

/// `folder` holds the run's weights.npz, log.csv and summary.json.
std::string analyze_run(const RunRecord& run, const Path& folder, const Arrays& arrays,
                        Settings settings) {
  const Processors processors{job_ranks()->threads()};
  std::string json;
  interruptibly([&] {
    Settings moved;
    for (const char* name : {"data", "test-data"}) moved.insert(settings.extract(name));
    if (arrays && !moved.empty())
      throw InputError("--" + moved.begin()->first +
                       " names a file that has moved, but the run read arrays");
    Options options = arrays ? options_of(run) : with_data_at(options_of(run), moved);
    const AnalysisRequest request = parse_analysis_request(settings, options);
    options.data.arrays = arrays;
    const Data data = load_problem(options);
    require_same_data(folder, data);
    const Snapshot last = find_snapshots(folder, {"last"}).front();
    const Problem exact(as_analysed(options), data, processors, last.weights);
    json = analysis_of(exact, exact.start().to_theta(exact.architecture()),
                       informed(request, LoggedExtremes(folder), last.step, exact.infimum()),
                       processors.threads);
  });
  return json;
}

/// The columns' names, the classes' labels, and a row of numbers for each row of the source.
py::tuple predict_with(const RunRecord& run, const Arrays& arrays, const std::string& path) {
  const Options options = options_of(run);
  const Predictor predictor(options, weights_of(run));
  DataOptions source = options.data;
  source.source = path;
  source.arrays = arrays;
  const int threads = job_ranks()->threads();
  Matrix numbers;
  {
    const py::gil_scoped_release unlocked;
    numbers = predictor.predict_numbers(source, threads);
  }
  return py::make_tuple(predictor.columns(), predictor.class_labels(),
                        Numbers({numbers.columns, numbers.rows}, numbers.values.data()));
}

py::dict log_of(const RunRecord& run) {
  const CsvFile log = parse_csv(run.log, "the run's log");
  py::dict columns;
  for (const std::string& name : log.columns) columns[py::str(name)] = to_numpy(log.numbers(name));
  return columns;
}

py::dict files_of(const RunRecord& run) {
  py::dict files;
  files["config.toml"] = py::bytes(to_toml(run.settings));
  files["summary.json"] = py::bytes(run.summary);
  files["log.csv"] = py::bytes(run.log);
  files["weights.npz"] = py::bytes(run.weights);
  return files;
}

template <RunKind kind>
RunRecord solve(const Settings& flags, const Arrays& arrays) {
  RunRecord run;
  on_all_ranks([&](Ranks& ranks) {
    run = solve_to_record(kind, flags, arrays, ranks);
    if (nlohmann::json::parse(run.summary)["status"] == to_string(Status::interrupted)) interrupt();
  });
  return run;
}

}  // namespace

void bind_runs(py::module_& module) {
  py::class_<OwnProblem, Function, std::shared_ptr<OwnProblem>>(module, "Problem")
      .def(py::init(&OwnProblem::pose))
      .def("notes", &OwnProblem::notes)
      .def("start", &OwnProblem::start)
      .def("analyze", &OwnProblem::analyze);
  py::class_<RunRecord>(module, "Record")
      .def("files", &files_of)
      .def("log", &log_of)
      .def("predict", &predict_with)
      .def("analyze", &analyze_run);
  module.def("train", &solve<RunKind::training>);
  module.def("optimum", &solve<RunKind::optimum>);
  module.def(
      "load", [](const Path& folder) { return read_record(unpack_if_in_study(folder)); },
      py::call_guard<py::gil_scoped_release>());
}

}  // namespace shallow::python
