#include "classroom/release.h"

#include <map>

#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifestName = ".handout";
constexpr std::string_view kManifestHeading = "format 1: what `gpulab handout` last wrote here";

// From path to hash.
using Manifest = std::map<std::string, std::string>;

// The folder may be a student's, whose links and manifest must not lead us anywhere else.
fs::path path_inside(const fs::path& folder, const fs::path& relative) {
  fs::path path = folder / relative;
  if (!is_within(path, folder) || fs::weakly_canonical(path) != path || fs::is_symlink(path)) {
    throw Failure(path.string() + " is a link, or leads out of the handout; nothing was changed");
  }
  return path;
}

Manifest read_manifest(const fs::path& folder) {
  const fs::path file = folder / kManifestName;
  if (!fs::exists(file)) return {};
  const std::string text = read_file(file);
  const std::vector<std::string_view> lines = split_lines(text);
  if (lines.empty() || lines[0] != kManifestHeading) {
    throw Failure(file.string() + " is damaged, or from a newer gpulab; restore it or remove it");
  }
  Manifest manifest;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::size_t space = lines[i].find(' ');
    if (space != std::string_view::npos) {
      manifest[std::string(lines[i].substr(space + 1))] = lines[i].substr(0, space);
    }
  }
  return manifest;
}

// Empty if there is no such file.
std::string hash_on_disk(const fs::path& path) {
  if (!fs::exists(path)) return "";
  return fs::is_regular_file(path) ? hash_hex(read_file(path)) : "not a file";
}

// An earlier PATH.new may have been edited as well.
std::string free_name_beside(const fs::path& folder, std::string name, const std::string& hash) {
  while (true) {
    name += ".new";
    const std::string present = hash_on_disk(path_inside(folder, name));
    if (present.empty() || present == hash) return name;
  }
}

}  // namespace

Release release_into(const fs::path& folder, const FileSet& files) {
  make_folders(folder);
  const fs::path root = fs::canonical(folder);
  Manifest earlier = read_manifest(root);
  const fs::path manifest_file = path_inside(root, kManifestName);

  // All is decided before anything is changed.
  Release release;
  std::map<fs::path, const File*> writes;
  std::string manifest = std::string(kManifestHeading) + "\n";
  for (const auto& [name, file] : files) {
    const std::string hash = hash_hex(file.bytes);
    const std::string present = hash_on_disk(path_inside(root, name));
    const std::string last = earlier[name];
    earlier.erase(name);
    manifest.append(hash).append(" ").append(name).append("\n");
    if (present == hash) continue;
    if (present.empty() || present == last) {
      writes[root / name] = &file;
    } else if (hash != last) {
      writes[root / free_name_beside(root, name, hash)] = &file;
      release.kept.push_back(name);
    }
  }
  std::vector<fs::path> withdrawn;
  for (const auto& [name, last] : earlier) {
    if (hash_on_disk(path_inside(root, name)) == last) withdrawn.push_back(root / name);
  }

  for (const auto& [path, file] : writes) save_file(path, *file);
  for (const fs::path& path : withdrawn) fs::remove(path);
  write_file(manifest_file, manifest);
  release.written = writes.size();
  release.removed = withdrawn.size();
  return release;
}

std::set<std::string> released_paths(const fs::path& folder) {
  std::set<std::string> paths;
  for (const auto& [path, hash] : read_manifest(folder)) paths.insert(path);
  return paths;
}

}  // namespace gpulab::classroom
