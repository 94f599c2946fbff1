#include "report/junit.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "report/diagnostics.h"
#include "report/html.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

struct JunitCase {
  std::string suite;
  std::string name;
  std::string element;  // "failure", "error" or "skipped"; empty if it passed
  std::string text;
  std::string output;
};

// Whether the answer got as far as being tested. `error` is for our failures, not the student's.
JunitCase submission_case(const judge::Result& view) {
  JunitCase build{"submission", "can be tested"};
  if (view.outcome == judge::Outcome::graded) return build;
  build.element = view.outcome == judge::Outcome::not_graded ? "error" : "failure";
  build.text = feedback_text(view);
  return build;
}

// `run` and `exec` have no tests, but one verdict.
JunitCase run_case(const judge::Result& view) {
  JunitCase run{"run", title_of(view)};
  if (view.outcome == judge::Outcome::not_graded) {
    run.element = "error";
  } else if (!view.passed) {
    run.element = "failure";
  } else if (!view.command.empty() && view.cuda_processes == 0) {
    run.element = "skipped";
  }
  run.text = feedback_text(view);
  return run;
}

JunitCase case_of(const judge::TestResult& test, const judge::Result& view) {
  JunitCase one{test.hidden ? "hidden" : "public", test.name, "", "", test.output};
  if (test.verdict == judge::Verdict::failed) {
    one.element = "failure";
    one.text = explain_test(test, view);
  } else if (test.verdict != judge::Verdict::passed) {
    one.element = "skipped";
    one.text = name_of(test.verdict);
  }
  return one;
}

JunitCase case_of(const judge::RubricRow& row, const judge::Result& view) {
  const std::string text = fmt::format("{}, {} points: {}", name_of(row.standing),
                                       points_text(row.score, row.max_score), row.detail);
  const judge::Speed* speed = judge::speed_in(view, row);
  const bool is_fast_enough = speed != nullptr && speed->ratio <= speed->pass_ratio;
  JunitCase one{name_of(row.category), row.name, "failure", text};
  switch (row.standing) {
    case judge::Standing::partial:
      if (!is_fast_enough) break;
      [[fallthrough]];
    case judge::Standing::earned:
      return {one.suite, one.name, "", "", text};
    case judge::Standing::missed:
      break;
    case judge::Standing::inconclusive:
      one.element = "error";
      break;
    case judge::Standing::blocked:
    case judge::Standing::pending:
      one.element = "skipped";
      break;
  }
  return one;
}

Html case_xml(const JunitCase& one, const std::string& lab) {
  Html body;
  if (!one.element.empty()) {
    // GitLab shows the element's text, and Jenkins its message.
    body = html("\n      <{0} message=\"{1}\">{2}</{0}>\n    ", one.element,
                split(one.text, '\n').front(), one.text);
  }
  if (!one.output.empty()) body += html("<system-out>{}</system-out>", one.output);
  return html("    <testcase classname=\"{}.{}\" name=\"{}\">{}</testcase>\n", lab, one.suite,
              one.name, body);
}

}  // namespace

std::string junit_xml(const judge::Result& result) {
  const judge::Result view = view_to_return(result);
  std::vector<JunitCase> cases = {view.mode == judge::Mode::run ? run_case(view)
                                                                : submission_case(view)};
  if (view.outcome == judge::Outcome::graded) {
    for (const judge::TestResult& test : view.tests) cases.push_back(case_of(test, view));
    for (const judge::RubricRow& row : view.rubric) {
      if (row.category != judge::Category::correctness) cases.push_back(case_of(row, view));
    }
  }
  const auto count = [&](std::string_view element) {
    return std::count_if(cases.begin(), cases.end(),
                         [&](const JunitCase& one) { return one.element == element; });
  };
  const std::string lab = view.lab.empty() ? "gpulab" : view.lab;
  const Html totals = html(R"(name="{}" tests="{}" failures="{}" errors="{}")", lab, cases.size(),
                           count("failure"), count("error"));
  Html xml = html(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} "
      "skipped=\"{1}\">\n",
      totals, count("skipped"));
  for (const JunitCase& one : cases) xml += case_xml(one, lab);
  std::vector<std::string> summary = caveats_of(view);
  summary.insert(summary.begin(), verdict_and_score(view));
  xml += html("    <system-out>{}</system-out>\n", join(summary, "\n"));
  return defuse_log_commands(xml.str()) + "  </testsuite>\n</testsuites>\n";
}

}  // namespace gpulab::report
