#include "support/process.h"

#include <gmock/gmock.h>

#include <atomic>
#include <csignal>

#include "support/errors.h"
#include "support/files.h"
#include "support/parallel.h"

namespace gpulab {
namespace {

TEST(Process, CapturesBothStreamsAndTheStatus) {
  const Captured result = run_command({.arguments = {"sh", "-c", "echo $WORD; pwd >&2; exit 3"},
                                       .folder = "/",
                                       .environment = {"WORD=hello"}});

  EXPECT_EQ(result.out, "hello\n");
  EXPECT_EQ(result.err, "/\n");
  EXPECT_EQ(result.exit.describe(), "exit status 3");
}

TEST(Process, PassesDescriptorsThatSwapNumbers) {
  const Descriptor a = memory_file();
  const Descriptor b = memory_file();

  run_command({.arguments = {"sh", "-c", "echo to b >/dev/fd/" + std::to_string(a.get())},
               .descriptors = {{a.get(), b.get()}, {b.get(), a.get()}}});

  EXPECT_EQ(read_from_start(b.get()), "to b\n");
}

TEST(Process, AProgramThatCannotStartIsAFailure) {
  EXPECT_THROW(run_command({.arguments = {"no-such-program"}}), Failure);
  EXPECT_THROW(run_command({.arguments = {"/etc/passwd"}}), Failure);
}

TEST(Process, IsKilledWhenDropped) {
  const int pid = Process({.arguments = {"sleep", "100"}}).pid();

  EXPECT_NE(kill(pid, 0), 0);
}

TEST(Parallel, VisitsEveryIndexOnce) {
  std::vector<std::atomic<int>> visits(1000);

  parallel_for(visits.size(), [&](std::size_t i) { ++visits[i]; }, 4);

  for (const auto& count : visits) ASSERT_EQ(count, 1);
}

TEST(Parallel, RethrowsTheEarliestError) {
  const auto fail_from_five = [](std::size_t i) {
    if (i >= 5) throw Failure(std::to_string(i));
  };

  EXPECT_THAT([&] { parallel_for(100, fail_from_five, 4); }, testing::ThrowsMessage<Failure>("5"));
}

TEST(Parallel, FindsTheTightestQuotaOfEitherCgroupVersion) {
  const TempFolder root;
  write_file(root / "cpu.max", "max 100000\n");
  write_file(root / "a/cpu.max", "50000 100000\n");
  write_file(root / "a/b/cpu.max", "200000 100000\n");
  write_file(root / "old/cpu.cfs_quota_us", "300000\n");
  write_file(root / "old/cpu.cfs_period_us", "100000\n");

  EXPECT_EQ(cgroup_quota(root.path(), "/"), std::nullopt);
  EXPECT_EQ(cgroup_quota(root.path(), "/a/b"), 0.5);
  EXPECT_EQ(cgroup_quota(root.path(), "/old"), 3);
}

}  // namespace
}  // namespace gpulab
