#include "judge/program/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/testing/arrays.h"
#include "course/pattern.h"
#include "judge/fixture.h"
#include "judge/program/run.h"
#include "judge/program/text_difference.h"
#include "judge/program/values.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

using course::Expectation;
using course::Format;

bool is_a_stream(const std::string& output) {
  return output == course::kStandardOutput || output == course::kStandardError;
}

bool is_array(Format format) { return format != Format::words && format != Format::exact; }

std::string title_of(const Expectation& expectation) {
  if (expectation.output == course::kStandardOutput) return "the output";
  if (expectation.output == course::kStandardError) return "standard error";
  return "`" + expectation.output + "`";
}

std::string part_compared(const Expectation& expectation, const std::string& whole) {
  if (expectation.lines.empty()) return whole;
  return lines_matching(whole, expectation.lines, expectation.format == Format::words);
}

std::string expected_part(const Expectation& expectation) {
  return part_compared(expectation, expectation.expected.read());
}

Array expected_array(const Expectation& expectation) {
  std::optional<Array> array = read_array(expected_part(expectation), expectation.format);
  if (array && array->values.size() == array->size()) return std::move(*array);
  throw Failure(
      fmt::format("the lab's {} is cut short, or is not in the format that its case names",
                  expectation.expected.file.string()));
}

bool has_pattern(const Expectation& expectation, const suite::Outputs& outputs) {
  return !lines_matching(outputs[expectation.output], expectation.pattern, false).empty();
}

// Empty if it is right. Wrong values fail the test here, since they have a picture too.
std::string check_array(const Expectation& expectation, const std::string& bytes) {
  constexpr double kFloatRounding = 1e-5;
  const Array expected = expected_array(expectation);
  std::optional<Array> array = read_array(bytes, expectation.format);
  if (!array) return "is not in the right format";
  if (array->shape() != expected.shape()) {
    return fmt::format("has {}, and should have {}", array->shape(), expected.shape());
  }
  if (array->values.size() < array->size()) return "is cut short";

  suite::Closeness closeness{.relative = expectation.relative.value_or(0),
                             .absolute = expectation.absolute.value_or(0)};
  if (!expectation.relative && !expectation.absolute && expectation.format != Format::image) {
    closeness = {.relative = kFloatRounding, .absolute = kFloatRounding};
  }
  const std::size_t row = expected.columns * expected.channels;
  const suite::Buffer<double> values(expectation.output, suite::Role::output,
                                     std::move(array->values));
  suite::expect_close(row > 1 ? values.in_rows_of(row) : values, expected.values, closeness);
  return "";
}

std::string check(const Expectation& expectation, const suite::Outputs& outputs) {
  if (!expectation.pattern.empty()) {
    if (has_pattern(expectation, outputs)) return "";
    return fmt::format("has no line that matches `{}`", expectation.pattern);
  }
  const std::string& whole = outputs[expectation.output];
  if (whole.empty() && !is_a_stream(expectation.output) && !expectation.expected.read().empty()) {
    return "is empty, or was never written";
  }
  const std::string part = part_compared(expectation, whole);
  if (is_array(expectation.format)) return check_array(expectation, part);
  return text_difference(part, expected_part(expectation), expectation).value_or("");
}

// What the case's verdict rests on. Anything else, such as a time that is printed, may vary freely.
Evidence evidence_in(const course::Case& one, const suite::Outputs& outputs) {
  Evidence evidence;
  for (const Expectation& expectation : one.expectations) {
    if (!expectation.pattern.empty()) {
      evidence.claims.push_back(has_pattern(expectation, outputs) ? "matches" : "");
      continue;
    }
    const std::string part = part_compared(expectation, outputs[expectation.output]);
    if (is_array(expectation.format)) {
      evidence.values.append_range(read_array(part, expectation.format).value_or(Array{}).values);
    } else {
      evidence.add_unknown(part);
    }
  }
  return evidence;
}

// The numbers that go in or those that come out, whichever are more.
double work_of(const course::Case& one, const suite::Invocation& invocation) {
  if (one.work) return *one.work;
  std::size_t in = values_in(invocation.input).size();
  for (const suite::NamedFile& file : invocation.files) in += values_in(file.bytes).size();
  std::size_t out = 0;
  for (const Expectation& expectation : one.expectations) out += expected_array(expectation).size();
  return static_cast<double>(std::max(in, out));
}

std::string describe(const course::Case& one) {
  if (!one.data_set.empty()) return "the data set " + one.data_set;
  if (one.arguments.empty()) return "no arguments";
  return "the arguments `" + join(one.arguments, " ") + "`";
}

// libwb's own verdict is on the decoy, and would mislead.
std::string without_libwbs_verdict(std::string_view printed) {
  const course::Pattern verdict("[Ss]olution is (NOT )?correct|\"correctq\"");
  std::string kept;
  for (const std::string_view line : split_lines(printed)) {
    if (!verdict.is_found_in(line)) kept.append(line).push_back('\n');
  }
  return kept;
}

}  // namespace

void run_case(Fixture& fixture) {
  const course::Case& one =
      *std::ranges::find(fixture.lab().cases(), fixture.test(), &course::Case::name);
  suite::Invocation invocation{
      .arguments = one.arguments, .input = one.input.read(), .status = one.status};
  for (const std::filesystem::path& input : one.inputs) {
    invocation.files.push_back({input, read_file(one.folder / input)});
  }
  for (const Expectation& expectation : one.expectations) {
    const std::string& name = expectation.output;
    if (is_a_stream(name) || std::ranges::contains(invocation.outputs, name)) continue;
    invocation.outputs.push_back(name);
  }
  const suite::Problem problem({}, work_of(one, invocation));
  RunRequest request{.invocation = invocation,
                     .work = problem.work(),
                     .is_work_known = one.work.has_value(),
                     .evidence_in = std::bind_front(evidence_in, std::cref(one))};
  const Format format = one.expectations.empty() ? Format::words : one.expectations.front().format;
  for (const suite::NamedFile& file : invocation.files) {
    request.inputs.push_back(read_array(file.bytes, format).value_or(Array{}).values);
  }
  if (!one.decoy.empty()) {
    const Expectation& answer = one.expectations.front();
    invocation.files.push_back({one.decoy, zeros_like(expected_array(answer), answer.format)});
  }

  Run run = run_once(fixture.subject(), fixture.test(), request);
  if (!one.decoy.empty()) run.printed = without_libwbs_verdict(run.printed);
  if (!fixture.take_run(problem, describe(one), std::move(run.outcome), run.printed)) return;
  for (const Expectation& expectation : one.expectations) {
    const std::string problem_found = check(expectation, run.outputs);
    if (!problem_found.empty()) fixture.fail(title_of(expectation) + " " + problem_found);
  }
}

}  // namespace gpulab::judge
