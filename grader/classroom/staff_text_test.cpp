#include "classroom/staff_text.h"

#include <gmock/gmock.h>

#include <random>

#include "support/text.h"

namespace gpulab::classroom {
namespace {

std::string as_moodle_exports(std::string html) {
  for (const auto& [from, to] : {std::pair("<pre>", ""),
                                 {"</pre>", ""},
                                 {"\n", " "},
                                 {"&lt;", "<"},
                                 {"&gt;", ">"},
                                 {"&quot;", "\""},
                                 {"&#215;", "×"},
                                 {"&amp;", "&"}}) {
    html = replace_all(html, from, to);
  }
  return html;
}

TEST(StaffText, IsAllOfACommentThatHasNoneOfOurs) {
  EXPECT_EQ(staff_text_in_comment("See me", {"See me"}).before, "See me");
}

TEST(StaffText, IsFoundInTheMiddleOfOurComment) {
  const std::string ours = "the kernel reads past the end of the array on line 7\n";
  const std::string comment = replace_all(our_comment(ours), "end of", "end (the usual slip) of");
  EXPECT_EQ(staff_text_in_comment(comment, {"other", ours}).after, "(the usual slip)");
}

TEST(StaffText, IsKeptWholeWhereItTookThePlaceOfOurs) {
  const std::string theirs = "See the end of the notes on the kernel.";
  EXPECT_EQ(
      staff_text_in_comment("Feedback from gpulab " + theirs, {"the kernel reads past an end"})
          .after,
      theirs);
}

TEST(StaffText, IsFoundAroundAnyFeedbackHoweverMoodleGivesItBack) {
  std::mt19937 random(1);
  const std::vector<std::string> pieces = {"k<<<1,2>>>",
                                           "a&&b",
                                           "&lt;",
                                           "\"",
                                           "it's",
                                           "2×",
                                           " ",
                                           "\n",
                                           "</pre>",
                                           "<br>",
                                           "Feedback from gpulab",
                                           "End of gpulab feedback",
                                           "word"};
  for (int round = 0; round < 500; ++round) {
    std::string feedback;
    for (auto n = random() % 30; n > 0; --n) feedback += pieces[random() % pieces.size()];
    if (round % 50 == 0) feedback += std::string(9000, 'x');
    const std::string comment = "Before. " + our_comment(feedback) + "Привет, a word.";
    for (const std::string& exported : {comment, as_moodle_exports(comment)}) {
      const StaffText theirs = staff_text_in_comment(exported, {"older", feedback});
      ASSERT_EQ(theirs.before + "|" + theirs.after, "Before. |Привет, a word.") << exported;
    }
  }
}

TEST(StaffText, IsNoneInAFileThatAnEditorOnlySavedAgain) {
  EXPECT_TRUE(staff_text_in_file("\xEF\xBB\xBFone \r\n\r\ntwo", {"one\n\ntwo\n"}).empty());
}

}  // namespace
}  // namespace gpulab::classroom
