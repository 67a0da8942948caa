#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/findings.hpp"
#include "analysis/kronecker.hpp"
#include "analysis/refinement.hpp"
#include "kernels/dense.hpp"
#include "shallow/core/random.hpp"
#include "shallow/kernels/vector.hpp"
#include "support/errors.hpp"

using namespace shallow;
namespace tt = boost::test_tools;

namespace {

/// The given eigenvalues, turned by a reflection so that the matrix is full.
SymmetricOperator with_eigenvalues(const Vector& values) {
  Vector normal = Random(1, Purpose::test).normals(std::ssize(values));
  scale(normal, 1 / norm(normal));
  return {std::ssize(values), [=](ConstSpan x, Span y) {
            std::ranges::copy(x, y.begin());
            add_scaled(y, -2 * dot(normal, y), normal);
            for (std::size_t i = 0; i < y.size(); ++i) y[i] *= values[i];
            add_scaled(y, -2 * dot(normal, y), normal);
          }};
}

Vector values_of(const std::vector<Eigenvalue>& end) {
  Vector values;
  for (const Eigenvalue& eigenvalue : end) values.push_back(eigenvalue.value);
  return values;
}

/// A bulk in (-1, 1), and outliers like a network's.
Vector bulk_and_outliers(Index count, int seed) {
  Random random(seed, Purpose::test);
  Vector values{1000, 30, 29.9, 5, -3};
  while (std::ssize(values) < count) values.push_back(2 * random.uniform() - 1);
  std::ranges::sort(values);
  return values;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(spectra)

BOOST_AUTO_TEST_CASE(the_largest_eigenvalue_is_not_the_largest_in_size) {
  const SymmetricOperator a = with_eigenvalues({-5, 3, 1});
  for (const Spectrum& ends : {spectrum(a), spectrum(to_dense(a))}) {
    BOOST_TEST(ends.largest[0].value == 3.0, tt::tolerance(1e-14));
    BOOST_TEST(ends.smallest[0].value == -5.0, tt::tolerance(1e-14));
    BOOST_TEST(ends.norm() == 5.0, tt::tolerance(1e-14));
  }
}

BOOST_AUTO_TEST_CASE(few_distinct_eigenvalues_give_no_ghosts) {
  Vector values(200, 1);
  values[7] = values[70] = values[170] = 2;
  const SymmetricOperator a = with_eigenvalues(values);
  const SpectrumRequest request{.largest = 5, .smallest = 2};
  for (const Spectrum& ends : {spectrum(a, request), spectrum(to_dense(a), request)}) {
    BOOST_TEST(values_of(ends.largest) == Vector({2, 2, 2, 1, 1}), tt::tolerance(1e-12)
                                                                       << tt::per_element());
    BOOST_TEST(values_of(ends.smallest) == Vector({1, 1}), tt::tolerance(1e-12)
                                                               << tt::per_element());
  }
}

BOOST_AUTO_TEST_CASE(the_zero_matrix_has_zeros) {
  for (const Index size : {1, 50}) {
    const SymmetricOperator zero = with_eigenvalues(Vector(size));
    const Spectrum ends = spectrum(zero, {.largest = 3});
    BOOST_TEST(values_of(ends.largest) == Vector(std::min<Index>(size, 3)), tt::per_element());
    BOOST_TEST(ends.largest[0].converged);
    BOOST_TEST(spectral_density(zero, 1).weights == Vector{1}, tt::per_element());
  }
}

BOOST_AUTO_TEST_CASE(restarts_reach_both_ends_with_true_residuals) {
  for (int seed = 0; seed < 4; ++seed) {
    const Vector values = bulk_and_outliers(600, seed);
    const SymmetricOperator a = with_eigenvalues(values);
    const Spectrum ends =
        spectrum(a, {.largest = 7, .smallest = 3, .products = 2000, .vectors = true});
    BOOST_TEST(ends.products > 100);
    BOOST_TEST(ends.products < 1500);
    BOOST_TEST(values_of(ends.largest) == Vector(values.rbegin(), values.rbegin() + 7),
               tt::tolerance(1e-10) << tt::per_element());
    BOOST_TEST(values_of(ends.smallest) == Vector(values.begin(), values.begin() + 3),
               tt::tolerance(1e-10) << tt::per_element());
    for (const Eigenvalue& pair : ends.largest) {
      Vector residual(a.size);
      a.multiply(pair.vector, residual);
      add_scaled(residual, -pair.value, pair.vector);
      BOOST_TEST(std::abs(norm(residual) - pair.residual) < 1e-11 * ends.norm());
    }
  }
}

BOOST_AUTO_TEST_CASE(a_search_in_rough_arithmetic_ends_with_the_true_values) {
  Vector values = bulk_and_outliers(600, 1);
  values[596] = values[597];  // A repeat.
  const SymmetricOperator exact = with_eigenvalues(values);
  for (const double noise : {1e-7, 1e-5, 1e-2}) {
    Index fine_products = 0;
    const SymmetricOperator a{600, [&](ConstSpan x, Span y) {
                                exact.multiply(x, y);
                                ++fine_products;
                              }};
    const Vector factors = Random(2, Purpose::test).normals(600);
    const SymmetricOperator rough{600, [&](ConstSpan x, Span y) {
                                    exact.multiply(x, y);
                                    for (int i = 0; i < 600; ++i) y[i] += noise * factors[i] * x[i];
                                  }};
    const Spectrum ends = refined_spectrum(
        a, rough, {.largest = 6, .smallest = 3, .products = 2000, .vectors = true});
    BOOST_TEST((fine_products < 60) == (noise < 1e-2), noise << ": " << fine_products);
    BOOST_TEST(values_of(ends.largest) == Vector(values.rbegin(), values.rbegin() + 6),
               tt::tolerance(1e-8) << tt::per_element());
    BOOST_TEST(values_of(ends.smallest) == Vector(values.begin(), values.begin() + 3),
               tt::tolerance(1e-8) << tt::per_element());
    for (const Eigenvalue& pair : ends.smallest) {
      Vector residual(600);
      exact.multiply(pair.vector, residual);
      add_scaled(residual, -pair.value, pair.vector);
      BOOST_TEST(pair.converged);
      BOOST_TEST(std::abs(norm(residual) - pair.residual) < 1e-11 * ends.norm());
    }
  }
}

BOOST_AUTO_TEST_CASE(an_unconverged_value_is_a_bound_and_marked_so) {
  const Vector values = bulk_and_outliers(3000, 0);
  const Spectrum ends =
      spectrum(with_eigenvalues(values), {.largest = 6, .smallest = 2, .products = 25});
  BOOST_TEST(ends.products <= 2 * 25);
  const std::vector<Marked> largest = mark_largest(ends);
  BOOST_TEST(to_text(largest[0]) == "1000");
  BOOST_TEST(to_string(largest[5].certainty) == "lower bound");
  BOOST_TEST(largest[5].value < values[2994]);
  BOOST_TEST(to_string(mark_smallest(ends)[1].certainty) == "upper bound");
  BOOST_TEST(ends.smallest[1].value > values[1]);
}

BOOST_AUTO_TEST_CASE(an_operator_that_is_not_finite_gives_nan_at_once) {
  const Spectrum ends = spectrum(with_eigenvalues(Vector(99, HUGE_VAL)));
  BOOST_TEST(std::isnan(ends.largest[0].value));
  BOOST_TEST(!ends.largest[0].converged);
  BOOST_TEST(ends.products < 9);
}

BOOST_AUTO_TEST_CASE(a_zero_trace_has_an_honest_standard_error) {
  Vector values(40);
  std::iota(values.begin(), values.end(), -19.5);
  const SymmetricOperator a = with_eigenvalues(values);
  int covered = 0;
  for (int seed = 0; seed < 400; ++seed) {
    const Estimate trace = estimate_trace(a, 30, seed);
    covered += std::abs(trace.value) < trace.standard_error;
  }
  BOOST_TEST(std::abs(covered / 400.0 - 0.67) < 0.08);
}

BOOST_AUTO_TEST_CASE(the_density_has_the_moments_of_the_eigenvalues) {
  const Vector values = bulk_and_outliers(500, 0);
  // Sign probes see a diagonal matrix without noise, so only the quadrature is tested.
  const SymmetricOperator diagonal{500, [&](ConstSpan x, Span y) {
                                     for (int i = 0; i < 500; ++i) y[i] = values[i] * x[i];
                                   }};
  const Density density = spectral_density(diagonal, 3, 40);
  for (int power = 0; power < 8; ++power) {
    double wanted = 0;
    double moment = 0;
    for (const double value : values) wanted += std::pow(value, power) / 500;
    for (int i = 0; i < 120; ++i)
      moment += density.weights.at(i) * std::pow(density.nodes[i], power);
    BOOST_TEST(moment == wanted, tt::tolerance(1e-9));
  }
}

BOOST_AUTO_TEST_CASE(a_dense_matrix_beyond_memory_is_refused_with_its_size) {
  CHECK_CONTAINS(testing::refusal([] { to_dense({5'000'000, nullptr}); }),
                 "5000000 parameters needs");
}

BOOST_AUTO_TEST_CASE(the_kronecker_distance_is_that_of_the_second_term) {
  // 4·A ⊗ B + 3·C ⊗ D, where A ⟂ C and B ⟂ D all have norm 1.
  Matrix m(2 * 3, 4 * 2);
  m(0 * 3 + 1, 3 * 2 + 0) = m(0 * 3 + 2, 3 * 2 + 1) = 4 / std::numbers::sqrt2;
  BOOST_TEST(kronecker_distance(m, 3, 2) < 1e-15);
  m(1 * 3 + 0, 2 * 2 + 1) = 3;
  BOOST_TEST(kronecker_distance(m, 3, 2) == 0.6, tt::tolerance(1e-14));
}

BOOST_AUTO_TEST_SUITE_END()
