#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <iomanip>
#include <iostream>
#include <stdexcept>

#include "cli/commands.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::cli {
namespace {

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* added = std::visit(
      [&]<typename T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          return app.add_flag(option.name, *target, option.help);
        } else {
          return app.add_option(option.name, *target, option.help)->type_name(option.value_name);
        }
      },
      option.target);
  added->required(option.required);
  // Or a repeatable option would swallow the positionals that follow it.
  if (option.name.starts_with('-')) added->allow_extra_args(false);
  if (option.choices.empty()) return;
  added->type_name(join(option.choices, "|"));
  added->check([&choices = option.choices](const std::string& word) -> std::string {
    if (std::find(choices.begin(), choices.end(), word) != choices.end()) return "";
    return "`" + word + "` is none of " + join(choices, ", ") + did_you_mean(word, choices);
  });
}

void reject_unknown_words(const CLI::App& app) {
  const std::vector<std::string> words = app.remaining();
  if (words.empty()) return;
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  const std::string word = words.front().substr(0, words.front().find('='));
  throw std::runtime_error("`" + app.get_name() + "` does not take `" + word + "`" +
                           did_you_mean(word, names));
}

int parse_and_run(const Command& command, std::vector<std::string> words) {
  CLI::App app(command.summary, "gpulab " + command.name);
  app.allow_extras();
  for (const Option& option : command.options) add_option(app, option);

  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end() && command.after_dashes != nullptr) {
    command.after_dashes->assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  std::erase(words, "--nvcc-args=");  // the parser would take the next word for the empty value
  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    // Not as the parser's footer, which its newer versions wrap.
    std::cout << trim(app.help()) << "\n\nExample:\n  " << command.example << '\n';
    return kPassed;
  } catch (const CLI::ParseError& error) {
    reject_unknown_words(app);
    throw std::runtime_error(std::string(error.what()) + "\nexample: " + command.example);
  }
  reject_unknown_words(app);
  return command.run();
}

void print_help(const std::vector<Command>& commands, std::ostream& out) {
  constexpr int kNameWidth = 14;
  out << "gpulab: a CUDA course whose grader needs no GPU\n\nUsage: gpulab COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands) {
    out << "  " << std::left << std::setw(kNameWidth) << command.name << command.summary << '\n';
  }
  out << "\nExample:\n  gpulab check first-kernel\n\n"
         "`gpulab COMMAND --help` says more. The exit status is 0 if the code passed, 1 if it\n"
         "fell short, and 2 if gpulab could not do its job.\n";
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    print_help(commands, std::cerr);
    return kCouldNot;
  }
  if (words[0] == "--version") {
    std::cout << "gpulab " << version() << '\n';
    return kPassed;
  }
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    if (words.size() == 1) {
      print_help(commands, std::cout);
      return kPassed;
    }
    words = {words[1], "--help"};
  }
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == words[0]) return parse_and_run(command, {words.begin() + 1, words.end()});
    names.push_back(command.name);
  }
  throw std::runtime_error("there is no command `" + words[0] + "`" +
                           did_you_mean(words[0], names));
}

}  // namespace
}  // namespace gpulab::cli

int main(int argc, char** argv) {
  try {
    return gpulab::cli::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "error: " << gpulab::printable(error.what()) << '\n';
    return gpulab::cli::kCouldNot;
  }
}
