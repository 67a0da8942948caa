#include "cli/study_on_disk.hpp"
#include "io/file.hpp"
#include "support/errors.hpp"

using namespace shallow;

BOOST_FIXTURE_TEST_SUITE(study_axes, testing::StudyOnDisk)

BOOST_AUTO_TEST_CASE(variables_and_the_number_of_parameters_are_axes) {
  scratch.write("study.toml", R"(
    variables = "rate"
    base = { model = "two-layer", inputs = 3, samples = 20, steps = 2, lr = "= rate / width" }
    grid = { width = [2, 8], rate = [0.5, 1] }
    figure = [{ kind = "final", x = "parameters", best = "rate" },
              { kind = "final", x = "rate", y = "lr" }])");
  succeed();
  BOOST_TEST(read_csv(out / "figures/figure-1.csv").numbers("x") == (Vector{8, 32}));
  const CsvFile rates = read_csv(out / "figures/figure-2.csv");
  BOOST_TEST(rates.numbers("x") == (Vector{0.5, 1, 0.5, 1}));
  BOOST_TEST(rates.numbers("y") == (Vector{0.25, 0.5, 0.0625, 0.125}));
}

BOOST_AUTO_TEST_CASE(a_run_has_all_variables_that_lead_to_it_and_no_others) {
  write(R"(
    variables = ["a", "b", "product"]
    base = { samples = 9, width = 2, steps = 1, product = "= a * b", lr = "= product / 100" }
    grid = { a = [1, 2], b = [1, 2] }
    method = [{ optimizer = "sgd" }, { optimizer = "lbfgs" }])");
  CHECK_CONTAINS(succeed(), "4 runs, of which 4 are to do");
  using Cells = std::vector<std::string>;
  BOOST_TEST(column("a") == (Cells{"1", "1", "2", "2", ""}));
  BOOST_TEST(column("b") == (Cells{"1", "2", "1", "2", ""}));
  BOOST_TEST(column("id").at(1) == column("id").at(2));
}

BOOST_AUTO_TEST_CASE(an_outside_log_is_drawn_beside_a_study) {
  write("base = { samples = 20, steps = 2 }");
  succeed();
  const auto compare = [&](const std::string& log) {
    return testing::trainer(fmt::format("report '{}' '{}' --out '{}'", out.string(),
                                        scratch.write("theirs.csv", log).string(),
                                        (scratch / "both").string()));
  };
  BOOST_TEST(compare("Iteration;note;Train Loss\r\n0;a;8\r\n1;b;\r\n2;c;0,5").code == 0);
  const Vector y = read_csv(scratch / "both/figures/loss.csv").numbers("y");
  BOOST_TEST(Vector(y.end() - 2, y.end()) == (Vector{8, 0.5}));
  CHECK_CONTAINS(read_file(scratch / "both/figures/loss.svg"), ">theirs.csv<");

  CHECK_CONTAINS(compare("step,cost\n0,1\n").output, "must name a column `loss`");
  CHECK_CONTAINS(compare("step,loss\n0,1\n1,low\n").output, "line 3");
  CHECK_CONTAINS(compare("step;loss\n0;1\n1.000;1\n").output, "between thousands");
  CHECK_CONTAINS(compare("step,loss\n1,1\n0,1\n").output, "goes back");
}

BOOST_AUTO_TEST_SUITE_END()
