#include "report/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "report/cost_text.h"
#include "report/diagnostics.h"
#include "report/finding_text.h"
#include "report/trace_view.h"
#include "report/wording.h"
#include "sim/model/metrics.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

constexpr std::size_t kBriefHeadlines = 3;
constexpr std::size_t kBriefFaultsOfARun = 5;
constexpr std::size_t kBriefKernels = 6;
constexpr std::size_t kBriefCostlyLines = 3;
constexpr std::size_t kMostCostlyLines = 12;
constexpr std::size_t kBriefOutputLines = 4;
constexpr std::size_t kBriefCompilerLines = 12;
constexpr std::size_t kLongestKernelName = 40;
constexpr std::size_t kFeedbackWidth = 100;

// Neighbours in a category that are blocked for the same reason make one row.
std::vector<judge::RubricRow> folded(const std::vector<judge::RubricRow>& rubric) {
  std::vector<judge::RubricRow> rows;
  for (const judge::RubricRow& row : rubric) {
    if (rows.empty() || row.standing != judge::Standing::blocked ||
        row.category != rows.back().category || row.detail != rows.back().detail) {
      rows.push_back(row);
      continue;
    }
    rows.back().name = "(all)";
    rows.back().max_score += row.max_score;
  }
  return rows;
}

class TerminalWriter {
 public:
  TerminalWriter(const judge::Result& result, const Style& style, Detail detail,
                 std::string_view hint_command, bool is_cramped)
      : result_(result),
        style_(style),
        is_full_(detail == Detail::full),
        hint_command_(hint_command),
        is_cramped_(is_cramped) {}

  std::string write() {
    text_ = listings_text(result_, style_);
    write_diagnostics();
    text_ += answer_text(result_, style_);
    write_compiler_output();
    if (is_full_) write_tests();
    if (is_full_ || result_.mode == judge::Mode::run) write_kernels();
    if (result_.outcome == judge::Outcome::graded) write_rubric();
    write_verdict();
    return defuse_log_commands(text_);
  }

 private:
  // How many of `count` things there is room for.
  std::size_t allow(std::size_t count, std::size_t brief_limit) {
    if (is_full_ || count <= brief_limit) return count;
    has_more_ = true;
    return brief_limit;
  }

  // A row that would wrap is cut instead, unless everything is wanted.
  std::string clip(const std::string& words, std::size_t column) {
    if (is_full_ || style_.width == 0 || column + display_width(words) <= style_.width)
      return words;
    has_more_ = true;
    return column + 8 > style_.width ? "" : shorten(words, style_.width - column - 1);
  }

  void end_block() {
    if (!text_.empty() && !text_.ends_with("\n\n")) text_ += "\n";
  }

  void write_diagnostics() {
    const std::vector<Item> items = diagnostics_of(result_);
    // A whole program's faults are seldom effects of one another, so `run` shows several.
    const std::size_t faults = std::count_if(items.begin(), items.end(), [](const Item& item) {
      return item.finding.severity != Severity::note;
    });
    const bool shows_several =
        result_.mode == judge::Mode::run && result_.outcome == judge::Outcome::graded;
    const std::size_t in_full = allow(
        items.size(), std::clamp<std::size_t>(faults, 1, shows_several ? kBriefFaultsOfARun : 1));
    for (std::size_t i = 0; i < in_full; ++i) {
      // The program's end frees it all anyway.
      if (!is_full_ && items[i].finding.kind == Kind::leak) {
        text_ += render_headline(items[i].finding, result_.sources, style_);
        end_block();
        continue;
      }
      text_ += render_finding(items[i].finding, result_.sources, style_);
      has_shown_slowdown_ |= items[i].finding.kind == Kind::speed;
      if (!is_full_ && items[i].test != nullptr) write_evidence(*items[i].test);
      end_block();
    }
    if (is_cramped_) return;
    const std::size_t listed = in_full + allow(items.size() - in_full, kBriefHeadlines);
    for (std::size_t i = in_full; i < listed; ++i) {
      text_ += render_headline(items[i].finding, result_.sources, style_);
    }
    if (listed < items.size()) text_ += fmt::format("and {} more\n", items.size() - listed);
    end_block();
  }

  void write_evidence(const judge::TestResult& test) {
    if (test.verdict != judge::Verdict::failed) return;
    write_quotation("the program printed", test.output, kBriefOutputLines);
    if (!test.replay.empty() && (is_full_ || test.hidden)) {
      text_ += style_.paint(Ink::strong, "replay: ") + printable_line(test.replay) + "\n";
    }
  }

  // The bar keeps what a program prints from passing for gpulab's own words.
  void write_quotation(const std::string& heading, std::string_view words, std::size_t limit) {
    const std::string safe = printable(words);
    if (trim(safe).empty()) return;
    const std::vector<std::string_view> lines = split_lines(safe);
    const std::size_t shown = allow(lines.size(), limit);
    const std::string extent =
        shown < lines.size() ? fmt::format(" ({} of {} lines)", shown, lines.size()) : "";
    text_ += style_.paint(Ink::strong, heading + extent + ":") + "\n";
    for (std::size_t i = 0; i < shown; ++i) {
      text_ += style_.paint(Ink::faint, "   > ") + clip(std::string(lines[i]), 5) + "\n";
    }
  }

  void write_compiler_output() {
    if (!is_full_ && !result_.findings.empty()) return;
    write_quotation("the compiler printed", result_.compiler_output, kBriefCompilerLines);
    end_block();
  }

  void write_tests() {
    for (const judge::TestResult& test : result_.tests) {
      text_ += style_.paint(ink_of(test.verdict), fmt::format("{:<8}", name_of(test.verdict))) +
               printable_line(test.name) + (test.hidden ? " (hidden)" : "");
      if (!test.sizes.empty()) text_ += "  " + style_.paint(Ink::faint, printable_line(test.sizes));
      text_ += "\n";
      if (test.verdict != judge::Verdict::failed) {
        write_quotation("the program printed", test.output, kBriefOutputLines);
        continue;
      }
      for (const Finding& finding : test.findings) {
        if (finding.severity != Severity::error) continue;
        text_ += "        " + render_headline(finding, result_.sources, {.color = style_.color});
      }
      if (const std::string symptom = symptom_of(test); !symptom.empty()) {
        text_ += style_.paragraph(Ink::plain, "        ", symptom);
      }
      write_evidence(test);
    }
    end_block();
  }

  void write_kernels() {
    const std::size_t shown = allow(result_.kernels.size(), kBriefKernels);
    for (std::size_t i = 0; i < shown; ++i) {
      // The last row goes to the kernel that matters most, if that would else be left out.
      const sim::KernelReport* longest = i + 1 == shown ? kernel_to_tune() : nullptr;
      const bool is_later = longest != nullptr && longest > &result_.kernels[i];
      const sim::KernelReport& kernel = is_later ? *longest : result_.kernels[i];
      std::string facts = count_of(kernel.counters.launches, "launch", "launches") + ", " +
                          time_text(kernel.time.ms) + (kernel.is_estimate ? " from a sample" : "");
      if (kernel.time.is_guess) facts += ", a guess as its machine code could not be read";
      if (!kernel.time.limits.empty()) facts += "; bottleneck: " + kernel.time.bottleneck();
      text_ +=
          style_.paragraph(Ink::strong, shorten(kernel.name, kLongestKernelName) + ": ", facts);
      if (is_full_) write_counters(kernel);
      if (is_full_ || &kernel == kernel_to_tune()) write_costs(kernel);
    }
    if (shown < result_.kernels.size()) {
      text_ += "and " + count_of(result_.kernels.size() - shown, "more kernel") + "\n";
    }
    if (is_full_) end_block();
  }

  // The longest, unless its launch is nearly all of it, or there is a fault to mend first.
  const sim::KernelReport* kernel_to_tune() const {
    const auto longest = std::ranges::max_element(
        result_.kernels, {}, [](const auto& kernel) { return kernel.time.working_ms(); });
    if (longest == result_.kernels.end() || has_error(result_.findings)) return nullptr;
    return longest->time.working_ms() >= 0.1 * longest->time.ms ? &*longest : nullptr;
  }

  void write_costs(const sim::KernelReport& kernel) {
    if (const std::string rates = rates_text(kernel); !rates.empty()) {
      text_ += style_.paragraph(Ink::plain, "  ", rates);
    }
    text_ += costliest_lines(kernel, is_full_ ? kMostCostlyLines : kBriefCostlyLines,
                             result_.sources, style_);
  }

  void write_counters(const sim::KernelReport& kernel) {
    const sim::Counters& counts = kernel.counters;
    text_ += fmt::format(
        "  {} x {} x {} blocks of {} x {} x {} threads; {} registers; occupancy {:.0f}%\n",
        kernel.grid[0], kernel.grid[1], kernel.grid[2], kernel.block[0], kernel.block[1],
        kernel.block[2], kernel.resources.registers, 100 * kernel.occupancy.share);
    text_ += fmt::format("  global: {} loads of {} sectors, {} stores of {} sectors\n",
                         counts.global_load_requests, counts.global_load_sectors,
                         counts.global_store_requests, counts.global_store_sectors);
    text_ += fmt::format("  shared: {} loads, {} stores, {} bank conflicts\n",
                         counts.shared_load_requests, counts.shared_store_requests,
                         counts.shared_load_conflicts + counts.shared_store_conflicts);
    if (counts.constant_load_requests > 0) {
      text_ += fmt::format("  constant: {} loads of {} addresses\n", counts.constant_load_requests,
                           counts.constant_load_addresses);
    }
    if (counts.global_atomics + counts.shared_atomics > 0) {
      text_ += fmt::format("  atomics: {} global with {} conflicts, {} shared with {} conflicts\n",
                           counts.global_atomics, counts.global_atomic_conflicts,
                           counts.shared_atomics, counts.shared_atomic_conflicts);
    }
    text_ += fmt::format(
        "  warps: {:.1f} active lanes, {} of {} branches diverge, {} barriers, {} fences\n",
        sim::metric(counts, "active_lanes").value_or(0), counts.divergent_branches, counts.branches,
        counts.barriers, counts.fences);
    if (counts.local_bytes == 0) return;
    text_ += fmt::format("  local: {} bytes moved; {} bytes of spills a thread\n",
                         counts.local_bytes, kernel.resources.spill_store_bytes);
  }

  void write_rubric() {
    if (is_cramped_) {
      has_more_ = true;
      return;
    }
    const std::vector<judge::RubricRow> rows = is_full_ ? result_.rubric : folded(result_.rubric);
    std::size_t name_width = 0;
    std::size_t points_width = 0;
    for (const judge::RubricRow& row : rows) {
      name_width = std::max(name_width, display_width(printable_line(row.name)));
      points_width = std::max(points_width, points_text(row.score, row.max_score).size());
    }
    std::string category;
    for (const judge::RubricRow& row : rows) {
      const bool is_new = std::exchange(category, name_of(row.category)) != name_of(row.category);
      const std::string start = fmt::format("{:<12}{:<{}}  ", is_new ? category : "",
                                            printable_line(row.name), name_width);
      const std::string points =
          fmt::format("{:>{}}", points_text(row.score, row.max_score), points_width);
      const std::string detail = clip(remark_on(row), display_width(start) + points_width + 2);
      text_ += start + style_.paint(ink_of(row.standing), points) +
               (detail.empty() ? "" : "  " + style_.paint(Ink::faint, detail)) + "\n";
    }
    for (const judge::Speed& other : other_speeds(result_)) {
      text_ += style_.paragraph(Ink::plain, "time: ", speed_text(other, result_));
    }
    if (result_.speed) write_speed(*result_.speed);
  }

  void write_speed(const judge::Speed& speed) {
    text_ += style_.paragraph(Ink::plain, "time: ", speed_text(speed, result_));
    if (is_full_ && !speed.measured && !speed.is_sampled) write_parts_of_time();
    if (const sim::KernelReport* kernel = is_full_ ? nullptr : kernel_to_tune()) {
      std::vector<std::string> scope;
      if (result_.kernels.size() > 1)
        scope.push_back(shorten(printable_line(kernel->name), kLongestKernelName));
      if (speed.measured || speed.is_sampled) scope.emplace_back(kCheckedCase);
      if (!scope.empty()) text_ += "  in " + join(scope, ", in ") + ":\n";
      write_costs(*kernel);
    }
    if (result_.slowdown && !has_shown_slowdown_) {
      text_ += style_.paragraph(Ink::plain, "loses most: ", result_.slowdown->message);
    }
  }

  // Without this, a kernel would seem to take longer than the call that launches it.
  void write_parts_of_time() {
    const sim::Timeline& timeline = result_.timeline;
    if (timeline.spans.empty()) return;
    constexpr std::string_view kFixedCost =
        "starting them, which counts for nothing at a GPU's sizes";
    if (timeline.left_out > 0) {
      text_ += style_.paragraph(Ink::plain, "      ",
                                fmt::format("that is its kernels and copies, less {}", kFixedCost));
      return;
    }
    double kernels_ms = 0;
    for (const sim::KernelReport& kernel : result_.kernels) kernels_ms += kernel.time.ms;
    const double total_ms = std::ranges::fold_left(timeline.task_times(), 0.0, std::plus());
    std::string parts = fmt::format("that is {} ms in kernels", figure(kernels_ms));
    if (figure(total_ms) != figure(kernels_ms)) {
      parts += fmt::format(" and {} ms in copies and allocations", figure(total_ms - kernels_ms));
    }
    text_ += style_.paragraph(Ink::plain, "      ",
                              fmt::format("{}, less {} ms for {}", parts,
                                          figure(total_ms - result_.speed->ms), kFixedCost));
  }

  std::string remark_on(const judge::RubricRow& row) const {
    const bool is_unjudged =
        row.standing == judge::Standing::pending || row.standing == judge::Standing::inconclusive;
    if (is_unjudged) return name_of(row.standing) + ": " + printable_line(row.detail);
    const bool is_timed = judge::speed_in(result_, row) != nullptr;
    if (is_timed && row.standing != judge::Standing::blocked) return "";  // see `time:`
    return row.standing == judge::Standing::earned && !is_full_ ? "" : printable_line(row.detail);
  }

  void write_verdict() {
    const std::string subject = result_.lab.empty() ? "gpulab" : result_.lab;
    if (result_.mode != judge::Mode::run) end_block();
    text_ += style_.paragraph(Ink::strong, subject + ": ", verdict_and_score(result_),
                              verdict_of(result_).ink);
    for (const std::string& caveat : caveats_of(result_)) {
      text_ += style_.paragraph(Ink::strong, "note: ", caveat);
    }
    const std::string conditions = conditions_of(result_);
    if (!conditions.empty() && (is_full_ || result_.mode != judge::Mode::run)) {
      text_ += style_.paragraph(Ink::faint, "on: ", conditions, Ink::faint);
    }
    std::vector<std::string> offers;
    if (has_more_) offers.emplace_back("`--verbose` shows everything");
    if (!is_full_ && !hint_command_.empty() && !result_.failures.empty() &&
        result_.outcome == judge::Outcome::graded) {
      offers.push_back("`" + hint_command_ + "` gives a hint");
    }
    if (!offers.empty())
      text_ += style_.paragraph(Ink::faint, "more: ", join(offers, "; "), Ink::faint);
  }

  const judge::Result& result_;
  const Style& style_;
  const bool is_full_;
  const std::string hint_command_;
  const bool is_cramped_;  // there is room only for the first thing to fix, and the verdict
  bool has_more_ = false;
  bool has_shown_slowdown_ = false;
  std::string text_;
};

}  // namespace

std::string terminal_report(const judge::Result& result, const Style& style, Detail detail,
                            std::string_view hint_command) {
  std::string text =
      TerminalWriter(result, style, detail, hint_command, /*is_cramped=*/false).write();
  // The first line matters most, and is the one that would scroll away.
  constexpr std::size_t kRowsBelow = 2;  // for a prompt, or what `--watch` adds
  const bool overflows = style.height > 0 && split_lines(text).size() + kRowsBelow > style.height;
  if (!overflows || detail == Detail::full || result.mode == judge::Mode::run) return text;
  return TerminalWriter(result, style, detail, hint_command, /*is_cramped=*/true).write();
}

judge::Result view_to_return(const judge::Result& result) {
  judge::Result view = judge::student_view(result);
  for (judge::SourceFile& source : view.sources) source.path.clear();
  return view;
}

std::string feedback_text(const judge::Result& result) {
  return terminal_report(view_to_return(result), {.width = kFeedbackWidth}, Detail::full);
}

}  // namespace gpulab::report
