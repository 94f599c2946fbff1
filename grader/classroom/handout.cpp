#include "classroom/handout.h"

#include <fmt/core.h>

#include <array>
#include <set>

#include "classroom/release.h"
#include "support/errors.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

// The other docs are for staff, or tell how the solutions work.
constexpr std::array kPassedOn = {".clangd",
                                  ".devcontainer/Dockerfile",
                                  ".devcontainer/devcontainer.json",
                                  ".github/actions/set-up-gpulab/action.yml",
                                  "docs/install.md",
                                  "docs/students.md"};

File readme(const course::Course& course, const std::vector<course::Lab>& labs) {
  std::vector<std::string> rows;
  rows.reserve(labs.size());
  for (const course::Lab& lab : labs) {
    rows.push_back(fmt::format("| [{0}](labs/{0}/README.md) | {1} | `labs/{0}/{2}` |", lab.name,
                               lab.title, lab.file));
  }
  return from_template(
      "README.md",
      {{"COURSE", course.name}, {"FIRST", labs[0].short_name()}, {"LABS", join(rows, "\n")}});
}

// A solution copied into the public side by mistake must not go out.
void refuse_solution_text(const FileSet& files) {
  for (const auto& [path, file] : files) {
    if (path.starts_with("labs/") && file.bytes.contains("// BEGIN SOLUTION")) {
      throw Failure(path + " holds a solution's text; move it to solutions/");
    }
  }
}

}  // namespace

std::vector<course::Lab> labs_to_hand_out(const course::Course& course,
                                          const std::vector<std::string>& chosen,
                                          const fs::path& folder) {
  if (!fs::exists(course.root / "solutions")) {
    throw Failure("a handout is made from the staff's copy of the course, which has solutions/");
  }
  if (fs::exists(folder / "solutions")) {
    throw Failure(folder.string() + " holds solutions/; give the students a folder of their own");
  }
  std::set<std::string> wanted;
  for (const std::string& name : chosen) wanted.insert(course.lab(name).name);
  const std::set<std::string> earlier = released_paths(folder);
  // A course that lists no released labs means "all" only to a folder that has had none.
  const bool takes_released = chosen.empty() && (course.released || earlier.empty());
  std::vector<course::Lab> labs;
  for (const std::string& name : course.lab_names()) {
    const bool is_wanted = takes_released ? course.is_released(name) : wanted.contains(name);
    if (is_wanted || earlier.contains("labs/" + name + "/lab.toml")) {
      labs.push_back(course.lab(name));
    }
  }
  if (labs.empty()) throw Failure("no lab is released; name some in course.toml, or with --labs");
  return labs;
}

FileSet handout_files(const course::Course& course, const std::vector<course::Lab>& labs) {
  FileSet files = tool_sources();
  for (const course::Lab& lab : labs) files.merge(public_files(lab));
  refuse_solution_text(files);
  for (const char* name : kPassedOn) files[name] = load_file(data_file(name));
  files.merge(course_files(course, labs));
  files["README.md"] = readme(course, labs);
  files[".gitignore"] = from_template("gitignore");
  files[".gitattributes"] = from_template("gitattributes");
  files[".github/workflows/check.yml"] = from_template("check.yml");
  return files;
}

}  // namespace gpulab::classroom
