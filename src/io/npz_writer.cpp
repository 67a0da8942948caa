#include <zip.h>

#include <array>
#include <bit>
#include <boost/locale/encoding_utf.hpp>
#include <stdexcept>
#include <utility>

#include "io/file.hpp"
#include "io/npz.hpp"

namespace shallow {

void NpzWriter::add(const std::string& name, const ArrayHeader& header, const void* items) {
  lend(name, header, items);
  auto& [own, lent] = members_[name + ".npy"];
  own += std::exchange(lent, {});
}

void NpzWriter::add_rounded(const std::string& name, ArrayHeader header, ConstSpan numbers) {
  header.item_size = sizeof(float);
  std::string bytes = format_array_header(header);
  bytes.reserve(bytes.size() + numbers.size() * sizeof(float));
  for (const double number : numbers) {
    const auto item = std::bit_cast<std::array<char, sizeof(float)>>(static_cast<float>(number));
    bytes.append(item.data(), item.size());
  }
  members_[name + ".npy"] = {std::move(bytes), std::string_view()};
}

void NpzWriter::lend(const std::string& name, const ArrayHeader& header, const void* items) {
  members_[name + ".npy"] = {
      format_array_header(header),
      std::string_view(static_cast<const char*>(items), header.size() * header.item_size)};
}

void NpzWriter::add(const std::string& name, double number) { add(name, {}, &number); }

void NpzWriter::add(const std::string& name, ConstSpan vector) {
  add(name, {.shape = {std::ssize(vector)}}, vector.data());
}

void NpzWriter::add(const std::string& name, const Matrix& matrix) {
  add(name, {.shape = {matrix.rows, matrix.columns}, .fortran_order = true}, matrix.values.data());
}

void NpzWriter::add(const std::string& name, const std::vector<std::string>& texts) {
  add_texts(name, texts, {std::ssize(texts)});
}

void NpzWriter::add_text(const std::string& name, const std::string& text) {
  add_texts(name, {text}, {});
}

void NpzWriter::add_texts(const std::string& name, const std::vector<std::string>& texts,
                          std::vector<Index> shape) {
  std::vector<std::u32string> wide;
  Index longest = 1;
  for (const std::string& text : texts) {
    wide.push_back(boost::locale::conv::utf_to_utf<char32_t>(text));
    longest = std::max(longest, std::ssize(wide.back()));
  }
  std::u32string items;
  for (const std::u32string& text : wide) items.append(text).append(longest - text.size(), U'\0');
  add(name, {.kind = 'U', .item_size = 4 * longest, .shape = std::move(shape)}, items.data());
}

bool NpzWriter::fill_and_close(zip* archive) const {
  for (const auto& [name, content] : members_) {
    constexpr zip_uint16_t january_1_1980 = 1 << 5 | 1;
    const auto fragment = [](std::string_view bytes) {
      return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())),
                                   bytes.size()};
    };
    const std::array fragments{fragment(content.first), fragment(content.second)};
    const zip_int64_t index = zip_file_add(
        archive, name.c_str(),
        zip_source_buffer_fragment(archive, fragments.data(), content.second.empty() ? 1 : 2, 0),
        0);
    if (index < 0 || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0 ||
        zip_file_set_dostime(archive, index, 0, january_1_1980, 0) != 0) {
      return false;
    }
  }
  return zip_close(archive) == 0;
}

std::string NpzWriter::bytes() const {
  const auto check = [](bool done) {
    if (!done) throw std::runtime_error("cannot assemble an .npz archive in memory");
  };
  const std::shared_ptr<zip_source_t> memory(zip_source_buffer_create(nullptr, 0, 0, nullptr),
                                             zip_source_free);
  std::unique_ptr<zip, void (*)(zip*)> archive(
      zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  check(archive != nullptr);
  zip_source_keep(memory.get());
  check(fill_and_close(archive.get()));
  std::ignore = archive.release();

  zip_stat_t whole;
  check(zip_source_stat(memory.get(), &whole) == 0 && zip_source_open(memory.get()) == 0);
  std::string result(whole.size, '\0');
  check(zip_source_read(memory.get(), result.data(), result.size()) == std::ssize(result));
  return result;
}

void NpzWriter::save(const std::filesystem::path& path) const {
  replace_file(path, [&](const std::filesystem::path& draft) {
    zip* archive = zip_open(draft.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    if (archive == nullptr) return false;
    if (fill_and_close(archive)) return true;
    const int error = zip_error_code_system(zip_get_error(archive));
    zip_discard(archive);
    errno = error != 0 ? error : EIO;
    return false;
  });
}

}  // namespace shallow
