#include "classroom/term/term.h"

#include <fmt/core.h>

#include <random>

#include "classroom/class_test.h"
#include "classroom/term/late.h"

namespace gpulab::classroom {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Lateness, CountsDaysByTheClockAndHoursAsTheyPass) {
  const Calendar calendar = Calendar::of_zone("America/New_York").value();
  const auto charge = [&](const char* time, const LateRule& rule, int slip_days) {
    const auto due = parse_time("2026-10-31 23:00 -04:00").value();  // the next day has 25 hours
    const LateCharge made = charge_for(parse_time(time).value(), due, slip_days, rule, calendar);
    return std::pair(made.slip_days, made.percent);
  };
  const LateRule daily{.percent = 10, .cap = 25};
  EXPECT_EQ(charge("2026-10-31 23:00:00 -04:00", daily, 0), std::pair(0, 0.0));
  EXPECT_EQ(charge("2026-10-31 23:00:01 -04:00", daily, 0), std::pair(0, 10.0));
  EXPECT_EQ(charge("2026-11-01 23:00:00 -05:00", daily, 0), std::pair(0, 10.0));
  EXPECT_EQ(charge("2026-11-01 23:00:01 -05:00", daily, 1), std::pair(1, 10.0));
  EXPECT_EQ(charge("2026-12-01 23:00:00 -05:00", daily, 1), std::pair(1, 25.0));
  const LateRule hourly{
      .percent = 1, .is_hourly = true, .grace_seconds = 300, .slip_days_per_lab = 1};
  EXPECT_EQ(charge("2026-10-31 23:05:00 -04:00", hourly, 0), std::pair(0, 0.0));
  EXPECT_EQ(charge("2026-11-01 23:00:00 -05:00", hourly, 0), std::pair(0, 25.0));
  EXPECT_EQ(charge("2026-11-02 01:30:00 -05:00", hourly, 5), std::pair(1, 3.0));
}

class Term : public ClassFixture {
 protected:
  static constexpr const char* kDaily =
      "[late]\npercent = 10\nper = 'day'\nof = 'maximum'\ncap = 30\n";

  void SetUp() override {
    ClassFixture::SetUp();
    give_gradebook("Student,ID,SIS Login ID,Section\nAl Ay,11,al,\nBo Be,12,bo@example.edu,\n");
  }

  void grade_lab(const std::string& name, const FileSet& files, const std::string& out = "") {
    lab_.name = lab_.title = options_.column = name;
    download(files);
    LocalRunner runner(2);
    grade_with(runner, out.empty() ? name : out);
  }

  // Blackboard's name for work of that day of March 2020.
  static std::string dated(const std::string& login, int day, int hour = 9) {
    return fmt::format("L_{}_attempt_2020-03-{:02}-{:02}-00-00_answer.cu", login, day, hour);
  }

  static std::string lab(const std::string& name, int day,
                         const std::string& more = "weight = 1\n") {
    return fmt::format("[[lab]]\nname = '{0}'\nmarks = '{0}'\ndue = 2020-03-{1:02} 12:00:00\n{2}",
                       name, day, more);
  }

  // Returns the gradebook's rows, from the first lab's column on.
  std::string run(const std::string& policy) {
    write_scratch_file(folder_ / "out.toml",
                       "format = 1\ngradebook = 'export.csv'\ntime_zone = 'UTC'\n" + policy);
    said_ = run_term(folder_ / "out.toml");
    std::string rows;
    const Table table = parse_csv(output("gradebook.csv"), ',');
    for (std::size_t i = 1; i < table.size(); ++i)
      rows += join({table[i].begin() + 4, table[i].end()}, ",") + ";";
    return rows;
  }

  std::string refusal(const std::string& policy) {
    try {
      return run(policy);
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  void put_sheet(const std::string& name, const std::string& text) {
    write_scratch_file(folder_ / "out/sheets" / name, text);
  }

  // Fills the last cell of every row.
  void answer(const std::string& name, const std::string& entry) {
    put_sheet(name, replace_all(output("sheets/" + name), ",\n", "," + entry + "\n"));
  }

  TermOutcome said_;
};

TEST_F(Term, ShowsEachStudentTheArithmetic) {
  adjust("[[adjust]]\nstudent = 'al'\nadd = 5\nreason = 'appeal'\n");
  grade_lab("a", {{dated("al", 4), scoring(70)}});
  put_sheet(
      "mine.csv",
      "Username;a: report (of 20);a: bonus (of 5)\nal;17,5;2\nbo@example.edu;0;\nAverage;8,75;2\n");
  EXPECT_EQ(run(kDaily + std::string("slip_days = 1\n") +
                lab("a", 1,
                    "weight = 3\nout_of = 12\nby_hand = [{name = 'report', points = 20}, {name = "
                    "'bonus', points = 5, extra = true}]\n")),
            "7.05,58.75;0,0;");
  EXPECT_EQ(output("feedback/11.txt"), R"(For Al Ay (11)

a: a
  due 2020-03-01 12:00:00 UTC
  handed in 2020-03-04 09:00:00
  1 slip day spent
        70  from the grader, of 100
  +      5  adjusted: +5 points: appeal
  +   17.5  report, of 20
  -     24  2 days late beyond that, at 10% is 20% of 120
  +      2  extra credit: bonus, of 5
  =   70.5  of 120, which is 7.05 of 12 in the gradebook

Slip days left: 0 of 1
Your total over the labs so far, each by its weight:
    3 × 70.5/120  a
  out of 3 is 58.75%
)");
  EXPECT_EQ(said_.unfinished, "");
}

TEST_F(Term, AsksHowLateCanvassWorkIsAndHoldsWhatDependsOnIt) {
  const std::string policy = kDaily + std::string("slip_days = 2\n") + lab("a", 1) + lab("b", 10);
  grade_lab("a",
            {{"alay_LATE_11_901_answer.cu", scoring(80)}, {"bobe_12_902_answer.cu", scoring(60)}});
  grade_lab("b", {{dated("al", 12), scoring(100)}});
  EXPECT_EQ(run(policy), ",,;60,0,30;");
  EXPECT_THAT(said_.text, testing::AllOf(HasSubstr("nothing says how late"),
                                         HasSubstr("depend on an earlier lab")));
  EXPECT_NE(said_.unfinished, "");

  answer("a-late.csv", "1 day late");
  const std::string sheet = output("sheets/a-late.csv");
  EXPECT_EQ(run(policy), "80,90,85;60,0,30;");

  grade_lab("a",
            {{"alay_LATE_11_903_answer.cu", scoring(90)}, {"bobe_12_902_answer.cu", scoring(60)}});
  EXPECT_EQ(run(policy), ",,;60,0,30;") << "the answer was about other work";
  EXPECT_EQ(output("sheets/a-late.csv"), sheet);
  answer("a-late-2.csv", "2020-03-04 08:00");
  EXPECT_EQ(run(policy), "80,80,80;60,0,30;");
}

TEST_F(Term, TakesUndatedWorkAsOnTimeOnlyWhenTold) {
  grade_lab("a", {{"al/answer.cu", scoring(80)}, {"12/answer.cu", scoring(60)}});
  EXPECT_EQ(run(kDaily + lab("a", 1)), ",;,;");
  EXPECT_EQ(run(lab("a", 1)), "80,80;60,60;");
  put_sheet("mine.csv", "Email,a: handed in\nbo@example.edu,3 hours late\n");
  EXPECT_EQ(run(kDaily + lab("a", 1, "weight = 1\non_time_unless_stated = true\n")),
            "80,80;50,50;");
}

TEST_F(Term, DoesNotGuessWhichDeadlineADelayWasCountedFrom) {
  const std::string policy =
      kDaily + lab("a", 1) + "[[extension]]\nstudent = 'al'\nlab = 'a'\ndays = 2\nreason = 'r'\n";
  grade_lab("a", {{"alay_LATE_11_901_answer.cu", scoring(80)}});
  put_sheet("mine.csv", "Username,a: handed in\nal,2 days late\n");
  EXPECT_EQ(run(policy), ",;0,0;");
  put_sheet("mine.csv", "Username,a: handed in\nal,3 March 2020 9:00\n");
  EXPECT_EQ(run(policy), "80,80;0,0;");
}

TEST_F(Term, AsksWhereAMinuteHoldsTheDeadline) {
  grade_lab("a", {{"1-9 - Al Ay - Mar 1, 2020 1200 PM/answer.cu", scoring(80)},
                  {"2-9 - Bo Be - Mar 1, 2020 1201 PM/answer.cu", scoring(80)}});
  EXPECT_EQ(run(kDaily + lab("a", 1)), ",;70,70;");
}

TEST_F(Term, AsksWhereMoodleAndThePolicyDisagree) {
  options_.gradebook = folder_ / "worksheet.csv";
  write_scratch_file(
      options_.gradebook,
      "Identifier,Full name,Email address,Status,Grade,Last modified (submission)\n"
      "P 1,Al Ay,al,Submitted,,\"Monday, 2 March 2020, 9:00 AM\"\n"
      "P 2,Bo Be,bo@example.edu,Submitted - 21 hours late,,\"Monday, 2 March 2020, 9:00 AM\"\n");
  lab_.name = lab_.title = "a";
  download({{"Al Ay_1_assignsubmission_file/answer.cu", scoring(80)},
            {"Bo Be_2_assignsubmission_file/answer.cu", scoring(80)}});
  LocalRunner runner(1);
  grade_with(runner, "a");
  EXPECT_EQ(run(kDaily + lab("a", 1)), ",;70,70;");
  EXPECT_THAT(said_.text, HasSubstr("Moodle has the work as on time"));
}

TEST_F(Term, CountsTheLastAttemptOrTheBestAfterItsPenalty) {
  grade_lab("a", {{dated("al", 1, 8), scoring(40)},
                  {dated("al", 1), scoring(85)},
                  {dated("al", 2), scoring(90)}});
  EXPECT_EQ(run(kDaily + lab("a", 1)), "80,80;0,0;");
  EXPECT_EQ(run("attempt = 'best'\n" + (kDaily + lab("a", 1))), "85,85;0,0;");
  EXPECT_THAT(said_.text, HasSubstr("11 a  Al Ay: 80 -> 85"));
}

TEST_F(Term, TakesTheBestOfSeveralDownloads) {
  grade_lab("a", {{"alay_11_901_answer.cu", scoring(80)}}, "first");
  grade_lab("a", {{"alay_11_902_answer.cu", scoring(60)}});
  const std::string policy = replace_all(lab("a", 1), "marks = 'a'", "marks = ['first', 'a']");
  EXPECT_EQ(run(policy), "60,60;0,0;");
  EXPECT_EQ(run("attempt = 'best'\n" + policy), "80,80;0,0;");
}

TEST_F(Term, GivesAGroupItsWorkAndNobodyAZeroUntilThen) {
  const std::string group = "[[group]]\nstudent = ['al', '12']\nlab = 'all'\n";
  grade_lab("a", {{"teamred_11_901_answer.cu", scoring(80)}});
  EXPECT_EQ(run(lab("a", 1)), "80,80;,;");
  EXPECT_EQ(run(lab("a", 1) + group), "80,80;80,80;");
  grade_lab("a", {{"alay_11_901_answer.cu", scoring(80)}, {"bobe_12_902_answer.cu", scoring(60)}});
  EXPECT_EQ(run(lab("a", 1) + group), ",;,;");
}

TEST_F(Term, KeepsAGroupsWorkWhenTheMemberWhoHandedItInHasLeft) {
  grade_lab("a", {{"teamred_11_901_answer.cu", scoring(80)}});
  give_gradebook("Student,ID,SIS Login ID,Section\nBo Be,12,bo@example.edu,\n");
  EXPECT_EQ(
      run("dropped = ['al']\n" + lab("a", 1) + "[[group]]\nstudent = ['al', '12']\nlab = 'a'\n"),
      "80,80;");
}

TEST_F(Term, GivesNoZeroForALabFromBeforeAStudentJoined) {
  grade_lab("a", {{dated("al", 1), scoring(80)}});
  give_gradebook(read_file(options_.gradebook) + "Cy Ce,13,cy,\n");
  EXPECT_EQ(run(lab("a", 1)), "80,80;0,0;,;");
  EXPECT_THAT(said_.text, HasSubstr("not in the class when it was graded"));
}

TEST_F(Term, TellsStudentsWhoShareALoginApartByTheirOtherIds) {
  const std::string header = "Student,ID,SIS Login ID,Section,a (7)\n";
  give_gradebook(header + "Al Ay,11,none,,\nBo Be,12,none,,\n");
  grade_lab("a", {{"alay_11_901_answer.cu", scoring(80)}, {"bobe_12_902_answer.cu", scoring(60)}});
  EXPECT_EQ(run(lab("a", 1)), "80,80;60,60;");
  give_gradebook(header + "Al Ay,11,none,,80\nBo Be,12,none,,80\n");
  EXPECT_EQ(run(lab("a", 1)), "80,80;80,80;") << "a person has given Bo what gpulab gave Al";
}

TEST_F(Term, GivesNoSlipDaysBackWhenAPersonChangesAMark) {
  grade_lab("a", {{dated("al", 3), scoring(80)}});
  grade_lab("b", {{dated("al", 11), scoring(80)}});
  give_gradebook("Student,ID,SIS Login ID,Section,a (7)\nAl Ay,11,al,,90\n");
  EXPECT_EQ(run(kDaily + std::string("slip_days = 2\n") + lab("a", 1) + lab("b", 10)), "90,70,80;");
}

TEST_F(Term, LeavesOutAnExcusedLabAndAddsAnExtraOne) {
  for (const char* name : {"a", "b", "c"}) {
    grade_lab(name, {{"alay_11_901_answer.cu", scoring(50)},
                     {"bobe_12_902_answer.cu", scoring(name[0] == 'a' ? 0 : 100)}});
  }
  EXPECT_EQ(run(lab("a", 1, "weight = 30\n") + lab("b", 2, "weight = 20\n") +
                lab("c", 3, "weight = 5\nextra = true\n") + lab("later", 4) +
                "[[excuse]]\nstudent = 'bo@example.edu'\nlab = 'a'\nreason = 'ill'\n"
                "[[extension]]\nstudent = '12'\nlab = 'all'\ndays = 1\nreason = 'agreed'\n"),
            "50,50,50,55;,100,100,125;");
}

TEST_F(Term, GivesNoZeroBeforeAStudentsDeadlineOrWhileWorkHasNoOwner) {
  grade_lab("a", {{dated("al", 1), scoring(80)}});
  EXPECT_EQ(
      run(lab("a", 1) +
          "[[extension]]\nstudent = '12'\nlab = 'a'\ndue = 2200-01-01T00:00:00Z\nreason = 'r'\n"),
      "80,80;,;");
  grade_lab("a", {{dated("al", 1), scoring(80)}, {dated("bob", 1), scoring(80)}});
  EXPECT_EQ(run(lab("a", 1)), "80,80;,;");
}

TEST_F(Term, ReplacesItsOwnMarksAndGradeClasssAndCountsAPersons) {
  grade_lab("a", {{dated("al", 2), scoring(80)}, {dated("bo@example.edu", 2), scoring(80)}});
  give_gradebook(
      "Student,ID,SIS Login ID,Section,a (7)\nAl Ay,11,al,,80.00\nBo Be,12,bo@example.edu,,77\n");
  EXPECT_EQ(run(kDaily + lab("a", 1)), "70,70;77,77;");
  give_gradebook(output("gradebook.csv"));
  EXPECT_EQ(run(lab("a", 1)), "80,80;77,77;");
}

TEST_F(Term, AsksRatherThanAddAColumnBesideOneThatMayBeTheLabs) {
  give_gradebook("Student,ID,SIS Login ID,Section,a (7)\nAl Ay,11,al,,\n");
  grade_lab("a", {{dated("al", 1), scoring(80)}});
  give_gradebook("Student,ID,SIS Login ID,Section,Lab 1 (7)\nAl Ay,11,al,,\n");
  EXPECT_THAT(refusal(lab("a", 1)), HasSubstr("say with `column`"));
  EXPECT_EQ(run(lab("a", 1, "weight = 1\ncolumn = 'Lab 1'\n")), "80,80;");
}

TEST_F(Term, TakesNoPointsThatAreBlankUnclearOrDisputed) {
  const std::string policy =
      lab("a", 1, "weight = 1\nby_hand = [{name = 'report', points = 20}]\n");
  grade_lab("a", {{dated("al", 1), scoring(80)}});
  EXPECT_EQ(run(policy), ",;,;");
  EXPECT_EQ(output("sheets/a-points.csv"),
            "\xEF\xBB\xBFStudent ID,Name,a: report (of 20),a: comment\n11,Al Ay,,\n12,Bo Be,,\n");
  const std::string header = "Student ID,Name,a: report (of 20)\n";
  for (const char* points : {"21", "-1", "7/10", "50%", "10\n11,Al Ay,11"}) {
    put_sheet("mine.csv", header + "12,Bo Be,6\n11,Al Ay," + points + "\n");
    EXPECT_EQ(run(policy), ",;6,5;") << points;
  }
  for (const auto& [text, cause] :
       {std::pair(header + "11,Bo Be,6\n", "another's name"),
        {header + "11,Al Ay,7,5\n", "more cells"},
        {"Student ID,a: report (of 30)\n11,25\n", "nothing for its column"}}) {
    put_sheet("mine.csv", text);
    EXPECT_THAT(refusal(policy), HasSubstr(cause));
  }
}

TEST_F(Term, NamesTheLineOfAMistakeInThePolicy) {
  grade_lab("a", {{dated("al", 1), scoring(80)}});
  const auto extension = [](const char* student) {
    return fmt::format("[[extension]]\nstudent = '{}'\nlab = 'a'\ndays = 1\nreason = 'r'\n",
                       student);
  };
  EXPECT_THAT(refusal(replace_all(lab("a", 1), " 12:00:00", "")),
              HasSubstr("out.toml:7: `due` must be a day and a time"));
  EXPECT_THAT(refusal(lab("a", 1) + extension("cy")), HasSubstr("out.toml:10: nobody"));
  EXPECT_THAT(refusal(lab("a", 1) + extension("al") + extension("11")),
              HasSubstr("11 already has"));
  EXPECT_THAT(refusal(replace_all(lab("a", 1), "name = 'a'", "name = 'b'")),
              HasSubstr("holds the marks for a"));
}

TEST_F(Term, StopsForAnAdjustmentThatGradeClassHasNotSeen) {
  grade_lab("a", {{dated("al", 1), scoring(80)}});
  write_scratch_file(folder_ / "a/adjustments.toml", "format = 1\n[[adjust]]\n");
  EXPECT_THAT(refusal(lab("a", 1)), HasSubstr("run its grade-class again"));
}

TEST_F(Term, PublishesSpeedsWithoutNamesAndShowsStaffWhatRecurs) {
  judge::Result result = result_scoring(50);
  result.speed = {.ratio = 1.5};
  for (const char* name : {"a", "b"})
    grade_lab(name, {{dated("al", 1), {report::to_json(result)}},
                     {dated("bo@example.edu", 1), {report::to_json(result)}}});
  const std::string policy = "unranked = ['12']\n" + lab("a", 1) + lab("b", 2);
  run(policy);
  const std::string board = output("leaderboard.html");
  const std::string feedback = output("feedback/11.txt");
  std::set<std::string> aliases;
  for (const std::string_view line : split_lines(feedback)) {
    if (line.contains("you are "))
      aliases.emplace(line.substr(line.rfind(' ') + 1, line.size() - line.rfind(' ') - 2));
  }
  EXPECT_THAT(aliases, testing::SizeIs(2));
  for (const std::string& alias : aliases)
    EXPECT_THAT(board, HasSubstr("<td>" + alias + "</td><td>1.50×"));
  EXPECT_THAT(board, testing::AllOf(Not(HasSubstr("Al Ay")), Not(HasSubstr(">11<"))));
  EXPECT_THAT(output("feedback/12.txt"), Not(HasSubstr("leaderboard")));
  EXPECT_THAT(output("term.html"),
              testing::AllOf(HasSubstr("2 in a, 2 in b"), HasSubstr("averages 50%")));
  run(policy);
  EXPECT_EQ(output("leaderboard.html"), board);
  remove_tree(folder_ / "out");
  run(policy);
  EXPECT_NE(output("leaderboard.html"), board) << "the aliases need the folder's secret";
}

// The files are as gpulab 0.1.0 wrote them, less the records.
TEST_F(Term, CountsAClassThatTheFirstReleaseGraded) {
  write_scratch_file(
      folder_ / "a/store/history.json",
      R"({"format": 1, "lab": "a", "marks": {"11": "62.5", "12": "90"}, "moves": []})");
  write_scratch_file(folder_ / "a/gradebook.csv",
                     "Student,ID,Section,a\nAl Ay,11,,12.5\nBo Be,12,,18\n");
  write_scratch_file(folder_ / "a/scores.csv",
                     "id,name,status,late,in gradebook,raw,mark,out "
                     "of,correctness,technique,speed,time over reference,advisory,remarks\n"
                     "11,Al Ay,graded,no,yes,40,62.5,100,40,0,0,,,+22.5 points: appeal\n12,Bo "
                     "Be,graded,yes,yes,90,90,100,90,0,0,,,\n");
  give_gradebook("Student,ID,SIS Login ID,Section,a\nAl Ay,11,al,,12.5\nBo Be,12,bo,,\n");
  EXPECT_EQ(run(kDaily + lab("a", 1, "weight = 1\nout_of = 20\non_time_unless_stated = true\n")),
            "12.5,62.5;,;");
  EXPECT_THAT(said_.text, Not(HasSubstr("staff's entry")));
}

TEST_F(Term, AgreesWithASeparateCalculationForAWholeClass) {
  constexpr int kStudents = 40;
  constexpr std::array kWeights = {10, 20, 30, 40};
  std::mt19937 random(7);
  std::string list = "Student,ID,SIS Login ID,Section\n";
  for (int i = 0; i < kStudents; ++i) list += fmt::format("S,{0},s{0},\n", 100 + i);
  give_gradebook(list);
  std::string policy = kDaily + std::string("slip_days = 3\n");
  std::vector<int> slip_days(kStudents, 3);
  std::vector<int> weighted(kStudents);
  std::vector<std::string> rows(kStudents);
  for (int n = 0; n < 4; ++n) {
    const std::string name(1, static_cast<char>('a' + n));
    policy +=
        lab(name, 1 + 6 * n,
            fmt::format("weight = {}\nby_hand = [{{name = 'r', points = 100}}]\n", kWeights[n]));
    FileSet files;
    std::string sheet = "Username," + name + ": r (of 100)\n";
    if (n == 3) adjust("[[adjust]]\nstudent = 's100'\nmark = 99\nreason = 'appeal'\n");
    for (int i = 0; i < kStudents; ++i) {
      const std::string login = fmt::format("s{}", 100 + i);
      const int score = 50 * static_cast<int>(random() % 3);
      const int report = static_cast<int>(random() % 101);
      const int days = static_cast<int>(random() % 2 * (random() % 7));
      const int extension = random() % 8 == 0 ? 2 : 0;
      if (extension > 0)
        policy += fmt::format("[[extension]]\nstudent = '{}'\nlab = '{}'\ndays = 2\nreason = 'r'\n",
                              login, name);
      files[dated(login, 1 + 6 * n + days)] = scoring(score);
      sheet += fmt::format("{},{}\n", login, report);
      const int late = std::max(0, days - extension);
      const int spent = std::min(late, slip_days[i]);
      slip_days[i] -= spent;
      const int mark =
          std::max(0, (n == 3 && i == 0 ? 99 : score) + report - 20 * std::min(3, late - spent));
      weighted[i] += kWeights[n] * mark;
      rows[i] += fmt::format("{},", mark);
    }
    grade_lab(name, files);
    put_sheet(name + ".csv", sheet);
  }
  std::string expected;
  for (int i = 0; i < kStudents; ++i) {
    const auto hundredths = weighted[i] / 2;
    expected += fmt::format("{}{};", rows[i], hundredths / 100.0);
  }
  EXPECT_EQ(run(policy), expected);
}

}  // namespace
}  // namespace gpulab::classroom
