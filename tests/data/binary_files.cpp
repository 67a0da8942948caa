#include <algorithm>
#include <cmath>
#include <numeric>

#include "helpers.hpp"
#include "support/arrays.hpp"
#include "support/gzip.hpp"

using namespace shallow;
using namespace shallow::testing;

namespace {

std::string idx(std::initializer_list<std::uint32_t> shape, std::string_view items) {
  std::string file{0, 0, 8, static_cast<char>(shape.size())};
  for (const std::uint32_t extent : shape) {
    for (const int shift : {24, 16, 8, 0}) file += static_cast<char>(extent >> shift);
  }
  return file.append(items);
}

/// One image whose first and last pixel are 255.
std::string cifar_record(const std::string& labels) {
  return labels + '\xff' + std::string(3070, '\0') + '\xff';
}

bool holds_cifar_records(const Dataset& set) {
  const Vector x = inputs_of(set);
  return x.front() == 1 && x.back() == 1 && std::ranges::count(x, 1) == 2 * set.rows;
}

}  // namespace

BOOST_AUTO_TEST_CASE(fashion_mnist_has_its_published_shape_and_mean) {
  const Data data = load_data({.source = "/usr/share/datasets/fashion-mnist"});
  BOOST_TEST(data.train.rows == 60'000);
  BOOST_TEST(data.test.rows == 10'000);
  BOOST_TEST(data.train.columns == 784);
  for (int label = 0; label < 10; ++label)
    BOOST_TEST(std::ranges::count(data.train.labels, label) == 6000);
  const double sum =
      data.train.with_inputs([](auto* x) { return std::accumulate(x, x + 47'040'000, 0.0); });
  BOOST_TEST(std::abs(sum * data.train.scaling.factor[0] / 47'040'000 - 0.2860) < 1e-4);
}

BOOST_AUTO_TEST_CASE(mnist_is_read_plain_gzipped_and_under_its_dotted_names) {
  const Scratch scratch;
  const std::string images = idx({2, 1, 2}, "\x33\xff\x66\x99");
  const std::string labels = idx({2}, "\7\3");
  scratch.write("dots/train-images.idx3-ubyte", images);
  scratch.write("dots/train-labels.idx1-ubyte", labels);
  scratch.write("dots/train-images-idx3-ubyte/inner", "");
  const auto packed = gzip(scratch.write("packed/raw/train-images-idx3-ubyte", images));
  gzip(scratch.write("packed/raw/train-labels-idx1-ubyte", labels));
  for (const auto& source : {scratch / "dots", scratch / "packed", packed}) {
    const Data data = load_data({.source = source});
    BOOST_TEST(inputs_of(data.train) == Vector({0.2, 1, 0.4, 0.6}),
               boost::test_tools::tolerance(1e-15) << boost::test_tools::per_element());
    BOOST_TEST(data.train.labels == Labels({1, 0}));
    BOOST_TEST(data.encoding.class_labels == Texts({"3", "7"}));
  }
}

BOOST_AUTO_TEST_CASE(qmnist_labels_are_the_first_column_of_integers) {
  const Scratch scratch;
  std::string labels = idx({2, 2}, std::string("\0\0\0\7\0\0\1\1\0\0\0\3\0\0\0\5", 16));
  labels[2] = 12;
  scratch.write("qmnist-train-images-idx3-ubyte", idx({2, 2}, "abcd"));
  gzip(scratch.write("qmnist-train-labels-idx2-int", labels));
  const Data data = load_data({.source = scratch.folder()});
  BOOST_TEST(data.encoding.class_labels == Texts({"3", "7"}));
  BOOST_TEST(data.train.labels == Labels({1, 0}));
}

BOOST_AUTO_TEST_CASE(a_file_of_images_brings_the_test_rows_beside_it) {
  const Scratch scratch;
  const auto train = scratch.write("emnist-digits-train-images-idx3-ubyte", idx({2, 2}, "abcd"));
  scratch.write("emnist-digits-train-labels-idx1-ubyte", idx({2}, "\1\2"));
  scratch.write("emnist-digits-test-images-idx3-ubyte", idx({1, 2}, "ef"));
  scratch.write("emnist-digits-test-labels-idx1-ubyte", idx({1}, "\2"));
  const Data data = load_data({.source = train});
  BOOST_TEST(data.test.labels == Labels({1}));
  BOOST_TEST(load_inputs(train, data.encoding).rows == 2);
  BOOST_TEST(load_data({.source = train, .scale = Scale::by_type}).hash == data.hash);
}

BOOST_AUTO_TEST_CASE(a_failed_download_is_named) {
  const auto error = [](const std::string& images, const std::string& labels, bool packed = false) {
    const Scratch scratch;
    const auto path = scratch.write("train-images-idx3-ubyte", images);
    if (packed) gzip(path);
    scratch.write("train-labels-idx1-ubyte", labels);
    return load_error(scratch.folder());
  };
  const std::string images = idx({2, 2}, "abcd");
  const std::string labels = idx({2}, "\1\2");
  CHECK_CONTAINS(error("\n<!DOCTYPE html><html>", labels), "images-idx3-ubyte is an HTML page");
  CHECK_CONTAINS(error(images, "<html>"), "labels-idx1-ubyte is an HTML page");
  CHECK_CONTAINS(error(images, idx({3}, "abc")), "3 labels for 2 images");
  CHECK_CONTAINS(error(images + "e", labels), "more than its header says");
  for (const bool packed : {false, true}) {
    CHECK_CONTAINS(error(idx({2, 2}, "abc"), labels, packed), "cut short");
    CHECK_CONTAINS(error(idx({2'000'000'000, 28, 28}, "abc"), labels, packed), "claims more");
  }
  const Scratch scratch;
  CHECK_CONTAINS(load_error(scratch.folder()), "holds neither MNIST-format files");
  CHECK_CONTAINS(load_error(scratch / "digits"), "there is no file or folder");
  CHECK_CONTAINS(load_error(scratch / "mnist"), "`run/get-data mnist` downloads it");
  CHECK_CONTAINS(load_error(scratch.write("sheet.xlsx", "PK\3\4....")), "save the sheet as CSV");
}

BOOST_AUTO_TEST_CASE(cifar_pixels_are_never_shifted) {
  const Scratch scratch;
  scratch.write("ten/data_batch_1.bin", cifar_record("\1") + cifar_record("\2"));
  scratch.write("ten/data_batch_2.bin", cifar_record("\3"));
  scratch.write("ten/test_batch.bin", cifar_record("\2"));
  scratch.write("ten/batches.meta.txt", "airplane\nautomobile\nbird\ncat\n");
  const Data ten = load_data({.source = scratch / "ten", .classes = {"cat", "2"}});
  BOOST_TEST(ten.encoding.class_labels == Texts({"2", "3"}));
  BOOST_TEST(ten.test.labels == Labels({0}));
  BOOST_TEST(holds_cifar_records(ten.train));

  scratch.write("hundred/train.bin", cifar_record("\1\x63") + cifar_record("\1\5"));
  const Data hundred = load_data({.source = scratch / "hundred"});
  BOOST_TEST(hundred.encoding.class_labels == Texts({"5", "99"}));
  BOOST_TEST(holds_cifar_records(hundred.train));

  scratch.write("ten/data_batch_3.bin", cifar_record("\1").substr(0, 3000));
  CHECK_CONTAINS(load_error(scratch / "ten"), "data_batch_3.bin is cut short");
  scratch.write("python/data_batch_1", "\x80\2}q\1(U");
  CHECK_CONTAINS(load_error(scratch / "python"), "is a Python pickle");
}

BOOST_AUTO_TEST_CASE(npz_types_decide_the_task) {
  const Scratch scratch;
  const auto load = [&](const std::string& y, DataOptions options = {}) {
    const std::string x = npy<float>("<f4", "3, 2", {1, 3, 5, 2, 4, 6}, true);
    options.scale = Scale::none;
    options.source = save_compressed(scratch / "d.npz", {{"X", x}, {"y", y}});
    return load_data(options);
  };
  const std::string integers = npy<std::int64_t>("<i8", "3,", {8, 3, 8});
  const std::string reals = npy<double>("<f8", "3, 1", {1, 0, 1});
  BOOST_TEST(inputs_of(load(integers).train) == Vector({1, 2, 3, 4, 5, 6}));
  BOOST_TEST(load(integers, {.task_if_unclear = Task::regression}).train.labels ==
             Labels({1, 0, 1}));
  BOOST_TEST(load(integers, {.task = Task::regression}).train.targets.values == Vector({8, 3, 8}));
  BOOST_TEST(load(reals).train.classes == 0);
  BOOST_TEST(load(reals, {.task_if_unclear = Task::classification}).train.classes == 2);
  BOOST_TEST(load(npy<int>("<i4", "3, 2", {0, 1, 1, 0, 0, 1})).train.labels == Labels({1, 0, 1}));
  BOOST_TEST(load(npy<char32_t>("<U1", "3,", {U'é', U'a', U'é'})).encoding.class_labels ==
             Texts({"a", "é"}));
  CHECK_CONTAINS(refusal([&] { load(npy<double>("<f8", "3,", {1, NAN, 1})); }), "y[1, 0] is nan");
  CHECK_CONTAINS(refusal([&] { load(npy<double>("<f8", "2,", {1, 2})); }), "y has 2 rows");
}

BOOST_AUTO_TEST_CASE(keras_archives_bring_their_test_split) {
  const Scratch scratch;
  const std::string x = npy<std::uint8_t>("|u1", "2, 1, 2", {0, 255, 255, 0});
  const std::string y = npy<std::uint8_t>("|u1", "2,", {0, 1});
  const Data data = load_data(
      {.source = save_compressed(scratch / "k.npz",
                                 {{"x_train", x}, {"y_train", y}, {"x_test", x}, {"y_test", y}}),
       .scale = Scale::by_type});
  BOOST_TEST(inputs_of(data.test) == Vector({0, 1, 1, 0}));
  CHECK_CONTAINS(load_error(save_compressed(scratch / "u.npz", {{"arr_0", x}})), "\"arr_0\"");
}
