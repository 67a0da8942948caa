// What a report makes of an h_inf that is only a bound, and of runs that collapsed.

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "report/made_up_study.hpp"
#include "support/errors.hpp"

using namespace shallow;

/// Four runs on one problem, with 0 ≤ h_inf ≤ 0.5. The last has collapsed, with a zero gradient.
struct BoundedStudy : testing::MadeUpStudy {
  BoundedStudy() {
    for (const double loss : {0.5, 0.55, 1.0, 2.0}) {
      add(0, 2, 0, loss).summary = fmt::format(
          R"({{"status": "{}", "loss": {}, "grad_norm": 0, "h_inf": 0, "h_inf_source": "lower bound"}})",
          loss == 2 ? "collapsed" : "converged", loss);
    }
  }

  std::string report_with(const std::string& keys) {
    return report(R"({"figure": {}, )" + keys + "}");
  }
  std::string share(const std::string& formula) {
    return report_with(fmt::format(R"("table": {{"columns": [{{"share": "{}"}}]}})", formula));
  }
  std::string verdict(const std::string& test, const std::string& formula) {
    return report_with(fmt::format(R"("verdict": {{"claim": "C", "{}": "{}"}})", test, formula));
  }
};

BOOST_FIXTURE_TEST_SUITE(claims, BoundedStudy)

BOOST_AUTO_TEST_CASE(a_bound_decides_only_what_it_can) {
  CHECK_CONTAINS(share("loss - h_inf < 0.1"), "<td>cannot tell <small>(0.0% to 50.0%)");
  CHECK_CONTAINS(share("loss - h_best < 0.1"), "<td>50.0% <");
  CHECK_CONTAINS(verdict("some", "loss - h_inf < 0.1"), "unclear: C");
  CHECK_CONTAINS(verdict("some", "loss - h_inf < 0.52"), "holds: C");
  CHECK_CONTAINS(verdict("all", "loss - h_inf < 0.1"), "fails: C");
  CHECK_CONTAINS(verdict("all", "loss - h_inf > 0.1"), "unclear: C");
}

BOOST_AUTO_TEST_CASE(a_collapse_is_named_and_is_no_success) {
  const std::string text = share("grad_norm < 1e-6");
  CHECK_CONTAINS(text, "1 collapsed, 3 converged");
  CHECK_CONTAINS(text, "(1 of 4 collapsed)</td>");
  CHECK_CONTAINS(text, "<td>75.0% <");
  CHECK_CONTAINS(share("collapsed"), "<td>25.0% <");
  CHECK_CONTAINS(verdict("all", "converged"), "fails: C");
  CHECK_CONTAINS(verdict("some", "grad_norm < 1e-6"), "in 4 of 4 runs; 1 of those collapsed");
}

BOOST_AUTO_TEST_CASE(a_collapse_at_h_inf_has_reached_it) {
  add(0, 2, 0, 0).summary = R"({"status": "collapsed", "loss": 0, "h_inf": 0})";
  manifest.runs = {manifest.runs.back()};
  CHECK_CONTAINS(share("loss - h_inf < 0.1"), "<td>100.0% <");
}

BOOST_AUTO_TEST_SUITE_END()
