#include "store/store.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "io/file.hpp"
#include "io/lock.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

static_assert(std::endian::native == std::endian::little, "records are little-endian");

constexpr std::uint32_t record_magic = 0x4E555253;  // "SRUN"
constexpr std::uint32_t record_version = 3;

/// A record is this header and then `size` bytes: CBOR, and after it the weights, so that a report
/// need not read them. Up to version 2 they are within the CBOR.
struct RecordHeader {
  std::uint32_t magic = record_magic;
  std::uint32_t version = record_version;
  double writer_seconds = 0;
  std::uint64_t checksum = 0;  ///< Of all the rest; in version 1, of what follows it.
  std::uint64_t size = 0;
  std::uint64_t ended = 0;
  Stamp stamp;
};

RecordHeader header_of(std::string_view record) {
  RecordHeader header{.magic = 0};
  if (record.size() >= sizeof header) std::memcpy(&header, record.data(), sizeof header);
  return header;
}

std::uint64_t checksum_of(std::string_view record) {
  const std::uint64_t seed = header_of(record).version == 1
                                 ? 0
                                 : hash_text(record.substr(0, offsetof(RecordHeader, checksum)));
  record.remove_prefix(offsetof(RecordHeader, size));
  return XXH3_64bits_withSeed(record.data(), record.size(), seed);
}

/// Gives the record this header, with the checksum filled in.
void seal(std::string& record, RecordHeader header) {
  std::memcpy(record.data(), &header, sizeof header);
  header.checksum = checksum_of(record);
  std::memcpy(record.data(), &header, sizeof header);
}

bool is_intact(std::string_view record) {
  const RecordHeader header = header_of(record);
  return header.magic == record_magic && header.size == record.size() - sizeof header &&
         header.checksum == checksum_of(record);
}

/// Whether an intact record starts where the stream stands, with `left` bytes to its end.
bool read_record(std::istream& stream, std::size_t left, std::string& record) {
  record.resize(sizeof(RecordHeader));
  if (left < record.size()) return false;
  stream.read(record.data(), std::ssize(record));
  const RecordHeader header = header_of(record);
  if (header.magic != record_magic || header.size > left - sizeof header) return false;
  record.resize(sizeof header + header.size);
  stream.read(record.data() + sizeof header, static_cast<std::streamsize>(header.size));
  if (!is_intact(record)) return false;
  if (header.version > record_version) {
    throw InputError("this study was stored by a newer version of Shallow");
  }
  return true;
}

/// The next place after `offset` at which a record may start, or the end.
std::size_t seek_record(std::istream& stream, std::size_t offset, std::size_t end) {
  stream.clear();
  stream.seekg(static_cast<std::streamoff>(offset + 1));
  stream.ignore(static_cast<std::streamsize>(end - offset), record_magic & 0xFF);
  return stream.good() ? static_cast<std::size_t>(stream.unget().tellg()) : end;
}

nlohmann::json packed(const Vector& numbers) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(numbers.data());
  return nlohmann::json::binary({bytes, bytes + numbers.size() * sizeof(double)});
}

Vector unpacked(const nlohmann::json& value) {
  const auto& bytes = value.get_binary();
  Vector numbers(bytes.size() / sizeof(double));
  std::copy_n(bytes.begin(), numbers.size() * sizeof(double),
              reinterpret_cast<std::uint8_t*>(numbers.data()));
  return numbers;
}

/// As the iterate of a float32 run is.
bool fits_floats(const Vector& numbers) {
  return std::ranges::all_of(numbers, [](double x) {
    return std::abs(x) <= std::numeric_limits<float>::max() && static_cast<float>(x) == x;
  });
}

template <class Number>
void append_as(const Vector& numbers, std::string& bytes) {
  const std::vector<Number> items(numbers.begin(), numbers.end());
  bytes.append(reinterpret_cast<const char*>(items.data()), std::span(items).size_bytes());
}

template <class Number>
Vector take_last(std::size_t count, std::string_view& bytes) {
  std::vector<Number> items(count);
  const std::size_t start = bytes.size() - count * sizeof(Number);
  bytes.copy(reinterpret_cast<char*>(items.data()), count * sizeof(Number), start);
  bytes = bytes.substr(0, start);
  return {items.begin(), items.end()};
}

StoredRun without_weights(const Stamp& stamp, nlohmann::json& body) {
  StoredRun run{.stamp = stamp, .log = unpacked(body["log"])};
  body["options"].get_to(run.options);
  body["columns"].get_to(run.columns);
  body["summary"].get_to(run.summary);
  body["analyses"].get_to(run.analyses);
  for (const auto& [name, values] : body["checkpoint"].items()) {
    run.checkpoint[name] = unpacked(values);
  }
  return run;
}

}  // namespace

std::uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }
std::string id_text(std::uint64_t id) { return fmt::format("r{:016x}", id); }

void StoredRun::use_columns(const std::vector<std::string>& wanted) {
  if (wanted == columns) return;
  Vector moved;
  for (Index i = 0; i < rows(); ++i) {
    for (const std::string& name : wanted) {
      const auto found = std::ranges::find(columns, name);
      moved.push_back(found == columns.end() ? NAN : row(i)[found - columns.begin()]);
    }
  }
  log = std::move(moved);
  columns = wanted;
}

std::string encode(const StoredRun& run) {
  nlohmann::json body;
  body["options"] = run.options;
  body["columns"] = run.columns;
  body["log"] = packed(run.log);
  body["summary"] = run.summary;
  body["analyses"] = run.analyses;
  auto& tail = body["tail"];
  for (const auto& [step, theta] : run.weights)
    tail.push_back({{"step", step}, {"count", theta.size()}, {"float32", fits_floats(theta)}});
  for (const auto& [name, values] : run.checkpoint) body["checkpoint"][name] = packed(values);

  std::string record(sizeof(RecordHeader), '\0');
  nlohmann::json::to_cbor(body, record);
  for (const auto& part : tail)
    (part["float32"] ? append_as<float> : append_as<double>)(run.weights.at(part["step"]), record);
  seal(record, {.size = record.size() - sizeof(RecordHeader),
                .ended = !run.summary.empty(),
                .stamp = run.stamp});
  return record;
}

std::optional<StoredRun> decode(std::string_view record) {
  if (!is_intact(record)) return {};
  auto body = nlohmann::json::from_cbor(record.substr(sizeof(RecordHeader)), /*strict=*/false);
  StoredRun run = without_weights(stamp_of(record), body);
  for (const auto& [step, theta] : body["weights"].items()) {
    run.weights[std::stol(step)] = unpacked(theta);
  }
  for (auto part = body["tail"].rbegin(); part != body["tail"].rend(); ++part) {
    run.weights[part->at("step")] =
        (part->at("float32") ? take_last<float> : take_last<double>)(part->at("count"), record);
  }
  return run;
}

Stamp stamp_of(std::string_view record) { return header_of(record).stamp; }
bool has_ended(std::string_view record) { return header_of(record).ended != 0; }

Store::Store(const std::filesystem::path& study) {
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(study / "store", absent)) {
    if (file.path().extension() == ".runs") files_.push_back(file.path());
  }
  std::ranges::sort(files_);
  std::string record;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const std::size_t end = std::filesystem::file_size(files_[file]);
    std::ifstream stream(files_[file], std::ios::binary);
    if (!stream) throw InputError("cannot read " + files_[file].string());
    double seconds = 0;
    bool is_damaged = false;
    for (std::size_t offset = 0; offset < end;) {
      if (!read_record(stream, end - offset, record)) {
        is_damaged = true;
        offset = seek_record(stream, offset, end);
        continue;
      }
      const RecordHeader header = header_of(record);
      if (header.ended != 0)
        entries_.insert({header.stamp.id, {header.stamp, file, offset, record.size()}});
      seconds = header.writer_seconds;
      offset += record.size();
    }
    seconds_ += seconds;
    if (is_damaged) {
      damage_.push_back(files_[file].string() +
                        " has a record that is damaged or cut short; all intact ones are read");
    }
  }
}

const Store::Entry* Store::find(const Stamp& stamp) const {
  const Entry* found = nullptr;
  for (auto [at, end] = entries_.equal_range(stamp.id); at != end; ++at) {
    if (at->second.stamp == stamp) return &at->second;
    if (at->second.stamp.inputs == stamp.inputs) found = &at->second;
  }
  return found;
}

bool Store::has(const Stamp& stamp) const {
  const Entry* entry = find(stamp);
  return entry != nullptr && (entry->stamp == stamp || stamp.analysis == 0);
}

std::size_t Store::count_ids() const {
  std::size_t count = 0;
  for (auto at = entries_.begin(); at != entries_.end();
       at = entries_.equal_range(at->first).second) {
    ++count;
  }
  return count;
}

std::string Store::record(const Entry& entry) const {
  std::string bytes(entry.size, '\0');
  std::ifstream(files_[entry.file], std::ios::binary)
      .seekg(static_cast<std::streamoff>(entry.offset))
      .read(bytes.data(), std::ssize(bytes));
  return bytes;
}

StoredRun Store::load(const Entry& entry) const {
  auto run = decode(record(entry));
  if (!run) throw std::runtime_error(files_[entry.file].string() + " changed while it was read");
  return std::move(*run);
}

StoredRun Store::load_without_weights(const Entry& entry) const try {
  std::ifstream stream(files_[entry.file], std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(entry.offset + sizeof(RecordHeader)));
  auto body = nlohmann::json::from_cbor(stream, /*strict=*/false);
  return without_weights(entry.stamp, body);
} catch (const nlohmann::json::exception&) {
  throw std::runtime_error(files_[entry.file].string() + " changed while it was read");
}

StoreWriter::StoreWriter(const std::filesystem::path& study, const std::string& name) {
  for (int number = 1; file_.empty() || std::filesystem::exists(file_); ++number) {
    file_ = study / "store" / fmt::format("{}.{}.runs", name, number);
  }
}

void StoreWriter::add(std::string record, double seconds) {
  RecordHeader header = header_of(record);
  header.writer_seconds = seconds;
  seal(record, header);
  append_file(file_, record);
  if (seconds > synced_at_ + 10) {
    sync();
    synced_at_ = seconds;
  }
}

void StoreWriter::sync() const {
  if (exists(file_)) sync_file(file_);
}

}  // namespace shallow
