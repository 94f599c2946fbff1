#include "report/result_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "report/diagnostics.h"
#include "report/drawings.h"
#include "report/html.h"
#include "report/source_view.h"
#include "report/time_view.h"
#include "report/wording.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

constexpr std::size_t kMostPictures = 4;

std::string pill(Ink ink, std::string_view words) {
  return fmt::format(R"(<span class="pill {}">{}</span>)", name_of(ink), escape_html(words));
}

std::string folded_text(std::string_view heading, std::string_view text) {
  if (text.empty()) return "";
  return fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n", heading,
                     escape_html(text));
}

std::string header_html(const judge::Result& result) {
  const auto [words, ink] = verdict_of(result);
  const auto [score, max_score] = judge::points(result);
  std::string html = fmt::format(
      R"(<header><div><h1>{}</h1><p class="faint">{}</p></div><p class="verdict">{}<b>{}</b></p></header>)"
      "\n",
      escape_html(title_of(result)), escape_html(conditions_of(result)), pill(ink, words),
      has_score(result) && max_score > 0 ? points_text(score, max_score) : "");
  for (const std::string& caveat : caveats_of(result)) {
    html += "<p class=\"caveat\">" + prose_html(caveat) + "</p>\n";
  }
  return html;
}

std::string excerpt_html(const Excerpt& excerpt, Ink ink, const Sources& sources) {
  const std::string tone = name_of(excerpt.is_main ? ink : Ink::accent);
  return fmt::format(
      R"(<tr><td>{}</td><td><code class="cuda">{}<mark class="{}">{}</mark>{}</code>)"
      R"( <span class="label {}">{}</span></td></tr>)",
      escape_html(std::filesystem::path(place_of(excerpt.at, sources)).filename().string()),
      escape_html(excerpt.before), tone, escape_html(excerpt.marked), escape_html(excerpt.after),
      tone, prose_html(excerpt.at.label));
}

std::string finding_html(const Finding& finding, const Sources& sources, bool is_open) {
  const Ink ink = ink_of(finding.severity);
  std::string html =
      fmt::format(R"(<details class="finding"{}><summary>{} {}</summary>)", is_open ? " open" : "",
                  pill(ink, name_of(finding.severity) + ": " + name_of(finding.kind)),
                  prose_html(finding.message));
  if (!finding.locations.empty()) {
    html += "<table class=\"excerpt\">";
    for (const Excerpt& excerpt : excerpts_of(finding, sources)) {
      html += excerpt_html(excerpt, ink, sources);
    }
    html += "</table>";
  }
  for (const std::string& note : finding.notes)
    html += "<p class=\"note\">" + prose_html(note) + "</p>";
  if (!finding.help.empty()) html += "<p class=\"help\">" + prose_html(finding.help) + "</p>";
  return html + "</details>\n";
}

std::string diagnostics_html(const std::vector<Item>& items, const judge::Result& result) {
  std::string html;
  for (const Item& item : items) html += finding_html(item.finding, result.sources, html.empty());
  return html + folded_text("What the compiler printed", result.compiler_output);
}

// A pattern shows best where some cells are right, and among those where there are many.
bool shows_more(const judge::TestResult* a, const judge::TestResult* b) {
  const auto interest = [](const std::vector<judge::Cell>& cells) {
    return std::pair(std::find(cells.begin(), cells.end(), judge::Cell::right) != cells.end(),
                     cells.size());
  };
  return interest(a->picture->cells) > interest(b->picture->cells);
}

std::string pictures_html(const std::vector<Item>& items, const judge::Result& result) {
  std::vector<const judge::TestResult*> tests;
  for (const judge::TestResult& test : result.tests) {
    if (test.picture) tests.push_back(&test);
  }
  if (tests.empty()) return "";
  std::stable_sort(tests.begin(), tests.end(), shows_more);
  std::stable_partition(tests.begin(), tests.end(), [&](const judge::TestResult* test) {
    return !items.empty() && test == items.front().test;
  });
  tests.resize(std::min(tests.size(), kMostPictures));
  std::string figures;
  bool any_unset = false;
  for (const judge::TestResult* test : tests) {
    figures += draw_output(*test->picture, test->name, test->sizes);
    any_unset = any_unset || has_unset_values(*test);
  }
  return fmt::format(
      R"(<p class="legend"><i class="right"></i>right <i class="wrong"></i>wrong )"
      R"(<i class="unwritten"></i>never written{}</p><div class="pictures">{}</div>)",
      any_unset ? ", or made from an unset value" : "", figures);
}

std::string rubric_html(const judge::Result& result) {
  if (result.rubric.empty() || result.outcome != judge::Outcome::graded) return "";
  std::string html = "<table class=\"rubric\">\n";
  for (const judge::RubricRow& row : result.rubric) {
    const Ink ink = ink_of(row.standing);
    html += fmt::format(
        "<tr><td class=\"faint\">{}</td><th>{}</th><td>{}</td><td class=\"number\">{}</td>"
        "<td>{}</td><td>{}</td></tr>\n",
        name_of(row.category), escape_html(row.name),
        bar(row.max_score > 0 ? row.score / row.max_score : 0, name_of(ink)),
        points_text(row.score, row.max_score), pill(ink, name_of(row.standing)),
        prose_html(row.detail));
  }
  return html + "</table>\n";
}

std::string tests_html(const judge::Result& result) {
  std::string rows;
  for (const judge::TestResult& test : result.tests) {
    std::vector<std::string> causes;
    for (const Finding& finding : test.findings) {
      if (finding.severity == Severity::error)
        causes.push_back(name_of(finding.kind) + ": " + finding.message);
    }
    if (!symptom_of(test).empty()) causes.push_back(symptom_of(test));
    const bool has_failed = test.verdict == judge::Verdict::failed;
    rows += fmt::format(
        R"(<tr><td>{}</td><th>{}{}</th><td><span class="faint">{}</span><div class="lines">{}</div>{}{}</td></tr>)"
        "\n",
        pill(ink_of(test.verdict), name_of(test.verdict)), escape_html(test.name),
        test.hidden ? " " + pill(Ink::faint, "hidden") : "", escape_html(test.sizes),
        prose_html(join(causes, "\n")), folded_text("What the program printed", test.output),
        folded_text("Replay", has_failed ? test.replay : ""));
  }
  return rows.empty() ? "" : "<table class=\"tests\">\n" + rows + "</table>\n";
}

// A wrong answer never reaches the speed test, but its failed call was counted too.
const std::vector<sim::KernelReport>& counted_kernels(const judge::Result& result) {
  const auto counted = std::find_if(result.tests.begin(), result.tests.end(),
                                    [](const auto& test) { return !test.kernels.empty(); });
  return result.kernels.empty() && counted != result.tests.end() ? counted->kernels
                                                                 : result.kernels;
}

}  // namespace

std::string result_page(const judge::Result& result) {
  const std::vector<Item> items = diagnostics_of(result);
  const bool is_done = judge::exit_status(result) == 0;
  return page(title_of(result) + " (" + verdict_and_score(result) + ")",
              header_html(result) +
                  section("findings", is_done ? "Worth a look" : "Fix this next",
                          diagnostics_html(items, result)) +
                  section("output", "The output", pictures_html(items, result)) +
                  section("source", "Line by line",
                          source_view(result.sources, items, counted_kernels(result))) +
                  section("time", "Where the time goes", time_view(result)) +
                  section("rubric", "Points", rubric_html(result)) +
                  section("tests", "Tests", tests_html(result)));
}

}  // namespace gpulab::report
