#include "classroom/roster.h"

#include <fnmatch.h>

#include "classroom/student.h"
#include "support/text.h"

namespace gpulab::classroom {

Roster::Roster(const Sheet& sheet) : sheet_(sheet) {
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    for (const Role role : kIdRoles) {
      const std::string id = normal_key(sheet.cell(row, role));
      if (!id.empty()) rows_[{role, id}].insert(row);
    }
  }
}

Rows Roster::find(std::string_view id, Role role) const {
  const auto found = rows_.find({role, normal_key(id)});
  return found == rows_.end() ? Rows() : found->second;
}

Rows Roster::find(std::string_view id, std::span<const Role> roles) const {
  Rows rows;
  for (const Role role : roles) rows.merge(find(id, role));
  return rows;
}

Rows Roster::find_by_file_name(std::string_view stem) const {
  const Rows rows = find(stem);
  return rows.empty() ? find(without_date(stem)) : rows;
}

std::string Roster::name(std::size_t row) const {
  const std::string first(sheet_.cell(row, Role::first_name));
  return std::string(trim(first + " " + std::string(sheet_.cell(row, Role::name))));
}

bool Roster::has_readable_name(std::size_t row) const {
  return !name(row).empty() && (sheet_.is_unicode || is_ascii(name(row)));
}

std::string Roster::first_id(std::size_t row) const {
  for (const Role role : kIdRoles) {
    if (!sheet_.cell(row, role).empty()) return std::string(sheet_.cell(row, role));
  }
  return "";
}

std::string_view without_date(std::string_view stem) {
  constexpr const char* kDated = "?*[_ -]20[0-9][0-9][_.-][01][0-9][_.-][0-3][0-9]";
  constexpr std::size_t kLength = std::string_view("_2027_01_04").size();
  const bool is_dated = fnmatch(kDated, std::string(stem).c_str(), 0) == 0;
  return is_dated ? stem.substr(0, stem.size() - kLength) : stem;
}

}  // namespace gpulab::classroom
