// The files in project/, built and run by their own Makefile and CMakeLists.txt under `exec`.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "build/toolchain.h"
#include "judge/run_program.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;

struct Executed {
  Result result;
  std::string output;

  int status() const { return exit_status(result); }
};

class Exec : public testing::Test {
 protected:
  static const TempFolder& project() {
    static const TempFolder folder = [] {
      TempFolder copy;
      fs::copy(data_file("tests/run/project"), copy.path());
      return copy;
    }();
    return folder;
  }

  static std::vector<std::string> in_project(const std::string& script) {
    const build::Toolchain& tools = build::toolchain();
    return {"env",
            "--chdir=" + project().path().native(),
            "NVCC=" + tools.nvcc.native(),
            "NVCC_CCBIN=" + tools.host_compiler.native(),
            "CXX=" + tools.host_compiler.native(),
            "CUDA_INCLUDE=" + tools.cuda_include.native(),
            "sh",
            "-ec",
            "exec 2>&1; " + script};
  }

  static Executed exec(const std::string& script) {
    testing::internal::CaptureStdout();
    Executed executed{exec_command({.arguments = in_project(script)})};
    executed.output = testing::internal::GetCapturedStdout();
    return executed;
  }

  static Captured without_gpulab(const std::string& script) {
    return run_command({.arguments = in_project(script)});
  }

  // "scale.cu:7" for the line that ends in "// <- overrun".
  static std::string line_marked(const std::string& mark) {
    for (const fs::path& file : list_files(data_file("tests/run/project"))) {
      int number = 0;
      const std::string text = read_file(project() / file);
      for (const std::string_view line : split_lines(text)) {
        ++number;
        if (line.ends_with("// <- " + mark)) return file.native() + ":" + std::to_string(number);
      }
    }
    return "no line";
  }

  static void expect_finding(const Executed& executed, Kind kind, const std::string& mark) {
    ASSERT_FALSE(executed.result.findings.empty()) << executed.output;
    const Finding& finding = executed.result.findings.front();
    EXPECT_EQ(finding.kind, kind) << finding.message;
    ASSERT_FALSE(finding.locations.empty()) << finding.message;
    const Location& at = finding.locations.front();
    EXPECT_EQ(fs::path(at.file).filename().native() + ":" + std::to_string(at.line),
              line_marked(mark));
  }
};

class ExecMake : public Exec {
 protected:
  void SetUp() override {
    if (!find_on_path("make")) GTEST_SKIP() << "this machine has no make";
    static const Executed built = exec("make -j2");
    ASSERT_EQ(built.status(), 0) << built.output;
    ASSERT_EQ(built.result.cuda_processes, 0);
  }
};

TEST_F(ExecMake, LinksDeviceCodeAndVariablesAcrossFiles) {
  const Executed executed = exec("./app right");

  EXPECT_EQ(executed.status(), 0);
  EXPECT_EQ(executed.output, "factor 3\nscaling\n");
  EXPECT_GT(executed.result.kernels.at(0).resources.registers, 0U);
}

TEST_F(ExecMake, ExitsAsTheCommandDoesUnlessThereIsAnError) {
  EXPECT_EQ(exec("./app fail").status(), 7);
  EXPECT_EQ(exec("./app overrun; exit 7").status(), 1);
  EXPECT_EQ(exec("./app overrun || true").status(), 1);
}

TEST_F(ExecMake, NamesTheLineInAKernelInHostCodeAndInAPlugin) {
  expect_finding(exec("./app overrun"), Kind::out_of_bounds, "overrun");
  expect_finding(exec("./app free_twice"), Kind::api_error, "free_twice");
  expect_finding(exec("./app plugin_overrun"), Kind::out_of_bounds, "plugin_overrun");
}

TEST_F(ExecMake, ALibraryCanBeClosedAndOpenedAgain) {
  EXPECT_EQ(exec("./app plugin_twice").status(), 0);
}

TEST_F(ExecMake, ServesProcessesInTurnAtOnceAndForked) {
  const Executed executed = exec("./app right; ./app right & ./app fork_first; wait $!");

  EXPECT_EQ(executed.status(), 0);
  EXPECT_EQ(executed.result.cuda_processes, 4);
  EXPECT_EQ(executed.result.kernels.at(0).counters.launches, 4U);
}

TEST_F(ExecMake, AChildThatIsForkedAfterACallHasNoDevice) {
  expect_finding(exec("./app fork_late"), Kind::api_error, "fork_late");
}

TEST_F(ExecMake, ProcessesShareMemoryWithItsBounds) {
  EXPECT_EQ(exec("./app share").status(), 0);
  expect_finding(exec("./app shared_overrun"), Kind::out_of_bounds, "overrun");
}

TEST_F(ExecMake, ReportsOneCauseOnceAndSaysWhichProcessHadIt) {
  const Executed executed = exec("./app right; ./app overrun; ./app overrun");

  ASSERT_EQ(executed.result.findings.size(), 1U);
  EXPECT_THAT(executed.result.findings[0].notes, Contains("in `./app overrun`"));
}

TEST_F(ExecMake, GivesNoVerdictOnWhatItLacksThoughTheCommandHidesIt) {
  const std::map<std::string, std::string> features = {{"skip_without_two_gpus", "a second GPU"},
                                                       {"choose_second_gpu", "a second GPU"},
                                                       {"skip_without_attribute", "attribute 126"},
                                                       {"use_driver", "the driver API"},
                                                       {"use_cufft", "cuFFT"}};
  for (const auto& [deed, feature] : features) {
    const Executed executed = exec("./app " + deed + " || true");

    EXPECT_EQ(executed.status(), 2) << deed;
    expect_finding(executed, Kind::unsupported, deed);
    EXPECT_THAT(executed.result.findings.at(0).message, HasSubstr(feature));
  }
}

TEST_F(ExecMake, WhatItBuiltCannotBeMistakenForAGpusBuild) {
  EXPECT_THAT(without_gpulab("./app right").out, HasSubstr("gpulab exec"));
  EXPECT_THAT(without_gpulab("$CXX kernels.o").out, HasSubstr("built_by_gpulab_exec"));
}

TEST_F(Exec, RunsWhatPlainNvccBuiltOrSaysWhyNot) {
  ASSERT_TRUE(without_gpulab("$NVCC -lineinfo -c alone.cu; $NVCC alone.o -o plain; "
                             "$NVCC alone.o -Xlinker -s -o stripped")
                  .exit.ok());

  EXPECT_EQ(exec("./plain").status(), 0);
  expect_finding(exec("./plain overrun"), Kind::out_of_bounds, "alone");
  expect_finding({run_program({.files = {project() / "alone.o"}, .arguments = {"overrun"}})},
                 Kind::out_of_bounds, "alone");
  const Executed stripped = exec("./stripped");
  EXPECT_EQ(stripped.status(), 2);
  EXPECT_THAT(stripped.result.findings.at(0).message, HasSubstr("under `gpulab exec`"));
}

TEST_F(Exec, BuildsAndTestsACMakeProject) {
  if (!find_on_path("cmake")) GTEST_SKIP() << "this machine has no CMake";

  const Executed executed = exec(
      "CUDACXX=$NVCC CUDAHOSTCXX=$CXX cmake -B build -G Ninja; cmake --build build; "
      "ctest --test-dir build");

  if (executed.output.contains("or higher is required")) GTEST_SKIP() << "this CMake is too old";
  EXPECT_EQ(executed.result.program_status, 0) << executed.output;
  expect_finding(executed, Kind::out_of_bounds, "alone");
}

// With a toolkit and a micromamba of the test's own, for a library that few machines have.
TEST_F(Exec, SuppliesALibrarysHeadersFromAToolkitOrFetchesThemOnce) {
  for (const fs::path& folder : {build::toolchain().cuda_include,
                                 fs::path("/usr/local/cuda/include"), fs::path("/usr/include")}) {
    if (exists(folder / "nccl.h") && exists(folder / "nvjpeg.h")) GTEST_SKIP() << "none is missing";
  }
  const std::string name = exists(build::toolchain().cuda_include / "nccl.h") ? "nvjpeg" : "nccl";
  write_file(project() / "uses.cpp", "#include <" + name + ".h>\nstatic_assert(kSupplied);\n");
  write_file(project() / "toolkit/include" / (name + ".h"), "constexpr bool kSupplied = true;\n");
  write_file(project() / "bin/micromamba", R"(#!/bin/sh
[ -z "$OFFLINE" ] || exit 1
while [ "$1" != --prefix ]; do shift; done
cp -r toolkit "$2"
)",
             fs::perms::owner_all);
  const auto compile = [](const std::string& settings) {
    return exec("PATH=$PWD/bin:$PATH " + settings + " $CXX -c uses.cpp");
  };

  EXPECT_EQ(compile("GPULAB_CACHE=first OFFLINE=1 CUDA_HOME=toolkit").status(), 0);
  const Executed offline = compile("GPULAB_CACHE=second OFFLINE=1");
  EXPECT_THAT(offline.output, HasSubstr("headers are not on this machine"));
  EXPECT_THAT(offline.result.findings, testing::IsEmpty());
  EXPECT_EQ(compile("GPULAB_CACHE=second").status(), 0);
  EXPECT_EQ(compile("GPULAB_CACHE=second OFFLINE=1").status(), 0);
}

TEST_F(Exec, ReportsACompilersWarningsOfUnsetValues) {
  write_file(project() / "unset.cu",
             "__global__ void add(int* to) {\n  int sum;\n  *to += sum;\n}\n");
  write_file(project() / "unset.cpp", "int next() {\n  int count;\n  return count + 1;\n}\n");

  const Executed executed = exec("$NVCC -ptx unset.cu; $CXX -Wall -S unset.cpp");

  EXPECT_EQ(executed.status(), 0);
  ASSERT_EQ(executed.result.findings.size(), 2U) << executed.output;
  for (const Finding& finding : executed.result.findings) {
    EXPECT_EQ(finding.kind, Kind::uninitialized);
    EXPECT_EQ(finding.locations.at(0).line, 3);
  }
}

TEST_F(Exec, RunLinksDeviceCodeWhenFilesShareIt) {
  write_file(project() / "start.c", "int old_style();\nint main() { return old_style(5); }\n");
  write_file(project() / "old_style.cpp", R"(#include <cuda_runtime.h>
void launch_scaling(int* values, int threads, int by);
extern "C" int old_style(int threads) {
  int* values;
  cudaMalloc(&values, 16);
  cudaMemset(values, 0, 16);
  launch_scaling(values, threads, 3);
  return cudaFree(values);
})");
  std::vector<fs::path> files;
  for (const char* name : {"start.c", "old_style.cpp", "kernels.cu", "scale.cu"}) {
    files.push_back(project() / name);
  }

  expect_finding({run_program({.files = files})}, Kind::out_of_bounds, "overrun");
}

TEST_F(Exec, RunCompilesOldCpp) {
  const Result result =
      run_program({.files = {project() / "alone.cu"}, .nvcc_args = {"-std=c++03"}});

  EXPECT_EQ(exit_status(result), 0) << result.compiler_output;
}

}  // namespace
}  // namespace gpulab::judge
