// The compressed store against the same numbers in a table.
#include <boost/test/unit_test.hpp>

#include "data/storage.hpp"
#include "shallow/optim/minimize.hpp"
#include "support/random_problem.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

/// The same problem twice: as a table, and compressed. Two columns are centred.
std::pair<RandomProblem, RandomProblem> twins(const NetworkSettings& settings, Index width = 50,
                                              bool unit_norm = false) {
  RandomProblem table({Model::mlp, 600, width, 3, Activation::tanh}, settings, 300, 0.01);
  table.data.scaling.offset[7] = table.data.scaling.offset[599] = 0.5;
  table.data.scaling.factor[7] = table.data.scaling.factor[8] = 2;
  table.data.scaling.unit_norm = unit_norm;
  RowCollector rows(300, 600, 3000, allocate_private);
  for (Index i = 0; i < 300; ++i) rows.add(std::as_const(table.x).column(i));
  RandomProblem compressed = table;
  compressed.data.inputs = rows.rows().inputs;
  compressed.data.starts = rows.rows().starts;
  BOOST_REQUIRE(compressed.data.is_compressed());
  return {table, compressed};
}

}  // namespace

BOOST_AUTO_TEST_CASE(compressed_rows_give_the_tables_gradient_curvature_and_outputs) {
  for (const bool unit_norm : {false, true}) {
    const auto [table, compressed] = twins({.weight_decay = 0.01, .block = 70}, 50, unit_norm);
    const auto results = [](const RandomProblem& problem) {
      const auto network = problem.network(2);
      Vector gradient(network->size());
      Vector product(network->size());
      network->gradient(problem.theta, gradient);
      network->hessian(problem.theta).multiply(gradient, product);
      return std::array{
          gradient, product, network->signals(problem.theta, 5, 9).x.values,
          predict(problem.architecture, problem.weights, problem.data.slice(3, 290)).values,
          predict(problem.architecture, problem.weights, problem.data.slice(3, 9)).values};
    };
    for (std::size_t k = 0; k < 5; ++k)
      BOOST_TEST(relative_error(results(compressed)[k], results(table)[k]) < 1e-14);
  }
}

BOOST_AUTO_TEST_CASE(an_assessment_has_the_norm_of_the_gradient) {
  const auto [table, compressed] = twins({.weight_decay = 0.01});
  for (const RandomProblem& problem : {table, compressed}) {
    const auto network = problem.network();
    const Evaluation assessed = network->assess(problem.theta);
    Vector gradient(network->size());
    BOOST_TEST(assessed.loss == network->evaluate(problem.theta, gradient).loss);
    BOOST_CHECK_CLOSE_FRACTION(assessed.gradient_norm, norm(gradient), 1e-14);
  }
}

BOOST_AUTO_TEST_CASE(deferred_steps_follow_the_plain_path_past_a_window) {
  for (const char* method : {"sgd", "momentum", "nesterov", "adam"}) {
    for (const double decay : {0.0, 0.01}) {
      const auto [table, compressed] = twins({.weight_decay = decay, .batch = 7}, 5);
      const OptimizerSettings settings{
          .method = method, .steps = 2100, .lr = 0.003, .schedule = Schedule::inverse};
      Vector wanted = table.theta;
      Vector got = table.theta;
      const Summary plain = minimize(*table.network(), wanted, settings);
      const Summary fast = minimize(*compressed.network(), got, settings);
      BOOST_TEST(relative_error(got, wanted) < 1e-10, method << " with " << decay);
      BOOST_CHECK_CLOSE_FRACTION(fast.progress.batch_loss, plain.progress.batch_loss, 1e-9);
    }
  }
}

BOOST_AUTO_TEST_CASE(deferred_steps_keep_their_bits_across_pauses_checkpoints_and_threads) {
  const auto problem =
      twins({.weight_decay = 0.01, .batch = 200, .precision = Precision::float32}, 200).second;
  const OptimizerSettings settings{.steps = 30};
  Vector unbroken = problem.theta;
  minimize(*problem.network(), unbroken, settings);
  State state;
  Vector theta;
  for (Index step = 1; step <= 30; step += step % 2 + 1) {
    const auto network = problem.network(2);
    Minimizer minimizer(*network, problem.theta, settings);
    if (!state.empty()) minimizer.restore(state);
    minimizer.advance_to(step);
    state = minimizer.state();
    minimizer.advance_to(30);
    theta = minimizer.theta();
    BOOST_TEST((theta == unbroken), step);
  }
}
