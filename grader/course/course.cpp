#include "course/course.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "chip/profiles.h"
#include "course/table_reader.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSecretBytes = 16;

// "tiled", "05-tiled", "05", "5" and "labs/05-tiled/" all name the same lab.
std::string match_name(std::string_view typed, const std::vector<std::string>& names) {
  while (typed.ends_with('/')) typed.remove_suffix(1);
  const std::string word = fs::path(typed).filename().string();
  std::vector<std::string> matches;
  std::vector<std::string> spellings;
  for (const std::string& name : names) {
    if (name == word) return name;
    if (without_number(name) == word || name.starts_with(word + "-") ||
        name.starts_with("0" + word + "-")) {
      matches.push_back(name);
    }
    spellings.insert(spellings.end(), {without_number(name), name});
  }
  if (matches.size() == 1) return matches.front();
  if (!matches.empty())
    throw CourseError(fmt::format("`{}` may be {}", word, join(matches, " or ")));
  const std::string suggestion = did_you_mean(word, spellings);
  throw CourseError(fmt::format("there is no lab `{}`{}", typed,
                                suggestion.empty() ? "; `gpulab list` names them" : suggestion));
}

std::vector<std::string> read_labs(const TableReader& file, const std::string& key,
                                   const Course& course) {
  std::vector<std::string> labs;
  const std::vector<std::string> names = course.lab_names();
  for (const std::string& name : file.texts(key)) {
    try {
      labs.push_back(match_name(name, names));
    } catch (const CourseError& error) {
      // A handout may hold only some of the labs.
      if (fs::exists(course.root / "solutions")) throw file.error(key, error.what());
    }
  }
  return labs;
}

std::vector<std::string> read_order(const TableReader& file, const Course& course) {
  std::vector<std::string> order = read_labs(file, "order", course);
  for (const std::string& name : order) {
    if (std::ranges::count(order, name) > 1) throw file.error("order", name + " is listed twice");
  }
  return order;
}

std::string read_package(const TableReader& file) {
  std::string channel = file.text("package");
  // A relative path would lead nowhere in a handout, and the launcher reads up to a quotation mark.
  if ((!channel.contains("://") && !channel.starts_with('/')) ||
      channel.find_first_of("\"'\\") != std::string::npos) {
    throw file.error("package",
                     "`package` must be a conda channel's URL or absolute path, with no quotes");
  }
  return channel;
}

void read_marks(const TableReader& marks, Course& course) {
  marks.allow({"device", "gpu", "cuda"});
  if (marks.has("device")) {
    const bool is_gpu = marks.one_of("device", {"sim", "gpu"}) == "gpu";
    course.device = is_gpu ? MarksDevice::gpu : MarksDevice::sim;
  }
  course.gpu = marks.text_or("gpu", "");
  course.cuda = marks.text_or("cuda", "");
  if (!course.gpu.empty() && course.device != MarksDevice::gpu) {
    throw marks.error("gpu", R"(`gpu` needs device = "gpu")");
  }
}

const Chip* read_chip(const TableReader& file, const Course& course) try {
  if (file.has("chip")) return &chip_named(file.text("chip"), course.root);
  return course.gpu.empty() ? nullptr : chip_of_card(course.gpu);
} catch (const Failure& mistake) {
  throw file.error("chip", mistake.what());
}

fs::path find_root() {
  std::string chosen = environment_variable("GPULAB_COURSE");
  if (!chosen.empty()) return chosen;
  std::error_code unreadable;
  for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
    if (fs::exists(folder / "course.toml", unreadable)) return folder;
    if (folder == folder.parent_path()) return data_folder();
  }
}

// Two first gradings may race to make the secret. The lock lets only one of them.
void make_secret(const fs::path& file) {
  const Descriptor lock = lock_file(file.parent_path());
  if (fs::exists(file)) return;
  write_file(file, random_hex(kSecretBytes) + "\n", fs::perms::owner_read | fs::perms::owner_write);
}

}  // namespace

std::vector<std::string> Course::lab_names() const {
  std::vector<std::string> names;
  std::error_code no_labs_yet;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / "labs", no_labs_yet)) {
    if (fs::exists(entry.path() / "lab.toml")) names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names, {}, [&](const std::string& lab) {
    return std::pair(std::ranges::find(order, lab) - order.begin(), lab);
  });
  return names;
}

bool Course::is_released(const std::string& lab) const {
  return !released || std::find(released->begin(), released->end(), lab) != released->end();
}

const Chip& Course::chosen_chip(std::string_view given) const {
  if (!given.empty()) return chip_named(given);
  return chip != nullptr ? *chip : default_chip();
}

std::string Course::full_name(std::string_view name) const { return match_name(name, lab_names()); }

Lab Course::lab(std::string_view name) const {
  if (access((root / "solutions").c_str(), X_OK) != 0 && errno == EACCES) {
    throw CourseError(
        fmt::format("only its owner can use the course in {}, since it holds the solutions; run "
                    "gpulab inside a clone or a handout of your own",
                    root.string()));
  }
  return load_lab(root / "labs" / full_name(name));
}

Course load_course(const fs::path& root) {
  const TableReader file = TableReader::open(root / "course.toml");
  file.allow({"format", "name", "released", "order", "chip", "package", "marks"});
  Course course{.root = fs::canonical(root), .name = file.text("name")};
  if (file.has("released")) course.released = read_labs(file, "released", course);
  if (file.has("order")) course.order = read_order(file, course);
  if (file.has("marks")) read_marks(file.table("marks"), course);
  if (file.has("package")) course.package = read_package(file);
  course.chip = read_chip(file, course);
  return course;
}

Course find_course(std::string_view chip) {
  Course course = load_course(find_root());
  if (!chip.empty()) course.chip = &chip_named(chip);
  return course;
}

std::string why_chip_cannot_run(const Lab& lab, const Chip& chip) {
  if (std::cmp_less_equal(lab.compute_capability, chip.architecture)) return "";
  return fmt::format("needs compute capability {}, and the {} has {}",
                     capability_text(lab.compute_capability), chip.name,
                     capability_text(chip.architecture));
}

void require_chip_for(const Lab& lab, const Chip& chip) {
  const std::string why = why_chip_cannot_run(lab, chip);
  if (why.empty()) return;
  throw Failure(fmt::format(
      "the lab {} {}, so no answer could run there; `--chip {}` simulates a card that can run it",
      lab.name, why, default_chip().name));
}

fs::path secret_file(const Course& course) { return course.root / "solutions" / "seed"; }

std::optional<std::string> secret_seed(const Course& course, const Lab& lab) {
  const fs::path file = secret_file(course);
  if (!fs::exists(file)) {
    if (access(file.parent_path().c_str(), W_OK) != 0) return std::nullopt;
    make_secret(file);
  }
  // Only letters and digits count, so that no editor's line ends or byte-order mark change it.
  std::string secret = read_file(file);
  std::erase_if(secret, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  if (secret.empty()) throw CourseError(file.string() + " is empty; restore it, or delete it");
  return Hasher().add(secret).add(lab.short_name()).hex();
}

}  // namespace gpulab::course
