// From the bytes that an editor saved to source text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace gpulab::submission {

inline constexpr std::size_t kMaxSourceBytes = 2 << 20;

// What the bytes are, if not source text: "is a PDF, not source code; hand in ...".
std::optional<std::string> why_not_source(std::string_view bytes);

// Without a byte-order mark, CRs or a notebook's magic line, and with every line in its place.
// Bytes that are not UTF-8 are replaced.
std::string clean_source(std::string_view bytes);

// The bytes with a notebook's first line, such as `%%writefile a.cu`, made blank.
std::string without_notebook_magic(std::string_view bytes);

}  // namespace gpulab::submission
