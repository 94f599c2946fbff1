// Blackboard and Brightspace, from their downloads to their gradebooks.
#include "classroom/class_test.h"
#include "support/errors.h"

namespace gpulab::classroom {
namespace {

using testing::HasSubstr;

using Blackboard = ClassFixture;
using Brightspace = ClassFixture;

TEST_F(Blackboard, MarksTheLastAttemptThatHasAnAnswer) {
  download({{"Lab_5_de_vries_attempt_2027-02-03-09-00-00.txt", {"Name: V"}},
            {"Lab_5_de_vries_attempt_2027-02-03-09-00-00_answer.cu", scoring(100)},
            {"Lab_5_de_vries_attempt_2027-02-03-10-00-00_answer.cu", scoring(50)},
            {"Lab_5_de_vries_attempt_2027-02-04-10-00-00_report.pdf", {"%PDF"}},
            {"Lab_5_vries_attempt_2027-02-03-09-00-00_answer.cu", scoring(25)},
            {"Lab_5_Team 1_attempt_2027-02-03-09-00-00_answer.cu", scoring(25)}});
  give_gradebook(
      "Username\tTotal [Total Pts: up to 8 Score] |1\tTiled [Total Pts: 8 Score] |2\n"
      "de_vries\t\tNeeds Grading\nvries\t\t\n");
  grade();
  EXPECT_THAT(output("gradebook.csv"),
              testing::EndsWith("|2\"\n\"de_vries\",\"\",\"4\"\n\"vries\",\"\",\"2\"\n"));
  EXPECT_THAT(section("look"), HasSubstr("later attempt of 2027-02-04 10:00:00"));
  EXPECT_THAT(section("unmatched"), HasSubstr("Team 1"));
}

TEST_F(Blackboard, GivesNobodyWorkWhoseLoginHasTwoReadings) {
  download({{"Lab_de_vries_attempt_2027-02-03-10-00-00_answer.cu", scoring(50)}});
  give_gradebook("Username,Name\nde_vries,A\nvries,B\n");
  EXPECT_EQ(grade().summary.unmatched().size(), 1);
}

TEST_F(Blackboard, RefusesAColumnThatIsNotInPoints) {
  download({{"Lab_al_attempt_2027-02-03-10-00-00_answer.cu", scoring(50)}});
  give_gradebook("Username,Tiled [Total Pts: 8 Percentage] |2\nal,\n");
  EXPECT_THAT([&] { grade(); }, testing::ThrowsMessage<Failure>(HasSubstr("primary display")));
}

TEST_F(Brightspace, MatchesOnlyAWholeNameThatOneStudentHas) {
  download({{"1-9 - Amy Lee - Feb 3, 2027 905 PM/answer.cu", scoring(100)},
            {"1-9 - Amy Lee - Feb 3, 2027 1015 PM/answer.cu", scoring(50)},
            {"2-9 - bo2 Bo Li - Feb 3, 2027 1215 AM - answer.cu", scoring(25)},
            {"3-9 - Bo Li - Feb 3, 2027 105 PM - answer.cu", scoring(100)},
            {"4-9 - May Lee - Feb 3, 2027 105 PM - answer.cu", scoring(100)},
            {"index.html", {}}});
  const std::string header =
      "OrgDefinedId,Username,Last Name,First Name,Tiled Points Grade <Numeric MaxPoints:8 "
      "Weight:10>,End-of-Line Indicator\n";
  give_gradebook(header + "#01,#amy,Lee,Amy,,#\n#02,#bo2,Li,Bo,,#\n#03,#bo3,Li,Bo,,#\n");
  const ClassSummary summary = grade().summary;
  EXPECT_EQ(output("gradebook.csv"),
            header + "#01,#amy,Lee,Amy,4,#\n#02,#bo2,Li,Bo,2,#\n#03,#bo3,Li,Bo,,#\n");
  EXPECT_EQ(summary.unmatched().size(), 2);
  EXPECT_THAT(summary.strays, testing::IsEmpty());
}

TEST_F(Brightspace, AddsAColumnBeforeTheEndOfTheLine) {
  download({{"1-9 - Amy Lee - 3 février 2027 2105/answer.cu", scoring(50)}});
  give_gradebook("Username,Last Name,First Name,End-of-Line Indicator\n#amy,Lee,Amy,#\n");
  grade();
  EXPECT_EQ(output("gradebook.csv"),
            "Username,Last Name,First Name,Tiled Points Grade <Numeric MaxPoints:100>,End-of-Line "
            "Indicator\n#amy,Lee,Amy,50,#\n");
}

TEST_F(Brightspace, DoesNotGuessTheOrderOfDatesThatItCannotRead) {
  download({{"1-9 - Amy Lee - 3 février 2027 2105/answer.cu", scoring(50)},
            {"1-9 - Amy Lee - 30 janvier 2027 2105/answer.cu", scoring(50)}});
  EXPECT_THAT([&] { grade(); }, testing::ThrowsMessage<Failure>(HasSubstr("which attempt")));
}

}  // namespace
}  // namespace gpulab::classroom
