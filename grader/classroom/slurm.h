// Runs tasks as Slurm job arrays, on a cluster whose nodes see the same files as this machine.
#pragma once

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "classroom/tasks.h"

namespace gpulab::classroom {

class SlurmRunner : public Runner {
 public:
  // `folder` takes the scripts and Slurm's own output. The options go to sbatch as they are.
  // Each array runs at most `at_a_time` tasks at once; with 0, as many as Slurm likes.
  SlurmRunner(std::filesystem::path folder, std::vector<std::string> sbatch_options,
              int at_a_time = 0);

  void wait_for_earlier_run() override;
  void run(const std::vector<Task>& tasks, const OnProgress& on_progress) override;

 private:
  void submit(const std::vector<Task>& tasks, std::size_t first, std::size_t count) const;
  std::set<std::string> clusters_used() const;
  std::size_t array_size() const;
  std::vector<std::string> queued_tasks() const;
  void wait_for_jobs(const OnProgress& on_queued) const;

  std::filesystem::path folder_;
  std::vector<std::string> sbatch_options_;
  std::string named_clusters_;  // "a,b", if the options send the jobs elsewhere
  std::string throttle_;
  std::string job_name_;
};

// How many tasks one array may have, from the output of `scontrol show config`.
std::size_t largest_array(std::string_view config);

}  // namespace gpulab::classroom
