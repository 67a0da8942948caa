#include <boost/test/unit_test.hpp>

#include "io/npz.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"
#include "support/trainer.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

/// A short run to analyse.
struct AnalysedRun {
  Scratch scratch;
  std::filesystem::path run = scratch / "run";

  explicit AnalysedRun(const std::string& options) { train(options); }

  void train(const std::string& options) const {
    const Outcome trained = trainer(fmt::format("{} --out '{}'", options, run.string()));
    BOOST_REQUIRE_MESSAGE(trained.code == 0, trained.output);
  }
  Outcome analyze(const std::string& flags, int ranks = 1, int threads = 1) const {
    return trainer(fmt::format("analyze '{}' {}", run.string(), flags), ranks, threads);
  }
  nlohmann::json found(const std::string& step = "") const {
    return nlohmann::json::parse(read_file(run / "analysis" / step / "analysis.json"));
  }
};

const std::string small_run = "--samples 40 --inputs 4 --width 3 --teacher-width 2 ";

/// The real numbers that their object's `certainty` does not mention.
int unmarked(const nlohmann::json& object) {
  int count = 0;
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) count += unmarked(value);
    const bool real = value.is_number_float() || (value.is_array() && value[0].is_number_float());
    count += real && !object.value("certainty", nlohmann::json()).contains(key);
  }
  return count;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(analyze_command)

BOOST_AUTO_TEST_CASE(one_command_answers_every_question_and_marks_every_number) {
  const AnalysedRun small(small_run + "--steps 30 --track sharpness");
  BOOST_REQUIRE(small.analyze("--dump").code == 0);
  nlohmann::json found = small.found();
  BOOST_TEST(found["verdicts"].size() == 8);
  BOOST_TEST(found["pl"]["h_inf_source"] == "known");
  BOOST_TEST(found["gradient"]["certainty"]["path_lipschitz"] == "lower bound");
  BOOST_TEST(found["hessian"]["largest"][0].get<double>() ==
                 read_csv(small.run / "log.csv").numbers("sharpness").back(),
             boost::test_tools::tolerance(1e-9));
  found.erase("seconds");
  BOOST_TEST(unmarked(found) == 0);
  BOOST_TEST(NpzReader(small.run / "analysis/matrices.npz").matrix("hessian").rows == 19);
  BOOST_TEST(NpzReader(small.run / "analysis/goldstein.npz").matrix("points").columns == 19);
  for (const char* figure : {"spectrum.svg", "density.svg", "gradient.svg", "kronecker.svg"}) {
    BOOST_TEST(std::filesystem::exists(small.run / "analysis" / figure));
  }
}

BOOST_AUTO_TEST_CASE(findings_have_the_same_bits_on_any_ranks_and_threads) {
  const AnalysedRun wide(
      "--samples 1700 --inputs 200 --width 300 --activation tanh --centered --precision float32 "
      "--steps 5");
  const auto findings = [&](int ranks, int threads) {
    BOOST_REQUIRE(wide.analyze("--measure gradient,hessian,fisher,density,kronecker --products 40",
                               ranks, threads)
                      .code == 0);
    nlohmann::json found = wide.found();
    found.erase("seconds");
    std::filesystem::remove_all(wide.run / "analysis");
    return found;
  };
  const nlohmann::json alone = findings(1, 1);
  BOOST_TEST(alone["products"] < 4 * 40);
  BOOST_TEST(alone["hessian"]["certainty"]["smallest"] == "upper bound");
  BOOST_TEST(alone == findings(3, 2));
}

BOOST_AUTO_TEST_CASE(later_analyses_add_to_those_of_the_same_weights_only) {
  const AnalysedRun small(small_run + "--steps 10 --save-every 5");
  small.analyze("--measure hessian");
  small.analyze("--measure sharpness,pl --top 2 --h-inf 1e-9");
  BOOST_TEST(small.found()["hessian"]["largest"].size() == 2);
  BOOST_TEST(small.found()["hessian"].contains("trace"));
  BOOST_TEST(small.found()["pl"]["h_inf_source"] == "given");

  small.train("--resume --steps 20");
  small.analyze("--measure pl --at 5,last --h-inf best");
  BOOST_TEST(!small.found().contains("hessian"));
  BOOST_TEST(small.found("10").contains("hessian"));
  BOOST_TEST(small.found("5")["pl"]["h_inf"] == summary_of(small.run)["loss"]);
}

BOOST_AUTO_TEST_CASE(cross_entropy_behind_a_sigmoid_has_a_floor) {
  const AnalysedRun bounded(fmt::format(
      "--data {} --limit 50 --model two-activation --activation sigmoid --steps 0", fashion_mnist));
  const Outcome outcome = bounded.analyze("--measure pl");
  CHECK_CONTAINS(outcome.output, "h_inf = 1.46115 is a lower bound");
}

BOOST_AUTO_TEST_CASE(a_request_that_cannot_be_met_names_the_cause) {
  const AnalysedRun large("--samples 4 --inputs 1000 --width 1000 --steps 0");
  const std::map<std::string, std::string> causes{
      {"--measure hesian", "'hesian'"},
      {"--top 0", "--top"},
      {"--radius -1", "--radius"},
      {"--at 7", "--save-every"},
      {"--measure convexity", "1002001 parameters needs"},
      {"--measure pl --dump", "--dump of 1002001 parameters needs"}};
  for (const auto& [flags, cause] : causes) {
    const Outcome outcome = large.analyze(flags);
    BOOST_TEST(outcome.code == 2);
    CHECK_CONTAINS(outcome.output, cause);
  }
  BOOST_TEST(large.analyze("--measure convexity", 2).code == 2);
  large.scratch.write("run/analysis/analysis.json", R"({"format_version": 99})");
  BOOST_TEST(large.analyze("--measure pl").code == 2);
  BOOST_TEST(large.found()["format_version"] == 99);
}

BOOST_AUTO_TEST_SUITE_END()
