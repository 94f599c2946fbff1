#include "submission/source_text.h"

#include <algorithm>

#include "submission/encoding.h"
#include "support/text.h"

namespace gpulab::submission {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Signature {
  std::string_view start;
  std::string_view kind;
};

constexpr Signature kSignatures[] = {
    {"%PDF-", "a PDF"},
    {"PK\x03\x04", "a Word document or another zipped format"},
    {"\xD0\xCF\x11\xE0", "a Word document"},
    {"{\\rtf", "rich text (RTF)"},
    {"\x89PNG", "a picture"},
    {"\xFF\xD8\xFF", "a picture"},
    {"\177ELF", "a compiled program"},
    {"<!DOCTYPE", "a web page"},
    {"<!doctype", "a web page"},
    {"<html", "a web page"},
};

std::string_view without_byte_order_mark(std::string_view bytes) {
  return bytes.substr(bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::string with_line_feeds(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  std::size_t returns = 0;
  for (const char byte : bytes) {
    if (byte == '\r') {
      ++returns;
      continue;
    }
    // A file that was converted twice has two returns before each line feed.
    if (byte != '\n') text.append(returns, '\n');
    returns = 0;
    text += byte;
  }
  return text.append(returns, '\n');
}

// In Shift JIS, GBK and Big5 the second byte of a character can be a backslash. At the end of a
// comment it would swallow the next line.
void disarm_trailing_bytes(std::string& text) {
  for (std::size_t at = 1; (at = text.find("\\\n", at)) != std::string::npos; ++at) {
    if (static_cast<unsigned char>(text[at - 1]) > 0x80) text[at] = ' ';
  }
}

}  // namespace

std::optional<std::string> why_not_source(std::string_view bytes) {
  const std::string_view text = trim(without_byte_order_mark(bytes));
  for (const auto& [start, kind] : kSignatures) {
    if (text.starts_with(start)) {
      return "is " + std::string(kind) + ", not source code; hand in the .cu file itself";
    }
  }
  if (bytes.starts_with(std::string_view("\xFF\xFE\0\0", 4))) {
    return "is saved as UTF-32, which nvcc cannot read; save it as UTF-8";
  }
  if (is_utf16(bytes)) return "is saved as UTF-16, which nvcc cannot read; save it as UTF-8";
  if (text.contains('\0')) return "is a binary file, not source code";
  if (text.starts_with('{') && text.contains("\"cell_type\"")) {
    return "is a Jupyter notebook; hand in the .cu file that its cell writes";
  }
  if (bytes.size() > kMaxSourceBytes) {
    return "is larger than the limit of " + describe_bytes(kMaxSourceBytes) + " for a source file";
  }
  return std::nullopt;
}

std::string without_notebook_magic(std::string_view bytes) {
  std::string text(without_byte_order_mark(bytes));
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos || text.compare(first, 2, "%%") != 0) return std::string(bytes);
  return text.erase(first, text.find_first_of("\r\n", first) - first);
}

std::string clean_source(std::string_view bytes) {
  bytes = without_byte_order_mark(bytes);
  if (bytes.ends_with('\x1A')) bytes.remove_suffix(1);  // DOS's end of file
  std::string text = without_notebook_magic(with_line_feeds(bytes));
  if (is_valid_utf8(text)) return text;
  disarm_trailing_bytes(text);
  return to_valid_utf8(text);
}

}  // namespace gpulab::submission
