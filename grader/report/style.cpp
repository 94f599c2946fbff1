#include "report/style.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/process.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

constexpr std::size_t kNarrowestText = 40;
constexpr std::size_t kWidestText = 100;

// Indented lines are tables, code or pictures, and stay as they are.
std::vector<std::string> wrap_line(std::string_view line, std::size_t width) {
  if (width == 0 || line.starts_with(' ')) return {std::string(line)};
  std::vector<std::string> rows(1);
  for (const std::string_view word : split(line, ' ')) {
    if (rows.back().empty()) {
      rows.back() = word;
    } else if (display_width(rows.back()) + 1 + display_width(word) > width) {
      rows.emplace_back(word);
    } else {
      rows.back().append(" ").append(word);
    }
  }
  return rows;
}

// GitHub's runner skips any Unicode space before `::`, so only visible ASCII shields a line.
bool starts_with_command(std::string_view line) {
  const auto* const first =
      std::find_if(line.begin(), line.end(), [](char c) { return c > ' ' && c <= '~'; });
  return std::string_view(first, line.end()).starts_with("::");
}

}  // namespace

std::string Style::paint(Ink ink, std::string_view text) const {
  constexpr std::array kCodes = {"", "1", "2", "1;31", "1;33", "1;32", "1;36"};
  if (!color || ink == Ink::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(ink)), text);
}

std::string Style::paragraph(Ink ink, std::string_view lead, std::string_view text,
                             Ink text_ink) const {
  constexpr std::size_t kDeepestHang = 8;
  const std::string safe_lead = printable_line(lead);
  const std::string safe_text = printable(text);
  const std::size_t lead_width = display_width(safe_lead);
  const std::string hang(lead_width <= kDeepestHang ? lead_width : 2, ' ');
  const std::size_t room = width == 0 ? 0 : std::max(width, lead_width + 20) - lead_width;

  std::string rows;
  for (const std::string_view line : split_lines(safe_text)) {
    for (const std::string& row : wrap_line(line, room)) {
      rows += (rows.empty() ? "" : hang) + paint(text_ink, row) + "\n";
    }
  }
  return paint(ink, safe_lead) + (rows.empty() ? "\n" : rows);
}

Style style_for(std::FILE* stream) {
  const int descriptor = fileno(stream);
  const bool is_terminal = isatty(descriptor) != 0;
  Style style;
  style.color = environment_variable("NO_COLOR").empty() &&
                (!environment_variable("FORCE_COLOR").empty() ||
                 (is_terminal && environment_variable("TERM") != "dumb"));
  if (is_terminal) {
    winsize size{};
    const bool is_known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    style.width = std::clamp<std::size_t>(is_known ? size.ws_col : 80, kNarrowestText, kWidestText);
    style.height = is_known ? size.ws_row : 0;
  }
  return style;
}

std::size_t display_width(std::string_view text) {
  // fmt knows which characters are wide, and shows it in the padding that it adds.
  const std::size_t field = 2 * text.size() + 1;
  return field - (fmt::formatted_size("{:<{}}", text, field) - text.size());
}

std::string defuse_log_commands(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    std::string& safe = lines.emplace_back(line);
    if (starts_with_command(safe)) safe.replace(safe.find(':'), 1, "\\x3a");
    // GitHub's older form, Azure Pipelines and TeamCity, which all count anywhere in a line.
    for (const std::string service : {"", "vso", "teamcity"}) {
      safe = replace_all(safe, "##" + service + "[", "##" + service + "\\x5b");
    }
  }
  return join(lines, "\n");
}

}  // namespace gpulab::report
