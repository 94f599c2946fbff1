// The lab in kit-course/, which has two speed cases and no gate, supplies files, and calls
// functions that return values with buffers on both sides.
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class KitCourse : public testing::Test {
 protected:
  // One copy serves every test, so that its suite is compiled once.
  static const std::filesystem::path& staff() {
    static const TempFolder kFolder = [] {
      TempFolder folder;
      copy(data_file("tests/verdicts/kit-course"), folder.path(),
           std::filesystem::copy_options::recursive);
      return folder;
    }();
    return kFolder.path();
  }

  static std::string solution() { return read_file(staff() / "solutions/keep/keep.cu"); }

  static Captured run(const std::vector<std::string>& arguments,
                      const std::filesystem::path& course = staff()) {
    return run_command(gpulab_command(arguments, course));
  }

  // Until the test ends.
  void replace(const std::string& name, const std::string& text) {
    originals_.try_emplace(staff() / name, read_file(staff() / name));
    write_file(staff() / name, text);
  }

  void TearDown() override {
    for (const auto& [file, text] : originals_) write_file(file, text);
  }

  TempFolder work_;

 private:
  std::map<std::filesystem::path, std::string> originals_;
};

TEST_F(KitCourse, Verifies) {
  const Captured verified = run({"verify"});

  EXPECT_EQ(verified.exit.code, 0) << verified.out << verified.err;
  EXPECT_THAT(verified.out,
              AllOf(HasSubstr("fastest.cu is right"), HasSubstr("answers.md answers")));
}

TEST_F(KitCourse, VerifyNoticesAWrongFastestAndAQuestionWithNoAnswer) {
  replace("solutions/keep/fastest/fastest.cu", read_file(staff() / "labs/keep/keep.cu"));
  replace("solutions/keep/answers.md", "Nobody knows.\n");

  EXPECT_THAT(run({"verify"}).out,
              AllOf(ContainsRegex("FAIL .*fastest.cu"), HasSubstr("question 1 has no answer")));
}

TEST_F(KitCourse, AHandoutTimesEachCaseAndSuppliesTheLabsFiles) {
  ASSERT_EQ(run({"handout", work_ / "students"}).exit.code, 0);
  const std::string slow = staff() / "solutions/keep/mistakes/slow.cu";

  EXPECT_THAT(run({"check", "keep", slow, "--device=sim"}, work_ / "students").out,
              AllOf(ContainsRegex("few kept +20/20"), ContainsRegex("all kept +0/20"),
                    HasSubstr("in \"few kept\""), HasSubstr("80/100")));
  EXPECT_FALSE(exists(work_ / "students/solutions"));
}

TEST_F(KitCourse, AStudentsCopiesOfTheLabsFilesAreReplaced) {
  write_file(work_ / "keep.cu", solution());
  write_file(work_ / "block.cuh", "constexpr int kBlock = 4096;\n");
  write_file(work_ / "limit.c", "long limit_on_file(void) { return 0; }\n");

  EXPECT_THAT(run({"check", "keep", work_.path(), "--device=sim"}).out, HasSubstr("100/100"));
}

TEST_F(KitCourse, AReturnedTypeThatTheTestDoesNotExpectIsNamed) {
  for (const char* name : {"labs/keep/keep.h", "solutions/keep/keep.cu"}) {
    replace(name, replace_all(read_file(staff() / name), "int keep(", "unsigned long keep("));
  }

  EXPECT_THAT(run({"check", "keep", staff() / "solutions/keep/keep.cu", "--size", "n=3"}).out,
              HasSubstr("`keep` is declared to return an unsigned integer of 8 bytes, and the test "
                        "asks for a signed integer of 4 bytes"));
}

TEST_F(KitCourse, ACardMeasuresEachCase) {
  const auto on_the_card = [](const std::string& milliseconds) {
    return "#include \"fake_runtime.h\"\n" + replace_all(solution(), "  cudaMemset(", R"(
               if (fake_card::is_in_use()) {
                 int kept = 0;
                 for (int i = 0; i < n; ++i) if (x[i] < *limit) y[kept++] = x[i];
                 fake_card::spend_milliseconds()" + milliseconds + R"();
                 return kept;
               }
               cudaMemset()");
  };
  for (const std::string header : {"fake_card.h", "fake_runtime.h"}) {
    write_file(staff() / "labs/keep" / header, read_file(data_file("tests/verdicts/" + header)));
  }
  write_file(work_ / "keep.cu", on_the_card("kept > 0 ? 3 : 1"));
  replace("solutions/keep/keep.cu", on_the_card("1"));

  const Grading checked = report_of(
      gpulab_command({"check", "keep", work_ / "keep.cu", "--device=gpu"}, staff()),
      {"LD_LIBRARY_PATH=" + built_file("tests/verdicts").native(), "LD_PRELOAD=libcuda.so.1"});

  const judge::Result& result = checked.result;
  ASSERT_EQ(result.speed_cases.size(), 2) << checked.terminal;
  EXPECT_TRUE(result.speed_cases[0].measured && result.speed_cases[1].measured);
  EXPECT_DOUBLE_EQ(result.speed_cases[0].ratio, 1);
  EXPECT_DOUBLE_EQ(result.speed.value_or(judge::Speed()).ratio, 3);
  EXPECT_EQ(judge::points(result).score, 80);
}

}  // namespace
}  // namespace gpulab::verdicts
