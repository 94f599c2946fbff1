#include "classroom/graded_lab.h"

#include <nlohmann/json.hpp>

#include "classroom/first_release.h"
#include "classroom/roster.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"

// The library has this itself only from version 3.12.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& stored, const std::optional<T>& value) {
    stored = value ? json(*value) : json();
  }
  static void from_json(const json& stored, std::optional<T>& value) {
    value = stored.is_null() ? std::nullopt : std::optional(stored.get<T>());
  }
};

namespace gpulab::classroom {

NLOHMANN_JSON_SERIALIZE_ENUM(Role, {{Role::other, "other"},
                                    {Role::canvas_id, "canvas"},
                                    {Role::student_number, "number"},
                                    {Role::login, "login"},
                                    {Role::email, "email"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Status, {{Status::not_graded, "not graded"},
                                      {Status::graded, "graded"},
                                      {Status::missing, "missing"},
                                      {Status::unusable, "unusable"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Moment, seconds, has_zone, has_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Adjustment, mark, change, reason, where)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GradedAttempt, files, time, is_flagged_late, status, score,
                                   has_adjustments, notes, speed, is_measured, causes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GradedStudent, id, name, work, ids, attempts, adjustments,
                                   staff_mark, concerns, may_be_a_groups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GradedLab, name, title, maximum, column, is_new_column, out_of,
                                   advisory, graded_at, lists_the_class, adjustments_file,
                                   adjustments_hash, students)

namespace {

constexpr const char* kGradedLabFile = "store/graded.json";

void require_same_adjustments(const std::filesystem::path& out, const GradedLab& lab) {
  const std::filesystem::path file = out / lab.adjustments_file;
  if (!std::filesystem::exists(file) || hash_hex(read_file(file)) == lab.adjustments_hash) return;
  throw Failure(file.string() + " has changed since " + lab.name +
                " was graded; run its grade-class again first");
}

}  // namespace

GradedAttempt graded_attempt(const Mark& mark) {
  GradedAttempt attempt{.files = mark.student.files,
                        .time = mark.student.submitted,
                        .status = mark.status,
                        .score = mark.value,
                        .notes = mark.adjustments};
  if (mark.speed) {
    attempt.speed = mark.speed->ratio;
    attempt.is_measured = mark.speed->measured;
  }
  for (const auto& [cause, detail] : mark.causes) attempt.causes.push_back(cause);
  return attempt;
}

std::map<Role, std::string> lasting_ids(const Sheet& sheet, std::size_t row) {
  std::map<Role, std::string> ids;
  for (const Role role : kIdRoles) {
    if (role != Role::participant && !sheet.cell(row, role).empty())
      ids[role] = sheet.cell(row, role);
  }
  return ids;
}

void save_graded_lab(const std::filesystem::path& out, const GradedLab& lab) {
  nlohmann::json stored = lab;
  stored["format"] = 1;
  write_file(out / kGradedLabFile,
             stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

std::optional<GradedLab> load_graded_lab(const std::filesystem::path& out) {
  const std::filesystem::path file = out / kGradedLabFile;
  try {
    if (!std::filesystem::exists(file)) return read_first_release_folder(out);
    const auto stored = nlohmann::json::parse(read_file(file));
    if (stored.at("format") != 1) throw Failure(file.string() + " is from a newer gpulab");
    auto lab = stored.get<GradedLab>();
    require_same_adjustments(out, lab);
    return lab;
  } catch (const nlohmann::json::exception& error) {
    throw Failure("the marks in " + out.string() +
                  " are damaged; run its grade-class again: " + error.what());
  }
}

}  // namespace gpulab::classroom
