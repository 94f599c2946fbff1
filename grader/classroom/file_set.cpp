#include "classroom/file_set.h"

#include <toml++/toml.h>
#include <algorithm>
#include <sstream>

#include "chip/profiles.h"
#include "course/skeleton.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

// Editors' backups and hidden files may hold an earlier text, such as an answer being tried out.
bool is_leftover(const fs::path& file) {
  return std::ranges::any_of(file, [](const fs::path& part) {
    const std::string& name = part.native();
    return name.starts_with('.') || name.starts_with('#') || name.ends_with('~') ||
           name.ends_with(".bak") || name.ends_with(".orig");
  });
}

template <typename Wanted>
FileSet load_folder(const fs::path& folder, Wanted wanted) {
  FileSet set;
  for (const fs::path& file : list_files(folder)) {
    if (!is_leftover(file) && wanted(file)) set[file] = load_file(folder / file);
  }
  return set;
}

bool lies_in(const fs::path& file, const char* folder) {
  return std::ranges::contains(file, folder);
}

bool is_product_source(const fs::path& file) {
  return !file.stem().string().ends_with("_test") && !lies_in(file, "testdata") &&
         file.extension() != ".cu" && file.extension() != ".ptx";
}

bool is_for_reading(const fs::path& file) {
  const fs::path type = file.extension();
  return type == ".md" || type == ".svg" || type == ".png" || type == ".jpg" || type == ".pdf";
}

// What a whole program's build and cases read, whatever their names, by their paths in a course.
FileSet program_files(const course::Lab& lab, bool hidden) {
  std::vector<fs::path> paths;
  if (lab.program && !hidden) {
    for (const fs::path& file : lab.program->files) paths.push_back(lab.folder / file);
  }
  for (const course::Case& one : lab.cases()) {
    if (one.hidden == hidden) paths.append_range(one.files);
  }
  FileSet set;
  const fs::path root = lab.folder.parent_path().parent_path();
  for (const fs::path& path : paths) set[path.lexically_relative(root)] = load_file(path);
  return set;
}

}  // namespace

File load_file(const fs::path& path) {
  std::string bytes = read_file(path);
  // Going by content, as a checkout on a Windows drive has no modes.
  const bool is_script = bytes.starts_with("#!");
  return {std::move(bytes), is_script};
}

void save_file(const fs::path& path, const File& file) {
  write_file(path, file.bytes, file.executable ? std::optional(fs::perms{0755}) : std::nullopt);
}

void add_under(FileSet& set, const std::string& folder, const FileSet& files) {
  for (const auto& [path, file] : files) set[folder + path] = file;
}

FileSet tool_sources() {
  FileSet set;
  for (const char* name : {"gpulab", "meson.build", "meson_options.txt", "environment.yml",
                           "environment-nvcc.yml", "LICENSE"}) {
    set[name] = load_file(data_file(name));
  }
  for (const std::string folder : {"chips/", "common/", "grader/"}) {
    add_under(set, folder, load_folder(data_file(folder), is_product_source));
  }
  return set;
}

FileSet public_files(const course::Lab& lab) {
  // A lab has one .cu, so any other is somebody's answer. So is a built program or its PTX.
  FileSet files = load_folder(lab.folder, [](const fs::path& file) {
    const fs::path type = file.extension();
    return !type.empty() && type != ".cu" && type != ".ptx" && type != ".o" && type != ".out" &&
           file.filename() != "hidden_test.cpp" && file.filename() != "answers.md";
  });
  if (fs::exists(lab.folder / course::kDataFolder)) {
    add_under(files, course::kDataFolder + std::string("/"),
              load_folder(lab.folder / course::kDataFolder, [](const fs::path&) { return true; }));
  }
  for (const auto* supplied : {&lab.headers, &lab.sources, &lab.data}) {
    for (const std::string& name : *supplied) files[name] = load_file(lab.folder / name);
  }
  files[lab.file] = {course::skeleton_of(lab)};
  FileSet set;
  add_under(set, "labs/" + lab.name + "/", files);
  set.merge(program_files(lab, /*hidden=*/false));
  return set;
}

FileSet course_files(const course::Course& course, const std::vector<course::Lab>& labs) {
  toml::table marks;
  if (course.device != course::MarksDevice::any) {
    marks.insert("device", course.device == course::MarksDevice::gpu ? "gpu" : "sim");
  }
  if (!course.gpu.empty()) marks.insert("gpu", course.gpu);
  if (!course.cuda.empty()) marks.insert("cuda", course.cuda);
  toml::table table{{"format", 1}, {"name", course.name}};
  if (!course.order.empty() && labs.size() > 1) {
    toml::array order;
    for (const course::Lab& lab : labs) order.push_back(lab.name);
    table.insert("order", order);
  }
  if (!course.package.empty()) table.insert("package", course.package);
  FileSet files;
  if (course.chip != nullptr && is_shipped(*course.chip)) {
    table.insert("chip", course.chip->name);
  } else if (course.chip != nullptr) {
    table.insert("chip", "chip.toml");
    files["chip.toml"] = {course.chip->profile};
  }
  if (!marks.empty()) table.insert("marks", marks);
  std::ostringstream text;
  text << table << '\n';
  files["course.toml"] = {text.str()};
  return files;
}

FileSet grading_course(const course::Course& course, const course::Lab& lab) {
  if (!fs::exists(lab.solution())) {
    throw Failure("this needs the staff's copy of the course; there is no " +
                  lab.solution().string());
  }
  course::require_chip_for(lab, course.chosen_chip());
  if (!course::secret_seed(course, lab)) {
    throw Failure("cannot write the course's secret to " + course::secret_file(course).string() +
                  "; copy course.toml, labs/ and solutions/ to a folder of your own");
  }
  FileSet set = public_files(lab);
  add_under(set, "solutions/" + lab.name + "/",
            load_folder(lab.staff_folder, [](const fs::path& file) {
              return !lies_in(file, "mistakes") && !lies_in(file, "alternatives") &&
                     !lies_in(file, "stages") && !lies_in(file, "fastest");
            }));
  std::erase_if(set, [&](const auto& entry) {
    const fs::path name = fs::path(entry.first).lexically_relative("labs/" + lab.name);
    return is_for_reading(entry.first) && !lies_in(entry.first, course::kDataFolder) &&
           !std::ranges::contains(lab.data, name.native());
  });
  for (const bool hidden : {false, true}) set.merge(program_files(lab, hidden));
  set.merge(course_files(course, {lab}));
  const fs::path secret = course::secret_file(course);
  set[secret.lexically_relative(course.root)] = {read_file(secret)};
  return set;
}

File from_template(const std::string& name, const std::map<std::string, std::string>& values) {
  File file = load_file(data_file("grader/classroom/templates/" + name));
  for (const auto& [key, value] : values) {
    file.bytes = replace_all(file.bytes, "@" + key + "@", value);
  }
  return file;
}

}  // namespace gpulab::classroom
