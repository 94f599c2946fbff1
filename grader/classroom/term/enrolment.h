// The term's students, who are the rows of its gradebook, and what the policy says of each.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "classroom/graded_lab.h"
#include "classroom/roster.h"
#include "classroom/term/policy.h"

namespace gpulab::classroom {

struct Group {
  Rows rows;
  std::vector<std::string> departed;  // the ids of members who have dropped out of the gradebook

  std::size_t size() const { return rows.size() + departed.size(); }
};

class Enrolment {
 public:
  // Both must outlive this. Throws Failure if the policy names nobody or several, or says two
  // things of one student.
  Enrolment(const Policy& policy, const Sheet& sheet);

  const Roster& roster() const { return roster_; }
  const std::vector<Student>& students() const { return students_; }  // without those who dropped

  bool has_dropped(std::string_view id) const;
  bool is_ranked(std::size_t row) const { return !unranked_.contains(row); }
  const Exception* exception(std::size_t row, std::size_t lab) const;  // an excuse comes first
  Group group(std::size_t row, std::size_t lab) const;  // the student alone, if they have none

  // By ids of the same kind, since one student's Canvas id may be another's number. An id that
  // several rows share is no doubt if the others single out one of them.
  Rows rows_of(const GradedStudent& student) const;

 private:
  using RowAndLab = std::pair<std::size_t, std::size_t>;

  Rows rows_named(const StudentsInLabs& whom) const;

  Roster roster_;
  std::vector<Student> students_;
  std::set<std::string> dropped_;
  Rows unranked_;
  std::map<RowAndLab, const Exception*> excuses_;
  std::map<RowAndLab, const Exception*> extensions_;
  std::map<RowAndLab, Group> groups_;
};

}  // namespace gpulab::classroom
