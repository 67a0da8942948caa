#include "study/plan.hpp"

#include <boost/test/unit_test.hpp>

#include "support/errors.hpp"
#include "support/scratch.hpp"

using namespace shallow;

namespace {

std::vector<std::string> planned(const std::string& text,
                                 const std::vector<std::string>& assignments = {}) {
  const testing::Scratch scratch;
  const StudyPlan plan = plan_study(read_study_file(scratch.write("study.toml", text)),
                                    parse_overrides(assignments).grid);
  std::vector<std::string> runs;
  runs.reserve(plan.runs.size());
  for (const StudyPlan::Run& run : plan.runs) runs.push_back(plan.describe(run));
  return runs;
}

}  // namespace

#define CHECK_RUNS(runs, ...) \
  BOOST_TEST((runs) == (std::vector<std::string>{__VA_ARGS__}), boost::test_tools::per_element())

BOOST_AUTO_TEST_SUITE(study_plans)

BOOST_AUTO_TEST_CASE(a_run_keeps_the_id_that_0_1_0_gave_it) {
  const testing::Scratch scratch;
  const auto file =
      scratch.write("study.toml", "[base]\nsamples = 50\nsteps = 5\nlr = 0.1\ntrack = 'pl'");
  BOOST_TEST(id_text(plan_study(read_study_file(file), {}).runs.at(0).id) == "r3bdc47c08d84c469");
}

BOOST_AUTO_TEST_CASE(later_wins) {
  const std::string study = R"(
    base = { lr = 1 }
    grid = { lr = [2, 3] }
    method = [{ name = "A" }, { name = "B", lr = 4 }, { name = "C", lr = 4, grid = { lr = [5] } }])";
  CHECK_RUNS(planned(study), "A lr=2", "A lr=3", "B lr=4", "C lr=5");
  CHECK_RUNS(planned(study, {"lr=6"}), "A", "B", "C");
  CHECK_RUNS(planned("title = 'Seeds'", {"seed={from=7,count=2}"}), "seed=7", "seed=8");
}

BOOST_AUTO_TEST_CASE(an_option_can_be_a_formula_of_others) {
  CHECK_RUNS(planned("base = { lr = '= 1 / width', width = '= 2 * teacher_width' }\n"
                     "grid.teacher-width = [2, 5]"),
             "teacher-width=2 lr=0.25 width=4", "teacher-width=5 lr=0.1 width=10");
  CHECK_RUNS(planned("grid.lr = [0.3, '= 0.1 * 3', '= 4 / batch']"), "lr=0.3", "lr=0.0078125");
  CHECK_RUNS(planned(R"(variables = 'rate'
                        grid.rate = [1, 2]
                        method = [{ name = 'A', lr = '= rate / 4' }, { name = 'B', lr = 1 }])"),
             "A rate=1 lr=0.25", "A rate=2 lr=0.5", "B lr=1");
  for (const auto& [study, cause] :
       std::map<std::string, std::string>{{"base.lr = '= 1 / widht'", "did you mean"},
                                          {"base.lr = '= 2 * lr'", "depends on itself"},
                                          {"base.lr = '= activation'", "no number"},
                                          {"base.width = '= 5 / 2'", "2.5"},
                                          {"variables = 'lr'", "taken"},
                                          {"variables = 'a'\nbase.a = 1", "applies to none"}}) {
    const std::string& text = study;
    CHECK_CONTAINS(testing::refusal([&] { planned(text); }), cause);
  }
}

BOOST_AUTO_TEST_CASE(options_that_do_not_apply_fall_away_and_equal_runs_merge) {
  CHECK_RUNS(planned("[grid]\nmodel = ['neuron', 'mlp']\nwidth = [2, 3, 3]"), "model=neuron",
             "model=mlp width=2", "model=mlp width=3");
  CHECK_CONTAINS(testing::refusal([] { planned("base.gap = 0.1"); }), "applies to none");
}

BOOST_AUTO_TEST_CASE(ranges_give_the_numbers_that_one_would_type) {
  CHECK_RUNS(planned("grid.lr = { from = 1e-3, to = 1, count = 4, log = true }"), "lr=0.001",
             "lr=0.01", "lr=0.1", "lr=1");
  CHECK_RUNS(planned("grid.momentum = { from = 0.1, to = 0.3, count = 3 }"), "momentum=0.1",
             "momentum=0.2", "momentum=0.3");
  CHECK_RUNS(planned("grid.width = { from = 2, to = 3 }"), "width=2", "width=3");
  CHECK_CONTAINS(testing::refusal([] { planned("grid.lr = { from = 1, step = 2 }"); }), "range");
}

BOOST_AUTO_TEST_CASE(tied_options_change_together) {
  CHECK_RUNS(planned("grid.'inputs,width' = [2, [3, 4]]"), "inputs=2 width=2", "inputs=3 width=4");
  CHECK_CONTAINS(testing::refusal([] { planned("grid.'inputs,width' = [[3]]"); }), "2 items");
}

BOOST_AUTO_TEST_CASE(a_file_from_windows_is_the_same_study) {
  CHECK_RUNS(planned("\xEF\xBB\xBF[grid]\r\nweight_decay = [0, 1]\r\n"), "weight-decay=0",
             "weight-decay=1");
}

BOOST_AUTO_TEST_SUITE_END()
