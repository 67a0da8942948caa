#include "io/csv.hpp"

#include <bit>
#include <boost/test/unit_test.hpp>
#include <cmath>

#include "shallow/core/random.hpp"
#include "support/errors.hpp"

using namespace shallow;
using namespace shallow::testing;

BOOST_AUTO_TEST_CASE(numbers_round_trip) {
  Random random(0, Purpose::test);
  Vector numbers = {0.1, 5e-324, 1.7976931348623157e308, INFINITY};
  while (numbers.size() < 2000) {
    if (const auto x = std::bit_cast<double>(random()); !std::isnan(x)) numbers.push_back(x);
  }
  std::string text = "x,gap\n";
  for (const double x : numbers) text += csv_line(Vector{x, NAN});
  const CsvFile file = parse_csv(text, "log");
  BOOST_TEST(file.numbers("x") == numbers);
  BOOST_TEST(std::isnan(file.numbers("gap")[0]));
  BOOST_TEST(csv_line(Vector{3, 0.25, NAN}) == "3,0.25,\n");
}

BOOST_AUTO_TEST_CASE(text_stays_text_in_a_spreadsheet) {
  BOOST_TEST(csv_text("=1+1") == "'=1+1");
  BOOST_TEST(csv_text("@SUM(A1)") == "'@SUM(A1)");
  BOOST_TEST(csv_text("-2+3") == "'-2+3");
  BOOST_TEST(csv_text("-A1") == "'-A1");
  for (const std::string label : {"+1", "-50000", "-1e3", "+", "-", "++", "+/-"})
    BOOST_TEST(csv_text(label) == label);
  BOOST_TEST(csv_text("a;=b") == "\"a;=b\"");
  BOOST_TEST(csv_text("say \"hi\"") == "\"say \"\"hi\"\"\"");
}

BOOST_AUTO_TEST_CASE(any_text_round_trips) {
  Random random(1, Purpose::test);
  const std::string_view alphabet = "a1 ,;\"'=-\t\r\n";
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<std::string> row(3);
    for (std::string& cell : row) {
      for (Index n = random.below(5); n > 0; --n)
        cell += alphabet[random.below(std::ssize(alphabet))];
    }
    BOOST_TEST_REQUIRE(parse_csv("a,b,c\n" + csv_line(row), "runs").rows.at(0) == row);
  }
}

BOOST_AUTO_TEST_CASE(a_line_still_being_written_is_left_out) {
  BOOST_TEST(parse_csv("a,b\n1,2\n3,4.", "log").rows.size() == 1U);
  CHECK_CONTAINS(refusal([] { parse_csv("a,b\n1\n", "log"); }), "log, line 2");
}
