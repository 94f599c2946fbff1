#include "report/github.h"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "report/diagnostics.h"
#include "report/finding_text.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

// GitHub keeps ten annotations of each level, cuts them at 4096 characters, and drops a summary of
// over 1 MiB.
constexpr int kAnnotationsPerLevel = 10;
constexpr std::size_t kAnnotationBytes = 4000;
constexpr std::size_t kSummaryBlockBytes = 60'000;

std::string command_data(std::string_view text) {
  return replace_all(replace_all(defuse_log_commands(printable(text)), "%", "%25"), "\n", "%0A");
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(text), ":", "%3A"), ",", "%2C");
}

// Nothing for a file outside the checkout, which GitHub could not show.
std::string place_properties(const Finding& finding, const Sources& sources,
                             const std::filesystem::path& workspace) {
  for (const Location& at : finding.locations) {
    const judge::SourceFile* source = find_source(sources, at.file);
    if (source == nullptr || source->path.empty() || at.line < 1) continue;
    const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(source->path));
    const auto root = std::filesystem::weakly_canonical(workspace);
    if (!is_within(path, root)) continue;
    return fmt::format("file={},line={},", command_property(path.lexically_relative(root).string()),
                       at.line);
  }
  return "";
}

// A character reference is never Markdown, HTML, a table's bar, a link or a mention.
std::string markdown_text(std::string_view text) {
  constexpr std::string_view kHarmless = " ,.;'\"?%=/-()";
  std::string safe;
  for (const char c : printable_line(text)) {
    const bool is_markup = std::ispunct(static_cast<unsigned char>(c)) != 0 &&
                           kHarmless.find(c) == std::string_view::npos;
    safe += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

// A block that is indented, unlike one that is fenced, cannot be closed from inside.
std::string markdown_block(std::string_view text) {
  return "    " + replace_all(shorten(trim(text), kSummaryBlockBytes), "\n", "\n    ") + "\n\n";
}

std::string markdown_rubric(const judge::Result& view) {
  if (view.outcome != judge::Outcome::graded || view.mode == judge::Mode::run) return "";
  std::string table = "| Category | For | Points | |\n|---|---|--:|---|\n";
  for (const judge::RubricRow& row : view.rubric) {
    table +=
        fmt::format("| {} | {} | {} | {}{}{} |\n", name_of(row.category), markdown_text(row.name),
                    points_text(row.score, row.max_score), name_of(row.standing),
                    row.detail.empty() ? "" : ": ", markdown_text(row.detail));
  }
  for (const judge::RubricRow& row : view.rubric) {
    const judge::Speed* speed = judge::speed_in(view, row);
    if (speed == nullptr) continue;
    const std::string name = view.speed_cases.size() > 1 ? ", " + markdown_text(row.name) : "";
    table += fmt::format("\nTime{}: {}\n", name, speed_text(*speed));
  }
  return table + "\n";
}

}  // namespace

std::string github_annotations(const judge::Result& result,
                               const std::filesystem::path& workspace) {
  constexpr std::array kLevels = {"notice", "warning", "error"};
  const judge::Result view = judge::student_view(result);
  std::vector<std::string> summary = caveats_of(view);
  summary.insert(summary.begin(), verdict_and_score(view));
  std::string commands = fmt::format("::notice title={}::{}\n", command_property(title_of(view)),
                                     command_data(shorten(join(summary, "\n"), kAnnotationBytes)));
  std::array<int, 3> used = {1, 0, 0};
  for (const Item& item : diagnostics_of(view)) {
    const auto level = static_cast<std::size_t>(item.finding.severity);
    if (++used.at(level) > kAnnotationsPerLevel) continue;
    commands += fmt::format(
        "::{} {}title={}::{}\n", kLevels.at(level),
        place_properties(item.finding, view.sources, workspace),
        command_property(name_of(item.finding.kind)),
        command_data(shorten(trim(render_finding(item.finding, view.sources)), kAnnotationBytes)));
  }
  return commands;
}

std::string github_summary(const judge::Result& result) {
  const judge::Result view = view_to_return(result);
  std::string markdown =
      fmt::format("## {}\n\n**{}**\n\n", markdown_text(title_of(view)), verdict_and_score(view));
  if (const std::vector<Item> items = diagnostics_of(view); !items.empty()) {
    markdown += markdown_block(render_finding(items.front().finding, view.sources));
  }
  markdown += markdown_rubric(view);
  for (const std::string& caveat : caveats_of(view))
    markdown += "- " + markdown_text(caveat) + "\n";
  return markdown + "\n<details><summary>The full report</summary>\n\n" +
         markdown_block(feedback_text(result)) + "</details>\n\n";
}

}  // namespace gpulab::report
