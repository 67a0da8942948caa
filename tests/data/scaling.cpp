#include <fmt/format.h>

#include <cmath>
#include <random>

#include "helpers.hpp"
#include "io/csv.hpp"
#include "io/npz.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

using Draw = std::function<double(Index column)>;

/// Loads 400 rows as a table and as an .npz, which must agree, as must naming the scale chosen.
Data load_drawn(Index columns, const Draw& input, const std::function<double()>& target) {
  Matrix x(400, columns);
  Vector y;
  std::string table;
  for (Index i = 0; i < x.rows; ++i) {
    Vector row;
    for (Index j = 0; j < columns; ++j) row.push_back(x(i, j) = input(j));
    row.push_back(y.emplace_back(target()));
    table += csv_line(row);
  }
  const Scratch scratch;
  NpzWriter arrays;
  arrays.add("X", x);
  arrays.add("y", y);
  arrays.save(scratch / "data.npz");
  const Data data = load_data({.source = scratch.write("data.csv", table)});
  const Data same = load_data({.source = scratch / "data.npz"});
  BOOST_TEST((inputs_of(same.train) == inputs_of(data.train)));
  BOOST_TEST(load_data({.source = scratch / "data.csv", .scale = data.scale}).hash == data.hash);
  BOOST_TEST((deserialize_without_inputs(serialize_without_inputs(data)).scale == data.scale));
  return data;
}

}  // namespace

struct Draws {
  std::mt19937_64 engine{1};

  double uniform() { return std::uniform_real_distribution()(engine); }
  double normal() { return std::normal_distribution()(engine); }
  double pixel(Index column) { return column < 3 ? 0 : std::floor(256 * uniform()); }
  Scale scale_of(Index columns, const Draw& input, double target_size = 1) {
    return load_drawn(columns, input, [&] { return target_size * normal(); }).scale;
  }
};

BOOST_FIXTURE_TEST_CASE(moderate_data_stays_as_given, Draws) {
  for (const Draw& input : std::initializer_list<Draw>{
           [&](Index) { return normal(); }, [&](Index) { return uniform() < 0.15 ? normal() : 0; },
           [&](Index) { return uniform(); }, [&](Index) { return uniform() < 0.97; },
           [&](Index j) { return pixel(j) / (j == 5 ? 25500 : 255); }}) {
    BOOST_TEST((scale_of(30, input) == Scale::none));
  }
}

BOOST_FIXTURE_TEST_CASE(one_column_of_another_size_has_all_standardized, Draws) {
  for (const auto& [offset, size] : {std::pair(0.0, 30.0), {0, 0.01}, {5, 1}, {0, 1e200}}) {
    const Draw input = [&, a = offset, b = size](Index j) {
      return j == 1 ? a + b * normal() : normal();
    };
    const Data data = load_drawn(3, input, [&] { return normal(); });
    BOOST_TEST((data.scale == Scale::standardize));
    BOOST_TEST(std::abs(data.encoding.inputs.factor[1] * size - 1) < 0.15);
  }
  for (const double target_size : {1e-3, 50.0}) {
    BOOST_TEST((scale_of(3, [&](Index) { return normal(); }, target_size) == Scale::standardize));
  }
}

BOOST_FIXTURE_TEST_CASE(pixels_are_known_by_their_values, Draws) {
  const Data data =
      load_drawn(64, [&](Index j) { return pixel(j); }, [&] { return 90 * normal(); });
  BOOST_TEST(data.encoding.inputs.factor == Vector(64, 1.0 / 255));
  BOOST_TEST(std::abs(90 * data.encoding.targets.factor[0] - 1) < 0.15);
  BOOST_TEST((scale_of(5, [&](Index j) { return pixel(j); }) == Scale::standardize));
  BOOST_TEST((scale_of(64, [&](Index j) { return std::floor(pixel(j) / 16); }) != Scale::pixels));
}

BOOST_FIXTURE_TEST_CASE(a_rare_indicator_is_not_blown_up, Draws) {
  const Data data = load_drawn(
      2, [&](Index j) { return j == 0 ? 100 * normal() : 1.0 * (uniform() < 0.02); },
      [&] { return normal(); });
  BOOST_TEST(std::abs(100 * data.encoding.inputs.factor[0] - 1) < 0.15);
  BOOST_TEST(data.encoding.inputs.factor[1] == 1);
}

BOOST_AUTO_TEST_CASE(generated_and_sparse_data_stay_as_given) {
  const Scratch scratch;
  const Data sparse = load_data({.source = scratch.write("a.svm", "90.5 1:700\n3 2:0.001\n")});
  BOOST_TEST(inputs_of(sparse.train) == Vector({700, 0, 0, 0.001}));
  BOOST_TEST(sparse.train.targets.values == Vector({90.5, 3}));
  BOOST_TEST((load_data({.source = "sphere", .samples = 9}).scale == Scale::none));
}

BOOST_AUTO_TEST_CASE(a_column_that_is_constant_up_to_rounding_is_constant) {
  const Scratch scratch;
  const auto load = [&](const char* text) {
    return load_data({.source = scratch.write("a.csv", text)});
  };
  const Data data = load("0.3,1000000001,0.5\n0.30000000000000004,1000000003,1.5\n");
  BOOST_TEST(new_inputs("0.3000001,1000000004\n", data) == Vector({0, 2}));
  BOOST_TEST(load("5,0.3\n7,0.30000000000000004\n").encoding.targets.factor[0] == 1);
}
