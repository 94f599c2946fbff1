// One lab's graded work, tied to the term's students.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "classroom/gradebook.h"
#include "classroom/term/enrolment.h"

namespace gpulab::classroom {

// All that one student, with their group, has handed in.
struct StudentWork {
  std::vector<const GradedAttempt*> attempts;  // the earliest first
  std::vector<Adjustment> adjustments;         // their own
  std::vector<std::string> looks;
  std::string staff_mark;  // in the gradebook that grade-class read
  std::string doubt;       // why `attempts` may be incomplete, or out of order
};

class LabWork {
 public:
  // Nothing if the lab has not been graded. Throws Failure if a folder is another lab's.
  static std::optional<LabWork> load(const Policy& policy, std::size_t lab,
                                     const Enrolment& enrolment);

  std::size_t index() const { return index_; }  // in the policy
  const TermLab& rules() const { return policy_->labs[index_]; }
  const GradedLab& graded() const { return downloads_.back()->graded; }
  double points() const;  // the grader's and a person's, without extra credit
  std::string advisory() const;
  bool may_lack_attempts() const;

  StudentWork work_of(std::size_t row) const;

  // Whether grade-class wrote this into the row's cell, of a column with this maximum.
  bool has_entered(std::size_t row, CellKey cell, std::string_view entry, double out_of) const;

  // Work that is nobody's in the term, each with its remedy.
  const std::vector<std::string>& unplaced() const { return unplaced_; }

 private:
  struct Download {
    GradedLab graded;
    Ledger ledger;
    std::map<std::size_t, const GradedStudent*> by_row;
    std::vector<const GradedStudent*> departed;  // their work may still be a group's
  };

  LabWork(const Policy& policy, std::size_t index, const Enrolment& enrolment)
      : policy_(&policy), enrolment_(&enrolment), index_(index) {}
  void place_students(Download& download);
  std::vector<const GradedStudent*> records_of(std::size_t row) const;
  std::vector<const GradedStudent*> records_of_departed(const std::string& id) const;
  void pool_attempts(const Group& group, StudentWork& work) const;

  const Policy* policy_;
  const Enrolment* enrolment_;
  std::size_t index_;
  std::vector<std::unique_ptr<Download>> downloads_;
  std::vector<std::string> unplaced_;
};

}  // namespace gpulab::classroom
