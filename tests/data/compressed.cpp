// Wide data that is mostly zeros stays compressed, and means the same as a table.
#include <boost/test/unit_test.hpp>

#include "data/storage.hpp"
#include "io/npz.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

Vector row_of(const Dataset& set, Index row) {
  Vector x(set.columns);
  set.scaled_row(row, x);
  return x;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_very_wide_libsvm_file_takes_the_memory_of_its_nonzeros) {
  const Scratch scratch;
  std::string text = "-1 2000000:0.5 3:2\n";
  for (int row = 0; row < 2000; ++row) text += "+1 1:0.5\n-1 2:1\n";
  const Data data = load_data({.source = scratch.write("wide.svm", text), .limit = 4000});
  BOOST_TEST(data.train.stored_bytes().size() == 4001 * sizeof(Nonzero));
  const Vector first = row_of(data.train, 0);
  BOOST_TEST((first[2] == 2 && first.back() == 0.5 && std::ranges::count(first, 0) == 1'999'998));
}

BOOST_AUTO_TEST_CASE(compressed_rows_have_the_scaling_and_the_former_hash_of_their_table) {
  const Scratch scratch;
  const std::string lists = scratch.write("x.svm", "0.5 2:1.5 600:1\n1.5 2:3\n2.25 9:-1\n");
  Matrix x(3, 600);
  x(0, 1) = 1.5, x(0, 599) = 1, x(1, 1) = 3, x(2, 8) = -1;
  NpzWriter arrays;
  arrays.add("X", x);
  arrays.add("y", Vector{0.5, 1.5, 2.25});
  arrays.save(scratch / "x.npz");
  for (const Scale scale : {Scale::none, Scale::standardize, Scale::unit_norm, Scale::nonzeros}) {
    const Data compressed = load_data({.source = lists, .scale = scale});
    const Data table = load_data({.source = scratch / "x.npz", .scale = scale});
    BOOST_TEST(compressed.train.is_compressed());
    for (Index row = 0; row < 3; ++row)
      BOOST_TEST(row_of(compressed.train, row) == row_of(table.train, row));
    BOOST_TEST(compressed.has_hash(table.hash));
    BOOST_TEST(!compressed.has_hash("0123456789abcdef"));
  }
}

BOOST_AUTO_TEST_CASE(wide_sparse_rows_get_nonzeros_of_about_one) {
  const Scratch scratch;
  const Data text = load_data({.source = scratch.write("a.svm", "1 2:0.1 600:0.15\n-1 9:-0.12\n")});
  BOOST_TEST((text.scale == Scale::nonzeros));
  BOOST_TEST(row_of(text.train, 1)[8] == -0.12 * 8);
  const Data words = load_data({.source = scratch.write("b.svm", "1 2:1 600:1\n-1 9:1\n")});
  BOOST_TEST((words.scale == Scale::none));
}

BOOST_AUTO_TEST_CASE(a_column_of_many_words_is_compressed_beside_its_numbers) {
  const Scratch scratch;
  std::string text = "size,town,price\n,t0,1.5\n";
  for (int row = 0; row < 6000; ++row)
    text += fmt::format("{},t{},{}.5\n", 100 + row % 3, row % 600, row % 7);
  const Data data = load_data({.source = scratch.write("t.csv", text), .missing = Missing::mean});
  BOOST_TEST(data.train.is_compressed());
  const Vector first = row_of(data.train, 0);
  BOOST_TEST((std::abs(first[0]) < 1e-9 && std::ranges::count(first, 1) == 1));
}

BOOST_AUTO_TEST_CASE(a_table_of_very_many_words_takes_the_time_and_memory_of_its_cells) {
  const Scratch scratch;
  std::string text = "a,b,c,size,y\n";
  for (int row = 0; row < 400'000; ++row)
    text += fmt::format("w{0},w{0},w{0},{1},0.5\n", row / 4, row % 2 == 0 ? 10 : 30);
  const std::string path = scratch.write("t.csv", text);
  const Data data = load_data({.source = path});
  BOOST_TEST(data.train.columns == 300'001);
  BOOST_TEST(data.train.stored_bytes().size() == 4 * 400'000 * sizeof(Nonzero));
  BOOST_TEST(row_of(data.train, 0).back() == -1);
  CHECK_CONTAINS(refusal([&] { load_data({.source = path, .scale = Scale::standardize}); }),
                 "fills the zeros of 400000 rows and 300001 inputs");
}

BOOST_AUTO_TEST_CASE(a_compressed_columns_mean_counts_its_zeros) {
  const Scratch scratch;
  const std::string path = scratch.write("x.svm", "0.5 2:1\n1.5 2:5 600:4\n2.5\n3.5 9:-8\n");
  const Vector means = load_data({.source = path, .missing = Missing::mean}).encoding.input_means;
  BOOST_TEST(Vector({means[0], means[1], means[8], means[599]}) == Vector({0, 1.5, -2, 1}));
}

BOOST_AUTO_TEST_CASE(sparse_arff_rows_are_the_data_of_their_libsvm_file) {
  const Scratch scratch;
  std::string text = "@relation r\n@attribute kind {a, b}\n";
  for (int j = 1; j <= 600; ++j) text += fmt::format("@attribute w{} numeric\n", j);
  text += "@data\n{600 0.125, 2 0.25}\n{}\n% note\n{0 b, 9 -0.125}\n{2 0.5}\n";
  const Data arff = load_data({.source = scratch.write("x.arff", text), .target = {"kind"}});
  BOOST_TEST(arff.train.is_compressed());
  const char* lists = "a 2:0.25 600:0.125\na\nb 9:-0.125\na 2:0.5\n";
  BOOST_TEST(arff.hash == load_data({.source = scratch.write("x.svm", lists)}).hash);
}

BOOST_AUTO_TEST_CASE(scipys_file_trains_once_it_has_targets) {
  const Scratch scratch;
  NpzWriter file;
  file.add_text("format", "csr");
  file.add("shape", Vector{2, 700});
  file.add("indptr", Vector{0, 3, 4});
  file.add("indices", Vector{699, 1, 699, 0});
  file.add("data", Vector{1, 2, 0.5, 3});
  file.save(scratch / "x.npz");
  CHECK_CONTAINS(refusal([&] { load_data({.source = scratch / "x.npz"}); }), "no targets");
  file.add("y", Vector{0.5, 1.5});
  file.save(scratch / "x.npz");
  const Vector first =
      row_of(load_data({.source = scratch / "x.npz", .scale = Scale::none}).train, 0);
  BOOST_TEST((first[1] == 2 && first[699] == 1.5));
}

BOOST_AUTO_TEST_CASE(sparse_arrays_may_lack_numbers_and_must_be_stored_by_rows) {
  const Scratch scratch;
  const std::string path = scratch / "x.npz";
  NpzWriter file;
  file.add("X.shape", Vector{3, 700});
  file.add("X.indptr", Vector{0, 1, 2, 2});
  file.add("X.indices", Vector{1, 1});
  file.add("X.data", Vector{NAN, 3});
  file.add("y", Vector{0.5, 1.5, 2.5});
  file.save(path);
  CHECK_CONTAINS(refusal([&] { load_data({.source = path}); }), "--missing");
  const Data data = load_data({.source = path, .scale = Scale::none, .missing = Missing::mean});
  BOOST_TEST(row_of(data.train, 0)[1] == 1.5);

  Vector by_columns(701, 2);
  by_columns[0] = 0;
  file.add("X.indptr", by_columns);
  file.save(path);
  CHECK_CONTAINS(refusal([&] { load_inputs(path, data.encoding); }), "tocsr");
}
