#include "syntax/encoding.h"

#include <boost/locale/encoding_utf.hpp>

#include <algorithm>

namespace allot {
namespace {

/// How many bytes at the front are valid UTF-8.
size_t valid_prefix(std::string_view bytes) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  for (const char* next = bytes.begin(); next != bytes.end();) {
    const char* const start = next;
    if (!boost::locale::utf::is_valid_codepoint(Utf8::decode(next, bytes.end()))) return start - bytes.begin();
  }
  return bytes.size();
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[second ? 1 : 0]); };
    units += static_cast<char16_t>(byte(!big_endian) << 8U | byte(big_endian));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace

std::string decode_text(std::string_view bytes, const Location& source) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    return from_utf16(bytes.substr(2), bytes.front() == '\xFE');
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  const std::string_view good = bytes.substr(0, std::min(valid_prefix(bytes), bytes.find('\0')));
  if (good.size() < bytes.size()) {
    reject_at(source.at_line(1 + static_cast<int>(std::ranges::count(good, '\n'))),
              "this is not UTF-8 text; save the file as UTF-8");
  }
  return std::string(bytes);
}

std::string repair_utf8(std::string_view bytes) {
  std::string text;
  while (true) {
    const size_t good = valid_prefix(bytes);
    text += bytes.substr(0, good);
    if (good == bytes.size()) return text;
    text += "\xEF\xBF\xBD";
    bytes.remove_prefix(good + 1);
  }
}

}  // namespace allot
