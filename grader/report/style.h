// How text is laid out and coloured, and what keeps other people's text inert in a log.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

namespace gpulab::report {

enum class Ink { plain, strong, faint, bad, caution, good, accent };

struct Style {
  bool color = false;
  std::size_t width = 0;   // columns to wrap prose at; 0 leaves it unwrapped
  std::size_t height = 0;  // rows on the screen; 0 if there is none

  std::string paint(Ink ink, std::string_view text) const;

  // "note: text\n". Later lines hang under the first; `text` may be anyone's.
  std::string paragraph(Ink ink, std::string_view lead, std::string_view text,
                        Ink text_ink = Ink::plain) const;
};

// Colour and wrapping for a terminal, and neither for a pipe. Honours NO_COLOR and FORCE_COLOR.
Style style_for(std::FILE* stream);

// The columns that a terminal gives to printable text.
std::size_t display_width(std::string_view text);

// Spells out one character of whatever a CI service would obey in a log: `::error::`, `##[group]`.
std::string defuse_log_commands(std::string_view text);

}  // namespace gpulab::report
