#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "shallow/core/matrix.hpp"

namespace shallow {

/// What decides whether a stored run may stand for a planned one.
struct Stamp {
  std::uint64_t id = 0;        ///< A hash of the options.
  std::uint64_t inputs = 0;    ///< Of the results' version and the files that the run reads.
  std::uint64_t analysis = 0;  ///< Of the analysis that is asked for.

  bool operator==(const Stamp&) const = default;
};

std::uint64_t hash_text(std::string_view text);
/// An id as users see it.
std::string id_text(std::uint64_t id);

/// All that a study keeps of one run.
struct StoredRun {
  Stamp stamp;
  std::map<std::string, std::string> options;
  std::vector<std::string> columns;
  Vector log;                       ///< Row by row.
  std::map<Index, Vector> weights;  ///< θ at the steps that were saved, and at the last.
  std::string summary;              ///< As in summary.json. Empty until the run has ended.
  std::map<std::string, Vector> checkpoint;
  std::map<Index, std::string> analyses;  ///< As in analysis.json, by step.

  /// Puts the log under these columns, with NaN in those that it lacks.
  void use_columns(const std::vector<std::string>& wanted);

  Index rows() const { return columns.empty() ? 0 : std::ssize(log) / std::ssize(columns); }
  ConstSpan row(Index i) const {
    return ConstSpan(log).subspan(i * columns.size(), columns.size());
  }
};

/// A run as a versioned and checksummed record.
std::string encode(const StoredRun& run);
/// Nothing if the record is cut short or damaged.
std::optional<StoredRun> decode(std::string_view record);
Stamp stamp_of(std::string_view record);
bool has_ended(std::string_view record);

/// The runs that have ended, in STUDY/store/*.runs. Each file has one writer, who only appends, so
/// shards never meet and a kill or damage costs only the record that it hits.
class Store {
 public:
  explicit Store(const std::filesystem::path& study);

  struct Entry {
    Stamp stamp;
    std::size_t file, offset, size;
  };
  /// The run with this id and these inputs: with this analysis if there is one, else with another.
  const Entry* find(const Stamp& stamp) const;
  /// Whether there is such a run with this analysis, or with any if none is asked for.
  bool has(const Stamp& stamp) const;
  /// How many different sets of options have a run.
  std::size_t count_ids() const;
  bool has_id(std::uint64_t id) const { return entries_.contains(id); }
  std::string record(const Entry& entry) const;
  StoredRun load(const Entry& entry) const;
  StoredRun load_without_weights(const Entry& entry) const;
  /// The wall-clock time that all writers took.
  double seconds() const { return seconds_; }
  /// A sentence for each file that has lost a record.
  const std::vector<std::string>& damage() const { return damage_; }

 private:
  std::vector<std::filesystem::path> files_;
  std::unordered_multimap<std::uint64_t, Entry> entries_;
  std::vector<std::string> damage_;
  double seconds_ = 0;
};

/// Adds runs to a new file of the store.
class StoreWriter {
 public:
  /// No other writer at work may have this name.
  StoreWriter(const std::filesystem::path& study, const std::string& name);

  /// The record then survives a kill, and within seconds a power cut. `seconds` is this writer's
  /// time so far.
  void add(std::string record, double seconds);
  void sync() const;

 private:
  std::filesystem::path file_;
  double synced_at_ = 0;
};

}  // namespace shallow
