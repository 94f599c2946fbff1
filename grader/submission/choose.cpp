#include "submission/choose.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/errors.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::submission {
namespace {

constexpr std::size_t kMaxUnits = 16;
constexpr std::size_t kMaxCandidates = 100;

std::string list_names(const Files& files) {
  constexpr std::size_t kShown = 6;
  std::vector<std::string> names;
  for (const UploadedFile* file : files) {
    if (names.size() < kShown) names.push_back(printable_line(file->source.origin));
  }
  if (files.size() > kShown) names.push_back(fmt::format("{} more", files.size() - kShown));
  return join(names, ", ");
}

[[noreturn]] void refuse_file(const UploadedFile& file) {
  throw Refusal(printable_line(file.source.origin) + " " +
                (file.is_blank() ? "is empty" : file.problem));
}

// Copies count as one, unless they include different things.
void drop_copies(Files& candidates) {
  if (candidates.size() > kMaxCandidates) candidates.resize(kMaxCandidates);
  std::set<std::string> seen;
  std::erase_if(candidates, [&](const UploadedFile* candidate) {
    Hasher whole;
    for (const UploadedFile* part : with_includes(*candidate)) whole.add(part->source.text);
    return !seen.insert(whole.hex()).second;
  });
}

bool lies_in_lab_folder(const UploadedFile& file, const Expected& expected) {
  return !expected.lab_name.empty() &&
         ("/" + file.folder()).contains("/" + expected.lab_name + "/");
}

bool is_skeleton(const UploadedFile& file, const Expected& expected) {
  return !expected.skeleton.empty() && trim(file.source.text) == trim(expected.skeleton);
}

bool has_host_function(const UploadedFile& file, const std::string& name) {
  const Function* function = file.outline.find(name);
  return function != nullptr && !function->is_device;
}

bool defines_entry_point(const UploadedFile& file, const Expected& expected) {
  return std::ranges::any_of(expected.entry_points, [&](const std::string& name) {
    return file.outline.find(name) != nullptr;
  });
}

bool defines_on_host(const UploadedFile& file, const Expected& expected) {
  return std::ranges::any_of(expected.entry_points, [&](const std::string& name) {
    return has_host_function(file, name);
  });
}

// Reports and editors' backups can quote an answer in full.
bool is_prose_or_backup(const UploadedFile& file) {
  const std::string name = to_lower(file.file_name());
  for (const char* ending : {".md", ".tex", ".log", ".ii", ".py", "~", ".bak", ".orig", ".save"}) {
    if (name.ends_with(ending)) return true;
  }
  return name.starts_with("readme");
}

bool lies_in_notebook(const UploadedFile& file) {
  return to_lower(file.source.name).contains(".ipynb/");
}

bool launches_kernels(const UploadedFile& file) {
  const std::vector<Function>& functions = file.outline.functions;
  return file.source.text.contains("<<<") ||
         std::ranges::any_of(functions, [](const Function& f) { return f.is_device; });
}

// A whole program's lab names no entry point.
Files likeliest_program(Files likely, const Expected& expected) {
  prefer(likely, [](const auto& file) { return file.outline.find("main") != nullptr; });
  prefer(likely, launches_kernels);
  drop_copies(likely);
  if (likely.size() == 1) return likely;
  throw Refusal(fmt::format("there is more than one candidate answer: {}; hand in only {}",
                            list_names(likely),
                            expected.file_name.empty() ? "one" : expected.file_name));
}

// With no entry point in sight, the compiler will have the last word on the likeliest file.
Files likeliest_files(const Files& files, const Expected& expected) {
  Files likely = those_where(files, [](const UploadedFile& file) { return file.is_unit(); });
  if (files.size() == 1 && launches_kernels(*files.front())) likely = files;
  if (likely.empty()) {
    const Files unreadable =
        those_where(files, [](const auto& file) { return !file.problem.empty(); });
    if (!unreadable.empty()) refuse_file(*unreadable.front());
    throw Refusal(fmt::format("there is no source file; hand in {}{}",
                              expected.file_name.empty() ? "a .cu file" : expected.file_name,
                              files.empty() ? "" : " (found only " + list_names(files) + ")"));
  }
  prefer(likely, [&](const auto& file) { return lies_in_lab_folder(file, expected); });
  if (expected.entry_points.empty()) {
    prefer(likely, [&](const auto& file) { return !is_skeleton(file, expected); });
  }
  prefer(likely, [](const auto& file) { return !lies_in_notebook(file); });
  prefer(likely, [&](const auto& file) { return file.file_name() == expected.file_name; });
  prefer(likely, [](const auto& file) { return !file.problem.empty(); });
  if (!likely.front()->problem.empty()) refuse_file(*likely.front());
  prefer(likely, [](const auto& file) { return !file.is_blank(); });
  if (expected.entry_points.empty()) return likeliest_program(likely, expected);
  if (likely.size() > 1) {
    throw Refusal(fmt::format("none of these files defines `{}`: {}",
                              join(expected.entry_points, "` or `"), list_names(likely)));
  }
  return likely;
}

// A file that another includes may lean on that one's macros, so the outer file is compiled.
const UploadedFile* outermost(const UploadedFile* file, const Files& files,
                              const Expected& expected) {
  if (file->file_name() == expected.file_name) return file;
  Files outer = those_where(files, [&](const UploadedFile& other) {
    return &other != file && other.is_unit() && holds(with_includes(other), file);
  });
  prefer(outer, [&](const auto& other) { return other.file_name() == expected.file_name; });
  return outer.size() == 1 ? outer.front() : file;
}

// Several files may share the entry points between them, but no entry point may be in two.
bool share_no_entry_point(const Files& candidates, const Expected& expected) {
  return std::ranges::all_of(expected.entry_points, [&](auto& name) {
    return those_where(candidates, [&](auto& file) { return file.outline.find(name); }).size() <= 1;
  });
}

bool provides(const UploadedFile& file, const std::string& name) {
  const Function* function = file.outline.find(name);
  return (function != nullptr && !function->is_local) || file.outline.variables.contains(name);
}

std::set<std::string> names_wanted(const Files& parts) {
  std::set<std::string> wanted;
  for (const UploadedFile* part : parts) {
    wanted.insert(part->outline.calls.begin(), part->outline.calls.end());
    wanted.insert(part->outline.extern_variables.begin(), part->outline.extern_variables.end());
  }
  for (const UploadedFile* part : parts) {
    for (const Function& function : part->outline.functions) wanted.erase(function.name);
    for (const std::string& variable : part->outline.variables) wanted.erase(variable);
  }
  wanted.erase("main");
  return wanted;
}

}  // namespace

const UploadedFile& choose_answer(const Files& files, const Expected& expected) {
  const auto has_expected_name = [&](const UploadedFile& file) {
    return file.file_name() == expected.file_name;
  };
  const auto is_unreadable_cuda = [](const UploadedFile& file) {
    return !file.problem.empty() && to_lower(file.source.name).ends_with(".cu");
  };
  // An unreadable .cu file may well be the answer, and must not lose to a leftover.
  Files candidates = those_where(files, [&](const UploadedFile& file) {
    return defines_entry_point(file, expected) || is_unreadable_cuda(file);
  });
  prefer(candidates, [&](const auto& file) { return lies_in_lab_folder(file, expected); });
  prefer(candidates, [&](const auto& file) { return !is_skeleton(file, expected); });
  prefer(candidates, [](const auto& file) { return !is_prose_or_backup(file); });
  prefer(candidates, [](const auto& file) { return file.is_unit() || file.is_header(); });
  // A notebook beside the file is where it was tried out.
  prefer(candidates, [](const auto& file) { return !lies_in_notebook(file); });
  prefer(candidates,
         [&](const auto& file) { return file.problem.empty() || has_expected_name(file); });
  for (const UploadedFile* candidate : candidates) {
    if (!candidate->problem.empty()) refuse_file(*candidate);
  }
  if (candidates.empty()) candidates = likeliest_files(files, expected);
  if (candidates.front()->is_blank()) refuse_file(*candidates.front());

  // A kernel may share its name with the entry point that launches it.
  prefer(candidates, [&](const auto& file) { return defines_on_host(file, expected); });
  // A test program's own version for the host is no rival.
  prefer(candidates,
         [&](const auto& file) { return launches_kernels(file) || has_expected_name(file); });
  std::stable_partition(candidates.begin(), candidates.end(),
                        [&](auto* file) { return has_expected_name(*file); });
  drop_copies(candidates);
  const Files rivals = candidates;
  prefer(candidates, [&](const UploadedFile& file) {
    return those_where(rivals, [&](auto& other) {
             return holds(with_includes(other), &file);
           }).size() == 1;
  });
  if (!share_no_entry_point(candidates, expected)) {
    throw Refusal(fmt::format("there is more than one candidate answer: {}; hand in only one",
                              list_names(candidates)));
  }
  return *outermost(candidates.front(), files, expected);
}

Files choose_units(const UploadedFile& answer, const Files& files, const Expected& expected) {
  Files units = {&answer};
  Files parts = with_includes(answer);
  std::set<std::string> settled;
  for (bool grew = true; grew;) {
    grew = false;
    std::set<std::string> wanted = names_wanted(parts);
    for (const std::string& name : expected.entry_points) {
      if (those_where(parts, [&](auto& part) { return part.outline.find(name); }).empty())
        wanted.insert(name);
    }
    for (const std::string& name : wanted) {
      if (!settled.insert(name).second) continue;
      Files providers = those_where(files, [&](const UploadedFile& file) {
        return provides(file, name) && file.is_unit() && !holds(parts, &file) &&
               !is_skeleton(file, expected);
      });
      if (providers.empty()) continue;
      prefer(providers, [&](const auto& file) { return file.folder() == answer.folder(); });
      prefer(providers, [](const auto& file) { return file.outline.find("main") == nullptr; });
      drop_copies(providers);
      if (providers.size() > 1) {
        throw Refusal(fmt::format("more than one file defines `{}`: {}; hand in only one",
                                  printable_line(name), list_names(providers)));
      }
      const Files added = with_includes(*providers.front());
      std::erase_if(units, [&](const UploadedFile* unit) { return holds(added, unit); });
      units.push_back(providers.front());
      parts.insert(parts.end(), added.begin(), added.end());
      grew = true;
      break;
    }
    if (units.size() > kMaxUnits) {
      throw Refusal(
          fmt::format("the answer needs more than the limit of {} source files", kMaxUnits));
    }
  }
  for (const UploadedFile* part : parts) {
    if (!part->problem.empty()) refuse_file(*part);
  }
  return units;
}

}  // namespace gpulab::submission
