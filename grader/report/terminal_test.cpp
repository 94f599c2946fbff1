#include "report/terminal.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "report/examples_test.h"
#include "report/finding_text.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(FindingText, ShowsBothLinesOfARaceWithTheirExpressions) {
  EXPECT_EQ(render_finding(examples::race(), examples::passing().sources),
            "error[race]: `ring[1]` may be read before it is written\n"
            "  --> labs/rotate.cu:5:3\n"
            " 4 |   if (t < n) ring[t] = in[8 * t];\n"
            "   |              ------- thread 1 writes here\n"
            " 5 |   if (t < n) out[t] = ring[(t + 1) % n];  // the neighbour's\n"
            "   |                       ^^^^^^^^^^^^^^^^^ thread 0 reads here\n"
            "note: nothing orders the two (block 0, n = 64)\n"
            "help: put a barrier between them\n");
}

TEST(FindingText, KeepsPlacesAndLabelsWithoutTheSource) {
  EXPECT_THAT(render_finding(examples::race(), {}),
              HasSubstr("--> rotate.cu:4:3: thread 1 writes here\n"));
}

TEST(FindingText, AlignsTheUnderlineAfterTabsAndWideCharacters) {
  const Finding finding{.kind = Kind::race, .locations = {{"a.cu", 1}}, .names = {"s"}};

  EXPECT_THAT(render_finding(finding, {{"a.cu", "", "\t/*行*/ s[0] = 1;"}}),
              HasSubstr(" 1 |     /*行*/ s[0] = 1;\n   |            ^^^^\n"));
}

TEST(FindingText, MarksTheWholeOfACharacterThatTakesSeveralBytes) {
  const Finding finding{.kind = Kind::compile_error, .locations = {{"a.cu", 1, 4}}};

  EXPECT_THAT(render_finding(finding, {{"a.cu", "", "f()；"}}), HasSubstr("| f()；\n   |    ^^\n"));
}

TEST(FindingText, CutsALongLineAroundItsExpression) {
  const std::string line =
      "x = " + std::string(200, 'a') + " + s[7] + " + std::string(200, 'b') + ";";
  const Finding finding{.kind = Kind::race, .locations = {{"a.cu", 1, 1, "here"}}, .names = {"s"}};

  const std::string text = render_finding(finding, {{"a.cu", "", line}}, {.width = 60});

  EXPECT_THAT(text, HasSubstr("s[7]"));
  for (const std::string_view row : split_lines(text)) EXPECT_LE(display_width(row), 60U) << row;
}

TEST(TerminalReport, LeadsWithTheErrorThoughAWarningCameFirst) {
  judge::Result result = examples::racing();
  result.findings.insert(result.findings.begin(), {Kind::leak, Severity::warning, "never freed"});

  EXPECT_THAT(terminal_report(result),
              AllOf(StartsWith("error[race]"), HasSubstr("\nwarning[leak]: never freed\n")));
}

TEST(TerminalReport, GivesALeakOneLineAndSaysThatNoKernelRan) {
  judge::Result result{.mode = judge::Mode::run, .outcome = judge::Outcome::graded};
  result.cuda_processes = 1;
  result.findings = {{Kind::leak, Severity::warning, "never freed", {{"a.cu", 3}}, {}, "free it"}};

  EXPECT_EQ(terminal_report(result),
            "warning[leak] a.cu:3: never freed\n\ngpulab: 1 warning, no kernel ran\n");
}

TEST(TerminalReport, ShowsHowTheKernelsTimeBecomesTheCalls) {
  judge::Result result = examples::passing();
  result.kernels[0].time.ms = 0.2;
  result.timeline.spans = {{.end_ms = 0.2}, {.task = sim::Task::to_host, .end_ms = 0.08}};

  EXPECT_THAT(terminal_report(result, {}, Detail::full),
              HasSubstr("0.2 ms in kernels and 0.08 ms in copies and allocations, less 0.03 ms"));
}

TEST(TerminalReport, LeadsWithAWrongOutputAndItsSizes) {
  judge::Result result = examples::failing(0);
  result.tests[0].message = "the last row is wrong\nout[9] is 0";
  result.tests[0].sizes = "n = 10";

  EXPECT_THAT(terminal_report(result), StartsWith("error[test]: the last row is wrong\n"
                                                  "note: out[9] is 0\n"
                                                  "note: in test Sizes.Small, with n = 10\n"));
}

TEST(TerminalReport, LeadsWithAnEarlyStagesWrongOutputBeforeALaterStagesFinding) {
  judge::Result result = examples::racing();
  result.rubric.insert(result.rubric.begin(), {.name = "first stage"});
  result.tests.push_back({.name = "First.Small",
                          .group = "first stage",
                          .verdict = judge::Verdict::failed,
                          .message = "every cell is wrong"});

  EXPECT_THAT(terminal_report(result), StartsWith("error[test]: every cell is wrong"));
}

TEST(TerminalReport, PointsAnUnstartedAnswerAtItsFirstEmptyGap) {
  judge::Result result = examples::failing(0);
  result.failures = {"start"};
  result.tests[0].message = "nothing was written";
  result.sources[0].text =
      "void f() {\n  // INSERT CODE HERE: one.\n  done();\n}\n"
      "void g() {\n  // INSERT CODE HERE: two.\n}\n";

  EXPECT_THAT(terminal_report(result),
              AllOf(HasSubstr("rotate.cu:6"), HasSubstr("no kernel was launched")));
}

TEST(TerminalReport, DoesNotCallCellsMadeFromUnsetValuesNeverWritten) {
  judge::Result result = examples::racing();
  result.tests[0].message = "3 cells were never written";
  EXPECT_THAT(feedback_text(result), HasSubstr("never written"));

  result.tests[0].findings[0].kind = Kind::uninitialized;
  EXPECT_THAT(feedback_text(result), Not(HasSubstr("never written")));
}

TEST(TerminalReport, KeepsTheFindingAndTheVerdictOnALowScreen) {
  const std::string text = terminal_report(examples::racing(), {.width = 80, .height = 14});

  EXPECT_THAT(text, AllOf(StartsWith("error[race]"), HasSubstr("not passed: 0/100")));
  EXPECT_LT(split_lines(text).size(), 14U) << text;
}

TEST(TerminalReport, LeadsWithSpeedAndItsCauseWhenNothingElseIsWrong) {
  EXPECT_THAT(terminal_report(examples::slow()),
              AllOf(StartsWith("note[speed]"), HasSubstr("--> labs/rotate.cu:4\n"),
                    HasSubstr("note: line 4 reads far apart\nhelp: read neighbours\n"),
                    Not(HasSubstr("loses most"))));
}

TEST(TerminalReport, GivesRatesAndEachLinesShareOfTheTime) {
  EXPECT_THAT(terminal_report(examples::passing()),
              HasSubstr("  0.00102 GB/s and 0.00205 GFLOP/s in 0.25 ms modelled after launch\n"
                        "   80%  rotate.cu:4  if (t < n) ring[t] = in[8 * t];  [uncoalesced]\n"
                        "   20%  rotate.cu:5  if (t < n) out[t] ="));
}

TEST(TerminalReport, NamesTheCauseThoughItCostsNoSpeedPoints) {
  judge::Result result = examples::passing();
  result.slowdown = examples::slow().slowdown;

  EXPECT_THAT(terminal_report(result), HasSubstr("\nloses most: line 4 reads far apart\n"));
}

TEST(TerminalReport, FitsAScreenHoweverMuchIsWrong) {
  judge::Result result = examples::racing();
  result.findings.resize(50, examples::race());
  result.rubric[0].detail = std::string(300, 'x');

  const std::string text = terminal_report(result, {.width = 80});

  EXPECT_THAT(text, AllOf(HasSubstr("and 46 more"), HasSubstr("--verbose")));
  EXPECT_LE(split_lines(text).size(), 24U) << text;
  for (const std::string_view row : split_lines(text)) EXPECT_LE(display_width(row), 80U) << row;
}

TEST(TerminalReport, SaysOfEachTimeWhetherItWasMeasured) {
  judge::Result result = examples::passing();
  EXPECT_THAT(terminal_report(result),
              HasSubstr("0.25 ms modelled, 1.25 times the reference's 0.2 ms modelled"));

  result.speed->measured = true;
  EXPECT_THAT(terminal_report(result),
              AllOf(HasSubstr("0.25 ms measured"), HasSubstr("smaller, checked case:\n"),
                    Not(HasSubstr("modelled,"))));
}

TEST(TerminalReport, NeverLetsPublicTestsReadAsTheMark) {
  judge::Result result = examples::passing();
  result.hidden_tests_remain = true;

  EXPECT_THAT(terminal_report(result),
              AllOf(HasSubstr("public tests pass: 100/100"), HasSubstr("hidden tests remain")));
}

TEST(TerminalReport, NamesTheConfinementAndWhyAResultIsAdvisory) {
  judge::Result result = examples::passing();
  result.advisory = "marks come from a GPU";

  EXPECT_THAT(terminal_report(result), AllOf(HasSubstr("confined by Landlock, seccomp"),
                                             HasSubstr("advisory result: marks come from a GPU")));
}

TEST(TerminalReport, GivesNoScoreForOurOwnFailure) {
  judge::Result result = examples::not_graded();
  result.rubric = examples::failing(0).rubric;

  EXPECT_THAT(terminal_report(result),
              AllOf(StartsWith("error[not-graded]: the disk is full"),
                    HasSubstr("09-rotate: not graded\n"), Not(HasSubstr("0/"))));
}

TEST(TerminalReport, KeepsHostileTextInert) {
  for (const Detail detail : {Detail::brief, Detail::full}) {
    const std::string text = terminal_report(examples::hostile(), {.width = 40}, detail);

    EXPECT_EQ(printable(text), text);
    EXPECT_THAT(text, Not(HasSubstr("##[")));
    for (const std::string_view row : split_lines(text))
      EXPECT_FALSE(trim(row).starts_with("::")) << row;
  }
}

TEST(TerminalReport, GivesStaffAHiddenTestsSizesAndItsReplay) {
  EXPECT_THAT(terminal_report(examples::failing_in_secret()),
              AllOf(HasSubstr("n = SECRET"), HasSubstr("replay: gpulab grade --seed SECRET")));
}

TEST(Feedback, HasOnlyTheNameKindAndLineOfAHiddenFailure) {
  EXPECT_THAT(feedback_text(examples::failing_in_secret()),
              AllOf(HasSubstr("Sizes.Odd"), HasSubstr("out-of-bounds"), HasSubstr(" rotate.cu:4"),
                    Not(HasSubstr("SECRET"))));
}

TEST(Style, DefusesACommandBehindAUnicodeSpace) {
  EXPECT_EQ(defuse_log_commands("\u3000::error::x\nstd::size_t"),
            "\u3000\\x3a:error::x\nstd::size_t");
}

TEST(Style, ColoursAPipeOnlyWhenForcedAndNeverUnderNoColor) {
  std::FILE* file = std::tmpfile();
  unsetenv("NO_COLOR");
  unsetenv("FORCE_COLOR");
  EXPECT_FALSE(style_for(file).color);
  setenv("FORCE_COLOR", "1", 1);
  EXPECT_TRUE(style_for(file).color);
  setenv("NO_COLOR", "1", 1);
  EXPECT_FALSE(style_for(file).color);
  std::fclose(file);
}

}  // namespace
}  // namespace gpulab::report
