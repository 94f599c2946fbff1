#include "report/result_page.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "report/drawings.h"
#include "report/examples_test.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::size_t occurrences(const std::string& text, const std::string& part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

TEST(Drawings, MarkWrongAndUnwrittenCellsUnderTheBlocks) {
  EXPECT_THAT(draw_output(*examples::racing().tests[0].picture, "", ""),
              AllOf(HasSubstr(R"(class="wrong" d="M1 0h2v1h-2z")"),
                    HasSubstr(R"(class="unwritten" d="M2 1h1v1h-1z")"),
                    HasSubstr(R"(class="blocks" d="M2.00 0V2")")));
}

TEST(Drawings, JoinEachActiveLaneToItsSector) {
  sim::AccessSample sample = examples::kernel().lines[0].samples[0];
  sample.lanes = 0xff;

  const std::string svg = draw_access(sample);

  EXPECT_EQ(occurrences(svg, R"(class="wire")"), 8U);
  EXPECT_EQ(occurrences(svg, R"(class="sector wasted")"), 8U);
  EXPECT_EQ(occurrences(svg, R"(class="unused")"), 24U);
}

TEST(Drawings, MarkTheWordsThatWaitForABankButNotABroadcast) {
  sim::AccessSample sample = examples::kernel().lines[1].samples[0];
  EXPECT_EQ(occurrences(draw_access(sample), R"(class="conflict")"), 16U);

  sample.offsets.fill(0);
  EXPECT_EQ(occurrences(draw_access(sample), R"(class="conflict")"), 0U);
}

TEST(ResultPage, SetsEachLimitBesideTheReferences) {
  const std::string html = result_page(examples::passing());

  EXPECT_THAT(html, AllOf(HasSubstr("DRAM <span class=\"pill caution\">bottleneck"),
                          HasSubstr("0.1 ms modelled"), HasSubstr("0.15 ms modelled")));
}

TEST(ResultPage, LoadsNothingFromElsewhere) {
  EXPECT_THAT(result_page(examples::racing()),
              AllOf(Not(HasSubstr("http:")), Not(HasSubstr("https:")), Not(HasSubstr(" src=")),
                    Not(HasSubstr("url("))));
}

TEST(ResultPage, OfTheStudentsViewKeepsHiddenTestsHidden) {
  EXPECT_THAT(result_page(judge::student_view(examples::failing_in_secret())),
              AllOf(HasSubstr("Sizes.Odd"), Not(HasSubstr("SECRET"))));
}

class InChromium : public testing::Test {
 protected:
  void SetUp() override {
    if (!find_on_path("chromium")) GTEST_SKIP() << "chromium is not installed";
  }

  // Opens the result's page, runs the body of a function there, and gives back what it returned.
  static std::string evaluate(const judge::Result& result, const std::string& script, bool dark) {
    const TempFolder folder;
    write_file(folder / "page.html",
               result_page(result) + "<script>document.body.textContent = '=' + '=>' + (() => {" +
                   script + "})() + '=>';</script>");
    Command command{{"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                     "--disable-background-networking", "--disable-component-update",
                     "--disable-sync", "--user-data-dir=" + (folder / "profile").string(),
                     std::string("--blink-settings=preferredColorScheme=") + (dark ? "0" : "1"),
                     "--dump-dom", "file://" + (folder / "page.html").string()}};
    if (geteuid() == 0) command.arguments.emplace_back("--no-sandbox");  // or it will not start
    const Captured run = run_command(command);
    const std::size_t start = run.out.find("==&gt;");
    if (start == std::string::npos) return "no answer: " + run.err;
    const std::string rest = run.out.substr(start + 6);
    return rest.substr(0, rest.find("=&gt;"));
  }
};

TEST_F(InChromium, ShowsTheMostWastefulLinesWarpAndThenTheChosenLines) {
  const std::string script = R"(
    const shown = () => [...document.querySelectorAll('.warp')]
        .filter((warp) => warp.offsetHeight > 0).map((warp) => warp.firstChild.textContent);
    const first = shown();
    document.querySelectorAll('[data-warp]')[1].click();
    return [first, shown(), getComputedStyle(document.body).backgroundColor].join('; ');)";

  EXPECT_EQ(evaluate(examples::racing(), script, /*dark=*/false),
            "One warp on line 4; One warp on line 5; rgb(244, 245, 247)");
}

TEST_F(InChromium, ShowsHostileTextAsTextInTheDark) {
  const std::string script = R"(
    return [document.title, document.scripts.length,
            document.querySelector('.listing code').textContent.includes('<scr' + 'ipt>'),
            getComputedStyle(document.body).backgroundColor].join('; ');)";

  EXPECT_EQ(evaluate(examples::hostile(), script, /*dark=*/true),
            "09-rotate: Rotation (not passed: 0/100); 2; true; rgb(14, 17, 23)");
}

}  // namespace
}  // namespace gpulab::report
