// A run with no option but its data and model learns, and its status says what happened.
#include <fmt/ranges.h>
#include <boost/test/unit_test.hpp>
#include <set>

#include "io/npz.hpp"
#include "shallow/core/random.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"
#include "support/trainer.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

/// A run's summary, with its exit code and output.
nlohmann::json trained(const std::string& options) {
  const Scratch scratch;
  const Outcome run = trainer(options + " --out " + scratch.folder().string());
  BOOST_REQUIRE_MESSAGE(exists(scratch / "summary.json"), run.output);
  auto summary = summary_of(scratch.folder());
  summary["code"] = run.code;
  summary["output"] = run.output;
  return summary;
}

const std::string few_images =
    "--data " + fashion_mnist + " --limit 2000 --width 32 --precision float32 --log-every 9999 ";

}  // namespace

BOOST_AUTO_TEST_CASE(the_default_rate_suits_the_model_and_the_reduction) {
  for (const char* model :
       {"mlp", "two-layer", "neuron --activation identity", "two-activation --activation sigmoid",
        "mlp --loss l2", "mlp --batch 2 --steps 4000"}) {
    for (const char* reduction : {"mean", "sum"}) {
      std::string options =
          fmt::format("{} --epochs 100 --reduction {} --model {}", few_images, reduction, model);
      if (model[0] == 'n') options.erase(options.find("--width 32"), 10);
      BOOST_TEST(trained(options)["accuracy"] > 0.7, options);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_default_rate_suits_a_wide_layer_and_small_starting_weights) {
  const auto wide = trained("--samples 50 --inputs 4 --width 20000 --steps 100");
  BOOST_TEST(wide["loss"] < trained("--samples 50 --inputs 4 --width 20000 --steps 0")["loss"]);
  BOOST_TEST(trained("--samples 50 --inputs 4 --no-bias --init-scale 1e-3")["loss"] < 0.01);
}

BOOST_AUTO_TEST_CASE(text_in_rows_of_length_one_is_learnt) {
  Random random(0, Purpose::test);
  const Vector meaning = random.normals(5000);
  std::string rows;
  for (int row = 0; row < 8000; ++row) {
    std::set<int> words;  // By Zipf's law.
    while (words.size() < 64) words.insert(static_cast<int>(10 * std::pow(500, random.uniform())));
    double sum = 0;
    for (const int word : words) sum += meaning[word];
    rows += fmt::format("{} {}:0.125\n", sum > 0 ? 1 : -1, fmt::join(words, ":0.125 "));
  }
  const Scratch scratch;
  const std::string text =
      "--width 16 --steps 1000 --data " + scratch.write("text.svm", rows).string();
  BOOST_TEST(trained(text)["loss"] < 0.01);
}

BOOST_AUTO_TEST_CASE(polyaks_step_aims_at_the_known_bound_and_cannot_leap) {
  const auto bounded = trained(
      few_images + "--model two-activation --activation sigmoid --optimizer polyak --epochs 100");
  BOOST_TEST(bounded["accuracy"] > 0.5);
  CHECK_CONTAINS(bounded["output"].get<std::string>(), "h-inf=1.46115");

  const std::string decayed =
      "--samples 200 --inputs 4 --width 8 --activation tanh --weight-decay 0.02 --optimizer ";
  BOOST_TEST(trained(decayed + "polyak")["loss"].get<double>() ==
                 trained(decayed + "lbfgs")["loss"].get<double>(),
             boost::test_tools::tolerance(0.01));
}

BOOST_AUTO_TEST_CASE(a_dead_network_has_collapsed_and_never_converged) {
  for (const char* cause : {"--model two-activation --lr 30", "--init-scale 0 --no-bias",
                            "--activation sigmoid --model two-activation --loss l2 --lr 1000"}) {
    const auto dead = trained(few_images + "--epochs 30 " + cause);
    BOOST_TEST(dead["status"] == "collapsed", cause);
    BOOST_TEST(dead["code"] == 3);
  }
  const auto unused = trained(few_images + "--init-scale 0 --steps 0");
  BOOST_TEST(unused["code"] == 0);
  BOOST_TEST(unused["dead_units"] == 32);
}

BOOST_AUTO_TEST_CASE(an_output_that_few_rows_reach_is_named_as_dead) {
  const Scratch scratch;
  // Each output is the ReLU of one input. That of "bird" is above 0 once, and never the largest.
  const std::string table = scratch.write(
      "t.csv", "a,b,c,kind\n0.1,1,0,bird\n-1,1,0,bird\n-1,0,1,bird\n0,1,0,cat\n0,0,1,dog\n");
  Matrix identity(3, 3);
  for (Index k = 0; k < 3; ++k) identity(k, k) = 1;
  NpzWriter start;
  start.add("W", identity);
  start.save(scratch / "start.npz");
  const auto run =
      trained(fmt::format("--data {} --scale none --model neuron --no-bias --steps 0 --init {}",
                          table, (scratch / "start.npz").string()));
  BOOST_TEST(run["dead_output_names"] == nlohmann::json::array({"bird"}));
  CHECK_CONTAINS(run["output"].get<std::string>(), "1 of the 3 outputs are dead");
}

BOOST_AUTO_TEST_CASE(every_line_search_converges_at_rounding_level) {
  const Scratch scratch;
  // Least squares leaves the residuals (1, -1, -1, 1), so the mean loss is ½.
  const std::string table = scratch.write("line.csv", "x,y\n1,3.5\n2,3.5\n3,5.5\n4,9.5\n");
  for (const char* method : {"armijo", "wolfe", "lbfgs", "newton-cg"}) {
    for (const char* precision : {"float64", "float32"}) {
      const auto fit = trained(
          fmt::format("--data {} --scale none --model neuron --activation identity --steps 100000 "
                      "--optimizer {} --precision {}",
                      table, method, precision));
      BOOST_TEST(fit["status"] == "converged", method << " in " << precision);
      BOOST_TEST(fit["loss"].get<double>() == 0.5, boost::test_tools::tolerance(1e-4));
    }
  }
}

BOOST_AUTO_TEST_CASE(the_log_has_the_loss_without_the_penalty) {
  const std::string start = "--samples 50 --steps 0 --reduction sum";
  const auto decayed = trained(start + " --weight-decay 0.5");
  BOOST_TEST(decayed["data_loss"] == trained(start)["loss"]);
  BOOST_TEST(decayed["loss"] > decayed["data_loss"]);
}
