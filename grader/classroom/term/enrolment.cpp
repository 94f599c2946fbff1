#include "classroom/term/enrolment.h"

#include <fmt/core.h>

#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {

Enrolment::Enrolment(const Policy& policy, const Sheet& sheet) : roster_(sheet) {
  for (const std::string& id : policy.dropped.students) dropped_.insert(normal_key(id));
  const Rows left = rows_named(policy.dropped);
  unranked_ = rows_named(policy.unranked);
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    students_.push_back({.name = roster_.name(row), .key = roster_.first_id(row), .row = row});
    if (left.contains(row)) dropped_.insert(normal_key(roster_.first_id(row)));
  }
  assign_ids(students_);
  std::erase_if(students_, [&](const Student& student) { return left.contains(*student.row); });

  const auto enter = [&](auto& entries, const StudentsInLabs& whom, const auto& entry,
                         const char* what) {
    for (const std::size_t row : rows_named(whom)) {
      for (const std::size_t lab : whom.labs) {
        if (entries.emplace(RowAndLab(row, lab), entry).second) continue;
        throw Failure(fmt::format("{}: {} already has {} for {}", whom.where,
                                  printable_line(roster_.first_id(row)), what,
                                  policy.labs[lab].name));
      }
    }
  };
  for (const Exception& one : policy.exceptions) {
    enter(one.is_excuse() ? excuses_ : extensions_, one.whom, &one,
          one.is_excuse() ? "an excuse" : "an extension");
  }
  for (const StudentsInLabs& members : policy.groups) {
    Group group{rows_named(members), members.students};
    std::erase_if(group.departed, [&](const std::string& id) { return !roster_.find(id).empty(); });
    enter(groups_, members, group, "a group");
  }
}

bool Enrolment::has_dropped(std::string_view id) const { return dropped_.contains(normal_key(id)); }

const Exception* Enrolment::exception(std::size_t row, std::size_t lab) const {
  for (const auto* exceptions : {&excuses_, &extensions_}) {
    if (const auto found = exceptions->find({row, lab}); found != exceptions->end())
      return found->second;
  }
  return nullptr;
}

Group Enrolment::group(std::size_t row, std::size_t lab) const {
  const auto found = groups_.find({row, lab});
  return found == groups_.end() ? Group{.rows = {row}} : found->second;
}

Rows Enrolment::rows_of(const GradedStudent& student) const {
  Rows with_any;
  Rows with_all;
  for (const auto& [role, id] : student.ids) {
    const bool is_account = role == Role::login || role == Role::email;
    Rows rows =
        is_account ? roster_.find(id, {{Role::login, Role::email}}) : roster_.find(id, role);
    if (rows.empty()) continue;
    if (with_any.empty()) with_all = rows;
    std::erase_if(with_all, [&](std::size_t row) { return !rows.contains(row); });
    with_any.merge(rows);
  }
  return with_all.empty() ? with_any : with_all;
}

Rows Enrolment::rows_named(const StudentsInLabs& whom) const {
  Rows rows;
  for (const std::string& id : whom.students) {
    Rows found = roster_.find(id);
    if (found.size() > 1) {
      throw Failure(
          fmt::format("{}: several students have the id `{}`; give one that is theirs alone",
                      whom.where, printable_line(id)));
    }
    if (found.empty() && !has_dropped(id)) {
      throw Failure(
          fmt::format("{}: nobody in the gradebook has the id, login or email `{}`; "
                      "if they have left, list it under `dropped`",
                      whom.where, printable_line(id)));
    }
    rows.merge(found);
  }
  return rows;
}

}  // namespace gpulab::classroom
