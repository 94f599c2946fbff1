// Drives GoogleTest inside a worker.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "judge/fixture.h"
#include "judge/program/cases.h"
#include "support/errors.h"

namespace gpulab::judge {
namespace {

class Listener final : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (part.failed()) Fixture::current().fail(part.summary());
    if (part.skipped()) Fixture::current().skip();
  }
};

void load_suite(const std::filesystem::path& suite) {
  if (dlopen(suite.c_str(), RTLD_NOW) == nullptr) {
    throw Failure(std::string("cannot load a lab's tests: ") + dlerror());
  }
}

// The caller's environment must not shard, repeat or silence a lab's tests.
void start_googletest(const std::string& test) {
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE",
                           "TEST_PREMATURE_EXIT_FILE"}) {
    unsetenv(name);
  }
  GTEST_FLAG_SET(filter, test);
  GTEST_FLAG_SET(output, "");
  GTEST_FLAG_SET(repeat, 1);
  GTEST_FLAG_SET(also_run_disabled_tests, true);
  GTEST_FLAG_SET(break_on_failure, false);
  GTEST_FLAG_SET(throw_on_failure, false);
  GTEST_FLAG_SET(catch_exceptions, false);  // an exception is our failure, not the student's
  testing::InitGoogleMock();
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new Listener);
}

}  // namespace

std::vector<std::string> list_tests(const std::filesystem::path& suite) {
  load_suite(suite);
  start_googletest("*");
  const testing::UnitTest& registry = *testing::UnitTest::GetInstance();
  std::vector<std::string> names;
  for (int i = 0; i < registry.total_test_suite_count(); ++i) {
    const testing::TestSuite& tests = *registry.GetTestSuite(i);
    for (int j = 0; j < tests.total_test_count(); ++j) {
      names.push_back(std::string(tests.name()) + "." + tests.GetTestInfo(j)->name());
    }
  }
  return names;
}

Record run_test(const Subject& subject, const PlannedTest& test) {
  Fixture running(subject, test);
  try {
    if (test.suite.empty()) {
      run_case(running);
      return running.finish();
    }
    load_suite(test.suite);
    start_googletest(test.name);
    do {
      std::ignore = RUN_ALL_TESTS();  // the listener has the verdict
    } while (running.wants_another_round());
    return running.finish();
  } catch (const Unsupported& lack) {
    Location at = lack.where();
    at.file = build::source_name(at.file);
    return {.result = {.name = test.name}, .our_failure = lack.what(), .unsupported_at = at};
  }
}

}  // namespace gpulab::judge
