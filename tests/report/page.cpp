#include <boost/test/unit_test.hpp>
#include <regex>

#include "report/made_up_study.hpp"
#include "report/markup.hpp"
#include "report/table.hpp"
#include "support/errors.hpp"
#include "support/trainer.hpp"

using namespace shallow;

BOOST_FIXTURE_TEST_SUITE(pages, testing::MadeUpStudy)

BOOST_AUTO_TEST_CASE(tex_becomes_mathml) {
  BOOST_TEST(
      mathml("x_i^2 \\le \\frac12", false) ==
      "<math><mrow><msubsup><mi>x</mi><mrow><mi>i</mi></mrow><mrow><mn>2</mn></mrow></msubsup>"
      "<mo>≤</mo><mfrac><mn>1</mn><mn>2</mn></mfrac></mrow></math>");
  BOOST_TEST(mathml("\\theta", true) == mathml("θ", true));
  for (const std::string& bad : {std::string("\\href{a}"), std::string("{x"), std::string("x}"),
                                 std::string("x^"), std::string(100000, '{')})
    CHECK_CONTAINS(testing::refusal([&] { mathml(bad, false); }), "the formula");
  const std::string html =
      prose_html("# Title\r\n\r\n<i> `<i>` $\\text{<i>} <i>$ \\$5\r\n- **a**\r\n- b");
  BOOST_TEST(html.find("<i>") == std::string::npos);
  CHECK_CONTAINS(html, "$5\n</p>\n<ul><li><b>a</b>\n</li>\n<li>b\n</li></ul>");
}

BOOST_AUTO_TEST_CASE(a_table_in_latex_keeps_its_text) {
  const std::string tex = latex_table({"t", "\\input{x} 5%", {{"", "‖∇h‖²"}, {"a_b & c", "∞"}}});
  CHECK_CONTAINS(tex, R"(\caption{\textbackslash{}input\{x\} 5\%})");
  CHECK_CONTAINS(tex, R"(a\_b \& c & \raggedright \ensuremath{\infty} \tabularnewline)");
}

BOOST_AUTO_TEST_CASE(every_link_leads_to_a_file_or_a_place) {
  add(0, 2, 0, 0.5);
  report(
      R"({"answer": "No.", "figure": {"name": "a #1?%", "formats": "png"}, "table": {"name": "t", "columns": "loss"},
             "verdict": {"claim": "C", "all": "loss < 1", "see": ["a #1?%", "t"]}})");
  const testing::Scratch whole;
  create_directory(whole / "store");
  copy(study.folder(), whole / "a part", std::filesystem::copy_options::recursive);
  write_manifest(whole.folder(), {.command = "trainer study all.toml",
                                  .source = "parts",
                                  .presentation = "{}",
                                  .parts = {"a part"}});
  std::ostringstream console;
  write_report({{whole.folder()}, whole / "elsewhere"}, console);

  const std::regex link("href=\"([^\"]*)\"");
  for (const auto& folder : {whole / "elsewhere", whole / "elsewhere/a part"}) {
    const std::string page = read_file(folder / "report.html");
    CHECK_CONTAINS(page, "<pre>trainer study all.toml");
    BOOST_TEST(page.find("<pre>trainer study") == page.rfind("<pre>trainer study"));
    int count = 0;
    for (std::sregex_iterator found(page.begin(), page.end(), link), end; found != end;
         ++found, ++count) {
      std::string target = (*found)[1];
      if (target.starts_with('#')) {
        CHECK_CONTAINS(page, "id=\"" + target.substr(1) + '"');
        continue;
      }
      BOOST_TEST(target.find_first_of("#? ") == std::string::npos);
      for (auto at = target.find('%'); at != std::string::npos; at = target.find('%', at + 1))
        target.replace(at, 3, 1,
                       static_cast<char>(std::stoi(target.substr(at + 1, 2), nullptr, 16)));
      BOOST_TEST(is_regular_file(folder / target), target);
    }
    BOOST_TEST(count >= 9);
  }
  CHECK_CONTAINS(read_file(whole / "elsewhere/report.html"), "</a> No.</li>");
}

namespace {

boost::test_tools::assertion_result has_a_browser(boost::unit_test::test_unit_id /*unused*/) {
  return testing::shell("command -v chromium && command -v pdftotext").code == 0;
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_printed_page_has_every_table_header_on_every_sheet,
                     *boost::unit_test::precondition(has_a_browser)) {
  for (int width = 1; width <= 60; ++width) {
    for (const int seed : {1, 2}) add(0, width, seed, 1.234e-15 * seed);
  }
  std::string columns;
  for (int k = 10; k < 21; ++k)
    columns += fmt::format(R"({{"name": "Heading{}", "value": "-loss"}},)", k);
  columns.pop_back();
  manifest.source = "the last line of the file";
  report(fmt::format(R"({{"figure": {{"by": "method"}}, "table": {{"columns": [{}]}}}})", columns));
  // No name resolves, so the browser stays off the network.
  const testing::Outcome printed = testing::shell(fmt::format(
      "cd '{}' && chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
      "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --print-to-pdf=page.pdf "
      "report.html >/dev/null 2>&1 && pdftotext page.pdf -",
      study.folder().string()));
  BOOST_REQUIRE_MESSAGE(printed.code == 0, printed.output);
  for (int k = 10; k < 21; ++k) CHECK_CONTAINS(printed.output, fmt::format("Heading{}", k));
  CHECK_CONTAINS(printed.output, manifest.source);
  std::istringstream sheets(printed.output);
  int with_rows = 0;
  for (std::string sheet; std::getline(sheets, sheet, '\f');) {
    if (sheet.find("-1.85e-15") == std::string::npos) continue;
    ++with_rows;
    CHECK_CONTAINS(sheet, "Heading");
  }
  BOOST_TEST(with_rows > 2);
}

BOOST_AUTO_TEST_SUITE_END()
