// Text from other people, made safe to show, and small helpers for messages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpulab {

bool is_valid_utf8(std::string_view bytes);

// Each byte that is not part of a UTF-8 character becomes U+FFFD.
std::string to_valid_utf8(std::string_view bytes);

// Valid UTF-8 that cannot steer a terminal, and that XML allows. Tabs and line feeds stay, CRLF
// becomes LF, and other controls and direction overrides are spelled out: `\x1b`, `\u202e`.
std::string printable(std::string_view bytes);

// As printable, with line feeds and tabs spelled out too. For names.
std::string printable_line(std::string_view bytes);

// At most `limit` bytes, cut between characters, then "…" if anything was cut.
std::string shorten(std::string_view text, std::size_t limit);

// Without white space at either end.
std::string_view trim(std::string_view text);

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// Splits at every `separator`; empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

// Lines without their LF or CRLF. A final line end starts no further line.
std::vector<std::string_view> split_lines(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string to_lower(std::string_view text);  // ASCII letters only

// "1 test", "2 tests". Pass `plural` where adding an s is wrong.
std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// "512 bytes", "1.5 MB", in powers of 1024.
std::string describe_bytes(std::uint64_t bytes);

// The word as a POSIX shell must be given it; quoted only if it needs to be.
std::string shell_quote(std::string_view word);

// Splits at white space, honouring quotes and backslashes as a shell does, with no expansion.
// Throws Failure if a quote is left open.
std::vector<std::string> split_words(std::string_view line);

// The name that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest_name(std::string_view typed,
                                        const std::vector<std::string>& names);

// "; did you mean `tiled`?", or nothing.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names);

}  // namespace gpulab
