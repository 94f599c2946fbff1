#include "classroom/results.h"

#include <fmt/core.h>

#include <set>

#include "report/json.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

constexpr int kAttempts = 2;
constexpr std::size_t kLogExcerpt = 2000;

std::vector<std::string> grade_arguments(const Grader& grader, const fs::path& files) {
  std::vector<std::string> words = {"grade", grader.lab, files, "--device", grader.device};
  for (const std::string& test : grader.voided_tests) words.push_back("--void=" + test);
  return words;
}

Task task_for(const Grader& grader, const Store& store, const std::string& files) {
  Task task{
      .command = {"env", "GPULAB_COURSE=" + store.files(grader.course).string(), grader.program},
      .result = grader.result_file(store, files)};
  for (std::string& word : grade_arguments(grader, store.files(files))) {
    task.command.push_back(std::move(word));
  }
  task.command.push_back("--json=" + task.result.string());
  return task;
}

// Another try, or another card, could give a result that counts.
bool is_worth_regrading(const judge::Result& result, const std::string& device) {
  if (result.outcome == judge::Outcome::not_graded) return true;
  return device == "gpu" && (judge::is_incomplete(result) || !result.advisory.empty());
}

}  // namespace

fs::path Grader::result_file(const Store& store, const std::string& files) const {
  Hasher key;
  key.add(identity).add(course).add(device).add(files);
  for (const std::string& test : voided_tests) key.add(test);
  return store.result(key.hex());
}

std::string Grader::replay_script(const Store& store, const std::string& files) const {
  const auto in_marks = [&](const std::string& digest) {
    return "\"$marks\"/" + store.files(digest).lexically_relative(store.out()).string();
  };
  std::string arguments;
  for (const std::string& word : grade_arguments(*this, files)) {
    arguments += " " + (word == files ? in_marks(files) : shell_quote(word));
  }
  return fmt::format(R"sh(#!/bin/sh
# Grades the same files against the same tests and seed. Takes any option of `gpulab grade`.
marks=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd) || exit 2
[ -n "$GPULAB" ] || GPULAB={}
GPULAB_COURSE={} exec "$GPULAB"{} "$@"
)sh",
                     shell_quote(program.string()), in_marks(course), arguments);
}

judge::Result Grader::result(const Store& store, const std::string& files) const {
  const Task task = task_for(*this, store, files);
  judge::Result failed{.message = "the grader stopped without a result", .lab = lab};
  if (fs::exists(task.result)) {
    try {
      judge::Result stored = report::from_json(read_file(task.result));
      // The student reads this, and knows nothing of the store.
      const std::string folder = store.files(files);
      stored.message = replace_all(stored.message, folder + "/", "");
      stored.message = replace_all(stored.message, folder, "the submission");
      return stored;
    } catch (const std::exception& error) {
      failed.message = error.what();
    }
  } else if (fs::exists(task.log()) && !fs::is_empty(task.log())) {
    failed.message += ": " + std::string(trim(read_file(task.log(), kLogExcerpt)));
  }
  return failed;
}

std::size_t bring_up_to_date(const Grader& grader, const std::vector<std::string>& submissions,
                             const Store& store, Runner& runner, const OnGraded& on_graded) {
  std::vector<Task> tasks;
  for (const std::string& files : std::set(submissions.begin(), submissions.end())) {
    if (!is_worth_regrading(grader.result(store, files), grader.device)) continue;
    tasks.push_back(task_for(grader, store, files));
    fs::remove(tasks.back().result);
  }
  const std::size_t total = tasks.size();
  // A task that left nothing was killed, by a failing node or for want of memory.
  for (int attempt = 0; attempt < kAttempts && !tasks.empty(); ++attempt) {
    const std::size_t done = total - tasks.size();
    on_graded(done, total);
    runner.run(tasks, [&](std::size_t ended) { on_graded(done + ended, total); });
    std::erase_if(tasks, [](const Task& task) {
      const bool has_result = fs::exists(task.result);
      if (has_result) fs::remove(task.log());
      return has_result;
    });
  }
  return total;
}

}  // namespace gpulab::classroom
