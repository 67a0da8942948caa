#include <atomic>
#include <boost/test/unit_test.hpp>

#include "optimum/convex_problem.hpp"
#include "optimum/patterns.hpp"
#include "optimum/proven.hpp"
#include "support/errors.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

/// h at the search's weights, as an ordinary network computes it.
double loss_of(const OptimumSearch& search, const Dataset& data, const NetworkSettings& settings) {
  const Weights weights = search.weights();
  return Network::create(search.architecture(), weights, data, settings)
      ->value(weights.to_theta(search.architecture()));
}

double trained_loss(const RandomProblem& sample) {
  Vector theta = sample.theta;
  return minimize(*sample.network(), theta, {.method = "lbfgs", .steps = 400}).loss;
}

Dataset one_input_set(const Vector& x, const Vector& y) {
  Matrix inputs(1, std::ssize(x));
  Matrix targets = inputs;
  inputs.values = x;
  targets.values = y;
  return regression_set(inputs, targets);
}

constexpr Architecture one_input{.inputs = 1, .outputs = 1, .bias = false};

}  // namespace

// Without biases each side of 0 has its own slope v, which costs λ|v|: a lasso.
BOOST_AUTO_TEST_CASE(one_input_has_a_closed_form) {
  const Dataset data = one_input_set({1, 2, 2, -1, 0}, {1, 3, 1, -2, 1});
  OptimumSearch search(one_input, data, {.reduction = Reduction::sum, .weight_decay = 0.5},
                       {.gap = 1e-8});
  BOOST_TEST((search.finish().status == Status::converged));
  const double wanted = 16.0 / 2 - (9 - 0.5) * (9 - 0.5) / (2 * 9) - (2 - 0.5) * (2 - 0.5) / 2;
  BOOST_TEST(search.bracket().loss == wanted, boost::test_tools::tolerance(1e-11));
  BOOST_TEST(search.bracket().lower_bound <= wanted);
  BOOST_TEST(search.bracket().units == 2);
}

BOOST_AUTO_TEST_CASE(the_zero_network_can_be_the_optimum) {
  for (const auto& [x, y] : {std::pair(1.0, 3.0), {1.0, 0.0}, {0.0, 3.0}}) {
    const Dataset data = one_input_set({x, -x}, {y, y});
    OptimumSearch search(one_input, data, {.weight_decay = 2});
    BOOST_TEST((search.finish().status == Status::converged));
    BOOST_TEST(search.bracket().units == 0);
    BOOST_TEST(search.bracket().loss == y * y / 2);
    BOOST_TEST(loss_of(search, data, {.weight_decay = 2}) == y * y / 2);
  }
}

BOOST_AUTO_TEST_CASE(the_bracket_holds_the_optimum_over_all_patterns) {
  for (Index seed = 0; seed < 8; ++seed) {
    const RandomProblem sample(
        {.inputs = 2, .width = 1, .outputs = 1, .bias = seed % 4 < 2},
        {.loss = seed % 2 == 0 ? Loss::l2 : Loss::logistic, .weight_decay = 0.03}, 5 + seed / 2);
    OptimumSearch search(sample.architecture, sample.data, sample.settings, {.gap = 1e-7});
    BOOST_TEST((search.finish().status == Status::converged));
    const ConvexProblem rows(sample.architecture, sample.data, sample.settings);
    const double wanted = enumerated_optimum(rows.x, rows.y, rows.loss, 0.03, rows.bias);
    BOOST_TEST(search.bracket().lower_bound <= wanted);
    BOOST_TEST(search.bracket().lower_bound > wanted * (1 - 1e-4));
  }
}

BOOST_AUTO_TEST_CASE(no_trained_network_is_below_a_bound) {
  const std::vector<std::pair<Loss, Index>> kinds{{Loss::l2, 1},
                                                  {Loss::l2, 2},
                                                  {Loss::logistic, 1},
                                                  {Loss::cross_entropy, 2},
                                                  {Loss::cross_entropy, 3}};
  for (Index seed = 0; seed < 40; ++seed) {
    const auto [loss, outputs] = kinds[seed % 5];
    const Model model = seed % 2 == 0 ? Model::mlp : Model::two_layer;
    const Reduction reduction = seed / 10 % 2 == 0 ? Reduction::mean : Reduction::sum;
    const double decay = (reduction == Reduction::sum ? 0.4 : 0.02) / (model == Model::mlp ? 1 : 6);
    const RandomProblem sample({model, 2, 36, outputs, Activation::relu, seed < 20},
                               {loss, reduction, decay}, 12 + seed, seed % 3 == 0 ? 0.6 : 1);
    BOOST_TEST_CONTEXT("seed " << seed) {
      OptimumSearch search(sample.architecture, sample.data, sample.settings, {.gap = 1e-6});
      BOOST_TEST((search.finish().status == Status::converged));
      const Bracket bracket = search.bracket();
      BOOST_TEST(bracket.lower_bound < bracket.loss);
      BOOST_TEST(bracket.gap() <= 1e-6);
      BOOST_TEST(loss_of(search, sample.data, sample.settings) == bracket.loss,
                 boost::test_tools::tolerance(1e-12));
      const double trained = trained_loss(sample);
      BOOST_TEST(trained >= bracket.lower_bound);
      BOOST_TEST(trained < 1.1 * bracket.loss);
    }
  }
}

BOOST_AUTO_TEST_CASE(every_step_has_true_bounds_and_a_budget_is_kept) {
  const RandomProblem sample({.inputs = 4, .width = 1, .outputs = 1}, {.weight_decay = 0.02}, 60);
  OptimumSearch whole(sample.architecture, sample.data, sample.settings, {.gap = 1e-6});
  whole.finish();
  for (const Index nodes : {0, 1, 777}) {
    OptimumSearch search(sample.architecture, sample.data, sample.settings, {.nodes = nodes});
    std::optional<Stop> stop;
    for (Bracket last = search.bracket(); !stop; last = search.bracket()) {
      stop = search.advance();
      BOOST_TEST(search.bracket().loss <= last.loss);
      BOOST_TEST(search.bracket().lower_bound >= last.lower_bound);
    }
    BOOST_TEST((stop->status == Status::finished));
    BOOST_TEST(search.bracket().boxes == nodes);
    BOOST_TEST(search.bracket().lower_bound > 0);
    BOOST_TEST(search.bracket().lower_bound <= whole.bracket().loss);
    BOOST_TEST(search.bracket().loss >= whole.bracket().lower_bound);
  }
}

BOOST_AUTO_TEST_CASE(threads_halts_and_restarts_change_no_bit) {
  for (const Index inputs : {3, 20}) {
    const RandomProblem sample({.inputs = inputs, .width = 1, .outputs = 3},
                               {.loss = Loss::cross_entropy, .weight_decay = 0.03}, 40);
    const auto anew = [&](int threads) {
      return std::make_unique<OptimumSearch>(sample.architecture, sample.data, sample.settings,
                                             OptimumSettings{.nodes = 9000}, Processors{threads});
    };
    const auto unbroken = anew(1);
    unbroken->finish();
    State state = anew(1)->state();
    for (bool is_over = false; !is_over;) {
      const auto search = anew(3);
      search->restore(state);
      std::atomic<int> asked = 0;
      const Index step = search->steps();
      is_over = search->advance([&] { return ++asked > step % 5; }).has_value();
      if (search->steps() == step) {
        BOOST_TEST((search->state() == state));
        is_over = search->advance().has_value();
      }
      state = search->state();
    }
    BOOST_TEST((state == unbroken->state()));
    state.at("residual").pop_back();
    CHECK_CONTAINS(refusal([&] { unbroken->restore(state); }), "residual");
  }
}

BOOST_AUTO_TEST_CASE(many_inputs_get_a_good_network_and_a_true_bound) {
  for (const Loss loss : {Loss::l2, Loss::cross_entropy}) {
    const RandomProblem sample({.inputs = 25, .width = 64, .outputs = loss == Loss::l2 ? 1 : 3},
                               {.loss = loss, .weight_decay = 0.02}, 80);
    OptimumSearch search(sample.architecture, sample.data, sample.settings);
    BOOST_TEST((search.finish().status == Status::finished));
    const Bracket bracket = search.bracket();
    const double trained = trained_loss(sample);
    BOOST_TEST(bracket.lower_bound > 0.3 * bracket.loss);
    BOOST_TEST(bracket.lower_bound < std::min(trained, bracket.loss));
    BOOST_TEST(bracket.loss < 1.01 * trained);
    BOOST_TEST(loss_of(search, sample.data, sample.settings) == bracket.loss,
               boost::test_tools::tolerance(1e-12));
  }
}

BOOST_AUTO_TEST_CASE(a_two_layer_network_keeps_its_width) {
  const RandomProblem sample({Model::two_layer, 2, 2, 1, Activation::relu, false},
                             {.weight_decay = 0.002}, 30);
  OptimumSearch search(sample.architecture, sample.data, sample.settings);
  const Stop stop = search.finish();
  BOOST_TEST((stop.status == Status::finished));
  CHECK_CONTAINS(stop.reason, "raise --width");
  BOOST_TEST(search.architecture().width == 2);
  BOOST_TEST(loss_of(search, sample.data, sample.settings) == search.bracket().loss,
             boost::test_tools::tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(a_gap_below_rounding_ends_as_stalled) {
  const RandomProblem sample({.inputs = 2, .width = 1, .outputs = 1}, {.weight_decay = 0.02}, 30);
  OptimumSearch search(sample.architecture, sample.data, sample.settings, {.gap = 0});
  BOOST_TEST((search.finish().status == Status::stalled));
  BOOST_TEST(search.bracket().gap() > 0);
  BOOST_TEST(search.bracket().gap() < 1e-7);
}

BOOST_AUTO_TEST_CASE(problems_without_a_proof_are_told_what_to_change) {
  const NetworkSettings decayed{.weight_decay = 1};
  BOOST_TEST(!obstacle_to_proof({}, decayed));
  CHECK_CONTAINS(obstacle_to_proof({}, {}).value_or(""), "--weight-decay");
  CHECK_CONTAINS(obstacle_to_proof({.activation = Activation::tanh}, decayed).value_or(""), "relu");
  CHECK_CONTAINS(obstacle_to_proof({.model = Model::neuron}, decayed).value_or(""), "--model mlp");
  CHECK_CONTAINS(obstacle_to_proof({.freeze_output = true}, decayed).value_or(""),
                 "--freeze-output");
}

BOOST_AUTO_TEST_CASE(a_problem_is_searched_once_whatever_the_width) {
  int searches = 0;
  const auto bound = [&](Index width, double decay) {
    const RandomProblem sample({.inputs = 2, .width = width, .outputs = 1}, {.weight_decay = decay},
                               17);
    const auto count = [&](const OptimumSearch& search) {
      searches += search.steps() == 0 ? 1 : 0;
      return true;
    };
    const auto network = sample.network();
    SearchHost host(*network, {});
    return proven_optimum(host, {}, count)->bracket.lower_bound;
  };
  const double first = bound(3, 0.02);
  BOOST_TEST(bound(9, 0.02) == first);
  BOOST_TEST(searches == 1);
  BOOST_TEST(bound(3, 0.04) > first);
  BOOST_TEST(searches == 2);
}
