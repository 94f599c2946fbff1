// Points follow the lesson.
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using judge::Category;
using testing::AllOf;
using testing::HasSubstr;

Answer untiled() { return Answer("solutions/05-tiled/stages/plain.cu"); }

TEST(Rubric, SpeedAndLesserTechniquesWaitForTheLesson) {
  const Grading& plain = check(untiled());

  EXPECT_EQ(plain.share(Category::correctness), 1) << plain.terminal;
  EXPECT_EQ(plain.score(), judge::points(plain.result, Category::correctness).score);
  EXPECT_LE(plain.score(), 40);
  EXPECT_THAT(plain.terminal,
              AllOf(HasSubstr("needs \"loads are shared\" first"), HasSubstr("time: ")));
}

TEST(Rubric, FewLoadsAreNotTheLessonUnlessThreadsShareThem) {
  const Answer in_registers =
      Answer()
          .declaring(R"(
        __global__ void patches(const float* a, const float* b, float* c, int n, int k) {
          const int top = blockIdx.y * 8, left = blockIdx.x * 256 + threadIdx.x;
          float sums[64] = {};
          for (int i = 0; i < k; ++i) {
            #pragma unroll
            for (int p = 0; p < 64; ++p) sums[p] += a[(top + p / 8) * k + i] * b[i * n + left + p % 8 * 32];
          }
          #pragma unroll
          for (int p = 0; p < 64; ++p) c[(top + p / 8) * n + left + p % 8 * 32] = sums[p];
        })")
          .before_launch(
              "if (m == 1024 && n == 1024) return patches<<<dim3(4, 128), 32>>>(a, b, c, n, k);");

  EXPECT_THAT(check(in_registers).terminal, HasSubstr("threads get 0 from each other"));
  EXPECT_LE(check(in_registers).score(), 40);
}

// It has no solution's source, and only that version's figures of it.
const std::filesystem::path& old_handout() {
  static const TempFolder kCourse = [] {
    using enum std::filesystem::copy_options;
    TempFolder course;
    const std::filesystem::path lab = course / "labs/05-tiled";
    make_folders(lab);
    copy(data_file("labs/05-tiled"), lab);
    copy(data_file("tests/verdicts/handout-0.1.0"), lab, overwrite_existing | recursive);
    write_file(course / "course.toml", "format = 1\nname = \"Old\"\n");
    return course;
  }();
  return kCourse.path();
}

TEST(Hint, FollowsTheCauseOfTheLostTimeInAHandout) {
  const std::filesystem::path file = "solutions/05-tiled/mistakes/bank_conflicts.cu";
  // Its made-up reference is slower than any answer.
  const std::filesystem::path figures = old_handout() / "labs/05-tiled/reference.json";
  const std::string as_made_up = read_file(figures);
  write_file(figures, replace_all(as_made_up, "_ms\": 1.0", "_ms\": 0.03"));

  const Captured hint =
      run_command(gpulab_command({"hint", "tiled", data_folder() / file}, old_handout()));
  write_file(figures, as_made_up);

  EXPECT_THAT(hint.out, HasSubstr("most time is lost: each warp's load of `bs` on line " +
                                  std::to_string(Answer(file).line_of("bs[x][i]"))));
}

TEST(Rubric, AHandoutFromVersion010KeepsItsPoints) {
  const Grading checked = report_of(gpulab_command(
      {"check", "tiled", data_file("solutions/05-tiled/stages/plain.cu"), "--device", "sim"},
      old_handout()));

  EXPECT_EQ(checked.score(), 85) << checked.terminal;
}

TEST(Promise, TestsThatNeedAGpuAreNamedWhenThereIsNone) {
  EXPECT_THAT(honest_twins_grade().terminal, HasSubstr("for want of a GPU: Large.Ragged"));
}

TEST(Warning, NamesTodaysCallForOneThatCudaHasRemoved) {
  const Answer old = honest_twin();

  const Grading& warned = honest_twins_grade();

  EXPECT_THAT(warned, Passes());
  EXPECT_TRUE(warned.finds("removed-api", old.line_of("__shfl_xor")));
  EXPECT_THAT(warned.terminal, HasSubstr("help: use `__shfl_xor_sync`"));
  if (!warned.result.cuda_version.starts_with("13.")) return;  // CUDA 12 still has the other
  EXPECT_TRUE(warned.finds("removed-api", old.line_of("cudaThreadSynchronize")));
  EXPECT_THAT(warned.terminal, AllOf(HasSubstr("warning[removed-api]"),
                                     HasSubstr("help: use `cudaDeviceSynchronize`")));
}

TEST(Warning, SpillsAreShown) {
  EXPECT_THAT(check(wasteful(), {"--verbose"}).terminal,
              AllOf(HasSubstr("note[spills]"), HasSubstr("bytes of spills a thread")));
}

}  // namespace
}  // namespace gpulab::verdicts
