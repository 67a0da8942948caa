#include "run/weights_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/encoding.hpp"
#include "io/npz.hpp"
#include "shallow/core/error.hpp"

namespace shallow {

void require_known_format(double version, const std::filesystem::path& file) {
  if (version <= format_version) return;
  throw InputError(
      fmt::format("{} has format {}, and this version of Shallow reads up to {}; upgrade it",
                  file.string(), version, format_version));
}

std::vector<const char*> stored_arrays(const Architecture& architecture, bool population) {
  std::vector names{"W"};
  if (architecture.model != Model::neuron && !population) names.push_back("V");
  if (architecture.bias) names.push_back("b");
  if (architecture.has_output_bias()) names.push_back("c");
  return names;
}

namespace {

Weights read_arrays(const NpzReader& archive, const Architecture& architecture, bool population,
                    const char* suffix) {
  const auto wanted = stored_arrays(architecture, population);
  Weights weights(architecture);
  for (const std::string letter : {"W", "V", "b", "c"}) {
    const std::string name = letter + suffix;
    const auto refuse = [&](const std::string& fault) {
      throw InputError(fmt::format("{}: the array {} {}",
                                   std::filesystem::path(archive.source()).string(), name, fault));
    };
    const bool is_wanted = std::ranges::find(wanted, letter) != wanted.end();
    if (is_wanted != archive.contains(name)) {
      refuse(is_wanted ? "is missing; check --model and --bias or --no-bias"
                       : "has no place in this network; check --model and --bias or --no-bias");
    }
    if (!is_wanted) continue;
    Matrix& array = weights[letter];
    Matrix found = archive.matrix(name);
    const bool same_vector = std::min(array.rows, array.columns) == 1 &&
                             found.rows == array.columns && found.columns == array.rows;
    if (!same_vector && (found.rows != array.rows || found.columns != array.columns)) {
      refuse(fmt::format("is {}×{}, but this network needs {}×{}; check --width and the data",
                         found.rows, found.columns, array.rows, array.columns));
    }
    if (!std::ranges::all_of(found.values, [](double x) { return std::isfinite(x); })) {
      refuse("holds numbers that are not finite, as after a run that diverged");
    }
    array.values = std::move(found.values);
  }
  return weights;
}

void add_arrays(NpzWriter& archive, const Options& options, const Architecture& architecture,
                const Weights& weights, const char* suffix) {
  for (const std::string name : stored_arrays(architecture, options.is_population())) {
    const Matrix& array = weights[name];
    ArrayHeader header{.shape = {array.rows}};
    if (name == "W" || name == "V")
      header = {.shape = {array.rows, array.columns}, .fortran_order = true};
    if (options.network.precision == Precision::float64) {
      archive.add(name + suffix, header, array.values.data());
    } else {
      archive.add_rounded(name + suffix, header, array.values);
    }
  }
}

}  // namespace

Weights read_weights(const NpzReader& archive, const Architecture& architecture, bool population) {
  const std::filesystem::path file = archive.source();
  if (archive.contains("format_version"))
    require_known_format(archive.number("format_version"), file);
  Weights weights = read_arrays(archive, architecture, population, "");
  if (!archive.contains("W0")) return weights;
  if (!architecture.centered)
    throw InputError(file.string() + " holds a centered network, and needs --centered");
  weights.origin = std::make_shared<Weights>(read_arrays(archive, architecture, population, "0"));
  return weights;
}

NpzWriter weights_archive(const Options& options, const Architecture& architecture,
                          const Weights& weights, const Encoding& encoding) {
  NpzWriter archive;
  archive.add("format_version", format_version);
  add_arrays(archive, options, architecture, weights, "");
  if (weights.origin) add_arrays(archive, options, architecture, *weights.origin, "0");
  if (!options.is_population()) add_encoding(archive, encoding);
  return archive;
}

}  // namespace shallow
