#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "data/storage.hpp"
#include "shallow/core/error.hpp"
#include "support/scratch.hpp"

namespace shallow::testing {

/// What each target defines. It may throw InputError, and nothing else.
void fuzz(std::string_view input, const Scratch& scratch);

inline void require(bool condition) {
  if (!condition) std::abort();
}

inline void require_sound(const Dataset& set) {
  for_each_stored(set, [](double x, Index) { require(std::isfinite(x)); });
  require((set.classes > 0 ? std::ssize(set.labels) : set.targets.columns) == set.rows);
  for (const Index label : set.labels) require(label >= 0 && label < set.classes);
}

/// Loads the file as training data, as its own test data, as rows to predict, and split.
inline void load_every_way(const std::filesystem::path& path, std::optional<Task> task = {}) {
  DataOptions options{.source = path, .task = task, .task_if_unclear = Task::regression};
  const Data data = load_data(options, [](std::size_t bytes) {
    if (bytes > 1 << 18) throw InputError("too large to fuzz quickly");
    return allocate_private(bytes);
  });
  require_sound(data.train);
  require(load_inputs(path, data.encoding).rows == data.train.rows);
  options.test_source = path;
  require_sound(load_data(options).test);
  require_sound(
      load_data({.source = path, .test_fraction = 0.3, .task = task, .missing = Missing::mean})
          .test);
}

}  // namespace shallow::testing
