#include "judge/tune.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "judge/answer.h"
#include "judge/why/listings.h"
#include "judge/workers.h"
#include "support/parallel.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

constexpr std::size_t kMostCombinations = 1000;

std::string macro_of(std::string_view define) {
  return std::string(define.substr(0, define.find('=')));
}

// A sweep that changes nothing would rank identical programs.
void require_macros(const submission::Submission& answer, const Defines& defines) {
  for (const std::string& define : defines) {
    const std::string macro = macro_of(define);
    const auto mentions = [&](const submission::Source& source) {
      return source.text.find(macro) != std::string::npos;
    };
    if (std::none_of(answer.sources.begin(), answer.sources.end(), mentions)) {
      throw Failure(fmt::format("{} never uses `{}`", answer.units.front(), macro));
    }
  }
}

std::string_view line_of(const Result& result, const Finding& finding) {
  if (finding.locations.empty()) return "";
  const Location& at = finding.locations.front();
  const auto source = std::ranges::find(result.sources, at.file, &SourceFile::name);
  return source != result.sources.end() ? line_in(source->text, at.line) : "";
}

// The compiler objects, in its own words, to a line that gives the macro a value of its own.
void require_no_redefinition(const Result& result, const Defines& defines) {
  for (const Finding& finding : result.findings) {
    if (!is_from_compiler(finding.kind)) continue;
    const std::string line = replace_all(line_of(result, finding), " =", "=");
    for (const std::string& define : defines) {
      const std::string macro = macro_of(define);
      if (line.find("define " + macro + " ") == std::string::npos &&
          line.find(" " + macro + "=") == std::string::npos) {
        continue;
      }
      throw Failure(fmt::format(
          "{0}:{1} sets `{2}` itself; write `#ifndef {2}`, `#define {2} ...` and `#endif` there",
          finding.locations.front().file, finding.locations.front().line, macro));
    }
  }
}

std::string first_problem(const Result& result) {
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::error) return name_of(finding.kind) + ": " + finding.message;
  }
  for (const TestResult& test : result.tests) {
    if (test.verdict != Verdict::failed) continue;
    return test.name + ": " + test.message.substr(0, test.message.find('\n'));
  }
  for (const RubricRow& row : result.rubric) {
    if (row.standing == Standing::inconclusive) return "inconclusive: " + row.detail;
    if (row.category == Category::technique && row.standing == Standing::missed) {
      return "misses \"" + row.name + "\"";
    }
  }
  return "";
}

Variant summarise(const Result& result, const Defines& defines) {
  if (result.outcome == Outcome::not_graded || result.outcome == Outcome::refused) {
    throw Failure(fmt::format("with {}: {}", join(defines, " "), result.message));
  }
  require_no_redefinition(result, defines);
  Variant variant{defines, std::nullopt, points(result), "", first_problem(result)};
  if (result.speed) variant.speed = std::ranges::max(result.speed_cases, {}, &Speed::ratio);
  const auto longest = std::max_element(result.kernels.begin(), result.kernels.end(),
                                        [](auto& a, auto& b) { return a.time.ms < b.time.ms; });
  if (longest != result.kernels.end()) variant.bottleneck = longest->time.bottleneck();
  return variant;
}

}  // namespace

std::vector<Defines> combinations_of(const std::vector<std::string>& sweeps) {
  std::vector<Defines> combinations = {{}};
  std::set<std::string> macros;
  for (const std::string& sweep : sweeps) {
    const std::string macro = macro_of(sweep);
    const auto values = split(std::string_view(sweep).substr(sweep.find('=') + 1), ',');
    if (macro.empty() || macro == sweep ||
        std::any_of(values.begin(), values.end(), [](auto value) { return trim(value).empty(); })) {
      throw Failure(fmt::format("`-D {}` should look like `-D TILE=8,16,32`", sweep));
    }
    if (!macros.insert(macro).second) throw Failure(fmt::format("`{}` is swept twice", macro));
    if (combinations.size() * values.size() > kMostCombinations) {
      throw Failure(fmt::format("a sweep may have at most {} combinations", kMostCombinations));
    }
    std::vector<Defines> longer;
    for (const Defines& earlier : combinations) {
      for (const std::string_view value : values) {
        longer.emplace_back(earlier).push_back(fmt::format("{}={}", macro, trim(value)));
      }
    }
    combinations = std::move(longer);
  }
  return combinations;
}

std::vector<Variant> tune(const course::Course& course, const course::Lab& lab,
                          const std::vector<std::filesystem::path>& paths, GradeOptions options,
                          const std::vector<Defines>& combinations,
                          const std::function<void(std::size_t)>& progress) {
  if (lab.speed_cases.empty()) throw Failure(lab.name + " has no speed test to tune for");
  require_macros(load_answer(lab, paths, options.is_own_work), combinations.front());
  prepare(course, lab, options);
  const int jobs = options.jobs > 0 ? options.jobs : usable_cores();
  options.jobs = 1;
  std::vector<Variant> variants;
  run_in_order(
      combinations.size(),
      [&](std::size_t i) {
        options.defines = combinations[i];
        return summarise(grade(course, lab, paths, options), combinations[i]);
      },
      [&](Variant variant) {
        variants.push_back(std::move(variant));
        progress(variants.size());
      },
      jobs);
  std::stable_sort(variants.begin(), variants.end(), [](const Variant& a, const Variant& b) {
    return a.speed && (!b.speed || a.speed->ratio < b.speed->ratio);
  });
  return variants;
}

}  // namespace gpulab::judge
