#include "classroom/store.h"

#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

void refuse_foreign_files(const fs::path& out) {
  if (fs::exists(out / "store/lock")) return;
  for (const char* name : {"feedback", "records", "jplag", "class.html", "scores.csv",
                           "gradebook.csv", "gradebook-advisory.csv"}) {
    if (!fs::exists(out / name)) continue;
    throw Failure((out / name).string() +
                  " would be replaced, and gpulab did not write it; choose another --out");
  }
}

std::string digest_of(const fs::path& folder) { return Hasher().add_folder(folder).hex(); }

}  // namespace

Store::Store(const fs::path& out) {
  refuse_foreign_files(out);
  make_folders(out);
  out_ = fs::canonical(out);
  if (fs::is_empty(out_)) {
    std::error_code no_modes;
    fs::permissions(out_, fs::perms::owner_all, no_modes);
  }
  lock_ = try_lock_file(out_ / "store/lock");
  if (!lock_) throw Failure("another gpulab is writing to " + out.string());
  remove_tree(scratch());
  for (const char* part : {"scratch", "files", "results"}) make_folders(out_ / "store" / part);
}

fs::path Store::files(const std::string& digest) const { return out_ / "store/files" / digest; }

fs::path Store::result(const std::string& key) const {
  return out_ / "store/results" / (key + ".json");
}

std::string Store::keep(const fs::path& folder) const {
  std::string digest = digest_of(folder);
  const fs::path kept = files(digest);
  // A power cut, or somebody's editor, may have changed an earlier copy.
  if (!fs::exists(kept) || digest_of(kept) != digest) {
    remove_tree(kept);
    fs::rename(folder, kept);
  }
  remove_tree(folder);
  return digest;
}

void Store::carry_over(const fs::path& relative) const {
  if (!fs::exists(out_ / relative)) return;
  make_folders((scratch() / relative).parent_path());
  fs::copy(out_ / relative, scratch() / relative, fs::copy_options::recursive);
}

void Store::publish(const std::string& name) const {
  make_folders(scratch() / name);
  const fs::path old = scratch() / (name + ".old");
  if (fs::exists(out_ / name)) fs::rename(out_ / name, old);
  fs::rename(scratch() / name, out_ / name);
  remove_tree(old);
}

}  // namespace gpulab::classroom
