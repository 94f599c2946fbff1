#include "classroom/download.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "classroom/canvas.h"
#include "classroom/gradescope_export.h"
#include "classroom/layout.h"
#include "submission/archive.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

// One student's limits apply to each submission afterwards, where they stop nobody else.
constexpr submission::ArchiveLimits kClassLimits{.packed_bytes = 64ULL << 30,
                                                 .unpacked_bytes = 256ULL << 30,
                                                 .entries = 5'000'000,
                                                 .folder_depth = kNoLimit,
                                                 .visitor_takes_faults = true};
constexpr submission::ArchiveLimits kStudentLimits;
constexpr std::size_t kLargestMetadata = 1 << 30;
constexpr std::size_t kLongestStep = 240;
constexpr std::size_t kLongestPath = 2000;

// A file system takes names of 255 bytes, and Windows allows 255 characters.
std::string storable_name(const std::string& name) {
  std::vector<std::string> steps;
  for (const std::string_view step : split(name, '/')) {
    const std::string extension = shorten(fs::path(step).extension().native(), 16);
    steps.push_back(step.size() > kLongestStep ? hash_hex(step) + extension : std::string(step));
  }
  return join(steps, "/");
}

// One student's files on their way into the store. Whatever the student could have caused is
// checked before a file is written, so that any other error is known to be ours.
class Arrival {
 public:
  Arrival(Upload upload, fs::path folder) : upload_(std::move(upload)), folder_(std::move(folder)) {
    for (UploadFile& file : upload_.files) file.name = storable_name(file.name);
    upload_.student.refusal = fault_in_names();
  }

  const std::vector<UploadFile>& files() const { return upload_.files; }

  bool is_superseded() const { return upload_.is_superseded; }

  void receive(const submission::Entry& entry, const std::string& name) {
    attempt([&] {
      const std::string bytes = entry.read(kStudentLimits.packed_bytes - bytes_ + 1);
      bytes_ += bytes.size();
      if (bytes_ > kStudentLimits.packed_bytes) {
        upload_.student.refusal = "it is over " + describe_bytes(kStudentLimits.packed_bytes);
      } else {
        write_scratch_file(folder_ / name, bytes);
      }
    });
  }

  Student finish(Platform platform, const course::Lab& lab, const Store& store) {
    attempt([&] {
      if (!upload_.student.handed_in) return;
      if (platform == Platform::canvas) undo_canvas_renaming(upload_, folder_, lab.folder);
      upload_.student.files = store.keep(folder_);
    });
    return std::move(upload_.student);
  }

 private:
  std::string fault_in_names() const {
    if (upload_.files.size() > kStudentLimits.entries) {
      return "it has over " + count_of(kStudentLimits.entries, "file");
    }
    std::set<std::string> names;
    for (const auto& [path, name] : upload_.files) {
      const Paths steps = split(name, '/');
      const auto is_no_name = [](std::string_view step) { return is_among(step, {"", ".", ".."}); };
      if (name.size() > kLongestPath || std::ranges::any_of(steps, is_no_name)) {
        return "no file can be called `" + printable_line(shorten(name, kLongestStep)) + "`";
      }
      if (!names.insert(name).second) return "it has two files called " + printable_line(name);
    }
    for (const std::string& name : names) {
      const auto inside = names.lower_bound(name + "/");
      if (inside != names.end() && inside->starts_with(name + "/")) {
        return "it has a file and a folder called " + printable_line(name);
      }
    }
    return "";
  }

  bool has_stopped() const {
    return !upload_.student.refusal.empty() || !upload_.student.failure.empty();
  }

  template <typename Step>
  void attempt(Step step) {
    if (has_stopped()) return;
    try {
      step();
    } catch (const std::exception& error) {
      upload_.student.failure = std::string("the submission was not copied: ") + error.what();
    }
    if (has_stopped()) remove_tree(folder_);  // the others may need the room
  }

  Upload upload_;
  fs::path folder_;
  std::size_t bytes_ = 0;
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

// Gradescope's folders are numbered; its metadata says whose they are.
std::vector<Student> name_submitters(const std::vector<Student>& folders, std::string metadata) {
  std::istringstream yaml(std::move(metadata));
  Submitters submitters = read_submitters(yaml);
  std::vector<Student> students;
  for (const Student& folder : folders) {
    const std::vector<Student> members = std::move(submitters[folder.work]);
    submitters.erase(folder.work);
    for (const Student& member : members) {
      Student& student = students.emplace_back(folder);
      student.name = member.name;
      student.key = member.key;
      student.email = member.email;
      student.submitted = member.submitted;
    }
    if (!members.empty()) continue;
    students.emplace_back(folder).key.clear();
    students.back().doubt = std::string(kGradescopeMetadata) + " does not say whose it is";
  }
  for (const auto& [folder, members] : submitters) {  // with no files in the export
    for (const Student& member : members) students.emplace_back(member).work = folder;
  }
  return students;
}

}  // namespace

Download read_download(const fs::path& input, const course::Lab& lab, const Roster& roster,
                       const Store& store) {
  const std::vector<std::string> paths = list_download(input, store.out());
  Layout layout = read_layout(paths, lab, roster);
  if (layout.uploads.empty()) {
    throw Failure("found no submissions in " + input.string() +
                  (paths.empty() ? "" : ", which has `" + printable_line(paths[0]) + "`") +
                  "; give a Canvas, Moodle, Blackboard, Brightspace or Gradescope download, or one "
                  "folder per student");
  }
  std::vector<Arrival> arrivals;
  arrivals.reserve(layout.uploads.size());
  std::map<std::string_view, std::pair<Arrival*, const UploadFile*>> expected;
  for (Upload& upload : layout.uploads) {
    const fs::path folder = store.scratch() / std::to_string(arrivals.size());
    Arrival& arrival = arrivals.emplace_back(std::move(upload), folder);
    for (const UploadFile& file : arrival.files()) expected[file.path] = {&arrival, &file};
  }
  std::string metadata;
  const auto deliver = [&](const submission::Entry& entry) {
    if (const auto found = expected.find(entry.path); found != expected.end()) {
      const auto [arrival, file] = found->second;
      arrival->receive(entry, file->name);
    } else if (entry.path == layout.wrapper + std::string(kGradescopeMetadata)) {
      metadata = entry.read(kLargestMetadata);
    }
  };
  submission::visit_files(input, deliver, kClassLimits);

  Download download{.platform = layout.platform, .strays = std::move(layout.strays)};
  std::vector<EarlierAttempt> earlier;
  for (Arrival& arrival : arrivals) {
    Student student = arrival.finish(layout.platform, lab, store);
    if (arrival.is_superseded()) {
      earlier.push_back({student.files, student.submitted, !student.refusal.empty()});
    } else {
      student.earlier = std::exchange(earlier, {});
      download.students.push_back(std::move(student));
    }
  }
  if (layout.platform == Platform::gradescope) {
    download.students = name_submitters(download.students, std::move(metadata));
  }
  return download;
}

}  // namespace gpulab::classroom
