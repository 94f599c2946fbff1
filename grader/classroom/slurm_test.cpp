#include "classroom/slurm.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <list>
#include <thread>

#include "classroom/class_test.h"
#include "classroom/small_course_test.h"
#include "support/errors.h"
#include "support/process.h"

namespace gpulab::classroom {
namespace {

constexpr int kMaxArraySize = 3;

std::string first_line_of(const std::vector<std::string>& command) {
  const std::string out = run_command({.arguments = command}).out;
  return out.substr(0, out.find('\n'));
}

int free_loopback_port() {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener.get(), generic, size) != 0 ||
      getsockname(listener.get(), generic, &size) != 0) {
    throw system_failure("cannot find a free port");
  }
  return ntohs(address.sin_port);
}

template <typename Condition>
bool comes_true(Condition holds) {
  for (int tries = 0; tries < 600; ++tries) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return false;
}

// A real cluster of one node, with its own key, ports and files. It ends with this object.
class OneNodeSlurm {
 public:
  OneNodeSlurm() {
    const std::string at = folder_.path();
    write_scratch_file(folder_ / "slurm.conf", configuration());
    write_scratch_file(folder_ / "cgroup.conf", "CgroupPlugin=cgroup/v1\n");  // touches nothing
    setenv("SLURM_CONF", (folder_ / "slurm.conf").c_str(), 1);
    run_command({.arguments = {"/usr/sbin/mungekey", "--create", "--keyfile=" + at + "/key"}});
    start({"/usr/sbin/munged", "--foreground", "--force", "--key-file=" + at + "/key",
           "--socket=" + at + "/munge", "--pid-file=" + at + "/munge.pid",
           "--seed-file=" + at + "/seed"});
    comes_true([&] { return std::filesystem::exists(folder_ / "munge"); });
    start({"/usr/sbin/slurmctld", "-D"});
    start({"/usr/sbin/slurmd", "-D", "-N", "node"});
  }

  ~OneNodeSlurm() {
    for (Process& daemon : daemons_) {
      daemon.send_signal(SIGTERM);
      comes_true([&] { return daemon.try_wait().has_value(); });
    }
    unsetenv("SLURM_CONF");
  }

  static bool is_idle() { return first_line_of({"sinfo", "--noheader", "--format=%t"}) == "idle"; }
  std::string log() const { return read_file(folder_ / "log"); }

 private:
  std::string configuration() const {
    return fmt::format(R"(ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={at}/munge
StateSaveLocation={at}/state
SlurmdSpoolDir={at}/spool
SlurmctldPidFile={at}/controller.pid
SlurmdPidFile={at}/node.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
MaxArraySize={size}
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=marking Nodes=ALL State=UP
)",
                       fmt::arg("host", first_line_of({"hostname", "-s"})),
                       fmt::arg("controller", free_loopback_port()),
                       fmt::arg("node", free_loopback_port()),
                       fmt::arg("user", getpwuid(getuid())->pw_name),
                       fmt::arg("at", folder_.path().string()), fmt::arg("size", kMaxArraySize));
  }

  void start(const std::vector<std::string>& command) {
    const Descriptor log = open_file(folder_ / "log", O_WRONLY | O_CREAT | O_APPEND);
    daemons_.emplace_front(
        Command{.arguments = command,
                .descriptors = {{log.get(), STDOUT_FILENO}, {log.get(), STDERR_FILENO}}});
  }

  TempFolder folder_;
  std::list<Process> daemons_;  // the last to start first
};

const OneNodeSlurm& shared_cluster() {
  static const OneNodeSlurm cluster;
  return cluster;
}

template <typename Fixture>
class WithSlurm : public Fixture {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists("/usr/sbin/slurmctld")) {
      GTEST_SKIP() << "Slurm is not installed; Debian's package is slurm-wlm";
    }
    if (getpwuid(getuid()) == nullptr) GTEST_SKIP() << "Slurm needs a user who has a name";
    // The daemons listen wherever the machine's name leads.
    const std::string name = first_line_of({"hostname"});
    if (!first_line_of({"getent", "ahostsv4", name}).starts_with("127.")) {
      GTEST_SKIP() << "Slurm cannot be kept to loopback, as `" << name << "` leads elsewhere";
    }
    Fixture::SetUp();
    const OneNodeSlurm& cluster = shared_cluster();
    ASSERT_TRUE(comes_true(OneNodeSlurm::is_idle)) << cluster.log();
  }
};

// The cluster has no default partition, so nothing runs unless this is passed on.
constexpr const char* kPartition = "--partition=marking";

class OnSlurm : public WithSlurm<ClassFixture> {
 protected:
  SlurmRunner runner_{folder_ / "out/store/slurm", {kPartition}};
};

using OnSlurmCommand = WithSlurm<SmallCourse>;

TEST_F(OnSlurmCommand, GivesTheScoresThatThisMachineGives) {
  hand_in_a_class();

  const Captured run = gpulab(
      {"grade-class", "scale", "../class", "--out=../here", "--slurm", "-j2", "--", kPartition});
  // With the lab's copy at the same path, its tests are compiled only once.
  std::filesystem::rename(folder_ / "here", folder_ / "there");
  gpulab({"grade-class", "scale", "../class", "--out=../here"});

  ASSERT_TRUE(run.exit.ok()) << run.err;
  EXPECT_THAT(list_files(folder_ / "there/store/slurm"), testing::SizeIs(3));  // a script, two logs
  for (const char* file : {"gradebook.csv", "scores.csv", "feedback/wrong.txt"}) {
    EXPECT_EQ(read_file(folder_ / "there" / file), read_file(folder_ / "here" / file));
  }
}

TEST_F(OnSlurm, GivesTheSameGradebookForAClassLargerThanAnArrayThoughATaskIsKilled) {
  const int students = 2 * kMaxArraySize + 1;
  for (int i = 0; i < students; ++i) hand_in(std::to_string(i) + "/answer.cu", result_scoring(i));
  const std::string once = shell_quote((folder_ / "killed").string());
  write_scratch_file(
      options_.input / "4/first.sh",
      "if mkdir " + once +
          "; then scancel ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID; exec sleep 30; fi");

  grade_with(runner_);

  EXPECT_EQ(gradings(), students + 1);
  LocalRunner here(2);
  EXPECT_EQ(output("gradebook.csv"), read_file(grade_with(here, "local").gradebook));
  EXPECT_THAT(output("gradebook.csv"), testing::HasSubstr("\n4,,4,4,,4\n"));
}

TEST_F(OnSlurm, WaitsForTheTasksOfAKilledRunAndDoesNotRepeatThem) {
  hand_in("al/answer.cu", result_scoring(50));
  write_scratch_file(options_.input / "al/first.sh", "sleep 2");
  const auto die_once_submitted = [polls = 0](std::size_t, std::size_t) mutable {
    if (++polls == 2) _exit(0);
  };
  EXPECT_EXIT(
      grade_class(lab_, options_, grader_, Store(folder_ / "out"), runner_, die_once_submitted),
      testing::ExitedWithCode(0), "");

  EXPECT_EQ(grade_with(runner_).summary.marks.at(0).value, 50);
  EXPECT_EQ(gradings(), 1);
}

// Stand-ins for Slurm's commands. A job on the cluster `far` runs when that cluster is asked for
// its queue the second time.
class OnAnotherCluster : public ClassFixture {
 protected:
  void SetUp() override {
    ClassFixture::SetUp();
    stand_in("scontrol", "echo MaxArraySize = 10");
    stand_in("sbatch", R"(for script; do :; done
cp "$script" job && echo >> submitted && echo '7;far')");
    stand_in("squeue", R"([ "$1" = --clusters=far ] || exit 0
echo 'CLUSTER: far'
if [ -e running ]; then SLURM_ARRAY_TASK_ID=0 sh running; rm running; fi
if [ -e job ]; then mv job running; echo None; fi)");
    setenv("PATH", (folder_.path().string() + ":" + path_).c_str(), 1);
    hand_in("al/answer.cu", result_scoring(50));
  }
  void TearDown() override { setenv("PATH", path_.c_str(), 1); }

  void stand_in(const std::string& name, const std::string& script) {
    write_file(folder_ / name, "#!/bin/sh\ncd \"${0%/*}\"\n" + script + "\n",
               std::filesystem::perms::owner_all);
  }

  const std::string path_ = environment_variable("PATH");
};

TEST_F(OnAnotherCluster, TheClassIsSubmittedOnceHoweverTheClusterIsChosen) {
  const std::vector<std::vector<std::string>> choices = {{"--clusters=far"}, {"-M", "far"}, {}};
  for (std::size_t i = 0; i < choices.size(); ++i) {
    SlurmRunner runner(folder_ / "slurm", choices[i]);
    EXPECT_EQ(grade_with(runner, std::to_string(i)).summary.marks.at(0).value, 50);
    EXPECT_EQ(read_file(folder_ / "submitted").size(), i + 1);
  }
}

TEST(Slurm, KeepsArraysWithinBothOfTheClustersLimits) {
  EXPECT_EQ(largest_array("MaxArraySize = 1001\nMaxJobCount = 9\n"), 1001);
  EXPECT_EQ(largest_array("MaxArraySize = 1001\nSchedulerParameters = a,max_array_tasks=50\n"), 50);
  EXPECT_THROW(largest_array("MaxArraySize = 0\n"), Failure);
}

}  // namespace
}  // namespace gpulab::classroom
