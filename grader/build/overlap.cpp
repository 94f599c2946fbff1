#include "build/overlap.h"

#include <fmt/core.h>

#include <span>
#include <vector>

#include "support/text.h"

namespace gpulab::build {
namespace {

// The early run's messages are held back, so that they come in nvcc's order or not at all.
constexpr std::string_view kScript = R"sh({settings}
{{ {device_preprocessor} && {early_device_compiler}; }} > early.log 2>&1 &
{host_preprocessor} && {host_front_end} || exit
wait $! || {{ cat early.log; exit 1; }}
if [ "$(cat early.module_id)" = "$(cat {module_id})" ]; then
  cat early.log
else
  {device_preprocessor} && {device_compiler} || exit
fi
{rest}
)sh";

constexpr std::string_view kNamesId = " --module_id_file_name ";
constexpr std::string_view kMakesId = " --gen_module_id_file";

struct Steps {
  std::vector<std::string> settings;
  std::vector<std::string> commands;
};

// Each line is "#$ NAME=value" or "#$ command". Any other is a message that a script would lose.
std::optional<Steps> steps_in(std::string_view dry_run) {
  constexpr std::string_view kPrompt = "#$ ";
  Steps steps;
  for (std::string_view line : split_lines(dry_run)) {
    if (!line.starts_with(kPrompt)) return std::nullopt;
    line.remove_prefix(kPrompt.size());
    if (line.find('=') < line.find_first_of(" \"")) {
      steps.settings.push_back("export " + shell_quote(line));
    } else {
      steps.commands.emplace_back(trim(line));
    }
  }
  return steps;
}

}  // namespace

std::optional<std::string> overlapped_steps(std::string_view dry_run) {
  constexpr std::size_t kFrontSteps = 4;
  const std::optional<Steps> steps = steps_in(dry_run);
  if (!steps || steps->commands.size() <= kFrontSteps) return std::nullopt;
  const std::span commands = steps->commands;
  const std::string& host = commands[1];
  const std::string& device = commands[3];
  const std::size_t option = device.find(kNamesId);
  if (!commands[0].contains(" -E ") || !host.starts_with("cudafe++ ") || !host.contains(kMakesId) ||
      !commands[2].contains(" -E ") || option == std::string::npos) {
    return std::nullopt;
  }
  const std::size_t start = option + kNamesId.size();
  const std::string module_id = device.substr(start, device.find(' ', start) - start);
  return fmt::format(
      kScript, fmt::arg("settings", join(steps->settings, "\n")),
      fmt::arg("host_preprocessor", commands[0]), fmt::arg("host_front_end", host),
      fmt::arg("device_preprocessor", commands[2]), fmt::arg("device_compiler", device),
      fmt::arg("early_device_compiler",
               replace_all(device, module_id, fmt::format("early.module_id{}", kMakesId))),
      fmt::arg("module_id", module_id),
      fmt::arg("rest", join({commands.begin() + kFrontSteps, commands.end()}, " &&\n")));
}

}  // namespace gpulab::build
