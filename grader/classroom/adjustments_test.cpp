#include "classroom/adjustments.h"

#include <gmock/gmock.h>

#include "classroom/file_set.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

Adjustments adjustments_from(const std::string& text) {
  const TempFolder folder;
  write_scratch_file(folder / "a.toml", text);
  return load_adjustments(folder / "a.toml", 100);
}

std::string mistake_in(const std::string& entry) {
  try {
    adjustments_from("format = 1\n[[adjust]]\nstudent = \"al\"\n" + entry);
  } catch (const course::CourseError& error) {
    return error.what();
  }
  return "none";
}

TEST(Adjustments, TheExamplesInANewFileWorkOnceUncommented) {
  std::string text = from_template("adjustments.toml").bytes;
  EXPECT_THAT(adjustments_from(text).marks, testing::IsEmpty());
  for (const std::string start : {"[[", "test", "reason", "student", "add", "work"}) {
    text = replace_all(text, "\n# " + start, "\n" + start);
  }
  const Adjustments adjustments = adjustments_from(text);
  EXPECT_EQ(adjustments.voids.at(0).test, "Edges.AroundTheTile");
  EXPECT_EQ(adjustments.marks.at(0).describe(), "+5 points: the appeal is upheld");
  EXPECT_THAT(adjustments.assignments.at(0).students, testing::ElementsAre("4711", "4712"));
  EXPECT_THAT(adjustments.assignments.at(1).students, testing::IsEmpty());
}

TEST(Adjustments, NameAMistakeAtItsLine) {
  using testing::HasSubstr;
  EXPECT_THAT(mistake_in("mark = 5"), HasSubstr("a.toml:2: `reason` is missing"));
  EXPECT_THAT(mistake_in("reason = \"r\"\nmarks = 5"), HasSubstr("a.toml:5: unknown key"));
  EXPECT_THAT(mistake_in("reason = \"r\"\nmark = 500"), HasSubstr("a.toml:5: the lab has only"));
  EXPECT_THAT(mistake_in("reason = \"r\"\nmark = 5\nadd = 1"), HasSubstr("a.toml:3: give one"));
  EXPECT_THAT(
      mistake_in("reason = 'r'\nmark = 5\n[[dismiss]]\nwork = 'a'\n[[dismiss]]\nwork = 'a'"),
      HasSubstr("a.toml:9: another entry"));
}

}  // namespace
}  // namespace gpulab::classroom
