#include "submission/notebook.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "support/errors.h"
#include "support/text.h"

namespace gpulab::submission {
namespace {

// A cell's source is one string, or a list of them to be joined.
std::string cell_source(const nlohmann::json& cell) {
  std::string text;
  for (const nlohmann::json& part : cell.at("source")) text += part.get<std::string>();
  return text;
}

// "/content/a.cu" and "../content/a.cu" are both "content/a.cu".
std::string inner_path(std::string_view path) {
  std::vector<std::string> steps;
  for (const std::string_view step : split(path, '/')) {
    if (!is_among(step, {"", ".", ".."})) steps.emplace_back(step);
  }
  return join(steps, "/");
}

// `%%writefile [-a] NAME` is IPython's. `%%cuda` and `%%cuda_group_save -n NAME` are
// nvcc4jupyter's.
void take_cell(std::string_view source, std::size_t cell, std::vector<NotebookFile>& files) {
  source.remove_prefix(std::min(source.find_first_not_of(" \t\r\n"), source.size()));
  const std::string_view magic = source.substr(0, source.find('\n'));
  const std::string_view command = magic.substr(0, magic.find_first_of(" \t\r"));
  const bool writes_file = is_among(command, {"%%writefile", "%%file"});
  if (!writes_file && !is_among(command, {"%%cuda", "%%cu", "%%cuda_group_save"})) return;
  const std::vector<std::string> words = split_words(trim(magic));
  std::string name;
  bool appends = false;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (writes_file && is_among(words[i], {"-a", "--append"})) {
      appends = true;
    } else if (writes_file || is_among(words[i - 1], {"-n", "--name"})) {
      name = inner_path(words[i]);
    }
  }
  if (name.empty()) name = fmt::format("cell-{}.cu", cell);
  auto latest_first = files | std::views::reverse;
  const auto earlier = std::ranges::find(latest_first, name, &NotebookFile::name);
  if (appends && earlier != latest_first.end()) {
    earlier->text += source.substr(magic.size());
  } else {
    files.push_back({name, cell, std::string(source)});
  }
}

}  // namespace

bool has_notebook_name(std::string_view name) { return to_lower(name).ends_with(".ipynb"); }

std::vector<NotebookFile> notebook_files(std::string_view bytes) {
  constexpr std::size_t kMostCells = 5000;
  std::vector<NotebookFile> files;
  try {
    const auto notebook = nlohmann::json::parse(bytes);
    std::size_t number = 0;
    for (const nlohmann::json& cell : notebook.at("cells")) {
      if (++number > kMostCells) return {};
      if (cell.at("cell_type") == "code") take_cell(cell_source(cell), number, files);
    }
  } catch (const nlohmann::json::exception&) {
    return {};
  } catch (const Failure&) {  // a quote is left open in a magic line
    return {};
  }
  return files;
}

}  // namespace gpulab::submission
