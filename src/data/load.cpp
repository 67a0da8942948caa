#include "shallow/data/load.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "data/classes.hpp"
#include "data/missing.hpp"
#include "data/pca.hpp"
#include "data/reader.hpp"
#include "data/scaling.hpp"
#include "data/storage.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"
#include "shallow/core/random.hpp"

namespace shallow {
namespace {

using RowList = std::vector<Index>;

void check_data_options(const DataOptions& options) {
  if (options.test_fraction < 0 || options.test_fraction >= 1) {
    throw InputError("--test-fraction must be at least 0 and less than 1");
  }
  if (options.test_fraction > 0 && !options.test_source.empty()) {
    throw InputError("give either --test-data or --test-fraction, not both");
  }
  if (options.limit && *options.limit < 1) throw InputError("--limit must be at least 1");
  if (options.task == Task::regression && !options.classes.empty()) {
    throw InputError("--classes does not apply to --task regression");
  }
}

/// The rows that a source offers for testing or predicting.
Files held_out_files(Splits splits) {
  return std::move(splits.test.empty() ? splits.train : splits.test);
}

std::string filled_note(std::size_t rows) {
  return fmt::format("Missing numbers get their column's mean in training; rows with any: {}.",
                     rows);
}

Samples read_complete_rows(const Files& files, const Request& request) {
  if (!request.options.missing) return read_samples(files, request);
  Samples samples = read_samples(files, {request.options, allocate_private, request.training});
  drop_incomplete_rows(samples, files[0], request);
  return samples;
}

/// The classes, if the targets are such. A doubt about the target column is an error, unless the
/// user has said what the task is and the column suits it.
std::optional<ClassMap> find_classes(const Samples& samples, const DataOptions& options,
                                     bool is_table, std::vector<std::string>& notes) {
  const std::string doubt = fmt::format("{}: {}", options.source, samples.target_doubt);
  if (!samples.target_doubt.empty()) {
    if (!options.task) throw InputError(doubt);
    notes.push_back(doubt + '.');
  }
  if (decide_task(samples.targets, options, notes) == Task::regression) return std::nullopt;
  try {
    return ClassMap(as_labels(samples.targets), options.classes);
  } catch (const InputError& error) {
    if (!samples.target_doubt.empty()) throw InputError(doubt);
    if (!is_table || !options.target.empty()) throw;
    throw InputError(error.what() + std::string(target_advice));
  }
}

void fill_missing_inputs(Data& data, const DataOptions& options) {
  if (!options.missing && data.encoding.table_width == 0) return;
  const Vector& means = data.encoding.input_means = column_means(data.train);
  if (options.missing != Missing::mean) return;
  const auto rows = fill_inputs(data.train, means).size() + fill_inputs(data.test, means).size();
  if (rows > 0) data.notes.push_back(filled_note(rows));
}

void note_words(Data& data) {
  const Encoding& encoding = data.encoding;
  std::vector<std::string> columns;
  for (std::size_t k = 0; k < encoding.input_words.size(); ++k) {
    if (encoding.input_words[k].empty()) continue;
    columns.push_back(encoding.input_names.empty() ? std::to_string(encoding.input_columns[k] + 1)
                                                   : encoding.input_names[k]);
  }
  if (columns.empty()) return;
  data.notes.push_back(fmt::format(
      "These columns hold words, each of which is an input of 0 or 1: {}.", in_quotes(columns)));
}

Dataset with_targets(Samples samples, const std::optional<ClassMap>& classes,
                     const std::string& source) {
  Dataset set = std::move(samples.inputs);
  if (classes) {
    set.classes = std::ssize(classes->labels());
    set.labels = classes->classify(as_labels(std::move(samples.targets)), source);
  } else if (samples.targets.kind == TargetKind::words) {
    throw InputError(
        fmt::format("the targets in {} are words, but regression needs numbers", source));
  } else {
    set.targets = std::move(samples.targets.values);
  }
  return set;
}

void add_test_rows(Data& data, const Files& files, const std::optional<ClassMap>& classes,
                   const DataOptions& options, const Allocate& allocate) {
  Samples samples = read_complete_rows(
      files, {options, options.classes.empty() ? allocate : allocate_private, &data.encoding});
  std::ranges::move(samples.notes, std::back_inserter(data.notes));
  data.test = with_targets(std::move(samples), classes, files[0]);
  if (data.test.targets.rows != data.train.targets.rows) {
    throw InputError(fmt::format("{} has {} targets a row, but the training data has {}",
                                 files[0].string(), data.test.targets.rows,
                                 data.train.targets.rows));
  }
}

RowList rows_of_chosen_classes(const Dataset& set) {
  RowList rows;
  for (Index row = 0; row < set.rows; ++row) {
    if (set.classes == 0 || set.labels[row] >= 0) rows.push_back(row);
  }
  return rows;
}

/// Moves a random share of `rows` into the result. Both keep their order.
RowList split_off(RowList& rows, double share, std::uint64_t seed) {
  const Index size = std::ssize(rows);
  const Index count = std::max<Index>(std::llround(share * size), 1);
  if (count >= size) {
    throw InputError(
        fmt::format("--test-fraction {} leaves none of {} rows to train on", share, size));
  }
  const RowList rank = Random(seed, Purpose::split).permutation(size);
  RowList kept;
  RowList moved;
  for (Index i = 0; i < size; ++i) (rank[i] < count ? moved : kept).push_back(rows[i]);
  rows = std::move(kept);
  return moved;
}

void select_rows(Data& data, const DataOptions& options, const Allocate& allocate) {
  RowList rows = rows_of_chosen_classes(data.train);
  if (options.test_fraction > 0) {
    const RowList test_rows = split_off(rows, options.test_fraction, options.seed);
    data.test = gather_rows(data.train, test_rows, allocate);
  } else if (!options.classes.empty() && data.test.rows > 0) {
    data.test = gather_rows(data.test, rows_of_chosen_classes(data.test), allocate);
    if (data.test.rows == 0) throw InputError("the test data has no row of the chosen --classes");
  }
  rows.resize(std::min(std::ssize(rows), options.limit.value_or(most_rows)));
  if (rows.empty()) throw InputError("the training data has no row of the chosen --classes");
  data.train = gather_rows(data.train, rows, allocate);

  const Index present = std::ssize(std::set(data.train.labels.begin(), data.train.labels.end()));
  if (present < data.train.classes) {
    data.notes.push_back(fmt::format("The rows chosen for training hold only {} of the {} classes.",
                                     present, data.train.classes));
  }
}

std::string hash_values(const Data& data, const Dataset& test, bool as_table = false) {
  XXH64_hash_t hash = 0;
  const auto add_bytes = [&](const void* start, std::size_t size) {
    hash = XXH3_64bits_withSeed(start, size, hash);
  };
  const auto add = [&](const auto& items) {
    add_bytes(items.data(), std::span(items).size_bytes());
  };
  for (const Dataset* set : {&data.train, &test}) {
    add(RowList{set->rows, row_bytes(*set), set->classes});
    if (!set->is_compressed()) {
      add(set->stored_bytes());
    } else if (as_table) {
      const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                           XXH3_freeState);
      XXH3_64bits_reset_withSeed(state.get(), hash);
      for_each_full_row(
          *set, [&](const auto* row) { XXH3_64bits_update(state.get(), row, row_bytes(*set)); });
      hash = XXH3_64bits_digest(state.get());
    } else {
      add(set->starts);
      add(set->stored_bytes());
    }
    add(set->labels);
    add(set->targets.values);
  }
  for (const Scaling* scaling : {&data.encoding.inputs, &data.encoding.targets}) {
    add(scaling->offset);
    add(scaling->factor);
  }
  for (const std::string& label : data.encoding.class_labels) {
    if (!parse_number(label)) add(label);  // 1, +1 and 1.0 are one label.
  }
  for (const auto& words : data.encoding.input_words) std::ranges::for_each(words, add);
  if (data.encoding.projection) add(RowList{data.encoding.network_inputs()});
  return fmt::format("{:016x}", hash);
}

void choose_store(Dataset& set, const Allocate& allocate) {
  if (!set.is_compressed()) return;
  const Index centred = set.columns - std::ranges::count(set.scaling.offset, 0);
  if (!stays_compressed(centred, set.columns)) set = decompressed(std::move(set), allocate);
}

void fill_new_rows(NewRows& rows, const DataOptions& options, const Encoding& encoding) {
  if (!options.missing) return;
  const bool has_means = !encoding.input_means.empty();
  const RowList incomplete =
      fill_inputs(rows.inputs, has_means ? encoding.input_means : encoding.inputs.offset);
  if (incomplete.empty()) return;
  if (options.missing == Missing::drop) {
    rows.dropped = incomplete;
    rows.notes.push_back(fmt::format("A row that lacks a number gets empty cells; such rows: {}.",
                                     incomplete.size()));
  } else if (has_means) {
    rows.notes.push_back(filled_note(incomplete.size()));
  } else {
    throw InputError(
        "these weights come without their columns' means; give --missing drop, or train again with "
        "--missing mean");
  }
}

}  // namespace

Data load_data(const DataOptions& options, const Allocate& allocate) {
  check_data_options(options);
  const bool generated = is_generator(options.source);
  Splits files = generated ? Splits{} : locate_source(options);
  if (!generated && files.train.empty()) {
    throw InputError(options.source + " holds test files, but no training files");
  }
  if (options.test_fraction > 0) files.test.clear();
  if (!options.test_source.empty()) files.test = held_out_files(locate_files(options.test_source));
  // Runs of format 1, which mostly store Scale::by_type, read a file of images alone. So that they
  // still open, the test rows beside it are no part of the hash.
  const bool looks_beside = !generated && files.test.empty() && options.test_fraction == 0;
  if (looks_beside && options.scale != Scale::by_type)
    files.test = test_images_beside(options.source);

  // Rows that are all kept are read straight into their final place.
  const bool selects = !options.classes.empty() || options.limit || options.test_fraction > 0;
  const Request request{options, selects ? allocate_private : allocate};
  Samples samples =
      generated ? generate_samples(request) : read_complete_rows(files.train, request);
  const bool images = samples.images;
  const std::optional<Scale> settled = generated ? Scale::none : samples.scale;
  Data data{.encoding = std::move(samples.encoding), .notes = std::move(samples.notes)};
  data.encoding.inputs = samples.inputs.scaling;
  note_words(data);

  const std::optional<ClassMap> classes =
      find_classes(samples, options, data.encoding.table_width > 0, data.notes);
  if (classes) data.encoding.class_labels = classes->labels();
  data.train = with_targets(std::move(samples), classes, options.source);
  if (!files.test.empty()) add_test_rows(data, files.test, classes, options, allocate);
  if (selects) select_rows(data, options, allocate);
  fill_missing_inputs(data, options);
  data.scale =
      options.scale == Scale::automatic ? suitable_scale(data.train, settled) : options.scale;
  apply_scaling(data, images);
  for (Dataset* set : {&data.train, &data.test}) choose_store(*set, allocate);
  // The components are the same on other processors only to rounding, so the hash goes without
  // them.
  if (options.pca) data.encoding.projection = principal_components(data.train, *options.pca);
  data.hash = hash_values(data, looks_beside ? Dataset{} : data.test);
  for (Dataset* set : {&data.train, &data.test}) {
    if (options.pca && set->rows > 0) *set = projected(*set, *data.encoding.projection, allocate);
  }
  return data;
}

bool Data::has_hash(const std::string& stored) const {
  return stored == hash || ((train.is_compressed() || test.is_compressed()) &&
                            stored == hash_values(*this, test, true));
}

NewRows load_new_rows(const DataOptions& options, const Encoding& encoding) {
  Samples samples = read_samples(held_out_files(locate_source(options)),
                                 {options, allocate_private, &encoding, false});
  NewRows rows{.inputs = std::move(samples.inputs), .notes = std::move(samples.notes)};
  rows.inputs.scaling = encoding.inputs;
  fill_new_rows(rows, options, encoding);
  choose_store(rows.inputs, allocate_private);
  if (encoding.projection) {
    rows.inputs = projected(rows.inputs, *encoding.projection, allocate_private);
  }
  return rows;
}

}  // namespace shallow
