#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>

#include "io/npy.hpp"

struct zip;
struct zip_source;

namespace shallow {

/// NumPy's archive of named arrays. Each read verifies the array's checksum, and whatever is
/// missing or damaged gives an InputError that names the file.
class NpzReader {
 public:
  explicit NpzReader(const std::filesystem::path& path);
  /// From bytes that outlive the reader. `source` names them in errors.
  NpzReader(std::string_view bytes, std::string source);

  const std::string& source() const { return source_; }
  std::vector<std::string> names() const;
  bool contains(const std::string& name) const;
  ArrayHeader header(const std::string& name) const;

  /// Writes header(name).size() numbers, with the last index running fastest.
  template <class T>
  void read(const std::string& name, T* numbers) const;
  /// Of any shape, with the last index running fastest.
  Vector vector(const std::string& name) const;
  double number(const std::string& name) const;
  /// A one-dimensional array gives one column.
  Matrix matrix(const std::string& name) const;
  std::vector<std::string> texts(const std::string& name) const;
  std::string text(const std::string& name) const;

 private:
  class Member;

  void open(zip_source* source, std::size_t size);

  std::string source_;
  double most_bytes_ = 0;
  std::shared_ptr<zip> archive_;
};

/// Collects arrays for a file that numpy.load reads without pickle. Equal arrays give equal bytes.
class NpzWriter {
 public:
  void add(const std::string& name, double number);
  void add(const std::string& name, ConstSpan vector);
  void add(const std::string& name, const Matrix& matrix);
  void add(const std::string& name, const std::vector<std::string>& texts);
  void add_text(const std::string& name, const std::string& text);
  /// Any array, from the bytes of its items.
  void add(const std::string& name, const ArrayHeader& header, const void* items);
  /// Numbers in the order of the header, rounded to float32.
  void add_rounded(const std::string& name, ArrayHeader header, ConstSpan numbers);

  /// Like add(), but the items are not copied, and must last until the archive is written.
  void lend(const std::string& name, const ArrayHeader& header, const void* items);

  std::string bytes() const;
  /// Replaces the file in one step.
  void save(const std::filesystem::path& path) const;

 private:
  void add_texts(const std::string& name, const std::vector<std::string>& texts,
                 std::vector<Index> shape);

  /// Returns false, and leaves the archive open, if that fails.
  bool fill_and_close(zip* archive) const;

  std::map<std::string, std::pair<std::string, std::string_view>>
      members_;  ///< Own bytes, then lent ones.
};

}  // namespace shallow
