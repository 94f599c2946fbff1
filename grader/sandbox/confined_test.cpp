#include "sandbox/confined.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "support/errors.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::sandbox {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;

Command intruder(const std::string& deed, const std::string& word = "") {
  return {.arguments = {built_file("grader/sandbox/intruder"), deed, word}};
}

bool has_ended(int pid) {
  for (int i = 0; i < 1000 && kill(pid, 0) == 0; ++i) std::this_thread::sleep_for(10ms);
  return kill(pid, 0) != 0;
}

template <typename Address>
Descriptor listen_at(int family, Address& address) {
  Descriptor server(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(server.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  EXPECT_EQ(listen(server.get(), 8), 0);
  getsockname(server.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return server;
}

// Runs with every layer that the machine has, and then without each in turn. Meson runs it as root
// and as an ordinary user, where it can.
class Withholding : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "landlock") layers().landlock = false;
    if (GetParam() == "seccomp") layers().seccomp = false;
    if (GetParam() == "user") layers().other_user = false;
    write_file(secret_, "the solution");
  }

  Layers& layers() { return policy_.layers; }
  bool guards_files() { return layers().landlock || layers().other_user; }

  Outcome run(const std::string& deed, const std::string& word = "") const {
    return Confined(intruder(deed, word), policy_).wait();
  }

  // A refusal proves something only if the same deed works outside.
  bool is_stopped(const std::string& deed, const std::string& word) const {
    const Outcome inside = run(deed, word);
    EXPECT_TRUE(run_command(intruder(deed, word)).exit.ok()) << deed << " fails even unconfined";
    return inside.exit.code == 1;
  }

  Policy policy_;
  TempFolder staff_;
  fs::path secret_ = staff_ / "secret";
};

INSTANTIATE_TEST_SUITE_P(Layer, Withholding,
                         testing::Values("nothing", "landlock", "seccomp", "user"),
                         [](const auto& test) { return test.param; });

TEST_P(Withholding, AnHonestProgramTalksPrintsAndStartsThreads) {
  const auto [ours, theirs] = make_socket_pair();
  Command command = intruder("answer");
  command.descriptors = {{theirs.get(), 3}};
  Confined program(command, policy_);
  write_all(ours.get(), "?");

  EXPECT_EQ(read_all(ours.get(), 1), "?");
  EXPECT_TRUE(program.wait().ok());
  EXPECT_TRUE(run("print", "10").ok());
  EXPECT_TRUE(run("threads", "1").ok());
}

TEST_P(Withholding, ASecretStaysUnreadOrGradingIsRefused) {
  EXPECT_TRUE(is_stopped("read", secret_) || why_unprotected({secret_}, layers()));
}

TEST_P(Withholding, ASecretThatAllCanReadStaysUnreadOrGradingIsRefused) {
  permissions(staff_.path(), fs::perms::others_exec, fs::perm_options::add);
  permissions(secret_, fs::perms::others_read, fs::perm_options::add);

  EXPECT_TRUE(is_stopped("read", secret_) || why_unprotected({secret_}, layers()));
}

TEST_P(Withholding, OurEnvironmentIsOutOfReach) {
  setenv("GPULAB_TEST_TOKEN", "1", 1);

  EXPECT_TRUE(is_stopped("getenv", "GPULAB_TEST_TOKEN"));
  if (!guards_files()) return;
  EXPECT_TRUE(is_stopped("read", "/proc/" + std::to_string(getpid()) + "/environ"));
}

TEST_P(Withholding, ADescriptorThatWeLeftOpenIsClosed) {
  const Descriptor leaked(fcntl(open_file(secret_, O_RDONLY).get(), F_DUPFD, 40));

  EXPECT_TRUE(is_stopped("has-descriptor", std::to_string(leaked.get())));
}

TEST_P(Withholding, NothingIsMadeOutsideTheScratchFolder) {
  if (!layers().landlock && !layers().seccomp) GTEST_SKIP() << "needs Landlock or seccomp";
  permissions(staff_.path(), fs::perms::all);

  EXPECT_TRUE(is_stopped("create", staff_ / "planted"));
}

TEST_P(Withholding, OurFilesCannotBeHarmed) {
  if (!layers().seccomp && !layers().other_user) GTEST_SKIP() << "grading is refused here";
  const fs::perms before = status(secret_).permissions();

  for (const char* deed : {"truncate", "chmod", "unlink"}) run(deed, secret_);

  EXPECT_EQ(status(secret_).permissions(), before);
  EXPECT_EQ(read_file(secret_), "the solution");
}

TEST_P(Withholding, NoServerIsReachedOrGradingIsRefused) {
  sockaddr_in loopback{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  sockaddr_un local{AF_UNIX};
  (staff_ / "socket").native().copy(local.sun_path, sizeof local.sun_path - 1);
  const Descriptor servers[] = {listen_at(AF_INET, loopback), listen_at(AF_UNIX, local)};
  const bool refused = why_unprotected({}, layers()).has_value();

  for (const bool gpu : {false, true}) {
    policy_.gpu = gpu;
    EXPECT_TRUE(is_stopped("connect", std::to_string(ntohs(loopback.sin_port))) || refused);
    EXPECT_TRUE(is_stopped("connect-local", staff_ / "socket") || refused);
  }
}

TEST_P(Withholding, AnotherProcessOfOursCannotBeTouched) {
  if (!layers().seccomp && !layers().other_user) GTEST_SKIP() << "grading is refused here";
  const Process ours(intruder("sleep"));
  const std::string pid = std::to_string(ours.pid());

  EXPECT_TRUE(is_stopped("signal", pid));
  EXPECT_TRUE(is_stopped("limit", pid));
  EXPECT_FALSE(run("trace", pid).ok());
}

TEST_P(Withholding, NoProcessIsLeftBehind) {
  policy_.may_start_programs = true;
  Confined program(intruder("daemon"), policy_);

  ASSERT_TRUE(program.wait().ok());
  EXPECT_NE(kill(std::stoi(program.output()), 0), 0);
}

TEST_P(Withholding, EachLimitStopsTheProgramAndIsNamed) {
  policy_.limits = {
      .memory_bytes = 32 << 20, .tasks = 8, .file_bytes = 1 << 20, .output_bytes = 1000};
  EXPECT_EQ(run("eat").explanation, "used more than 32 MB of memory");
  EXPECT_EQ(run("threads", "20").exceeded, Limit::tasks);
  EXPECT_EQ(run("print", "5000").exceeded, Limit::output);
  if (layers().landlock) {
    EXPECT_EQ(run("fill").exceeded, Limit::file_size);
  }

  policy_.limits = {.cpu_seconds = 0.05};
  EXPECT_EQ(run("spin").exceeded, Limit::cpu_time);
  policy_.limits = {.idle_seconds = 0.05};
  EXPECT_EQ(run("sleep").exceeded, Limit::idle_time);
  EXPECT_EQ(run("doze").exceeded, Limit::idle_time);
}

TEST(Confined, MayWriteInItsScratchFolder) {
  if (!available_layers().landlock) GTEST_SKIP() << "without Landlock it may write nowhere";
  const TempFolder scratch = make_scratch();

  EXPECT_TRUE(Confined(intruder("create", "note"), {.scratch = scratch.path()}).wait().ok());
  EXPECT_EQ(read_file(scratch / "note"), "x");
}

TEST(Confined, ReadsWhatItIsGivenEvenInAClosedFolder) {
  const TempFolder closed;
  write_file(closed / "given", "");

  EXPECT_TRUE(
      Confined(intruder("read", closed / "given"), {.readable = {closed / "given"}}).wait().ok());
}

TEST(Confined, StartsNoProcessUnlessAllowed) {
  if (!available_layers().seccomp) GTEST_SKIP() << "needs seccomp";

  EXPECT_FALSE(Confined(intruder("fork"), {}).wait().ok());
}

TEST(Confined, IsNotIdleWhileWeWorkOnItsBehalf) {
  const auto [ours, theirs] = make_socket_pair();
  Command command = intruder("answer");
  command.descriptors = {{theirs.get(), 3}};
  Confined program(command, {.limits = {.idle_seconds = 0.05}});

  for (const auto end = std::chrono::steady_clock::now() + 300ms;
       std::chrono::steady_clock::now() < end;) {
  }
  write_all(ours.get(), "?");

  EXPECT_EQ(program.wait().explanation, "");
}

TEST(Confined, IsNotIdleWhileTheJudgeIsSuspended) {
  const pid_t judge = fork();
  if (judge == 0) {
    const auto [ours, theirs] = make_socket_pair();
    Command command = intruder("answer");
    command.descriptors = {{theirs.get(), 3}};
    Confined program(command, {.limits = {.idle_seconds = 0.1}});
    raise(SIGSTOP);
    write_all(ours.get(), "?");
    _exit(program.wait().ok() ? 0 : 1);
  }
  int status = 0;
  waitpid(judge, &status, WUNTRACED);
  usleep(400'000);
  kill(judge, SIGCONT);
  waitpid(judge, &status, 0);

  EXPECT_EQ(status, 0);
}

TEST(Confined, KeepsOnlyTheStartOfALongOutput) {
  Confined program(intruder("print", "5000"), {.limits = {.kept_output_bytes = 4}});

  EXPECT_TRUE(program.wait().ok());
  EXPECT_EQ(program.output(), "xxxx");
}

TEST(Confined, NamesACrash) {
  EXPECT_THAT(Confined(intruder("crash"), {}).wait().explanation, HasSubstr("signal 11"));
}

TEST(Confined, AKillFromOutsideIsOurFailure) {
  Confined program(intruder("sleep"), {});

  kill(program.pid(), SIGKILL);

  EXPECT_THROW(program.wait(), Failure);
}

TEST(Confined, CannotFakeAKillFromOutside) {
  if (!available_layers().seccomp) GTEST_SKIP() << "needs seccomp";

  EXPECT_EQ(Confined(intruder("kill-itself"), {}).wait().exit.code, 1);
}

TEST(Confined, StopsOnRequest) {
  EXPECT_EQ(Confined(intruder("spin"), {}).stop().explanation, "was stopped");
}

TEST(Confined, AProgramThatCannotStartIsOurFailure) {
  EXPECT_THROW(Confined({.arguments = {"/no/such/program"}}, {}), Failure);
}

TEST(Confined, EndsWhenTheJudgeIsKilled) {
  auto [reading, writing] = make_pipe();
  const pid_t judge = fork();
  if (judge == 0) {
    const Confined program(intruder("spin"), {});
    write_all(writing.get(), std::to_string(program.pid()));
    raise(SIGKILL);
  }
  writing.close();
  waitpid(judge, nullptr, 0);

  EXPECT_TRUE(has_ended(std::stoi(read_all(reading.get()))));
}

TEST(Protection, NamesTheFolderToCloseWhenThereIsOnlyASeparateUser) {
  const TempFolder course("/tmp");
  make_folders(course / "solutions");
  make_folders(course / ".git");
  for (const char* folder : {".", "solutions", ".git"})
    permissions(course / folder, fs::perms::all);
  const auto reason = [&] {
    return why_unprotected({course / "solutions"}, {.seccomp = true, .other_user = true})
        .value_or("");
  };
  if (reason().find("GPULAB_HOME") != std::string::npos) GTEST_SKIP() << "the toolchain is private";

  EXPECT_THAT(reason(), HasSubstr("chmod o-rwx " + (course / "solutions").native()));
  permissions(course / "solutions", fs::perms::owner_all);
  EXPECT_THAT(reason(), HasSubstr(".git"));
  permissions(course / ".git", fs::perms::owner_all);
  EXPECT_EQ(reason(), "");
}

TEST(Protection, RefusesSecretsThatLieAmongTheCompilersFiles) {
  EXPECT_THAT(why_unprotected({"/usr/bin/env"}, {.landlock = true, .seccomp = true}).value_or(""),
              HasSubstr("the compiler must be able to read"));
}

}  // namespace
}  // namespace gpulab::sandbox
