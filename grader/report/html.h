// The shell that every page of gpulab's shares, and its building blocks.
#pragma once

#include <string>
#include <string_view>

namespace gpulab::report {

// Anyone's bytes as the text of an HTML or XML element, or of a quoted attribute.
std::string escape_html(std::string_view text);

// As escape_html, with `words in backticks` set as code.
std::string prose_html(std::string_view text);

// A titled card. `title` is text; `body` is HTML. Without a body there is no card.
std::string section(std::string_view id, std::string_view title, std::string_view body);

// A horizontal bar filled to `share`, from 0 to 1. `tone` is "good", "bad", "caution", "accent" or
// "faint".
std::string bar(double share, std::string_view tone);

// A whole page that loads nothing from elsewhere, light or dark as the reader prefers. `title` is
// text; `body` is HTML, and may use the classes of page.css.
std::string page(std::string_view title, std::string_view body);

}  // namespace gpulab::report
