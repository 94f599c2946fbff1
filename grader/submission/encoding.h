// Text in other encodings than UTF-8.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpulab::submission {

// `from` and `to` are iconv's names. Nothing if the bytes are not valid, or `to` cannot hold them.
std::optional<std::string> convert_encoding(std::string bytes, const char* from, const char* to);

bool is_utf16(std::string_view bytes);

// UTF-16 becomes UTF-8. Anything else, damaged UTF-16 included, stays as it is.
std::string without_utf16(std::string bytes);

}  // namespace gpulab::submission
