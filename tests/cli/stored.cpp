// What released versions stored still opens, and damage to it is refused clearly.
#include <boost/test/unit_test.hpp>

#include "io/npz.hpp"
#include "shallow/core/random.hpp"
#include "support/errors.hpp"
#include "support/random_problem.hpp"
#include "support/scratch.hpp"
#include "support/trainer.hpp"

using namespace shallow;
using namespace shallow::testing;

/// A copy of what tests/stored/make had version 0.1.0 write.
struct FormatOne : Scratch {
  FormatOne() {
    std::filesystem::copy(SHALLOW_SOURCE_DIR "/tests/stored/format-1", folder(),
                          std::filesystem::copy_options::recursive);
  }
  Outcome run(const std::string& arguments) const {
    return shell(fmt::format("cd '{}' && {} {} {}", folder().string(), launcher(1), trainer_path,
                             arguments));
  }
  void succeed(const std::string& arguments) const {
    const Outcome outcome = run(arguments);
    BOOST_REQUIRE_MESSAGE(outcome.code == 0, arguments << ": " << outcome.output);
  }
  /// Between two runs' W. Only the instruction set differs.
  double distance(const std::string& first, const std::string& second) const {
    const auto w = [&](const std::string& name) {
      return NpzReader(*this / name / "weights.npz").matrix("W").values;
    };
    return relative_error(w(first), w(second));
  }
};

BOOST_FIXTURE_TEST_CASE(runs_of_format_1_repeat_and_resume_to_their_own_results, FormatOne) {
  for (const std::string method : {"momentum", "lbfgs", "polyak"}) {
    run(fmt::format("{0}-10/config.toml --out again-{0}", method));
    BOOST_TEST(distance("again-" + method, method + "-10") < 1e-8, method);
    CHECK_CONTAINS(run("--resume --steps 20 --out " + method + "-10").output, "from step 10");
    BOOST_TEST(distance(method + "-10", method + "-20") < 1e-8, method);
    const CsvFile log = read_csv(*this / (method + "-10/log.csv"));
    BOOST_TEST(log.numbers("step") == Vector({0, 5, 10, 15, 20}));
    BOOST_TEST(log.numbers("accuracy").front() > 0.3);
  }
}

BOOST_FIXTURE_TEST_CASE(a_run_of_format_1_predicts_and_is_analysed_and_reported, FormatOne) {
  succeed("predict momentum-10 --data table.csv --out now.csv");
  BOOST_TEST(relative_error(read_csv(*this / "now.csv").numbers("output_low"),
                            read_csv(*this / "predictions.csv").numbers("output_low")) < 1e-12);
  const auto analysis = [&] {
    return nlohmann::json::parse(read_file(*this / "momentum-10/analysis/analysis.json"));
  };
  const auto before = analysis();
  succeed("analyze momentum-10 --measure gradient");
  BOOST_TEST(analysis()["hessian"] == before["hessian"]);
  BOOST_TEST(analysis().contains("gradient"));
  succeed("report momentum-10 lbfgs-10 --out both");
  CHECK_CONTAINS(read_file(*this / "both/report.html"), "lbfgs");
}

BOOST_FIXTURE_TEST_CASE(a_column_that_varied_by_rounding_keeps_its_scaling, FormatOne) {
  succeed("analyze jitter-10 --measure pl");
  CHECK_CONTAINS(run("--resume --steps 20 --out jitter-10").output, "varies only by rounding");
  BOOST_TEST(distance("jitter-10", "jitter-20") < 1e-8);
}

BOOST_FIXTURE_TEST_CASE(a_study_of_format_1_is_reported_and_goes_on, FormatOne) {
  succeed("report study");
  const CsvFile half = read_csv(*this / "study/runs.csv");
  BOOST_REQUIRE(half.rows.size() == 2);
  succeed("analyze --measure pl study/" + half.rows[0][half.find("id")]);
  CHECK_CONTAINS(run("study study.toml --out study").output, "4 runs, of which 2 are to do");
  const Vector losses = read_csv(*this / "study/runs.csv").numbers("loss");
  BOOST_TEST(losses.size() == 4);
  BOOST_TEST(std::ranges::count(losses, half.numbers("loss")[0]) == 1);
}

BOOST_AUTO_TEST_CASE(a_changed_byte_in_any_file_of_a_run_is_harmless_or_refused) {
  Random random(0, Purpose::test);
  for (const char* name : {"config.toml", "summary.json", "log.csv", "checkpoint.npz"}) {
    for (int trial = 0; trial < 25; ++trial) {
      const FormatOne stored;
      const auto file = stored / "lbfgs-10" / name;
      std::string bytes = read_file(file);
      const Index place = random.below(std::ssize(bytes));
      bytes[place] = static_cast<char>(bytes[place] ^ 1 << random.below(8));
      write_file(file, bytes);
      for (const char* command : {"predict lbfgs-10 --data table.csv", "--resume --out lbfgs-10"}) {
        const Outcome outcome = stored.run(command);
        BOOST_CHECK_MESSAGE(outcome.code == 0 || outcome.code == 2,
                            name << ", byte " << place << ": " << outcome.output);
      }
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_run_that_was_killed_early_knows_its_data, FormatOne) {
  succeed("--data table.csv --width 3 --steps 4 --save-every 2 --out killed");
  for (const char* name : {"summary.json", "weights.npz", "checkpoint.npz"}) {
    std::filesystem::remove(*this / "killed" / name);
  }
  const std::string table = read_file(*this / "table.csv");
  write("table.csv", table + "101,2,low\n");
  CHECK_CONTAINS(run("analyze killed --at 2").output, "the data differs");
  CHECK_CONTAINS(run("--resume --out killed").output, "the data differs");
  write("table.csv", table);
  succeed("--resume --steps 2 --out killed");
  BOOST_TEST(!exists(*this / "killed/weights/4.npz"));
}

BOOST_FIXTURE_TEST_CASE(a_path_need_not_be_utf_8, FormatOne) {
  write("caf\xE9 100%.csv", read_file(*this / "table.csv"));
  succeed("--data 'caf\xE9 100%.csv' --width 3 --steps 2 --out latin");
  succeed("--resume --steps 4 --out latin");
  succeed("analyze latin --measure pl");
}
