// The words and figures that all reports share, so that they cannot disagree.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/result.h"
#include "report/style.h"

namespace gpulab::report {

inline constexpr std::array kCategories = {judge::Category::correctness, judge::Category::technique,
                                           judge::Category::speed};

// What a result's kernels were counted on, if its speed is sampled or measured.
inline constexpr std::string_view kCheckedCase = "the smaller, checked case";

// Each enumeration's names, in the order of its values. JSON stores these.
constexpr auto names_of(Severity /*any*/) { return std::array{"note", "warning", "error"}; }
constexpr auto names_of(Action /*any*/) { return std::array{"other", "reads", "writes"}; }
constexpr auto names_of(judge::Mode /*any*/) { return std::array{"check", "grade", "run"}; }
constexpr auto names_of(judge::Device /*any*/) { return std::array{"sim", "gpu"}; }
constexpr auto names_of(judge::Outcome /*any*/) {
  return std::array{"graded", "compile-error", "refused", "not-graded"};
}
constexpr auto names_of(judge::Category /*any*/) {
  return std::array{"correctness", "technique", "speed"};
}
constexpr auto names_of(judge::Verdict /*any*/) {
  return std::array{"passed", "failed", "not-run", "voided"};
}
constexpr auto names_of(judge::Standing /*any*/) {
  return std::array{"earned", "partial", "missed", "blocked", "pending", "inconclusive"};
}
constexpr auto names_of(sim::Task /*any*/) {
  return std::array{"kernel", "to-device", "to-host", "within-device", "host"};
}
constexpr auto names_of(judge::Prominence /*any*/) {
  return std::array{"none", "in-group", "leading"};
}
// These are classes in page.css.
constexpr auto names_of(Ink /*any*/) {
  return std::array{"plain", "strong", "faint", "bad", "caution", "good", "accent"};
}

template <typename Enumeration>
std::string name_of(Enumeration value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

Ink ink_of(Severity severity);
Ink ink_of(judge::Verdict verdict);
Ink ink_of(judge::Standing standing);

// Three significant digits and no exponent: "0.0123", "4.5", "1234".
std::string figure(double value);

// "12.5/20"
std::string points_text(double score, double max_score);

// "0.412 ms modelled". No report shows a time without its label.
std::string time_text(double ms, bool measured = false);

// "92%"
std::string percent_text(double share);

// "2950 GB/s" and "6.1 TFLOP/s", from what is done in a second.
std::string bandwidth_text(double bytes);
std::string flops_text(double operations);

// Both, for a kernel. Empty if it does neither.
std::string rates_text(const sim::KernelReport& kernel);

// What the line loses most to, if that is a quarter of its time.
std::optional<Kind> main_loss_of(const sim::LineReport& line);

// The answer's time beside the reference's.
std::string speed_text(const judge::Speed& speed);
// The same, then ` in "random bytes"` if the result has several cases.
std::string speed_text(const judge::Speed& speed, const judge::Result& result);
// The cases beside the one that the result shows in full.
std::vector<judge::Speed> other_speeds(const judge::Result& result);

// Whether there is a score to show.
bool has_score(const judge::Result& result);

struct Headline {
  std::string words;  // "passed", "not graded", "2 errors"
  Ink ink = Ink::plain;
};

Headline verdict_of(const judge::Result& result);

// "passed: 100/100"
std::string verdict_and_score(const judge::Result& result);

// "05-tiled: Tiled matrix product", or the program's file.
std::string title_of(const judge::Result& result);

// What qualifies the verdict: hidden tests that remain, pending points, an advisory result.
std::vector<std::string> caveats_of(const judge::Result& result);

// The device, the compiler and the layers of confinement.
std::string conditions_of(const judge::Result& result);

}  // namespace gpulab::report
