#pragma once

#include <functional>
#include <optional>
#include <string>

#include "shallow/data/dataset.hpp"

namespace shallow {

enum class Scale : std::uint8_t {
  by_type,      ///< Image files and arrays of bytes over 255, and all else as given.
  standardize,  ///< Inputs and real targets to mean 0 and variance 1.
  unit_norm,    ///< Each row over its length.
  none,
  pixels,     ///< Inputs over 255. Real targets are standardised unless they are moderate.
  mixed,      ///< As standardize, but inputs that are all 0 or 1 stay so.
  automatic,  ///< One of the others, from the training values.
  nonzeros,   ///< Inputs times the power of 2 that makes their nonzeros about 1.
};
enum class Task : std::uint8_t { classification, regression };
/// What becomes of a row that lacks a number. One that lacks its target is left out either way.
enum class Missing : std::uint8_t { drop, mean };

class MemoryArrays;

struct DataOptions {
  std::string source = "teacher";  ///< A generator's name, a file or a folder.
  /// If set, what an .npz file at `source` would hold. The file is not read.
  std::shared_ptr<const MemoryArrays> arrays;
  std::string test_source;
  double test_fraction = 0;
  std::vector<std::string> classes;  ///< Keep only these labels.
  std::optional<Index> limit;        ///< Then keep only the first training rows.
  std::vector<std::string> target;   ///< A table's target columns, by name or number from 1.
  std::vector<std::string> ignore;   ///< Columns that are neither inputs nor targets, likewise.
  std::optional<Task> task;
  /// Settles a column that could hold classes or amounts, as a chosen loss may.
  std::optional<Task> task_if_unclear;
  Scale scale = Scale::automatic;
  std::optional<Index> pca;  ///< After scaling, keep this many principal components of the inputs.
  std::optional<Missing> missing;  ///< Without it, a missing number is an error.
  std::string text_encoding;       ///< A name that iconv knows; by default UTF-8.

  std::optional<Index> samples;  ///< Each generator has its own default sizes.
  std::optional<Index> inputs;
  double noise = 0;
  std::uint64_t seed = 0;
  /// For `teacher`: the outputs for these inputs, one column a row. Classes are their argmax.
  std::function<Matrix(const Dataset&)> teacher;
};

/// x becomes axesᵀ(x - centre).
struct Projection {
  Vector centre;
  Matrix axes;  ///< One column a component.
};

/// What turns new rows into a network's inputs, and its outputs back into the user's terms.
struct Encoding {
  Scaling inputs;
  Scaling targets;                        ///< Empty with classes.
  std::vector<std::string> class_labels;  ///< As the user wrote them, by class number.
  std::vector<std::string> input_names;   ///< Empty unless the data names its columns.
  std::vector<std::string> target_names;
  /// A table's width and where its inputs and targets stand, from 0, for files without a header.
  Index table_width = 0;
  std::vector<Index> input_columns;
  std::vector<Index> target_columns;
  Index first_index = 1;  ///< Of the features in a LIBSVM file.
  bool sparse = false;    ///< The training rows came from one.
  /// Empty, or for each of `input_columns` its words, if it holds words. Each word is one input.
  std::vector<std::vector<std::string>> input_words;
  Vector input_means;                    ///< Unscaled, for Missing::mean. Tables always have them.
  std::optional<Projection> projection;  ///< Of the scaled inputs.

  Index network_inputs() const {
    return projection ? projection->axes.columns : std::ssize(inputs.factor);
  }
};

struct Data {
  Dataset train;
  Dataset test;  ///< No rows if there is none.
  Encoding encoding;
  std::string hash;                ///< Of the values, not of the files that held them.
  std::vector<std::string> notes;  ///< What the user should know, a sentence each.
  Scale scale = Scale::none;       ///< As applied: never automatic, and giving the same data again.

  /// Also knows the hash of format 1, which kept compressed rows as a table.
  bool has_hash(const std::string& stored) const;
};

/// Supplies the memory in which inputs stay, aligned to 64 bytes.
using Allocate = std::function<std::shared_ptr<std::byte[]>(std::size_t bytes)>;
std::shared_ptr<std::byte[]> allocate_private(std::size_t bytes);

/// Reads or generates, selects, splits and scales. `train.inputs` and `test.inputs` each start a
/// block from `allocate`.
Data load_data(const DataOptions& options, const Allocate& allocate = allocate_private);

struct NewRows {
  Dataset inputs;
  std::vector<Index> dropped;  ///< By Missing::drop. They keep their places, but mean nothing.
  std::vector<std::string> notes;
};

/// Rows to predict, without targets: columns matched by name, and scaled as in training. Of the
/// options, `source`, `missing` and `text_encoding` count.
NewRows load_new_rows(const DataOptions& options, const Encoding& encoding);
inline Dataset load_inputs(const std::string& source, const Encoding& encoding) {
  return load_new_rows({.source = source}, encoding).inputs;
}

/// All of `data` but its inputs as bytes, and back: with the inputs in shared memory, this is how
/// another process gets the data.
std::string serialize_without_inputs(const Data& data);
Data deserialize_without_inputs(std::string_view bytes);

/// Whether `source` names a generator and not a path.
bool is_generator(std::string_view source);

}  // namespace shallow
