// An .npz file with the arrays X and y, or Keras's x_train, y_train, x_test and y_test; or the same
// in memory. A sparse X is SciPy's X.data, X.indices, X.indptr and X.shape, or as save_npz names
// them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "data/compressed_rows.hpp"
#include "data/reader.hpp"
#include "data/storage.hpp"
#include "io/file.hpp"
#include "io/memory_arrays.hpp"
#include "io/npz.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

template <class Archive>
class ArrayFile {
 public:
  ArrayFile(std::string path, Archive archive)
      : path_(std::move(path)), archive_(std::move(archive)) {}

  /// The array named `letter`, in either case, with the first of the endings that the file has.
  std::optional<std::string> find(char letter, std::initializer_list<const char*> endings) const {
    for (const char* ending : endings) {
      for (const char first : {letter, static_cast<char>(letter ^ ('a' ^ 'A'))}) {
        std::string name = first + std::string(ending);
        if (name == "X" && archive_.contains("indptr")) return name;
        if (archive_.contains(name) || archive_.contains(name + ".indptr")) return name;
      }
    }
    return std::nullopt;
  }

  Samples read(const Request& request) const {
    const auto x = request.training != nullptr ? find('X', {"_test", "", "_train"})
                                               : find('X', {"", "_train"});
    const auto y = x ? find('y', {x->c_str() + 1}) : std::nullopt;
    if (archive_.contains("format") && !y && request.wants_targets) {
      fail(
          "it holds a sparse matrix but no targets; add them with numpy.savez(path, y=y, "
          "**numpy.load(path))");
    }
    if (!x || (!y && request.wants_targets)) {
      fail(fmt::format("it holds the arrays {}; name them with numpy.savez(path, X=X, y=y)",
                       in_quotes(archive_.names())));
    }
    Samples samples = archive_.contains(*x) ? read_inputs(*x, request) : read_sparse(*x, request);
    if (y && request.wants_targets) {
      samples.targets = read_targets(*y, samples.inputs.rows, request.options);
    }
    return samples;
  }

 private:
  [[noreturn]] void fail(std::string_view fault) const {
    throw InputError(fmt::format("{}: {}", path_, fault));
  }

  /// The first dimension, and the product of the others.
  std::pair<Index, Index> rows_and_columns(const std::string& name) const {
    const ArrayHeader header = archive_.header(name);
    if (header.shape.empty() || header.size() == 0) fail(name + " has no rows of data");
    return {header.shape[0], header.size() / header.shape[0]};
  }

  template <class T>
  void read_finite(const std::string& name, T* numbers, const DataOptions& options) const {
    archive_.read(name, numbers);
    if constexpr (std::is_floating_point_v<T>) {
      const auto [rows, columns] = rows_and_columns(name);
      const auto finite = [&](T x) {
        return std::isfinite(x) || (options.missing && std::isnan(x));
      };
      const Index i = std::find_if_not(numbers, numbers + rows * columns, finite) - numbers;
      if (i < rows * columns) {
        fail(fmt::format("{}[{}, {}] is {}{}", name, i / columns, i % columns, numbers[i],
                         std::isnan(numbers[i]) ? missing_advice : ""));
      }
    }
  }

  Samples read_inputs(const std::string& name, const Request& request) const {
    const ArrayHeader header = archive_.header(name);
    const auto size = rows_and_columns(name);
    Samples samples{.images = header.kind == 'u' && header.item_size == 1};
    const auto read_as = [&]<class T>(T /*type*/) {
      read_finite(name,
                  reserve_inputs<T>(samples.inputs, size.first, size.second, request.allocate),
                  request.options);
    };
    if (samples.images || header.kind == 'b') {
      read_as(std::uint8_t{});
    } else if (header.item_size <= (header.kind == 'f' ? 4 : 2)) {
      read_as(float{});
    } else {
      read_as(double{});
    }
    // Bytes that are all 0 or 1 are indicators, as pandas.get_dummies makes them.
    const auto* bytes = samples.inputs.inputs.get();
    samples.images = samples.images && std::any_of(bytes, bytes + header.size(),
                                                   [](std::byte b) { return b > std::byte{1}; });
    return samples;
  }

  std::vector<Index> read_counts(const std::string& name) const {
    const Vector numbers = archive_.vector(name);
    const auto is_count = [](double x) { return x >= 0 && x < 0x1p53 && x == std::floor(x); };
    if (!std::ranges::all_of(numbers, is_count)) fail(name + " should hold whole numbers from 0");
    return {numbers.begin(), numbers.end()};
  }

  Samples read_sparse(const std::string& name, const Request& request) const {
    constexpr std::string_view not_by_rows =
        "its sparse matrix is not stored by rows; save X.tocsr()";
    const std::string prefix = archive_.contains("indptr") ? "" : name + ".";
    if (archive_.contains("format") &&
        archive_.texts("format") != std::vector<std::string>{"csr"}) {
      fail(not_by_rows);
    }
    const std::vector<Index> shape = read_counts(prefix + "shape");
    if (shape.size() != 2) fail(name + " should have rows and columns");
    const CompressedRows rows{shape[1], read_counts(prefix + "indptr"),
                              read_counts(prefix + "indices"), archive_.vector(prefix + "data")};
    if (std::ssize(rows.starts) != shape[0] + 1) fail(not_by_rows);
    return {.inputs = sparse_inputs(rows, request.options.missing.has_value(), request.allocate),
            .scale = Scale::none};
  }

  RawTargets read_targets(const std::string& name, Index rows, const DataOptions& options) const {
    const ArrayHeader header = archive_.header(name);
    const auto [target_rows, columns] = rows_and_columns(name);
    if (target_rows != rows) {
      fail(fmt::format("{} has {} rows, but the inputs have {}", name, target_rows, rows));
    }
    if (header.is_text()) {
      if (columns != 1) fail(name + " should hold one label a row");
      TargetCollector collector(
          [&](Index row) { return fmt::format("{}: {}[{}]", path_, name, row); }, options.task);
      Index row = 0;
      for (const auto& label : archive_.texts(name))
        collector.add(label, parse_number(label), row++);
      RawTargets targets = collector.finish();
      if (targets.kind != TargetKind::words) targets.kind = TargetKind::labels;
      return targets;
    }
    require_memory(8.0 * rows * columns, fmt::format("{} of {}", name, path_));
    RawTargets targets{.values = Matrix(columns, rows),
                       .kind = header.kind == 'f' ? TargetKind::reals : TargetKind::integers};
    read_finite(name, targets.values.values.data(), options);
    return targets;
  }

  std::string path_;
  Archive archive_;
};

}  // namespace

bool npz_has_test_arrays(const std::filesystem::path& path) {
  return lowercase(path.extension().string()) == ".npz" && read_start(path).starts_with("PK") &&
         ArrayFile(path, NpzReader(path)).find('X', {"_test"});
}

Samples read_npz(const Files& files, const Request& request) {
  return ArrayFile(files[0], NpzReader(files[0])).read(request);
}

Samples read_memory_arrays(const Request& request) {
  return ArrayFile("the arrays", *request.options.arrays).read(request);
}

Splits locate_source(const DataOptions& options) {
  if (!options.arrays) return locate_files(options.source);
  const Files source{options.source};
  return {source, ArrayFile("", *options.arrays).find('X', {"_test"}) ? source : Files{}};
}

}  // namespace shallow
