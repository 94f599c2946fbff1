#include "judge/answer.h"

#include <fmt/core.h>

#include <algorithm>

#include "course/skeleton.h"
#include "judge/program/build.h"
#include "submission/outline.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

std::vector<submission::Source> lab_sources(const course::Lab& lab,
                                            const std::vector<std::string>& names) {
  std::vector<submission::Source> sources;
  sources.reserve(names.size());
  for (const std::string& name : names) {
    const std::filesystem::path path = lab.folder / name;
    sources.push_back({name, read_file(path), std::filesystem::proximate(path).string()});
  }
  return sources;
}

// In a handout, the skeleton's file holds the student's own work.
std::string untouched_skeleton(const course::Lab& lab) {
  if (!std::filesystem::exists(lab.solution())) return "";
  return course::skeleton_of(lab);
}

submission::Expected expected_by(const course::Lab& lab) {
  std::vector<std::string> headers = lab.headers;
  if (!lab.program) headers.insert(headers.begin(), lab.header);
  return {.file_name = lab.file,
          .entry_points = lab.entry_points,
          .headers = lab_sources(lab, headers),
          .sources = lab_sources(lab, lab.sources),
          .skeleton = untouched_skeleton(lab),
          .lab_name = lab.name,
          .lab_folder = lab.folder};
}

// "void add(const float* a, int n)", on one line.
std::string declaration_of(const std::string& name, std::string_view header) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(header)) {
    const std::string_view code = trim(line.substr(0, line.find("//")));
    if (lines.empty() && !code.contains(" " + name + "(")) continue;
    lines.emplace_back(code.substr(0, code.find(';')));
    if (code.contains(';')) break;
  }
  return lines.empty() ? name + "(...)" : join(lines, " ");
}

bool is_defined_as_c(const std::string& name, const submission::Submission& answer) {
  return std::any_of(answer.sources.begin(), answer.sources.end(), [&](const auto& source) {
    const submission::Outline outline = submission::outline_of(source.text);
    const submission::Function* function = outline.find(name);
    return function != nullptr && function->is_extern_c && !function->is_device;
  });
}

std::string adapter_for(const course::Lab& lab, const submission::Submission& answer) {
  std::string as_c;
  std::string calls;
  for (const std::string& name : lab.entry_points) {
    const bool is_c = is_defined_as_c(name, answer);
    if (is_c) as_c += fmt::format("decltype({0}) gpulab_c_{0} asm(\"{0}\");\n", name);
    calls += fmt::format("call<::{}{}>, ", is_c ? "gpulab_c_" : "", name);
  }
  return fmt::format(R"(#include "{}"
#include "harness_entry_point.h"
{}gpulab::harness::EntryPoint gpulab::harness::entry_point(std::int32_t index) {{
  static constexpr EntryPoint kAll[] = {{{}}};
  return kAll[index];
}}
)",
                     lab.header, as_c, calls);
}

}  // namespace

submission::Submission load_answer(const course::Lab& lab,
                                   const std::vector<std::filesystem::path>& paths,
                                   bool is_own_work) {
  submission::Expected expected = expected_by(lab);
  expected.with_neighbours = is_own_work;
  return submission::load(paths, expected);
}

submission::Submission empty_answer(const course::Lab& lab) {
  return submission::blank(expected_by(lab));
}

build::Program build_for_lab(const course::Lab& lab, const submission::Submission& answer,
                             build::Options options) {
  if (lab.program) return build_whole_program(lab, *lab.program, answer, options);
  options.include_folders.push_back(data_file("common/harness"));
  options.libraries.push_back(built_file("common/harness/libgpulab_harness.a"));
  options.replace_main = true;
  options.count_host_steps = options.target == build::Target::simulator;
  std::vector<std::string> declarations;
  declarations.reserve(lab.entry_points.size());
  for (const std::string& name : lab.entry_points) {
    declarations.push_back(declaration_of(name, answer.lab_headers.front().text));
  }
  return build::build_answer({answer, adapter_for(lab, answer), declarations}, options);
}

}  // namespace gpulab::judge
