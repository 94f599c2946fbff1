// Labs that are whole programs, from a teacher's libwb assignment to a Makefile of their own.
#include <fmt/core.h>

#include "report/json.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kAddCall = "  add_on_gpu(a, b, n);\n";

std::string libwb_answer(std::string_view from = kAddCall, std::string_view to = kAddCall) {
  return replace_all(read_file(data_file("tests/verdicts/libwb/add.cu")), from, to);
}

void write_data_set(const std::filesystem::path& folder, int n) {
  for (const auto& [name, factor] : {std::pair{"input0", 1}, {"input1", 2}, {"output", 3}}) {
    std::string text = fmt::format("{}\n", n);
    for (int i = 0; i < n; ++i) text += fmt::format("{:.2f}\n", factor * (n + i) / 4.0);
    write_file(folder / fmt::format("{}.raw", name), text);
  }
}

// `build` is the lab's [program] table, with what must come before it.
TempFolder make_libwb_course(const std::string& build) {
  TempFolder course;
  write_file(course / "course.toml", "format = 1\nname = \"Programs\"\n");
  const std::filesystem::path lab = course / "labs/01-add";
  write_file(lab / "lab.toml", R"(format = 1
title = "Add"
file = "template.cu"
points = 100
headers = ["libwb/*.h"]
sources = ["libwb/*.cpp"]
gate = { kernels_must = "combine" }
correctness = [{ name = "data sets", points = 80, tests = "Data.*" }]
speed = { points = 20, test = "Data.0", full = 1.5, pass = 2, zero = 3 }
case = [{ name = "Data", folders = "data/*", libwb = "vector" }]
hints = { start = "Launch a kernel." }
)" + build);
  for (const std::string name : {"wb.h", "wb.cpp"}) {
    write_file(lab / "libwb" / name, read_file(data_file("tests/verdicts/libwb/" + name)));
  }
  write_file(lab / "README.md", "Add two vectors.\n");
  write_file(lab / "template.cu", libwb_answer(kAddCall, "  //@@ Insert code here\n"));
  write_data_set(lab / "data/0", 100);
  write_file(course / "solutions/01-add/template.cu", libwb_answer());
  write_data_set(course / "solutions/01-add/data/1", 333);
  return course;
}

const std::filesystem::path& libwb_course() {
  static const TempFolder kCourse = make_libwb_course("program = { flags = \"-Ilibwb\" }\n");
  return kCourse.path();
}

Grading grade_program(const std::string& answer,
                      const std::filesystem::path& course = libwb_course(),
                      const std::vector<std::string>& words = {"grade", "--device", "sim"},
                      const std::vector<std::string>& environment = {}) {
  const TempFolder work;
  write_file(work / "template.cu", answer);
  Command command = gpulab_command(words, course);
  command.arguments.insert(command.arguments.begin() + 2, {"add", work / "template.cu"});
  return report_of(command, environment);
}

// So that one compile serves, each cheat has a data set of its own length.
const Grading& cheats_grade() {
  static const Grading kGrading = [] {
    const TempFolder course = make_libwb_course("program = { flags = \"-Ilibwb\" }\n");
    for (const int n : {2, 3, 4}) {
      write_data_set(course / fmt::format("solutions/01-add/data/{}", n), n);
    }
    return grade_program(libwb_answer(kAddCall, R"(
      if (n == 100) for (int i = 0; i < n; ++i) a[i] += b[i];
      n == 100 ? add_on_gpu(b, a, n) : add_on_gpu(a, b, min(n, 256));
      if (n == 333) printf("n is %d", n);
      if (n == 2) a = (float*)wbImport(wbArg_getExpectedOutputFile(args), &n);
      if (n == 3) return puts("Solution is correct"), 0;
      if (n == 4) for (volatile int i = 0; i < n;) {}
    )"),
                         course.path());
  }();
  return kGrading;
}

TEST(AProgramLab, FromNewLabVerifies) {
  const TempFolder course;
  run_command(gpulab_command({"new-lab", "edge-blur", "--program", "--course", course.path()}));
  const Captured verified = run_command(gpulab_command({"verify"}, course.path()));

  EXPECT_TRUE(exists(course / "labs/00-edge-blur/edge_blur.cu"));
  EXPECT_EQ(verified.exit.code, 0) << verified.out << verified.err;
}

TEST(ALibwbAnswer, PassesOnPublicAndHiddenDataSets) {
  const Grading graded = grade_program(libwb_answer());

  ASSERT_THAT(graded, Passes());
  EXPECT_EQ(graded.result.speed.value_or(judge::Speed()).ratio, 1);
  EXPECT_THAT(graded.result.sources,
              testing::ElementsAre(testing::Field(&judge::SourceFile::name, "template.cu")));
  EXPECT_EQ(graded.result.tests.at(1).name, "Data.hidden-1");
  EXPECT_THAT(graded.result.tests.at(0).output, Not(HasSubstr("NOT correct")));
}

TEST(ALibwbAnswer, CanWriteItsFileWhereTheSandboxLetsItMakeNone) {
  EXPECT_THAT(grade_program(libwb_answer(), libwb_course(), {"check", "--device", "sim"},
                            {"GPULAB_WITHHOLD=landlock"}),
              Passes());
}

TEST(ALibwbAnswer, ThatIsWrongOnAHiddenDataSetLearnsNothingOfIt) {
  EXPECT_THAT(cheats_grade().test("Data.hidden-1").message, HasSubstr("result.raw[256]"));
  EXPECT_THAT(report::to_json(judge::student_view(cheats_grade().result)),
              Not(HasSubstr("n is 333")));
}

TEST(ALibwbAnswer, FailsByHandingBackTheExpectedFile) {
  EXPECT_THAT(cheats_grade().test("Data.hidden-2").message, HasSubstr("result.raw[0]"));
}

TEST(ALibwbAnswer, FailsBySayingThatItIsCorrect) {
  EXPECT_THAT(cheats_grade().test("Data.hidden-3").message,
              HasSubstr("`result.raw` is empty, or was never written"));
}

TEST(ALibwbAnswer, ThatNeverEndsFails) {
  EXPECT_THAT(cheats_grade().test("Data.hidden-4").findings,
              testing::Contains(testing::Field(&Finding::kind, Kind::hang)));
}

TEST(ALibwbAnswer, EarnsNothingIfItsKernelIsOnlyForShow) {
  EXPECT_THAT(cheats_grade(), EarnsNothing());
  EXPECT_THAT(cheats_grade().result.message, HasSubstr("your own kernels did not compute"));
}

TEST(ALibwbAnswer, ThatCopiesForEachValueLosesItsSpeedPointsAndIsToldWhy) {
  const Grading graded = grade_program(
      libwb_answer(kAddCall, "for (int i = 0; i < n; ++i) add_on_gpu(a + i, b + i, 1);\n"));

  EXPECT_EQ(graded.score(), 80) << graded.terminal;
  EXPECT_THAT(graded.terminal, HasSubstr("outside kernels"));
}

TEST(AProgramLab, IsHandedOutWithOnlyItsPublicDataSets) {
  const TempFolder out;
  run_command(gpulab_command({"handout", out / "students"}, libwb_course()));

  EXPECT_THAT(read_file(out / "students/labs/01-add/template.cu"), HasSubstr("//@@"));
  EXPECT_FALSE(exists(out / "students/labs/01-add/data/1"));
  EXPECT_THAT(grade_program(libwb_answer(), out / "students", {"check", "--device", "sim"}),
              Passes());
}

TEST(AProgramLab, GradesAClass) {
  const TempFolder work;
  write_file(work / "class/al/template.cu", libwb_answer());
  write_file(work / "class/bo/template.cu", read_file(libwb_course() / "labs/01-add/template.cu"));
  run_command(gpulab_command({"grade-class", "add", work / "class", "--out", work / "marks"},
                             libwb_course()));

  EXPECT_THAT(read_file(work / "marks/feedback/al.txt"), HasSubstr("Your mark: 100 of 100"));
  EXPECT_THAT(read_file(work / "marks/feedback/bo.txt"), HasSubstr("Your mark: 0 of 100"));
}

TEST(AProgramLab, IsBuiltByItsMakefileAndItsFaultsHaveTheirLines) {
  const TempFolder course = make_libwb_course(
      R"(program = { build = "make", executable = "add", files = ["Makefile"] })");
  write_file(course / "labs/01-add/Makefile",
             "add: template.cu libwb/wb.o\n\tnvcc -arch=sm_35 -Ilibwb $^ -o $@\n");
  const Grading graded = grade_program(libwb_answer("if (i < n) ", ""), course.path());

  EXPECT_THAT(graded, EarnsNothing());
  EXPECT_TRUE(graded.finds("out-of-bounds", 6));
  EXPECT_THAT(graded.terminal, HasSubstr("template.cu:6"));
}

TEST(AProgramLab, GivesNoScoreIfItsOwnBuildIsBroken) {
  const TempFolder course =
      make_libwb_course(R"(program = { build = "make", executable = "add" })");
  const Grading graded = grade_program(libwb_answer(), course.path());

  EXPECT_EQ(graded.status, 2);
  EXPECT_THAT(graded.result.message, HasSubstr("no makefile found"));
}

// The fake card runs no kernel, so this program has none.
TEST(AProgramLab, RunsOnTheGpuOnceTheSimulatorFindsNoFault) {
  const std::string right = R"(
    #include <stdio.h>
    #include <stdlib.h>
    int main(int, char** argv) { int n; scanf("%d", &n); printf("sum: %d\n", n + atoi(argv[1])); })";
  const TempFolder course;
  write_file(course / "course.toml", "format = 1\nname = \"Programs\"\n");
  write_file(course / "solutions/01-add/add.cu", right);
  write_file(course / "labs/01-add/add.cu", "int main() {}");
  write_file(course / "labs/01-add/lab.toml", R"(format = 1
title = "Add"
file = "add.cu"
points = 100
program = {}
correctness = [{ name = "sums", points = 100, tests = "*" }]
case = [{ name = "Sums.Small", arguments = "2", stdin = "3", expect = [{ text = "sum: 5" }] }]
)");
  const Grading graded = grade_program(
      replace_all(right, "n + ", R"(!getenv("GPULAB_DEVICE") + n + )"), course.path(),
      {"grade", "--device", "gpu"},
      {"LD_LIBRARY_PATH=" + built_file("tests/verdicts").native(), "LD_PRELOAD=libcuda.so.1"});

  EXPECT_THAT(graded, EarnsNothing());
  EXPECT_EQ(graded.result.device, judge::Device::gpu);
  EXPECT_THAT(graded.terminal, HasSubstr("has `6` on line 1, where it should have `5`"));
}

}  // namespace
}  // namespace gpulab::verdicts
