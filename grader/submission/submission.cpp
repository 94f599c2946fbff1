#include "submission/submission.h"

#include <fmt/core.h>

#include <algorithm>

#include "submission/choose.h"
#include "submission/source_text.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::submission {
namespace {

const Source* namesake_among(const std::vector<Source>& sources, std::string_view file_name) {
  for (const Source& source : sources) {
    const std::string own_name = std::filesystem::path(source.name).filename();
    if (to_lower(own_name) == to_lower(file_name)) return &source;
  }
  return nullptr;
}

const Source* lab_header_named(std::string_view file_name, const Expected& expected) {
  return namesake_among(expected.headers, file_name);
}

// Adds the headers of the lab's folder that `sources` include and lack. Nothing but a header is
// taken, since staff try answers out in that folder.
void supply_headers(std::vector<Source>& sources, const std::filesystem::path& lab_folder) {
  namespace fs = std::filesystem;
  const auto is_there = [&](const fs::path& name) {
    return std::ranges::any_of(sources, [&](const Source& source) { return source.name == name; });
  };
  for (std::size_t i = 0; !lab_folder.empty() && i < sources.size(); ++i) {
    const fs::path folder = fs::path(sources[i].name).parent_path();
    for (const Include& include : outline_of(sources[i].text).includes) {
      if (!include.quoted || !has_header_name(include.name)) continue;
      // The compiler looks beside the includer, then at the root.
      for (const fs::path& at : {folder, fs::path()}) {
        const fs::path name = (at / include.name).lexically_normal();
        if (is_there(name)) break;
        const fs::path file = lab_folder / name;
        std::error_code absent;
        if (!is_within(file, lab_folder) || !is_regular_file(file, absent)) continue;
        sources.push_back({name, clean_source(read_file(file)), fs::proximate(file)});
        break;
      }
    }
  }
}

bool is_included_by_any(const std::vector<Source>& sources, const Source& part) {
  return std::ranges::any_of(sources, [&](const Source& source) {
    return std::ranges::contains(outline_of(source.text).includes, part.name, &Include::name);
  });
}

void add_labs_files(const Expected& expected, Submission& submission) {
  std::vector<Source>& sources = submission.sources;
  for (const Source& header : expected.headers) {
    if (!std::ranges::contains(sources, header.name, &Source::name)) sources.push_back(header);
  }
  for (const Source& source : expected.sources) {
    if (!is_included_by_any(sources, source)) submission.units.push_back(source.name);
  }
  sources.append_range(expected.sources);
  submission.lab_headers = expected.headers;
  supply_headers(sources, expected.lab_folder);
  supply_headers(submission.lab_headers, expected.lab_folder);
  submission.lab_files = expected.headers;
  submission.lab_files.append_range(expected.sources);
  supply_headers(submission.lab_files, expected.lab_folder);
  std::ranges::sort(sources, {}, &Source::name);
}

// Lays out the files that an answer uses under the deepest folder that holds them all.
class Assembly {
 public:
  Assembly(const Files& units, const Expected& expected) : units_(units), expected_(expected) {
    for (const UploadedFile* unit : units) {
      for (const UploadedFile* part : with_includes(*unit)) {
        if (!holds(parts_, part)) parts_.push_back(part);
      }
    }
    root_ = parts_.front()->folder();
    for (const UploadedFile* part : parts_) {
      while (!part->source.name.starts_with(root_)) {
        root_.pop_back();
        root_.erase(root_.rfind('/') + 1);
      }
    }
  }

  Submission assemble(const Files& all) const {
    Submission submission;
    for (const UploadedFile* unit : units_) submission.units.push_back(name_of(*unit));
    for (const UploadedFile* part : parts_) add_source(*part, submission);
    add_labs_files(expected_, submission);
    for (const UploadedFile* file : all) {
      if (file->is_unit() && file->folder() == root_ && !holds(parts_, file)) {
        submission.notes.push_back(
            fmt::format("left out {}: the answer uses nothing from it", name_of(*file)));
      }
    }
    return submission;
  }

 private:
  std::string name_of(const UploadedFile& file) const {
    return file.source.name.substr(root_.size());
  }

  void add_source(const UploadedFile& file, Submission& submission) const {
    Source source{name_of(file), with_mended_includes(file), file.source.origin};
    const Source* ours =
        holds(units_, &file) ? nullptr : lab_header_named(file.file_name(), expected_);
    if (ours != nullptr && source.text != ours->text) {
      submission.edited_headers.push_back(source);
      source = {source.name, ours->text, ours->origin};
    }
    submission.sources.push_back(std::move(source));
  }

  // Respells each #include whose file is not where it says. The root is on the search path.
  std::string with_mended_includes(const UploadedFile& file) const {
    const std::filesystem::path folder = std::filesystem::path("/" + name_of(file)).parent_path();
    std::string text = file.source.text;
    for (std::size_t i = file.included.size(); i-- > 0;) {
      const Include& include = file.outline.includes[i];
      const Source* ours = lab_header_named(included_file_name(include), expected_);
      if (file.included[i] == nullptr && (ours == nullptr || !include.quoted)) continue;
      const std::string target =
          file.included[i] != nullptr ? name_of(*file.included[i]) : ours->name;
      const std::string spelling =
          include.quoted ? std::filesystem::path("/" + target).lexically_relative(folder).native()
                         : target;
      text.replace(include.offset, include.name.size(), spelling);
    }
    return text;
  }

  const Files& units_;
  const Expected& expected_;
  Files parts_;
  std::string root_;  // with its final '/', or empty
};

// A whole handout also holds gpulab's sources and the other labs, which the answer must not link.
void drop_rest_of_handout(std::vector<UploadedFile>& upload, const std::string& lab_name) {
  const std::string lab = "labs/" + lab_name + "/";
  const auto rubric = std::ranges::find_if(upload, [&](const UploadedFile& file) {
    return ("/" + file.source.name).ends_with("/" + lab + "lab.toml");
  });
  if (rubric == upload.end()) return;
  const std::string root = rubric->folder().substr(0, rubric->folder().size() - lab.size());
  std::erase_if(upload, [&](const UploadedFile& file) {
    const auto lies_in = [&](const std::string& at) {
      return file.source.name.starts_with(root + at);
    };
    return lies_in("build/") || lies_in("common/") || lies_in("grader/") ||
           lies_in(lab + "public_test.cpp") || (lies_in("labs/") && !lies_in(lab));
  });
}

}  // namespace

Submission load(const std::vector<std::filesystem::path>& inputs, const Expected& expected) {
  std::vector<UploadedFile> upload = read_upload(inputs, expected.with_neighbours);
  std::erase_if(upload, [&](const UploadedFile& file) {
    return namesake_among(expected.sources, file.file_name()) != nullptr ||
           (!file.problem.empty() && lab_header_named(file.file_name(), expected) != nullptr);
  });
  drop_rest_of_handout(upload, expected.lab_name);
  link_includes(upload);
  Files files;
  for (const UploadedFile& file : upload) files.push_back(&file);
  const Files units = choose_units(choose_answer(files, expected), files, expected);
  return Assembly(units, expected).assemble(files);
}

Submission blank(const Expected& expected) {
  Submission submission{.sources = {{.name = expected.file_name}}, .units = {expected.file_name}};
  add_labs_files(expected, submission);
  return submission;
}

}  // namespace gpulab::submission
