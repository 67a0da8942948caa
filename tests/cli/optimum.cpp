#include <boost/test/unit_test.hpp>

#include "support/errors.hpp"
#include "support/scratch.hpp"
#include "support/trainer.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

const std::string iris_table = SHALLOW_SOURCE_DIR "/run/studies/tables/iris.csv";
const std::string iris_problem = "--data '" + iris_table + "' --weight-decay 0.01 ";
const std::string diabetes_problem =
    "--data '" SHALLOW_SOURCE_DIR "/run/studies/tables/diabetes.csv' --weight-decay 0.01 ";

/// The summary of a command that must end well.
nlohmann::json run_into(const std::filesystem::path& out, const std::string& arguments,
                        int ranks = 1, int threads = 1) {
  const Outcome outcome = trainer(arguments + " --out " + out.string(), ranks, threads);
  BOOST_REQUIRE_MESSAGE(outcome.code == 0, outcome.output);
  return summary_of(out);
}

nlohmann::json analysis_of(const std::filesystem::path& run, const std::string& flags) {
  const Outcome outcome = trainer("analyze " + run.string() + " " + flags);
  BOOST_REQUIRE_MESSAGE(outcome.code == 0, outcome.output);
  return nlohmann::json::parse(read_file(run / "analysis/analysis.json"));
}

double loss_at(const std::filesystem::path& weights, const std::string& problem, Index width) {
  const Scratch scratch;
  return run_into(scratch / "at", fmt::format("{} --steps 0 --width {} --init {}", problem, width,
                                              weights.string()))["loss"];
}

}  // namespace

BOOST_AUTO_TEST_CASE(optimum_writes_a_folder_that_other_commands_take) {
  const Scratch scratch;
  const std::string problem = iris_problem + "--pca 3 ";
  const auto best = run_into(scratch / "best", "optimum " + problem);
  BOOST_TEST(best["status"] == "converged");
  const double loss = best["loss"];
  BOOST_TEST(best["lower_bound"].get<double>() < loss);
  BOOST_TEST(best["lower_bound"].get<double>() >= loss * (1 - 1e-4));
  BOOST_TEST(loss_at(scratch / "best/weights.npz", problem, best["width"]) == loss,
             boost::test_tools::tolerance(1e-12));
  CHECK_CONTAINS(read_file(scratch / "best/convergence.csv"), "proven lower bound");

  trainer(fmt::format("predict {0}/best --data '{1}' --out {0}/labels.csv", (scratch / "").string(),
                      iris_table));
  const CsvFile labels = read_csv(scratch / "labels.csv");
  const CsvFile truth = read_csv(iris_table);
  double right = 0;
  for (std::size_t i = 0; i < truth.rows.size(); ++i)
    right += labels.rows[i][0] == truth.rows[i][4];
  BOOST_TEST(right / 150 == best["accuracy"].get<double>(), boost::test_tools::tolerance(1e-12));
  BOOST_TEST(right > 140);
  BOOST_TEST(analysis_of(scratch / "best", "--measure optimality")["optimality"]["verdict"] ==
             "within the gap");
  CHECK_CONTAINS(trainer("--resume --out " + (scratch / "best").string()).output,
                 "trainer optimum");
}

BOOST_AUTO_TEST_CASE(optimum_has_the_same_bits_however_it_is_run) {
  const Scratch scratch;
  const std::string search = "optimum " + diabetes_problem + "--pca 4 --nodes 20000 ";
  const auto alone = run_into(scratch / "alone", search);
  BOOST_TEST(alone["status"] == "finished");
  BOOST_TEST(alone["boxes"] == 20000);
  run_into(scratch / "shared", search, 3, 2);
  BOOST_TEST((bits_of(scratch / "shared") == bits_of(scratch / "alone")));
  run_into(scratch / "broken", search + fmt::format("--steps {}", alone["steps"].get<int>() - 2));
  run_into(scratch / "broken", "optimum --resume --steps 10000", 1, 2);
  BOOST_TEST((bits_of(scratch / "broken") == bits_of(scratch / "alone")));
  BOOST_TEST(run_into(scratch / "broken", "optimum --resume --nodes 10000000")["status"] ==
             "converged");
}

BOOST_AUTO_TEST_CASE(optimum_stops_at_a_signal_with_true_bounds) {
  const Scratch scratch;
  const Outcome outcome =
      shell(fmt::format("{0}{1} optimum {2} --out {3} & until [ $(cat {3}/log.csv | wc -l) -gt 6 ] "
                        "|| ! kill -0 $!; do "
                        "sleep 0.02; done; kill -TERM $!; wait $!",
                        launcher(1), trainer_path, diabetes_problem, (scratch / "cut").string()));
  BOOST_TEST(outcome.code == 75);
  const auto cut = summary_of(scratch / "cut");
  BOOST_TEST(cut["lower_bound"].get<double>() > 0);
  BOOST_TEST(cut["lower_bound"].get<double>() < 0.208613);  // docs/optimum.md has the optimum.
  BOOST_TEST(cut["loss"].get<double>() > 0.208612);
  const int steps = cut["steps"];
  BOOST_TEST(run_into(scratch / "cut", fmt::format("optimum --resume --steps {}",
                                                   steps + 1))["loss"] <= cut["loss"]);
}

BOOST_AUTO_TEST_CASE(optimum_says_what_to_change) {
  for (const auto& [flags, advice] : {std::pair("--weight-decay 0", "--weight-decay"),
                                      {"--activation tanh", "--activation relu"},
                                      {"--pca 5", "between 1 and 4"}}) {
    const Scratch scratch;
    const Outcome outcome =
        trainer("optimum " + iris_problem + flags + " --out " + (scratch / "x").string());
    BOOST_TEST(outcome.code == 2);
    CHECK_CONTAINS(outcome.output, advice);
  }
}

BOOST_AUTO_TEST_CASE(optimality_has_a_verdict_for_each_case) {
  const Scratch scratch;
  const std::string problem = diabetes_problem + "--pca 3 ";
  const auto run = run_into(scratch / "narrow", problem + "--width 2 --steps 100");
  const auto narrow = analysis_of(scratch / "narrow", "--measure optimality,pl --h-inf proven");
  const auto& found = narrow["optimality"];
  BOOST_TEST(found["verdict"] == "not optimal");
  BOOST_TEST(found["too_narrow"] == true);
  BOOST_TEST(found["gap"].get<double>() ==
                 1 - found["lower_bound"].get<double>() / run["loss"].get<double>(),
             boost::test_tools::tolerance(1e-9));
  BOOST_TEST(loss_at(scratch / "narrow/analysis/better_network.npz", problem, found["units"]) ==
                 found["least_found"].get<double>(),
             boost::test_tools::tolerance(1e-12));
  BOOST_TEST(narrow["pl"]["h_inf"] == found["lower_bound"]);
  std::filesystem::remove_all(scratch / "narrow/analysis");
  const std::string again = "analyze --measure optimality " + (scratch / "narrow").string();
  BOOST_REQUIRE(trainer(again, 3, 2).code == 0);
  BOOST_TEST(nlohmann::json::parse(
                 read_file(scratch / "narrow/analysis/analysis.json"))["optimality"] == found);

  const auto polyak =
      run_into(scratch / "polyak", problem + "--optimizer polyak --h-inf proven --steps 50");
  BOOST_TEST(polyak["h_inf"] == found["lower_bound"]);
  CHECK_CONTAINS(read_file(scratch / "polyak/config.toml"), "h-inf = \"proven\"");

  run_into(scratch / "best", "optimum " + problem);
  BOOST_TEST(
      analysis_of(scratch / "best", "--measure optimality --nodes 10")["optimality"]["verdict"] ==
      "between bounds");
  run_into(scratch / "tanh", problem + "--activation tanh --steps 1");
  CHECK_CONTAINS(analysis_of(scratch / "tanh", "--measure optimality")["verdicts"].dump(),
                 "--activation relu");
}
