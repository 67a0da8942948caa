#include "store/store.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "io/file.hpp"
#include "store/manifest.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

using namespace shallow;

namespace {

StoredRun run_with_id(std::uint64_t id) {
  return {.stamp = {id, 7, 0},
          .options = {{"lr", "0.1"}},
          .columns = {"step", "loss"},
          .log = {0, 1, 1, INFINITY},
          .weights = {{0, {0.5, -0.0, 3}}, {1, {0.1, -0.0}}},
          .summary = "{}",
          .checkpoint = {{"velocity", {}}},
          .analyses = {{1, "{}"}}};
}

}  // namespace

struct ThreeRuns {
  testing::Scratch study;
  std::string bytes;

  ThreeRuns() {
    create_directory(study / "store");
    StoreWriter writer(study.folder(), "all");
    for (const int id : {1, 2, 3}) writer.add(encode(run_with_id(id)), id);
    bytes = read_file(study / "store/all.1.runs");
  }

  int runs_found_in(std::string_view content) const {
    study.write("store/all.1.runs", content);
    const Store store(study.folder());
    return store.has({1, 7}) + store.has({2, 7}) + store.has({3, 7});
  }
};

BOOST_FIXTURE_TEST_SUITE(store, ThreeRuns)

BOOST_AUTO_TEST_CASE(a_run_comes_back_as_it_was_stored) {
  const Store store(study.folder());
  const StoredRun run = store.load(*store.find({2, 7, 0}));
  BOOST_TEST(run.log == run_with_id(2).log);
  BOOST_TEST((run.weights == run_with_id(2).weights));
  BOOST_TEST(encode(run) == encode(run_with_id(2)));
  StoredRun light = store.load_without_weights(*store.find({2, 7, 0}));
  BOOST_TEST(light.weights.empty());
  light.weights = run.weights;
  BOOST_TEST(encode(light) == encode(run));
  BOOST_TEST(store.find({2, 8, 0}) == nullptr);
  BOOST_TEST(store.find({2, 7, 5})->stamp.analysis == 0);
}

BOOST_AUTO_TEST_CASE(weights_take_half_the_room_if_that_loses_nothing) {
  StoredRun run{.weights = {{5, Vector(1000, 0.1F)}}};
  const std::size_t narrow = encode(run).size();
  for (const double odd : {0.1, 1e300, 1e-300}) {
    run.weights[5].back() = odd;
    BOOST_TEST(encode(run).size() == narrow + 4000);
    BOOST_TEST((decode(encode(run)).value_or(StoredRun{}).weights == run.weights));
  }
}

BOOST_AUTO_TEST_CASE(writers_add_up_and_never_share_a_file) {
  StoreWriter(study.folder(), "all").add(encode(run_with_id(4)), 10);
  BOOST_TEST(read_file(study / "store/all.1.runs") == bytes);
  BOOST_TEST(Store(study.folder()).has({4, 7}));
  BOOST_TEST(Store(study.folder()).seconds() == 13);
}

BOOST_AUTO_TEST_CASE(a_kill_at_any_byte_keeps_the_runs_before_it) {
  for (std::size_t length = 0; length <= bytes.size(); ++length) {
    BOOST_TEST(runs_found_in(bytes.substr(0, length)) == 3 * length / bytes.size());
  }
}

BOOST_AUTO_TEST_CASE(any_damaged_byte_costs_one_run_and_is_said) {
  BOOST_TEST(Store(study.folder()).damage().empty());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    for (const int bits : {1, 3, 0x80}) {
      std::string changed = bytes;
      changed[at] = static_cast<char>(changed[at] ^ bits);
      BOOST_TEST(runs_found_in(changed) == 2, "byte " << at);
      BOOST_TEST(Store(study.folder()).damage().size() == 1);
    }
  }
}

BOOST_AUTO_TEST_CASE(any_damaged_byte_of_a_checkpoint_is_noticed) {
  const std::string record = encode(run_with_id(1));
  for (std::size_t at = 0; at < record.size(); ++at) {
    std::string changed = record;
    changed[at] ^= 1;
    BOOST_TEST(!decode(changed), "byte " << at);
  }
}

BOOST_AUTO_TEST_CASE(a_damaged_manifest_is_refused_or_says_the_same) {
  write_manifest(study.folder(), {"trainer", "[base]", "{}", {"A"}, {"lr"}, {{{1, 7, 0}, 0}}});
  const std::string intact = read_file(study / "store/study.json");
  for (std::size_t at = 0; at < intact.size(); ++at) {
    std::string changed = intact;
    changed[at] ^= 2;
    study.write("store/study.json", changed);
    require_no_newer_study(study.folder());
    try {
      write_manifest(study.folder(), read_manifest(study.folder()));
      BOOST_TEST(read_file(study / "store/study.json") == intact);
    } catch (const InputError& error) {
      CHECK_CONTAINS(error.what(), "is damaged");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_newer_version_is_refused) {
  study.write("store/study.json", R"({"format_version": 2})");
  CHECK_CONTAINS(testing::refusal([&] { require_no_newer_study(study.folder()); }), "newer");
}

BOOST_AUTO_TEST_SUITE_END()
