// No caption, cell or verdict says more than its runs do.

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "report/axis_scale.hpp"
#include "report/made_up_study.hpp"
#include "report/number_text.hpp"
#include "report/presentation.hpp"
#include "report/statistics.hpp"
#include "support/errors.hpp"

using namespace shallow;

BOOST_FIXTURE_TEST_SUITE(honesty, testing::MadeUpStudy)

BOOST_AUTO_TEST_CASE(a_caption_counts_the_runs_that_are_used) {
  for (int seed = 1; seed <= 20; ++seed) {
    add(0, 2, seed, seed);
    add(1, 2, seed, 100);
  }
  for (const int used : {3, 8, 20}) {
    for (const char* kind : {R"("kind": "final", "x": "width")", R"("kind": "curves")"}) {
      const std::string page = report(fmt::format(
          R"({{"figure": {{{}, "y": {{"value": "loss", "given": {{"name": "that end low", "value": "last.loss <= {}"}}}}}}}})",
          kind, used));
      CHECK_CONTAINS(page, fmt::format("Medians of {} runs that end low;", used));
      CHECK_CONTAINS(page, "There is nothing to draw for B.");
      CHECK_CONTAINS(read_file(study / "figures/figure-1.svg"), ">B (0 runs)<");
      BOOST_TEST(drawn().numbers("runs").front() == used);
      BOOST_TEST(std::ranges::count(drawn().numbers("y"), (used + 1) / 2.) == 1);
    }
  }
  CHECK_CONTAINS(
      report(R"({"figure": {"y": {"value": "loss", "given": "seed <= 8 || last.loss == 100"}}})"),
      "Medians of 8 to 20 runs");
  CHECK_CONTAINS(read_file(study / "figures/figure-1.svg"), ">A (8 runs)<");
}

BOOST_AUTO_TEST_CASE(a_caption_names_what_cannot_be_seen) {
  for (const int seed : {0, 1}) {
    for (const int width : {2, 4}) {
      add(0, width, seed, 0.1);
      add(1, width, seed, width == 2 ? 0.1001 : 0.5);
    }
  }
  const auto page = [&](const char* given) {
    return report(fmt::format(
        R"({{"figure": {{"panels": "width", "y": {{"value": "loss", "given": "{}"}}}}}})", given));
  };
  CHECK_CONTAINS(page("width > 0"), "Hidden under another line in some panel: A.");
  const std::string apart = page("width == 4");
  BOOST_TEST(apart.find("Hidden under") == std::string::npos);
  CHECK_CONTAINS(apart, "There is nothing to draw for width 2, A; width 2, B.");
  BOOST_TEST(read_file(study / "figures/figure-1.svg").find("width 2") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_caption_tells_bars_from_bands) {
  for (const int seed : {1, 2})
    add(0, 2, seed, 1).analyses[1] = fmt::format(R"({{"hessian": {{"largest": [3, {}]}}}})", seed);
  CHECK_CONTAINS(report(R"({"figure": {"kind": "spectrum", "y": "hessian.largest"}})"),
                 "bars hold");
  CHECK_CONTAINS(report(R"({"figure": {}})"), "bands hold");
}

BOOST_AUTO_TEST_CASE(no_cell_drops_runs_silently) {
  for (int seed = 0; seed < 10; ++seed) {
    const char* value = seed < 6 ? "null" : "1.27";
    add(0, 2, seed, 1).analyses[1] =
        fmt::format(R"({{"pl": {{"ratio": {0}}}, "fisher": {{"distance": {0}}}}})", value);
  }
  const std::string page = report(R"({"figure": {}, "table": {"columns": [
      "pl.ratio", "fisher.distance", {"value": "loss", "given": "seed < 3"}]}})");
  CHECK_CONTAINS(page, "<td>∞ <small>(1.27 to ∞)");
  CHECK_CONTAINS(page, "<td>1.27 <small>[6 undefined]");
  CHECK_CONTAINS(page, "<td>1 <small>[of 3 runs]");
}

BOOST_AUTO_TEST_CASE(what_an_axis_cannot_show_is_marked) {
  add(0, 2, 0, 0);
  add(1, 2, 0, 0.5).summary = R"({"status": "stalled", "loss": 0.5})";
  const std::string page = report(R"({"figure": [{}, {"y": "1 / loss"}, {"y": "loss / loss"}]})");
  for (const char* note :
       {"▽ marks a value that is exactly 0.", "△ marks a value that is infinite.",
        "Of the 2 runs, 1 stalled.", "In 1 run a value is undefined"}) {
    CHECK_CONTAINS(page, note);
  }
  CHECK_CONTAINS(read_file(study / "figures/figure-1.svg"), "xlink:href='#gpPt9' transform");
  CHECK_CONTAINS(read_file(study / "figures/figure-2.svg"), "xlink:href='#gpPt7' transform");
}

BOOST_AUTO_TEST_CASE(a_curve_that_diverged_goes_on_as_its_formula_says) {
  for (const int seed : {0, 1, 2}) {
    StoredRun& run = add(0, 2, seed, 0.5);
    run.columns = {"step", "accuracy"};
    run.log = {0, 0.5, 1, 0.75};
    if (seed == 0) continue;
    run.log.resize(2);
    run.summary = R"({"status": "diverged"})";
  }
  for (const auto& [formula, end] : {std::pair{"accuracy", 0}, {"1 - accuracy", 1}}) {
    report(fmt::format(R"({{"figure": {{"y": "{}", "theory": "4 / width"}}}})", formula));
    BOOST_TEST(drawn().numbers("y") == (Vector{0.5, 1. * end, 2, 2}));
  }
}

BOOST_AUTO_TEST_CASE(a_scatter_counts_only_its_points) {
  for (const int loss : {0, 1, 2}) add(0, 2, loss, loss);
  const std::string page =
      report(R"json({"figure": {"kind": "scatter", "x": "seed", "y": "sqrt(loss - 1)"}})json");
  CHECK_CONTAINS(page, "Each point is one of 2 runs. In 1 run a value is undefined");
}

BOOST_AUTO_TEST_CASE(rounding_hides_no_difference) {
  manifest.varying = {"beta2", "lr"};
  for (const char* beta : {"0.999999", "0.9999999"})
    add(0, 2, 0, 1).options = {{"beta2", beta}, {"lr", "0.0316227766017"}};
  const std::string page =
      report(R"({"figure": {"kind": "final", "x": "beta2"}, "table": {"by": ["beta2", "lr"]}})");
  CHECK_CONTAINS(page, "<td>beta2 0.999999, lr 0.0316<");
  CHECK_CONTAINS(page, "<td>beta2 0.9999999, lr 0.0316<");
  BOOST_TEST(scale_axis({.ticks = {0.999, 0.9999}}, {0.999, 0.9999}, 0).ticks.at(1).label ==
             "0.9999");
  CHECK_CONTAINS(share_text({9999, 10'000}), "99.99% (");
  CHECK_CONTAINS(share_text({1, 10'000}), "0.01% (");
  CHECK_CONTAINS(share_text({10, 10}), "100.0% (72.2 to 100.0)");
}

BOOST_AUTO_TEST_CASE(no_picture_outlives_its_results) {
  add(0, 2, 0, 0.5);
  report(R"({"figure": {"formats": "png"}})");
  const std::string first = read_file(study / "figures/figure-1.png");
  const auto users_own = study.write("figures/figure-1.pdf", "mine");
  add(1, 2, 0, 0.1);
  report(R"({"figure": {}})");
  BOOST_TEST(read_file(users_own) == "mine");
  BOOST_TEST((read_file(study / "figures/figure-1.png") != first));
}

BOOST_AUTO_TEST_CASE(a_figures_columns_say_what_they_are) {
  add(0, 16, 0, 0.5);
  report(R"({"figure": {"kind": "heatmap", "x": "width", "rows": "method"}})");
  CHECK_CONTAINS(
      read_file(study / "figures/figure-1.csv"),
      "value,runs,panel,quantity,x_quantity,x,y_quantity,y\n0,0,0.5,1,,loss,width,16,method,A\n");
  report(R"({"figure": {"y": ["loss", "2 * loss"], "panels": ["y", "width"]}})");
  BOOST_TEST(drawn().rows.front()[drawn().find("y_quantity")] == "loss");
  BOOST_TEST(drawn().rows.back()[drawn().find("y_quantity")] == "2 * loss");
}

BOOST_AUTO_TEST_CASE(the_sign_test_has_the_binomial_tails) {
  BOOST_TEST(sign_test(9, 1) == 22 / 1024., boost::test_tools::tolerance(1e-12));
  BOOST_TEST(sign_test(0, 6) == 2 / 64., boost::test_tools::tolerance(1e-12));
  BOOST_TEST(sign_test(3, 3) == 1);
  BOOST_TEST(sign_test(0, 0) == 1);
}

constexpr const char* a_below_b = R"({"figure": {}, "answer": "Yes, A.", "verdict":
    {"claim": "C", "value": "loss", "lower": {"method": "A"}, "higher": {"method": "B"}}})";

BOOST_AUTO_TEST_CASE(medians_are_compared_seed_by_seed) {
  const auto add_seed = [&](int seed) {
    add(0, 2, seed, 100 * seed);
    add(1, 2, seed, 100 * seed + 1);
  };
  for (int seed = 1; seed <= 5; ++seed) add_seed(seed);
  const std::string few = report(a_below_b);
  CHECK_CONTAINS(few, "unclear: C");
  BOOST_TEST(few.find("Yes, A.") == std::string::npos);
  add_seed(6);
  CHECK_CONTAINS(report(a_below_b), "Answer: Yes, A.");
}

BOOST_AUTO_TEST_CASE(a_pooled_order_does_not_hold_against_a_group) {
  for (int seed = 0; seed < 8; ++seed) {
    for (const int width : {2, 4, 8}) {
      add(0, width, seed, 1);
      add(1, width, seed, width == 8 ? 0.5 : 2);
    }
  }
  const std::string page = report(a_below_b);
  CHECK_CONTAINS(page, "unclear: C");
  CHECK_CONTAINS(page, "2 of the 3 groups pooled, but the reverse for width 8");
}

BOOST_AUTO_TEST_CASE(a_verdict_says_when_its_best_value_may_lie_beyond_the_grid) {
  for (const int width : {2, 4, 8}) {
    add(0, width, 0, width == 4 ? 1 : 2);
    add(1, width, 0, 20. / width);
  }
  const auto page = [&](const char* test) {
    return report(fmt::format(
        R"({{"figure": {{}}, "verdict": {{"claim": "C", "best": "width", {}}}}})", test));
  };
  CHECK_CONTAINS(page(R"("value": "loss", "lower": {"method": "A"}, "higher": {"method": "B"})"),
                 "; the best width is on the grid's edge for 1 group");
  BOOST_TEST(page(R"("all": "loss < 2", "where": {"method": "A"})").find("best width is") ==
             std::string::npos);
}

BOOST_AUTO_TEST_CASE(settings_that_differ_are_listed) {
  add(0, 2, 0, 1);
  add(1, 32, 0, 1);
  add(1, 8, 0, 1);
  CHECK_CONTAINS(report(R"({"figure": {}})"), "<td>B</td><td>width 8 or 32</td>");
}

BOOST_AUTO_TEST_CASE(names_can_be_defined_and_read_the_middle_of_a_run) {
  add(0, 2, 0, 0.25).log = {0, 1, 5, 0.5, 10, 0.25};
  CHECK_CONTAINS(report(R"({"figure": {}, "define": {"gain": "half - loss", "half": "middle.loss"},
                            "verdict": {"claim": "C", "all": "4 * gain == 1"}})"),
                 "holds: C");
  CHECK_CONTAINS(testing::refusal([] {
                   parse_presentation(R"({"define": {"a": "a + 1"}, "figure": {"y": "a"}})");
                 }),
                 "depends on itself");
}

BOOST_AUTO_TEST_SUITE_END()
