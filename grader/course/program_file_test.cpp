#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "course/lab.h"
#include "support/files.h"

namespace gpulab::course {
namespace {

class ProgramFile : public testing::Test {
 protected:
  ProgramFile() {
    for (const char* set : {"labs/a/data/10", "labs/a/data/2", "solutions/a/data/2"}) {
      for (const char* name : {"input0.raw", "input1.raw", "output.raw", "output-old.raw"}) {
        write_scratch_file(folder_ / set / name, "1\n1\n");
      }
    }
    write_scratch_file(folder_ / "solutions/a/a.cu", "");
  }

  std::vector<Case> cases_of(const std::string& keys) const {
    write_scratch_file(folder_ / "labs/a/lab.toml", R"(format = 1
title = "A"
file = "a.cu"
points = 1
program = {}
correctness = [{ name = "all", points = 1, tests = "*" }]
[[case]]
name = "Data"
)" + keys);
    return load_lab(folder_ / "labs/a").program.value_or(Program{}).cases;
  }

  void expect_refusal(const std::string& keys, const std::string& words) const {
    EXPECT_THAT([&] { cases_of(keys); },
                testing::ThrowsMessage<CourseError>(testing::HasSubstr(words)));
  }

  TempFolder folder_;
};

TEST_F(ProgramFile, MakesACaseOfEachDataSet) {
  const std::vector<Case> cases = cases_of("folders = 'data/*'\nlibwb = 'vector'");

  EXPECT_THAT(cases, testing::ElementsAre(testing::Field(&Case::name, "Data.2"),
                                          testing::Field(&Case::name, "Data.10"),
                                          testing::Field(&Case::hidden, true)));
  EXPECT_THAT(cases.at(2).inputs, testing::ElementsAre("input0.raw", "input1.raw"));
}

TEST_F(ProgramFile, AllowsALibwbImageTheRoundingOfRightAnswersAndFarLessThanLibwbDoes) {
  const std::vector<Case> cases = cases_of("folders = 'data/*'\nlibwb = 'image'");

  EXPECT_THAT(cases.at(0).expectations.at(0).absolute,
              testing::Optional(testing::AllOf(testing::Gt(6), testing::Lt(20))));
}

TEST_F(ProgramFile, NeverHandsTheProgramWhatItMustProduce) {
  expect_refusal("folders = 'data/*'\nlibwb = 'vector'\ninputs = ['*']",
                 "lab.toml:11: `inputs` would hand the program `output.raw`");
}

TEST_F(ProgramFile, NamesAMistakeAtItsLine) {
  expect_refusal("folders = 'date/*'", "lab.toml:9: no folder matches `date/*`");
  expect_refusal("folders = 'data/*'\nexpect = [{ file = 'out*' }]", "`out*` matches both");
  expect_refusal("inputs = ['../a/lab.toml']", "has no `../a/lab.toml`");
  expect_refusal("expect = [{ pattern = '(' }]", "lab.toml:9: `(` is no regular expression");
  expect_refusal("arguments = '1'", "a case needs `expect`, `status` or both");
}

}  // namespace
}  // namespace gpulab::course
