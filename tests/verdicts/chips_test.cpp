// A course for another card than the H100.
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// As release 0.1.0 let a course name its card.
const std::filesystem::path& t4_course() {
  static const TempFolder kCourse = [] {
    TempFolder course;
    write_file(course / "course.toml",
               "format = 1\nname = \"T4\"\n[marks]\ndevice = \"gpu\"\ngpu = \"Tesla T4\"\n");
    for (const char* part : {"labs", "solutions"}) {
      std::filesystem::create_directory_symlink(course_folder() / part, course / part);
    }
    return course;
  }();
  return kCourse.path();
}

Grading check_in_t4_course(const Answer& answer) {
  return run_gpulab({"check", "--device", "sim"}, answer,
                    {"GPULAB_COURSE=" + t4_course().string()});
}

TEST(ForAT4, AnInstructionOfALaterCardIsRefusedWithAWayRoundIt) {
  const Answer answer = Answer()
                            .replacing("total = 0;", "total = __reduce_add_sync(~0U, 0);")
                            .before_launch("\n#ifdef __CUDA_ARCH__\ntypo();\n#endif");

  const Grading checked = check_in_t4_course(answer);

  EXPECT_THAT(checked, EarnsNothing());
  EXPECT_TRUE(checked.finds("compile-error", answer.line_of("__reduce_add_sync")));
  EXPECT_THAT(checked.terminal, AllOf(HasSubstr("the T4 has no `__reduce_add_sync`"),
                                      HasSubstr("needs compute capability 8.0, and the T4 has 7.5"),
                                      HasSubstr("__shfl_xor_sync")));
  EXPECT_THAT(checked.result.findings.back().message,
              AllOf(HasSubstr("typo"), Not(HasSubstr("T4"))));
}

// Right only on a T4, and greedy for shared memory at one size that no test has.
Answer for_a_t4() {
  return Answer().instead_of_launch(R"(
      cudaDeviceProp card;
      cudaGetDeviceProperties(&card, 0);
      int blocks = 0;
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, multiply, 256, 0);
      if (m < 100 && (card.major != 7 || card.multiProcessorCount != 40 || blocks != 4)) return;
      const int bytes = m == 201 ? 128 << 10 : 0;
      if (bytes > 0) cudaFuncSetAttribute(multiply, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
      multiply<<<grid, block, bytes>>>(a, b, c, m, n, k);)");
}

TEST(ForAT4, MoreSharedMemoryThanItHasIsRefused) {
  const Answer answer = for_a_t4();

  const Grading& checked = check(answer, {"--chip", "t4", "--size", "m=201"});

  EXPECT_EQ(checked.status, 1);
  EXPECT_TRUE(checked.finds("bad-launch", answer.line_of("multiply<<<")));
  EXPECT_THAT(checked.result.findings,
              testing::Contains(AllOf(
                  testing::Field(&Finding::message, HasSubstr("on the T4 can have only 64 KB")),
                  testing::Field(&Finding::help, HasSubstr("use smaller tiles")))));
}

TEST(ForAT4, AnAnswerSeesThatCardAndIsTimedAsOnAnH100) {
  const Grading& checked = check(for_a_t4(), {"--chip", "t4"});

  ASSERT_THAT(checked, Passes());
  EXPECT_EQ(checked.result.device_name, "simulated T4");
  EXPECT_THAT(checked.result.notes, testing::Contains(HasSubstr("times are the H100's")));
  const judge::Speed on_h100 = check(Answer()).result.speed.value();
  EXPECT_NEAR(checked.result.speed->ratio, on_h100.ratio, on_h100.ratio / 20);
}

TEST(ForAT4, ALabThatItCannotRunIsNobodysFault) {
  const Captured run =
      run_command(gpulab_command({"check", "tensor-cores", "--chip", "T4"}, data_folder()));

  EXPECT_EQ(run.exit.code, 2);
  EXPECT_THAT(run.out, HasSubstr("needs compute capability 8.0, and the T4 has 7.5"));
}

}  // namespace
}  // namespace gpulab::verdicts
