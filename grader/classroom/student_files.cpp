#include "classroom/student_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "classroom/csv.h"
#include "report/json.h"
#include "report/terminal.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Json number_or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

}  // namespace

std::string name_and_id(const Student& student) {
  if (student.name.empty() || student.name == student.id) return student.id;
  return fmt::format("{} ({})", printable_line(student.name), student.id);
}

std::string feedback_for(const Mark& mark, const judge::Result& counted, double maximum,
                         double out_of) {
  // Where staff have entered a mark of their own, ours is only the grader's view.
  const bool counts = mark.staff_mark.empty();
  std::string text = "For " + name_and_id(mark.student) + "\n";
  if (!counts) text += "Staff have entered your mark in the gradebook.\n";
  if (mark.value) {
    text += fmt::format("{}: {} of {}", counts ? "Your mark" : "The grader's score",
                        format_mark(*mark.value), format_mark(maximum));
    if (counts && out_of != maximum) {
      text += fmt::format(", which is {} of {} in the gradebook",
                          format_mark(*mark.value * out_of / maximum), format_mark(out_of));
    }
    text += "\n";
  } else if (counts) {
    text += "You have no mark yet.\n";
  }
  for (const std::string& line : mark.adjustments) text += "  " + printable(line) + "\n";
  if (mark.status == Status::missing) return text;
  // Why we failed is for staff: it may name their files.
  if (counted.outcome == judge::Outcome::not_graded) {
    return mark.value ? text : text + "\nnot graded; staff will rerun\n";
  }
  // The report would give it 0 points, which is not the mark.
  if (counted.outcome == judge::Outcome::refused) {
    return text + "\nWhat you handed in could not be graded: " + printable(counted.message) + "\n";
  }
  return text + "\n" + report::feedback_text(counted);
}

void write_record(const fs::path& folder, const Mark& mark, const judge::Result& counted,
                  const Grader& grader, const Store& store) {
  const Student& student = mark.student;
  const auto in_output = [&](const fs::path& path) {
    return path.lexically_relative(store.out()).string();
  };
  Grader without_voids = grader;
  without_voids.voided_tests.clear();
  const Json record = {
      {"format", 1},
      {"id", student.id},
      {"name", student.name},
      {"late", student.late},
      {"status", status_name(mark.status)},
      {"raw", number_or_null(mark.raw)},
      {"mark", number_or_null(mark.value)},
      {"adjustments", mark.adjustments},
      {"concerns", student.concerns},
      {"gpulab", version()},
      {"submission", in_output(store.files(student.files))},
      {"course", in_output(store.files(grader.course))},
      {"raw_result", in_output(without_voids.result_file(store, student.files))},
  };
  // The result is joined on as text: parsing it again would take most of a rerun's time.
  std::string text = record.dump(1, ' ', false, Json::error_handler_t::replace);
  text.replace(text.rfind('\n'), std::string::npos,
               ",\n \"result\": " + report::to_json(counted) + "}\n");
  write_scratch_file(folder / (student.id + ".json"), text);
  const fs::path script = folder / (student.id + ".sh");
  write_scratch_file(script, grader.replay_script(store, student.files));
  std::error_code no_modes;
  fs::permissions(script, fs::perms::owner_exec | fs::perms::group_exec, fs::perm_options::add,
                  no_modes);
}

bool is_bare_skeleton(const judge::Result& result, const course::Lab& lab) {
  const std::string skeleton = read_file(lab.skeleton());
  return judge::points(result).score == 0 &&
         std::ranges::any_of(result.sources, [&](const auto& source) {
           return trim(source.text) == trim(skeleton);
         });
}

void write_own_sources(const fs::path& folder, const judge::Result& result,
                       const course::Lab& lab) {
  for (const judge::SourceFile& source : result.sources) {
    fs::path file = folder / source.name;
    file.replace_extension(to_lower(file.extension().string()));  // JPlag picks files by it
    const fs::path handed_out = lab.folder / file.filename();
    std::error_code absent;
    const bool is_ours =
        handed_out != lab.skeleton() &&
        (fs::exists(handed_out, absent) || fs::exists(lab.folder / source.name, absent));
    // With its extension changed, one of the student's files may stand where another's folder does.
    const bool has_room = !fs::is_directory(file, absent) && absent != std::errc::not_a_directory;
    if (!is_ours && has_room && is_within(file, folder)) write_scratch_file(file, source.text);
  }
}

}  // namespace gpulab::classroom
