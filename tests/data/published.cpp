// Tables as they are published: with words, missing cells, other encodings, or as ARFF.
#include <fmt/format.h>

#include <cmath>

#include "helpers.hpp"
#include "support/arrays.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

/// A table whose inputs are these cells, over and over.
std::string column_of(const Texts& cells, int rows) {
  std::string table = "x,y\n";
  for (int i = 0; i < rows; ++i) table += fmt::format("\"{}\",{}.5\n", cells[i % cells.size()], i);
  return table;
}

NewRows new_rows(std::string_view text, const Data& trained_on, Missing missing) {
  const Scratch scratch;
  return load_new_rows({.source = scratch.write("new.csv", text), .missing = missing},
                       trained_on.encoding);
}

constexpr std::string_view pebbles_header =
    "% invented\n@RELATION 'two words'\n\n@attribute 'length, cm' NUMERIC\n"
    "@attribute shade { pale, 'it\\'s dark' ,\n 3}\n@attribute kind {1,2} % last\n@data\n";

}  // namespace

BOOST_AUTO_TEST_CASE(each_word_is_an_input_also_in_later_tables) {
  const Data data =
      load_text("g,x,y\nB,0.5,1.5\nA,2,2.5\n?,3,1\nB,4,1\n,5,1\n", {}, "x,g,y\n7,A,1\n");
  BOOST_TEST(inputs_of(data.train) ==
             Vector({0, 0, 1, 0.5, 0, 1, 0, 2, 1, 0, 0, 3, 0, 0, 1, 4, 1, 0, 0, 5}));
  BOOST_TEST(inputs_of(data.test) == Vector({0, 1, 0, 7}));
  const Data copy = deserialize_without_inputs(serialize_without_inputs(data));
  BOOST_TEST(new_inputs("B,8\nNA,9\n", copy) == Vector({0, 0, 1, 8, 1, 0, 0, 9}));
  const NewRows unseen = new_rows("g,x\nC,6\n", data, Missing::drop);
  BOOST_TEST(inputs_of(unseen.inputs) == Vector({0, 0, 0, 6}));
  CHECK_CONTAINS(unseen.notes.at(0), "line 2, column 1 (\"g\"): training did not see \"C\"");
}

BOOST_AUTO_TEST_CASE(among_words_alone_the_header_is_told_from_a_row) {
  const std::string rows = "safe,round,red\nbad,flat,blue\nsafe,round,blue\nbad,flat,red\n";
  const Data named = load_text("kind,shape,colour\n" + rows, {.target = {"kind"}});
  BOOST_TEST(named.train.rows == 4);
  BOOST_TEST(load_text(rows, {.target = {"1"}}).hash == named.hash);
  for (const char* text : {"flat,red\n", "colour,shape\nred,flat\n"}) {
    BOOST_TEST(new_inputs(text, named) == Vector({1, 0, 0, 1}));
  }
}

BOOST_AUTO_TEST_CASE(a_level_above_a_number_is_no_header) {
  const std::string rows = "more,150,p\n2,120,q\nmore,90,q\n4,95,p\nmore,70,p\n2,80,q\n";
  const Data data = load_text(rows);
  BOOST_TEST(data.hash == load_text("doors,power,kind\n" + rows).hash);
  BOOST_TEST(new_inputs("more,150\n2,120\n", data) == Vector({0, 0, 1, 150, 1, 0, 0, 120}));
}

BOOST_AUTO_TEST_CASE(the_second_header_of_joined_files_is_named) {
  const std::string file = "a,b,y\n1,2,p\n1,2,q\n";
  CHECK_CONTAINS(text_error(file + file + file + file),
                 "line 4, column 1 (\"a\"): the row repeats");
}

BOOST_AUTO_TEST_CASE(levels_are_told_from_slips_names_dates_and_units) {
  BOOST_TEST(load_text(column_of({"2", "4", "2.0", "more"}, 12)).train.columns == 3);
  BOOST_TEST(load_text(column_of({"Red", "red", "red.", "Aa", "AA"}, 10)).train.columns == 3);
  BOOST_TEST(load_text(column_of({"10-19", "20-29"}, 4)).train.columns == 2);
  CHECK_CONTAINS(text_error(column_of({"1", "2", "1", "2", "1", "two"}, 8)), "line 7, column 1");
  CHECK_CONTAINS(text_error(column_of({"$1,200", "$950"}, 3)), "without units");
  CHECK_CONTAINS(text_error(column_of({"1\u00a0200", "2\u202f950", "3\u2019100"}, 3)),
                 "between thousands");
  CHECK_CONTAINS(text_error(column_of({"Ann", "Bo", "Cy"}, 3)), "--ignore x");
  CHECK_CONTAINS(text_error(column_of({"2020-01-03", "2020-01-04"}, 30)), "--ignore x");
  CHECK_CONTAINS(text_error("Ann,1,3/1/20,0.5\nBo,2,4/1/20,1\n"), "--ignore 1,3");
}

BOOST_AUTO_TEST_CASE(missing_values_are_dropped_or_get_the_training_mean) {
  constexpr std::string_view table = "a,b,y\n1,2,p\nNA,6,q\n3,?,q\n9,9,\n5,nan,p\n3,4,q\n7,7,?\n";
  CHECK_CONTAINS(text_error(table), "--missing");
  BOOST_TEST(inputs_of(load_text(table, {.missing = Missing::drop}).train) == Vector({1, 2, 3, 4}));
  const Data filled = load_text(table, {.missing = Missing::mean}, "a,b,y\n,100,p\n1,1,NA\n");
  const auto nearly = boost::test_tools::tolerance(1e-15);
  BOOST_TEST(inputs_of(filled.train) == Vector({1, 2, 3, 6, 3, 4, 5, 4, 3, 4}),
             nearly << boost::test_tools::per_element());
  BOOST_TEST(filled.train.labels == Labels({0, 1, 1, 0, 1}));
  BOOST_TEST(inputs_of(filled.test) == Vector({3, 100}),
             nearly << boost::test_tools::per_element());
  CHECK_CONTAINS(notes_of(filled), "left out: 2 of 7");
  BOOST_TEST(inputs_of(load_text(table, {.limit = 2, .missing = Missing::mean}).train) ==
             Vector({1, 2, 1, 6}));
  CHECK_CONTAINS(text_error("a,y\n?,1\n2,?\n", {.missing = Missing::drop}), "every row");
  CHECK_CONTAINS(text_error("a,y\n1,1\ninf,2\n", {.missing = Missing::drop}), "not a finite");

  const NewRows rows = new_rows("a,b\n,\n1,2\n\n?,3\n", filled, Missing::drop);
  BOOST_TEST(rows.inputs.rows == 3);
  BOOST_TEST(rows.dropped == std::vector<Index>({0, 2}));
}

BOOST_AUTO_TEST_CASE(nan_in_arrays_is_missing) {
  const Scratch scratch;
  const auto path =
      save_compressed(scratch / "d.npz", {{"X", npy<float>("<f4", "4, 1", {1, NAN, 3, 8})},
                                          {"y", npy<double>("<f8", "4,", {0.5, 1, 2, NAN})}});
  CHECK_CONTAINS(load_error(path), "--missing");
  const Data data = load_data({.source = path, .scale = Scale::none, .missing = Missing::mean});
  BOOST_TEST(inputs_of(data.train) == Vector({1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(tabs_among_spaces_only_align) {
  const std::string hash = load_text("21.5,4,2210\n14,8,4105.5\n").hash;
  BOOST_TEST(
      load_text("21.5   4  2210.\t\"a b\"\n14.0   8  4105.5\t\"c\"\n", {.ignore = {"4"}}).hash ==
      hash);
  BOOST_TEST(load_text("21.5\t4\t2210\n14\t\t8\t4105.5\n").hash == hash);
  CHECK_CONTAINS(text_error("1 200\t0.5\n3 400\t1.5\n"), "between thousands");
  CHECK_CONTAINS(text_error("a\tb\ty\n1\t\t2\n3\t\t4\n"), "the cell is empty");
}

BOOST_AUTO_TEST_CASE(a_target_in_doubt_is_asked_for) {
  std::string table;
  for (int i = 0; i < 12; ++i) table += fmt::format("{}\t0.{}1\t{}.5\t-0.{}3\n", i % 2, i, i, i);
  CHECK_CONTAINS(text_error(table), "column 1 looks like the label");
  BOOST_TEST(load_text(table, {.target = {"1"}}).train.classes == 2);
  BOOST_TEST(load_text(table, {.task = Task::regression}).train.columns == 3);
  CHECK_CONTAINS(text_error("a,y,remark\n1,2,seen\n3,4,seen\n"), "its last column");
  for (const auto task : {std::optional<Task>(), std::optional(Task::classification)}) {
    const std::string error = text_error("label,p0,p1\n1,9,0\n2,7,0\n", {.task = task});
    CHECK_CONTAINS(error, "\"p1\"");
    CHECK_CONTAINS(error, "--target label");
  }
}

BOOST_AUTO_TEST_CASE(a_named_encoding_is_converted) {
  constexpr std::string_view table =
      "\xb0"
      "C,y\n1,caf\xe9\n2,\x80\n";
  CHECK_CONTAINS(text_error(table), "--encoding");
  const Data data = load_text(table, {.text_encoding = "windows-1252"});
  BOOST_TEST(data.encoding.input_names == Texts({"°C"}));
  BOOST_TEST(data.encoding.class_labels == Texts({"café", "€"}));
  CHECK_CONTAINS(text_error(table, {.text_encoding = "ascii"}), "line 1: this is not ascii");
  CHECK_CONTAINS(text_error(table, {.text_encoding = "runes"}), "is unknown");
}

BOOST_AUTO_TEST_CASE(arff_is_read_dense_and_sparse) {
  for (const char* rows : {"1.5,pale,1\n% note\n\n0, 'it\\'s dark', 2\r\n-2\t3\t'2'",
                           "{0 1.5}\n{1 \"it's dark\", 2 2}\n{0 -2,1 3,2 2}\n"}) {
    const Data data = load_text(std::string(pebbles_header) + rows);
    BOOST_TEST(inputs_of(data.train) == Vector({1.5, 0, 0, 1, 0, 0, 1, 0, -2, 1, 0, 0}));
    BOOST_TEST(data.train.labels == Labels({0, 1, 1}));
    BOOST_TEST(data.encoding.input_names == Texts({"length, cm", "shade"}));
  }
  BOOST_TEST(load_text("@relation r\n@attribute x real\n@attribute y integer\n@data\n1,3\n2,5\n3,9")
                 .train.targets.values == Vector({3, 5, 9}));
}

BOOST_AUTO_TEST_CASE(a_bad_arff_row_is_named) {
  for (const auto& [row, error] : std::initializer_list<std::pair<std::string, std::string>>{
           {"1,pale", "2 values for 3 attributes"},
           {"1,pail,1", "\"pail\" is not among"},
           {"?,pale,1", "--missing"},
           {"1,pale,?", "--missing"},
           {"one,pale,1", "\"one\""},
           {"{3 1}", "no index"},
           {"{0 1, 0 2}", "repeats index 0"},
           {"1,'pale,1", "never closed"}}) {
    const std::string found = text_error(std::string(pebbles_header) + "1,pale,2\n" + row);
    CHECK_CONTAINS(found, "line 10");
    CHECK_CONTAINS(found, error);
  }
}
