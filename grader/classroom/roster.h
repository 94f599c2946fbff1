// The gradebook's students, to be looked up by id.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classroom/sheet.h"

namespace gpulab::classroom {

using Rows = std::set<std::size_t>;

// The columns that tell students apart, the LMS's own first.
inline constexpr Role kIdRoles[] = {Role::canvas_id, Role::participant, Role::student_number,
                                    Role::login, Role::email};

class Roster {
 public:
  // `sheet` must outlive this. It has no rows if the teacher gave no gradebook.
  explicit Roster(const Sheet& sheet);

  const Sheet& sheet() const { return sheet_; }

  Rows find(std::string_view id, Role role) const;
  Rows find(std::string_view id, std::span<const Role> roles = kIdRoles) const;

  // Whom a folder or a file is named after: an id, and perhaps a date after it.
  Rows find_by_file_name(std::string_view stem) const;

  std::string name(std::size_t row) const;
  bool has_readable_name(std::size_t row) const;  // not empty, nor in an unknown encoding
  std::string first_id(std::size_t row) const;

 private:
  const Sheet& sheet_;
  std::map<std::pair<Role, std::string>, Rows> rows_;
};

// "al" for "al_2027_01_04", "al-2027-01-04" and "al".
std::string_view without_date(std::string_view stem);

}  // namespace gpulab::classroom
