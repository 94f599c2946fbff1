// The student's loop, and the files that commands write.
#include <unistd.h>

#include "report/json.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// What the descriptor gives until it has said `end`, or is closed.
std::string read_until(const Descriptor& descriptor, std::string_view end) {
  std::string text;
  for (char c = 0; !text.ends_with(end) && read(descriptor.get(), &c, 1) == 1;) text += c;
  return text;
}

TEST(Watch, ChecksAgainWhenTheFileChangesThoughItsTimeDoesNot) {
  const TempFolder folder;
  const std::filesystem::path file = folder / Answer().name();
  write_file(file, "oops");
  auto [reports, writing_end] = make_pipe();
  Command command = gpulab_command({"check", "tiled", file, "--device", "sim", "--watch"});
  command.descriptors = {{writing_end.get(), STDOUT_FILENO}};
  const Process watcher(command);
  writing_end.close();
  EXPECT_THAT(read_until(reports, "Ctrl-C stops"), Not(HasSubstr("public tests pass")));

  const auto saved_at = std::filesystem::last_write_time(file);
  write_file(file, Answer().text());
  std::filesystem::last_write_time(file, saved_at);

  EXPECT_THAT(read_until(reports, "Ctrl-C stops"), HasSubstr("public tests pass"));
}

TEST(Hint, GivesOneMoreForThePresentFailureEachTime) {
  const TempFolder folder;
  write_file(folder / racy().name(), racy().text());
  const Command hint = gpulab_command({"hint", "tiled", folder / racy().name()});

  EXPECT_THAT(run_command(hint).out,
              AllOf(HasSubstr("error[race]"), HasSubstr("hint 1 of"), Not(HasSubstr("hint 2 of"))));
  EXPECT_THAT(run_command(hint).out, AllOf(HasSubstr("hint 2 of"), Not(HasSubstr("hint 3 of"))));
}

TEST(List, ShowsTheLastVerdictOnTheLabsOwnFile) {
  EXPECT_THAT(run_command(gpulab_command({"list"})).out, HasSubstr("to do"));

  EXPECT_THAT(run_command(gpulab_command({"check", "tiled", "--device", "sim"})).out,
              HasSubstr("INSERT CODE HERE"));

  EXPECT_THAT(run_command(gpulab_command({"list"})).out, HasSubstr("not passed: 0/100"));
}

TEST(Help, HasAnExampleForEveryCommand) {
  const std::string overview = run_command(gpulab_command({"--help"})).out;
  int commands = 0;
  for (const std::string_view line : split_lines(overview)) {
    if (!line.starts_with("  ") || line.starts_with("  gpulab")) continue;
    const std::string name(split(trim(line), ' ').front());
    ++commands;
    EXPECT_THAT(run_command(gpulab_command({name, "--help"})).out,
                HasSubstr("Example:\n  gpulab " + name));
  }
  EXPECT_GT(commands, 0);
}

TEST(Help, SuggestsTheNearestCommandOptionAndValue) {
  EXPECT_THAT(run_command(gpulab_command({"chek"})).err, HasSubstr("mean `check`"));
  EXPECT_THAT(run_command(gpulab_command({"check", "tiled", "--wacth"})).err,
              HasSubstr("mean `--watch`"));
  EXPECT_THAT(run_command(gpulab_command({"check", "tiled", "--device", "smi"})).err,
              HasSubstr("mean `sim`"));
}

TEST(Output, IsWrittenForACompileErrorARefusalAndOurOwnFailure) {
  EXPECT_EQ(check(Answer().declaring("oops")).result.outcome, judge::Outcome::compile_error);
  EXPECT_EQ(check(Answer().replacing("// A right", "%PDF-1.7")).result.outcome,
            judge::Outcome::refused);

  const TempFolder folder;
  const Captured run =
      run_command(gpulab_command({"grade", "tield", "a.cu", "--json", folder / "r.json"}));
  EXPECT_EQ(run.exit.code, 2);
  EXPECT_THAT(report::from_json(read_file(folder / "r.json")).message, HasSubstr("tiled"));
}

TEST(Output, NeverReplacesAnAnswerThatWasTakenForItsName) {
  const TempFolder folder;
  write_file(folder / "mine.cu", "my work");

  const Captured run =
      run_command(gpulab_command({"check", "tiled", "--json", folder / "mine.cu"}));

  EXPECT_EQ(run.exit.code, 2);
  EXPECT_EQ(read_file(folder / "mine.cu"), "my work");
}

}  // namespace
}  // namespace gpulab::verdicts
