// The part of a class's output folder that is kept from run to run.
//
// Everything is named by its content and never changed, so a run can be killed at any point, and a
// resubmission or a regrade destroys no earlier record.
#pragma once

#include <filesystem>
#include <string>

#include "support/descriptor.h"

namespace gpulab::classroom {

class Store {
 public:
  // Makes `out` if need be, for its owner only, and locks it. Throws Failure if another run holds
  // it, or if it has files of the teacher's that a run would replace.
  explicit Store(const std::filesystem::path& out);

  const std::filesystem::path& out() const { return out_; }

  std::filesystem::path files(const std::string& digest) const;
  std::filesystem::path result(const std::string& key) const;
  std::filesystem::path history() const { return out_ / "store/history.json"; }
  std::filesystem::path ledger() const { return out_ / "store/ledger.json"; }
  std::filesystem::path feedback_versions() const { return out_ / "store/feedback"; }
  std::filesystem::path slurm() const { return out_ / "store/slurm"; }

  // Empty at the start of a run, and on the same file system as the rest.
  std::filesystem::path scratch() const { return out_ / "store/scratch"; }

  // Moves a submission in, and returns its digest.
  std::string keep(const std::filesystem::path& folder) const;

  // Lets this file or folder of the output, if there is one, outlast publish().
  void carry_over(const std::filesystem::path& relative) const;

  // Replaces the folder `name` of the output with the one of that name in scratch().
  void publish(const std::string& name) const;

 private:
  std::filesystem::path out_;
  Descriptor lock_;
};

}  // namespace gpulab::classroom
