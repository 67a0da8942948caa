#include <fmt/format.h>

#include <algorithm>

#include "data/reader.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

namespace fs = std::filesystem;

/// The folder's files whose lower-case name passes `test`, by name.
template <class Test>
Files files_in(const fs::path& folder, const Test& test) {
  Files files;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = lowercase(entry.path().filename().string());
    if (entry.is_regular_file() && !name.starts_with('.') && test(name)) files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

Files idx_images(const fs::path& folder, std::initializer_list<std::string_view> splits) {
  Files files = files_in(folder, [&](std::string name) {
    std::ranges::replace(name, '.', '-');
    for (const std::string_view packing : {"-gz", "-bz2", "-xz", "-zst", "-zip"}) {
      if (name.ends_with(packing)) name.resize(name.size() - packing.size());
    }
    return std::ranges::any_of(splits, [&](std::string_view split) {
      return name.ends_with(fmt::format("{}-images-idx3-ubyte", split));
    });
  });
  const auto set_name = [](const fs::path& file) {
    const std::string name = lowercase(file.filename().string());
    return name.substr(0, name.rfind("-images"));
  };
  if (!files.empty() && set_name(files.front()) != set_name(files.back())) {
    throw InputError(fmt::format("{} holds several data sets; give one file, such as {}",
                                 folder.string(), files[0].string()));
  }
  files.resize(std::min<std::size_t>(files.size(), 1));  // A plain file sorts before its gzip.
  return files;
}

Splits cifar_batches(const fs::path& folder, std::string_view ending) {
  const auto named = [&](std::string_view first, std::string_view second) {
    return files_in(folder, [&](std::string_view name) {
      if (!name.ends_with(ending)) return false;
      name.remove_suffix(ending.size());
      return name == first || name.substr(0, name.find_last_not_of("0123456789") + 1) == second;
    });
  };
  return {named("train", "data_batch_"), named("test", "test_batch")};
}

Splits search_folder(const fs::path& folder) {
  Splits splits{idx_images(folder, {"train"}), idx_images(folder, {"t10k", "test"})};
  // CIFAR's Python version has no ending. It is found so that its reader can say what it is.
  for (const char* ending : {".bin", ""}) {
    if (splits.train.empty() && splits.test.empty()) splits = cifar_batches(folder, ending);
  }
  return splits;
}

}  // namespace

Files test_images_beside(const fs::path& images) {
  constexpr std::string_view train = "train-images";
  const std::string name = images.filename();
  const std::size_t at = name.rfind(train);
  if (at == std::string::npos) return {};
  for (const char* test : {"t10k-images", "test-images"}) {
    const fs::path file = images.parent_path() / std::string(name).replace(at, train.size(), test);
    if (std::error_code missing; is_regular_file(file, missing) && labels_beside(file))
      return {file};
  }
  return {};
}

Splits locate_files(const fs::path& source) {
  if (std::error_code missing; !fs::is_directory(source, missing)) {
    if (!fs::exists(source, missing)) {
      const std::string name = source.filename();
      const bool can_be_got = name == "mnist" || name == "fashion-mnist" || name == "cifar10";
      throw InputError(fmt::format(
          "there is no file or folder {}{}", source.string(),
          can_be_got ? fmt::format("; `run/get-data {0}` downloads it into data/{0}", name)
                     : generator_suggestion(source)));
    }
    return {{source}, npz_has_test_arrays(source) ? Files{source} : Files{}};
  }
  for (const char* inner : {"", "raw", "cifar-10-batches-bin", "cifar-100-binary"}) {
    Splits splits = search_folder(source / inner);
    if (!splits.train.empty() || !splits.test.empty()) return splits;
  }
  throw InputError(
      fmt::format("the folder {} holds neither MNIST-format files (train-images-idx3-ubyte) nor "
                  "CIFAR's (data_batch_1.bin); for other data, give the file itself",
                  source.string()));
}

}  // namespace shallow
