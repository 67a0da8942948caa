#include <boost/test/unit_test.hpp>

#include "io/lock.hpp"
#include "io/npz.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"
#include "support/trainer.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

void check_one_error(const Outcome& outcome, int code, const std::string& part) {
  BOOST_TEST(outcome.code == code);
  CHECK_CONTAINS(outcome.output, part);
  BOOST_TEST(outcome.output.find("error: ") == outcome.output.rfind("error: "), outcome.output);
}

}  // namespace

BOOST_AUTO_TEST_CASE(learns_fashion_mnist_on_four_ranks) {
  const Scratch scratch;
  const auto out = scratch / "run";
  const Outcome run =
      trainer(fmt::format("--data {} --lr 0.1 --epochs 3 --precision float32 --out {}",
                          fashion_mnist, out.string()),
              4);
  BOOST_REQUIRE_MESSAGE(run.code == 0, run.output);
  BOOST_TEST(summary_of(out)["test_accuracy"] > 0.83);
  BOOST_TEST(summary_of(out)["status"] == "finished");
  BOOST_TEST(read_csv(out / "log.csv").numbers("epoch") == Vector({0, 1, 2, 3}));
  const ArrayHeader w = NpzReader(out / "weights.npz").header("W");
  BOOST_TEST(w.shape == std::vector<Index>({128, 784}));
  BOOST_TEST(w.item_size == 4);
  CHECK_CONTAINS(read_file(out / "convergence.svg"), "</svg>");
}

BOOST_AUTO_TEST_CASE(config_repeats_the_run_and_flags_override_it) {
  const Scratch scratch;
  const std::string at = scratch.folder();
  BOOST_REQUIRE(
      trainer("--samples 300 --width 9 --batch 64 --steps 30 --seed 5 --out " + at + "/first")
          .code == 0);
  BOOST_REQUIRE(trainer(at + "/first/config.toml --out " + at + "/again").code == 0);
  BOOST_TEST(bits_of(scratch / "first") == bits_of(scratch / "again"));
  BOOST_REQUIRE(trainer(at + "/first/config.toml --optimizer lbfgs --out " + at + "/other").code ==
                0);
  CHECK_CONTAINS(read_file(scratch / "other/config.toml"), "batch = \"full\"");
}

BOOST_AUTO_TEST_CASE(bad_input_gives_one_message_on_any_rank_count) {
  const Scratch scratch;
  const std::string out = " --out " + (scratch / "run").string();
  const std::string ragged =
      "--data " + scratch.write("ragged.csv", "a,b,y\n1,2,3.5\n4,5\n").string();
  for (const int ranks : {1, 3}) {
    check_one_error(trainer("--widht 3" + out, ranks), 2, "did you mean \"--width\"");
    check_one_error(trainer("--optimizer sgd --momentum 0.9" + out, ranks), 2,
                    "--optimizer momentum");
    check_one_error(trainer(ragged + out, ranks), 2, "line 3");
    check_one_error(trainer("--data missing.npz" + out, ranks), 2, "missing.npz");
    check_one_error(trainer("--samples 10 --width 1000000000" + out, ranks), 2, "GiB of memory");
  }
  BOOST_TEST(!std::filesystem::exists(scratch / "run"));
}

BOOST_AUTO_TEST_CASE(a_slip_is_answered_with_the_right_command) {
  const Scratch scratch;
  const std::string run = scratch / "run";
  BOOST_REQUIRE(trainer("--samples 10 --steps 1 --out " + run).code == 0);
  check_one_error(trainer("--resume " + run), 2, "give --resume --out " + run);
  check_one_error(trainer("-n 4"), 2, "mpirun -n 4 trainer");
  check_one_error(trainer("slice " + run), 2, "needs RUN[@STEP] RUN[@STEP]");
  CHECK_CONTAINS(trainer("help predict").output, "Usage: trainer predict");
}

BOOST_AUTO_TEST_CASE(help_gives_no_number_for_a_default_that_follows_the_problem) {
  const std::string help = trainer("help").output;
  CHECK_CONTAINS(help, "suits the problem (natural-gradient, kfac)\n");
  CHECK_CONTAINS(help, "(kfac) [20]\n");
}

BOOST_AUTO_TEST_CASE(a_failure_on_one_rank_ends_all) {
  const Scratch scratch;
  const std::string second_rank_is_wrong =
      R"(sh -c '[ "$OMPI_COMM_WORLD_RANK" = 1 ] && export SHALLOW_INSTRUCTION_SET=z80; exec "$0" "$@"' )";
  check_one_error(shell(launcher(3) + second_rank_is_wrong + trainer_path +
                        "--data sphere --samples 9 --out " + (scratch / "run").string()),
                  2, "on rank 1");
}

#ifndef __SANITIZE_ADDRESS__  // Its shadow memory does not fit under such a limit.
BOOST_AUTO_TEST_CASE(a_width_beyond_the_address_space_is_refused) {
  const Scratch scratch;
  check_one_error(shell("ulimit -v 2000000; " + launcher(1) + trainer_path +
                        "--samples 10 --width 1000000 --out " + (scratch / "run").string()),
                  2, "--width 1000000");
  for (const char* large : {"--optimizer armijo", "--block 100000 --width 4000"}) {
    check_one_error(
        shell(fmt::format(
            "ulimit -v 1500000; {} {} --samples 100000 --inputs 2 --width 1000 {} --out {}",
            launcher(1), trainer_path, large, (scratch / "run").string())),
        2, "of memory, but only");
  }
}
#endif

BOOST_AUTO_TEST_CASE(divergence_keeps_the_log_and_gives_a_hint) {
  const Scratch scratch;
  const Outcome run =
      trainer("--samples 600 --lr 100 --log-every 1 --out " + (scratch / "run").string());
  BOOST_TEST(run.code == 3);
  CHECK_CONTAINS(run.output, "smaller --lr");
  BOOST_TEST(summary_of(scratch / "run")["status"] == "diverged");
  BOOST_TEST(read_csv(scratch / "run/log.csv").rows.size() ==
             summary_of(scratch / "run")["steps"].get<std::size_t>() + 1);
  check_one_error(trainer(fmt::format("predict {} --data new.csv", (scratch / "run").string())), 2,
                  "diverged");
}

BOOST_AUTO_TEST_CASE(the_output_names_the_target_the_test_error_and_a_collapse) {
  const Scratch scratch;
  const std::string table = scratch.write("t.csv", "x,price\n1,0.5\n2,1.5\n3,1.25\n4,3.5\n5,2.5\n");
  const auto run = [&](const std::string& name, const std::string& options) {
    return trainer(fmt::format("--data {} --test-fraction 0.2 --steps 3 --out {} {}", table,
                               (scratch / name).string(), options))
        .output;
  };
  const std::string usual = run("usual", "--lr 1e-4 --track sharpness");
  CHECK_CONTAINS(usual, "the last column, \"price\"");
  CHECK_CONTAINS(usual, fmt::format("test RMSE {:.4g}  sharpness ",
                                    summary_of(scratch / "usual")["test_rmse"].get<double>()));
  BOOST_TEST(usual.find("the same output") == std::string::npos);
  const std::string dead = run("dead", "--init-scale 0 --resume");
  CHECK_CONTAINS(dead, "the same output");
  CHECK_CONTAINS(dead, "nothing to resume");
  check_one_error(trainer(table), 2, "give --data");
  check_one_error(trainer("--learning_rate 1"), 2, "did you mean \"--lr\"");
}

BOOST_AUTO_TEST_CASE(a_folder_holds_one_run) {
  const Scratch scratch;
  const std::string run = "--samples 10 --steps 1 --out " + scratch.folder().string();
  {
    const FileLock writer(scratch / ".lock", "taken");
    check_one_error(trainer(run + " --resume"), 2, "another run is writing");
  }
  BOOST_REQUIRE(trainer(run).code == 0);
  const std::string before = bits_of(scratch.folder());
  check_one_error(trainer(run + " --seed 1"), 2, "already holds");
  BOOST_TEST(bits_of(scratch.folder()) == before);
}

BOOST_AUTO_TEST_CASE(check_passes_on_several_ranks) {
  const Outcome check = trainer("check", 3, 2);
  BOOST_TEST(check.code == 0, check.output);
  CHECK_CONTAINS(check.output, "ok      all ranks and threads give the bits of one");
}
