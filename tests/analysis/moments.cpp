// Closed forms over the samples, against dense matrices.

#include <numeric>

#include "analysis/bounds.hpp"
#include "analysis/kronecker.hpp"
#include "analysis/networks.hpp"
#include "analysis/submatrix.hpp"
#include "analysis/zeros.hpp"
#include "kernels/dense.hpp"
#include "model/survey.hpp"
#include "shallow/kernels/vector.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

/// Calls visit(entry of the block, its place in A, its place in B).
template <class Visit>
void for_each_entry(const Matrix& hessian, const Factoring& f, const Visit& visit) {
  const Matrix block = submatrix(hessian, f.rows, f.columns);
  for (Index j = 0; j < block.columns; ++j) {
    for (Index i = 0; i < block.rows; ++i) {
      visit(block(i, j), i / f.b_rows + j / f.b_columns * f.a_rows(),
            i % f.b_rows + j % f.b_columns * f.b_rows);
    }
  }
}

/// Rounding follows the size of the terms, which cancel where a softmax saturates.
double rounding_of(RandomProblem& problem) {
  return 1e-13 * (1 + curvature_bounds(*problem.network, problem.theta, 0).hessian_norm());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(moments)

BOOST_AUTO_TEST_CASE(traces_are_exact_and_bounds_hold) {
  double tightest = 0;
  for (int seed = 0; seed < 10; ++seed) {
    for (const Recipe& recipe : all_recipes(seed)) {
      RandomProblem problem(recipe);
      scale(problem.theta, std::pow(3.0, seed % 4 - 2));
      const Measured found(*problem.network, problem.theta, {"hessian", "fisher"});
      for (const Curvature kind :
           {Curvature::hessian, Curvature::gauss_newton, Curvature::empirical_fisher}) {
        const Vector all =
            symmetric_eigenvalues(to_dense(problem.network->curvature(kind, problem.theta)));
        const std::string key = key_of(kind);
        const double rounding = rounding_of(problem) + 1e-12 * norm(all);
        BOOST_TEST(std::abs(found[key + ".trace"] - std::reduce(all.begin(), all.end())) <
                   rounding);
        BOOST_TEST(found[key + ".upper_bound"] >= all.back() - rounding);
        if (kind != Curvature::hessian) continue;
        BOOST_TEST(found["hessian.lower_bound"] <= all.front() + rounding);
        if (all.back() > 1e-3)
          tightest = std::max(tightest, all.back() / found[key + ".upper_bound"]);
      }
    }
  }
  BOOST_TEST(tightest > 0.99);
}

BOOST_AUTO_TEST_CASE(the_bound_holds_where_a_layer_has_too_many_inputs_for_a_matrix) {
  RandomProblem problem({{Model::mlp, largest_majorant + 1, 2, 2, Activation::softplus}, {}, 3});
  const Measured found(*problem.network, problem.theta, {"hessian"});
  const Matrix dense = to_dense(problem.network->hessian(problem.theta));
  double trace = 0;
  for (Index i = 0; i < dense.rows; ++i) trace += dense(i, i);
  BOOST_TEST(found["hessian.trace"] == trace, boost::test_tools::tolerance(1e-11));
  BOOST_TEST(found["hessian.upper_bound"] >= found["hessian.largest"]);
  BOOST_TEST(found["hessian.upper_bound"] < 30 * found["hessian.largest"]);
}

BOOST_AUTO_TEST_CASE(contractions_are_those_of_the_dense_blocks) {
  for (Recipe recipe : all_recipes(3)) {
    recipe.settings.weight_decay = 0;
    RandomProblem problem(recipe);
    const Matrix hessian = to_dense(problem.network->hessian(problem.theta));
    const std::vector<Factoring> ways = factorings(recipe.net);
    Random random(recipe.seed, Purpose::test);
    Matrices a;
    Matrices b;
    for (const Factoring& f : ways) {
      a.emplace_back(f.a_rows(), f.a_columns()).values = random.normals(f.a_rows() * f.a_columns());
      b.emplace_back(f.b_rows, f.b_columns).values = random.normals(f.b_rows * f.b_columns);
    }
    Matrices right = problem.network->survey().sum(Moment::right_factors, problem.theta, a);
    Matrices left = problem.network->survey().sum(Moment::left_factors, problem.theta, b);
    for (std::size_t k = 0; k < ways.size(); ++k) {
      for_each_entry(hessian, ways[k], [&](double entry, Index in_a, Index in_b) {
        right[k].values.at(in_b) -= entry * a[k].values[in_a];
        left[k].values.at(in_a) -= entry * b[k].values[in_b];
      });
      BOOST_TEST(norm(right[k].values) + norm(left[k].values) < rounding_of(problem));
    }
  }
}

BOOST_AUTO_TEST_CASE(kronecker_distances_without_the_matrix_agree_with_the_dense_ones) {
  for (Recipe recipe : all_recipes(4)) {
    recipe.net.inputs += 2;
    recipe.rows += 8;
    RandomProblem problem(recipe);
    const Measured dense(*problem.network, problem.theta, {"kronecker"});
    const Measured free(*problem.network, problem.theta, {"kronecker"},
                        {.products = 1500, .dense_up_to = 0});
    for (const Factoring& f : factorings(recipe.net)) {
      for (const char* of : {".sample", ".sum"}) {
        const std::string path = "kronecker." + f.name + of;
        BOOST_TEST(std::abs(free[path] - dense[path]) < 4 * free[path + "_error"] + 2e-3,
                   path << " is " << free[path] << ", not " << dense[path]);
        BOOST_TEST(free[path + "_error"] < 0.03);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(zeros_known_without_a_search_are_those_of_the_dense_matrices) {
  Index zeros = 0;
  int blocks = 0;
  for (int seed = 0; seed < 10; ++seed) {
    for (Recipe recipe : all_recipes(seed)) {
      recipe.rows *= 1 + seed;
      RandomProblem problem(recipe);
      if (seed % 2 == 0) {
        for (Index i = 0; i < recipe.rows; ++i) problem.x(0, i) = 0;
        problem.data.inputs = regression_set(problem.x, Matrix(1, recipe.rows)).inputs;
        problem.network = Network::create(recipe.net, problem.network->weights(problem.theta),
                                          problem.data, recipe.settings);
      }
      Landscape at(*problem.network, problem.theta, {});
      for (const Curvature kind : {Curvature::gauss_newton, Curvature::empirical_fisher}) {
        const Vector& all = at.ends(kind).all;
        const Index known = known_zeros(*problem.network, kind);
        if (known > 0) BOOST_TEST(all.at(known - 1) < rounding_of(problem) + 1e-13 * all.back());
        zeros += known;
      }
      for (const Block& block : recipe.net.blocks()) {
        if (!is_known_to_end_at_zero(at, block)) continue;
        const Vector all =
            symmetric_eigenvalues(submatrix(at.dense(Curvature::hessian), block, block));
        BOOST_TEST(std::abs(all.front() - at.weight_decay()) < rounding_of(problem));
        ++blocks;
      }
    }
  }
  BOOST_TEST(zeros > 500);
  BOOST_TEST(blocks > 100);
}

BOOST_AUTO_TEST_CASE(estimates_use_float32_only_where_it_does_not_show) {
  RandomProblem problem({{Model::mlp, 12, 14, 3, Activation::tanh}, {}, 60});
  const auto distance_from = [&](double work) {
    const Measured found(*problem.network, problem.theta, {"fisher"},
                         {.dense_up_to = 5, .float32_from = work});
    return found["fisher.gauss_newton_distance"];
  };
  BOOST_TEST(distance_from(0) != distance_from(1e8));
  BOOST_TEST(distance_from(0) == distance_from(1e8), boost::test_tools::tolerance(1e-5));
  problem.teach();
  BOOST_TEST(distance_from(0) < 1e-13);
}

BOOST_AUTO_TEST_CASE(a_search_in_float32_gives_the_dense_matrix_s_eigenvalues) {
  for (const Activation sigma : {Activation::tanh, Activation::relu}) {
    RandomProblem problem({{Model::mlp, 12, 14, 3, sigma}, {}, 200});
    Landscape dense(*problem.network, problem.theta, {});
    Landscape rough(*problem.network, problem.theta, {.dense_up_to = 5, .float32_from = 0});
    const Spectrum& wanted = dense.ends(Curvature::hessian);
    const Spectrum& found = rough.ends(Curvature::hessian);
    BOOST_TEST(found.largest[0].residual > 1e-9);  // Which a search in float64 is far below.
    for (const auto end : {&Spectrum::largest, &Spectrum::smallest}) {
      for (int k = 0; k < 5; ++k) {
        BOOST_TEST((found.*end)[k].converged);
        BOOST_CHECK_CLOSE_FRACTION((found.*end)[k].value, (wanted.*end)[k].value, 1e-10);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_density_has_the_same_bits_with_and_without_the_ends) {
  RandomProblem problem({{Model::mlp, 12, 14, 3, Activation::tanh}, {}, 60});
  Landscape alone(*problem.network, problem.theta, {.dense_up_to = 5});
  Landscape after(*problem.network, problem.theta, {.dense_up_to = 5});
  const Index for_ends = after.ends(Curvature::hessian).products;
  BOOST_TEST(alone.density(Curvature::hessian, 2).weights ==
             after.density(Curvature::hessian, 2).weights);
  BOOST_TEST(alone.products() == 120);
  BOOST_TEST(after.products() == for_ends + 60);
}

BOOST_AUTO_TEST_CASE(sums_have_the_same_bits_on_any_threads) {
  const Recipe recipe{{Model::mlp, 5, 4, 3, Activation::tanh}, {Loss::cross_entropy}, 3000};
  RandomProblem problem(recipe);
  const auto sum_on = [&](int threads) {
    const auto network = Network::create(recipe.net, problem.network->weights(problem.theta),
                                         problem.data, recipe.settings, {threads});
    return network->survey().sum(Moment::bias_blocks, problem.theta).front().values;
  };
  const Block b = recipe.net.blocks()[2];
  const Matrix dense = submatrix(to_dense(problem.network->hessian(problem.theta)), b, b);
  BOOST_TEST(distance(sum_on(1), dense.values) < 1e-13);
  for (const int threads : {2, 3, 5}) BOOST_TEST(sum_on(threads) == sum_on(1));
}

BOOST_AUTO_TEST_SUITE_END()
