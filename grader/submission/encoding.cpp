#include "submission/encoding.h"

#include <iconv.h>

#include <algorithm>

namespace gpulab::submission {
namespace {

bool has_utf16_mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

}  // namespace

std::optional<std::string> convert_encoding(std::string bytes, const char* from, const char* to) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open(to, from);
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread != 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

bool is_utf16(std::string_view bytes) {
  if (bytes.starts_with(std::string_view("\xFF\xFE\0\0", 4))) return false;  // UTF-32
  if (has_utf16_mark(bytes)) return true;
  // With no mark, ASCII shows as every other byte being zero.
  const std::string_view start = bytes.substr(0, 64);
  const std::size_t zeros = std::count(start.begin(), start.end(), '\0');
  const bool has_pair = start.contains(std::string_view("\0\0", 2));
  return zeros > 0 && 3 * zeros >= start.size() && !has_pair;
}

std::string without_utf16(std::string bytes) {
  if (!is_utf16(bytes)) return bytes;
  const char* unmarked = bytes.find('\0') % 2 == 0 ? "UTF-16BE" : "UTF-16LE";
  return convert_encoding(bytes, has_utf16_mark(bytes) ? "UTF-16" : unmarked, "UTF-8")
      .value_or(bytes);
}

}  // namespace gpulab::submission
