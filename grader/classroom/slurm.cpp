#include "classroom/slurm.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

// Asking more often than this burdens a shared controller.
constexpr std::chrono::seconds kSlowestPoll{15};
constexpr int kMostFailedPolls = 10;
constexpr const char* kClustersFile = "clusters";

std::string ask_slurm(const std::vector<std::string>& arguments) {
  if (!find_on_path(arguments[0])) {
    throw Failure("--slurm needs `" + arguments[0] + "`; run it on the cluster's login node");
  }
  const Captured answer = run_command({.arguments = arguments});
  if (!answer.exit.ok()) throw Failure(arguments[0] + " failed: " + printable(trim(answer.err)));
  return answer.out;
}

std::size_t number_after(std::string_view text, std::string_view name, std::size_t otherwise) {
  const std::size_t at = text.find_first_of("0123456789", text.find(name));
  if (at != std::string_view::npos)
    std::from_chars(&text[at], text.data() + text.size(), otherwise);
  return otherwise;
}

// The value of sbatch's -M or --clusters; empty if there is none.
std::string clusters_in(const std::vector<std::string>& options) {
  std::string clusters;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& word = options[i];
    const std::string_view name = std::string_view(word).substr(0, word.find('='));
    if (is_among(word, {"-M", "--cluster", "--clusters"})) {
      if (i + 1 < options.size()) clusters = options[++i];
    } else if (is_among(name, {"--cluster", "--clusters"})) {
      clusters = word.substr(name.size() + 1);
    } else if (word.starts_with("-M")) {
      clusters = word.substr(2);
    }
  }
  return clusters;
}

// `command`, put to `cluster`; "" is the one that we are on.
std::string ask_cluster(const std::string& cluster, std::vector<std::string> command) {
  if (!cluster.empty()) command.insert(command.begin() + 1, "--clusters=" + cluster);
  return ask_slurm(command);
}

// A requeued task starts from the top, so one that has its result does nothing.
std::string array_script(const std::vector<Task>& tasks, std::size_t first, std::size_t count) {
  std::string script = "#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n";
  for (std::size_t i = 0; i < count; ++i) {
    const Task& task = tasks[first + i];
    std::vector<std::string> words;
    words.reserve(task.command.size());
    for (const std::string& word : task.command) words.push_back(shell_quote(word));
    script += fmt::format("{}) test -e {} || {} >/dev/null 2>{} ;;\n", i,
                          shell_quote(task.result.string()), join(words, " "),
                          shell_quote(task.log().string()));
  }
  return script + "esac\n# Falling short is a grade, not a failed job.\ntest $? -le 1\n";
}

}  // namespace

SlurmRunner::SlurmRunner(fs::path folder, std::vector<std::string> sbatch_options, int at_a_time)
    : folder_(std::move(folder)),
      sbatch_options_(std::move(sbatch_options)),
      named_clusters_(clusters_in(sbatch_options_)),
      throttle_(at_a_time > 0 ? fmt::format("%{}", at_a_time) : ""),
      // The name is all that a later run needs to find this one's jobs.
      job_name_("gpulab-" + hash_hex(folder_.string()).substr(0, 12)) {}

void SlurmRunner::wait_for_earlier_run() {
  wait_for_jobs([shown = std::size_t{0}](std::size_t queued) mutable {
    if (std::exchange(shown, queued) == queued) return;
    fmt::print(stderr, "waiting for {} of an earlier run\n", count_of(queued, "Slurm task"));
  });
}

void SlurmRunner::run(const std::vector<Task>& tasks, const OnProgress& on_progress) {
  if (tasks.empty()) return;
  const std::size_t size = array_size();
  for (std::size_t first = 0; first < tasks.size(); first += size) {
    submit(tasks, first, std::min(size, tasks.size() - first));
  }
  wait_for_jobs(
      [&](std::size_t queued) { on_progress(tasks.size() - std::min(queued, tasks.size())); });
  on_progress(tasks.size());
}

void SlurmRunner::submit(const std::vector<Task>& tasks, std::size_t first,
                         std::size_t count) const {
  const fs::path script = folder_ / "array.sh";  // sbatch takes a copy
  write_file(script, array_script(tasks, first, count));
  // A later option wins: the user's over our defaults, and the two that we rely on over theirs.
  std::vector<std::string> command = {
      "sbatch",
      "--parsable",
      "--time=30",
      "--requeue",
      "--open-mode=append",
      "--output=" + replace_all(folder_.string(), "%", "%%") + "/%A.log"};
  command.insert(command.end(), sbatch_options_.begin(), sbatch_options_.end());
  command.insert(command.end(), {"--job-name=" + job_name_,
                                 fmt::format("--array=0-{}{}", count - 1, throttle_), script});
  // "JOB;CLUSTER" if it went to another cluster, as the environment may also ask.
  const std::string answer(trim(ask_slurm(command)));
  const std::size_t semicolon = answer.rfind(';');
  std::set<std::string> used = clusters_used();
  used.insert(semicolon == std::string::npos ? named_clusters_ : answer.substr(semicolon + 1));
  write_file(folder_ / kClustersFile, join({used.begin(), used.end()}, "\n") + "\n");
}

// Kept in a file, so that a later run finds the jobs whatever its own options are.
std::set<std::string> SlurmRunner::clusters_used() const {
  if (!fs::exists(folder_ / kClustersFile)) return {named_clusters_};
  const std::string text = read_file(folder_ / kClustersFile);
  const std::vector<std::string_view> lines = split_lines(text);
  std::set<std::string> clusters;
  for (const std::string_view line : lines) clusters.emplace(line);
  return clusters;
}

// sbatch may choose any of the clusters that are named, and scontrol asks one at a time.
std::size_t SlurmRunner::array_size() const {
  std::size_t size = kNoLimit;
  for (const std::string_view name : split(named_clusters_, ',')) {
    const std::string cluster(name == "all" ? "" : name);
    size = std::min(size, largest_array(ask_cluster(cluster, {"scontrol", "show", "config"})));
  }
  return size;
}

// For each task, why it waits.
std::vector<std::string> SlurmRunner::queued_tasks() const {
  std::vector<std::string> reasons;
  for (const std::string& cluster : clusters_used()) {
    const std::string jobs = ask_cluster(
        cluster,
        {"squeue", "--me", "--all", "--noheader", "--array", "--format=%r", "--name=" + job_name_});
    for (const std::string_view line : split_lines(jobs)) {
      if (!line.empty() && !line.starts_with("CLUSTER: ")) reasons.emplace_back(line);
    }
  }
  return reasons;
}

void SlurmRunner::wait_for_jobs(const OnProgress& on_queued) const {
  int failures = 0;
  // These pass by themselves. Others may not, such as a time over the partition's limit.
  std::set<std::string> told = {"None", "Priority", "Resources", "Prolog", "JobArrayTaskLimit"};
  for (std::chrono::milliseconds pause{500};;
       pause = std::min<std::chrono::milliseconds>(pause * 5 / 4, kSlowestPoll)) {
    try {
      const std::vector<std::string> reasons = queued_tasks();
      if (reasons.empty()) {
        fs::remove(folder_ / kClustersFile);
        return;
      }
      failures = 0;
      for (const std::string& reason : reasons) {
        if (!told.emplace(reason).second) continue;
        fmt::print(stderr, "\nSlurm keeps a task waiting: {}. To give up: scancel --name={}\n",
                   printable_line(reason), job_name_);
      }
      on_queued(reasons.size());
    } catch (const Failure&) {  // a busy controller misses an answer now and then
      if (++failures == kMostFailedPolls || !find_on_path("squeue")) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

std::size_t largest_array(std::string_view config) {
  const std::size_t indices = number_after(config, "MaxArraySize", 0);
  const std::size_t size = std::min(indices, number_after(config, "max_array_tasks", indices));
  if (size == 0) throw Failure("this cluster allows no job arrays; run grade-class as one job");
  return size;
}

}  // namespace gpulab::classroom
