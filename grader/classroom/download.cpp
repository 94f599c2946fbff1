#include "classroom/download.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "classroom/gradescope_export.h"
#include "classroom/layout.h"
#include "submission/archive.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

// One student's limits apply to each submission afterwards, where they stop nobody else.
constexpr submission::ArchiveLimits kClassLimits{.packed_bytes = 64ULL << 30,
                                                 .unpacked_bytes = 256ULL << 30,
                                                 .entries = 5'000'000,
                                                 .folder_depth = 2048};
constexpr submission::ArchiveLimits kStudentLimits;
constexpr std::size_t kLargestMetadata = 1 << 30;
constexpr std::size_t kSearchedForIncludes = 1 << 20;

// One student's files on their way into the store.
struct Arrival {
  fs::path folder;
  std::size_t bytes = 0;
  std::size_t files = 0;
  std::string problem;
};

std::vector<std::string> list_download(const fs::path& input, const fs::path& out) {
  const fs::path own = out.lexically_relative(fs::weakly_canonical(fs::absolute(input)));
  if (own == ".") throw Failure("--out must not be the folder of submissions itself");
  std::vector<std::string> paths;
  const auto note = [&](const submission::Entry& entry) {
    if (!entry.path.starts_with(own.string() + "/")) paths.push_back(entry.path);
  };
  submission::visit_files(input, note, kClassLimits);
  return paths;
}

void receive(const submission::Entry& entry, const std::string& name, Arrival& arrival) {
  if (!arrival.problem.empty()) return;
  try {
    const std::string bytes = entry.read(kStudentLimits.packed_bytes - arrival.bytes + 1);
    arrival.bytes += bytes.size();
    if (arrival.bytes > kStudentLimits.packed_bytes || ++arrival.files > kStudentLimits.entries) {
      throw Refusal("it is over " + describe_bytes(kStudentLimits.packed_bytes) + " or " +
                    count_of(kStudentLimits.entries, "file"));
    }
    // What follows a prefix of Canvas's or Moodle's is the student's to choose, and may be "..".
    const fs::path file = arrival.folder / name;
    if (!is_within(file, arrival.folder)) throw Refusal("a file's name leads out of its folder");
    write_scratch_file(file, bytes);
  } catch (const std::runtime_error& error) {
    arrival.problem = error.what();
  }
}

// A file gets its name back if the lab or one of the student's other files asks for that name.
void undo_canvas_renaming(const fs::path& folder, const fs::path& lab_folder) {
  const std::vector<fs::path> files = list_files(folder);
  for (const fs::path& file : files) {
    const std::string original = without_canvas_suffix(file);
    if (fs::exists(folder / original)) continue;
    const auto includes_it = [&](const fs::path& other) {
      const std::string text = read_file(folder / other, kSearchedForIncludes);
      return text.find(original + '"') != std::string::npos;
    };
    if (fs::exists(lab_folder / original) || std::any_of(files.begin(), files.end(), includes_it)) {
      fs::rename(folder / file, folder / original);
    }
  }
}

// Gradescope's folders are numbered; its metadata says whose they are.
std::vector<Student> name_submitters(const std::vector<Student>& folders, std::string metadata) {
  std::istringstream yaml(std::move(metadata));
  Submitters submitters = read_submitters(yaml);
  std::vector<Student> students;
  for (const Student& folder : folders) {
    std::vector<Student> members = std::move(submitters[folder.key]);
    submitters.erase(folder.key);
    if (members.empty()) members.push_back({.name = folder.name});
    for (Student& member : members) {
      member.files = folder.files;
      member.handed_in = folder.handed_in;
      member.upload = folder.upload;
      member.concerns = folder.concerns;
      students.push_back(std::move(member));
    }
  }
  for (const auto& [folder, members] : submitters) {  // with no files in the export
    students.insert(students.end(), members.begin(), members.end());
  }
  return students;
}

}  // namespace

Download read_download(const fs::path& input, const fs::path& lab_folder,
                       const std::set<std::string>& canvas_ids, const Store& store) {
  Layout layout = read_layout(list_download(input, store.out()), lab_folder.filename(), canvas_ids);
  if (layout.uploads.empty()) {
    throw Failure("found no submissions in " + input.string() +
                  "; give a Canvas, Moodle or Gradescope download, or one folder per student");
  }
  std::vector<Arrival> arrivals(layout.uploads.size());
  std::map<std::string_view, std::size_t> owners;
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    arrivals[i].folder = store.scratch() / std::to_string(i);
    for (const auto& [path, name] : layout.uploads[i].files) owners[path] = i;
  }
  std::string metadata;
  const auto deliver = [&](const submission::Entry& entry) {
    if (const auto owner = owners.find(entry.path); owner != owners.end()) {
      receive(entry, layout.uploads[owner->second].files[entry.path], arrivals[owner->second]);
    } else if (entry.path == layout.wrapper + std::string(kGradescopeMetadata)) {
      metadata = entry.read(kLargestMetadata);
    }
  };
  submission::visit_files(input, deliver, kClassLimits);

  Download download{.platform = layout.platform, .strays = std::move(layout.strays)};
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    Student& student = download.students.emplace_back(std::move(layout.uploads[i].student));
    student.upload = i;
    if (!arrivals[i].problem.empty()) {
      student.concerns.push_back("the submission was not copied: " + arrivals[i].problem);
      remove_tree(arrivals[i].folder);
    } else if (student.handed_in) {
      if (layout.platform == Platform::canvas) undo_canvas_renaming(arrivals[i].folder, lab_folder);
      student.files = store.keep(arrivals[i].folder);
    }
  }
  if (layout.platform == Platform::gradescope) {
    download.students = name_submitters(download.students, std::move(metadata));
  }
  return download;
}

}  // namespace gpulab::classroom
