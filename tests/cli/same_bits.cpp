// Weights and log values depend on the options alone, not on ranks, threads or the transport.

#include <boost/test/unit_test.hpp>
#include <thread>

#include "shallow/core/random.hpp"
#include "shallow/optim/minimize.hpp"
#include "support/scratch.hpp"
#include "support/trainer.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

struct Launch {
  int ranks;
  int threads;
  std::string split = "samples";
  std::string environment = {};
};

void check_same_bits(const std::string& options, const std::vector<Launch>& launches) {
  const Scratch scratch;
  int count = 0;
  const auto bits = [&](const Launch& launch) {
    const auto out = scratch / std::to_string(count++);
    const Outcome run = shell(fmt::format("{} {} {} {} --split {} --out {}", launch.environment,
                                          launcher(launch.ranks, launch.threads), trainer_path,
                                          options, launch.split, out.string()));
    BOOST_REQUIRE_MESSAGE(run.code == 0, run.output);
    BOOST_TEST((summary_of(out)["busy_ranks"] == launch.ranks || launch.split == "auto"), options);
    return bits_of(out);
  };
  const std::string alone = bits({1, 1});
  for (const Launch& launch : launches) {
    BOOST_CHECK_MESSAGE(bits(launch) == alone,
                        options << " differs on " << launch.ranks << " × " << launch.threads);
  }
}

const std::string dense_rows =
    "--samples 2613 --inputs 70 --teacher-outputs 3 --width 150 --test-fraction 0.1 ";

/// 2,300 rows with 13 numbers that are not zero, in LIBSVM's format.
std::string sparse_rows(const Scratch& scratch, int columns = 130) {
  Random random(0, Purpose::test);
  std::string text;
  for (int row = 0; row < 2300; ++row) {
    text += std::to_string(random.below(3));
    for (int column = 1; column <= columns; ++column) {
      if (random.uniform() * columns < 13)
        text += fmt::format(" {}:{:.3f}", column, random.normal());
    }
    text += '\n';
  }
  return fmt::format("--data {} --task classification --width 150 ",
                     scratch.write("sparse.libsvm", text).string());
}

}  // namespace

BOOST_AUTO_TEST_CASE(momentum_and_armijo_on_any_ranks_and_threads) {
  const Scratch scratch;
  for (const std::string& data : {dense_rows, sparse_rows(scratch)}) {
    for (const char* method :
         {"--batch 1100 --epochs 2 --weight-decay 0.01", "--optimizer armijo --steps 4"}) {
      for (const char* precision : {"float64", "float32"}) {
        check_same_bits(fmt::format("{} {} --precision {} --activation tanh --log-every 2", data,
                                    method, precision),
                        {{1, 2}, {1, 3}, {2, 3, "units"}, {3, 2}, {4, 1, "auto"}});
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(compressed_rows_on_any_ranks_and_threads) {
  const Scratch scratch;
  const std::string data = sparse_rows(scratch, 900) + "--block 300 --steps 9 --weight-decay 0.01 ";
  check_same_bits(data + "--optimizer lbfgs", {{3, 2}, {2, 1, "units"}});
  check_same_bits(data + "--optimizer adam --batch 1000 --test-fraction 0.1", {{3, 1}});
  check_same_bits(data + "--batch 200 --log-every 2", {{1, 2}, {2, 1, "units"}, {3, 2, "units"}});
}

BOOST_AUTO_TEST_CASE(deferred_steps_go_on_past_a_window_on_other_ranks) {
  for (const char* method : {"--optimizer sgd --freeze-output", "--weight-decay 0.001"}) {
    const Scratch scratch;
    const std::string run =
        fmt::format("{} {} --batch 3 --log-every 999 --split units --out {}",
                    sparse_rows(scratch, 900), method, scratch.folder().string());
    BOOST_REQUIRE(trainer(run + "/unbroken --steps 2200").code == 0);
    BOOST_REQUIRE(trainer(run + "/broken --steps 1100", 2).code == 0);
    BOOST_REQUIRE(trainer(run + "/broken --steps 2200 --resume", 3).code == 0);
    BOOST_TEST(summary_of(scratch / "broken")["busy_ranks"] == 3);
    BOOST_TEST((bits_of(scratch / "broken") == bits_of(scratch / "unbroken")), method);
  }
}

BOOST_AUTO_TEST_CASE(few_rows_on_other_ranks_and_threads) {
  check_same_bits("--samples 400 --inputs 700 --width 400 --lr 0.01 --steps 4 --log-every 2",
                  {{1, 2}, {3, 1}, {2, 1, "units"}});
}

BOOST_AUTO_TEST_CASE(skipped_units_on_other_ranks_and_threads) {
  check_same_bits(dense_rows + "--activation relu --batch 1100 --epochs 2",
                  {{1, 3}, {3, 2}, {2, 1, "units"}});
}

BOOST_AUTO_TEST_CASE(groups_of_samples_that_each_split_the_units) {
  for (const char* method :
       {"--batch 1100 --epochs 2 --weight-decay 0.01", "--optimizer lbfgs --steps 4"}) {
    check_same_bits(dense_rows + "--width 60 " + method, {{4, 1, "units"}, {6, 2, "units"}});
  }
}

BOOST_AUTO_TEST_CASE(every_optimiser_on_other_ranks_and_threads) {
  for (const Method& method : methods()) {
    check_same_bits(
        fmt::format("--samples 700 --inputs 9 --width 60 --block 64 --activation tanh --steps 18 "
                    "--log-every 6 --optimizer {} {}",
                    method.name, method.batches != Batches::full ? "--batch 300" : ""),
        {{3, 2}, {2, 1, "units"}});
  }
}

BOOST_AUTO_TEST_CASE(blas_kernels_and_tracked_measures_on_other_ranks_and_threads) {
  check_same_bits(dense_rows + "--kernels blas --width 300 --steps 6 --log-every 3",
                  {{1, 2}, {3, 2}, {2, 1, "units"}});
  check_same_bits(
      "--samples 700 --inputs 9 --width 20 --block 64 --steps 4 --log-every 2 --track sharpness",
      {{3, 2}});
}

// The split follows the cores.
BOOST_AUTO_TEST_CASE(the_default_problem_computes_on_four_ranks_of_two_cores,
                     *boost::unit_test::precondition([](auto) {
                       return std::thread::hardware_concurrency() == 2;
                     })) {
  const Scratch scratch;
  const Outcome run = shell(
      fmt::format("{} {} --out {}", launcher(4, 1), trainer_path, (scratch / "run").string()));
  BOOST_REQUIRE(run.code == 0);
  BOOST_TEST(summary_of(scratch / "run")["busy_ranks"] == 4);
}

BOOST_AUTO_TEST_CASE(ranks_that_share_no_memory) {
  check_same_bits(dense_rows + "--steps 6",
                  {{3, 1, "samples",
                    "SHALLOW_SHARE_DATA=0 OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=lo"}});
}

BOOST_AUTO_TEST_CASE(thirteen_rows_on_two_ranks_and_fewer_rows_than_ranks) {
  const std::string classes = "--task classification --teacher-outputs 2 --steps 5 ";
  check_same_bits(classes + "--samples 13 --block 5", {{2, 1}});
  const Scratch scratch;
  const std::string few =
      "--samples 2 --block 1 --split samples --steps 5 --out " + scratch.folder().string();
  BOOST_REQUIRE(trainer(few + "/one").code == 0);
  BOOST_REQUIRE(trainer(few + "/four", 4).code == 0);
  BOOST_TEST(bits_of(scratch / "one") == bits_of(scratch / "four"));
}

BOOST_AUTO_TEST_CASE(logging_saving_and_tracking_leave_the_path_alone) {
  for (const char* method : {"momentum", "lbfgs"}) {
    const Scratch scratch;
    const std::string run = fmt::format(
        "--samples 600 --inputs 9 --width 20 --activation tanh --steps 20 --optimizer {} --out {}",
        method, scratch.folder().string());
    BOOST_REQUIRE(trainer(run + "/quiet --log-every 1000").code == 0);
    BOOST_REQUIRE(trainer(run + "/busy --log-every 3 --save-every 10 --track sharpness,pl").code ==
                  0);
    BOOST_TEST(read_file(scratch / "quiet/weights.npz") == read_file(scratch / "busy/weights.npz"));
    BOOST_TEST(read_file(scratch / "quiet/weights.npz") ==
               read_file(scratch / "busy/weights/20.npz"));
  }
}

BOOST_AUTO_TEST_CASE(the_last_row_does_not_depend_on_the_log) {
  for (const char* ending : {"--width 4 --optimizer lbfgs --steps 5000", "--batch 16 --lr 5",
                             "--precision float32 --batch full --lr 0.1 --weight-decay 0.01 "
                             "--tolerance 0.01 --activation tanh"}) {
    const auto figures = [&](int log_every) {
      const Scratch scratch;
      trainer(fmt::format("--samples 50 --inputs 4 {} --log-every {} --out {}", ending, log_every,
                          scratch.folder().string()));
      auto summary = summary_of(scratch.folder());
      BOOST_TEST(summary["status"] != "finished", ending);
      summary.erase("train_seconds");
      summary["last cell"] = read_csv(scratch / "log.csv").rows.back().back();
      return summary;
    };
    BOOST_TEST(figures(1) == figures(1000));
  }
}
