// How a command describes itself. Only main.cpp knows the argument parser.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace gpulab::cli {

inline constexpr int kPassed = 0;
inline constexpr int kFellShort = 1;  // the code under test did
inline constexpr int kCouldNot = 2;   // gpulab could not do its job

struct Option {
  // A bool is a flag. A list takes one value at each mention, or every remaining positional.
  using Target = std::variant<bool*, int*, double*, std::string*, std::filesystem::path*,
                              std::vector<std::string>*, std::vector<std::filesystem::path>*>;

  std::string name;  // "--json" or "-j,--jobs"; without a dash, a positional such as "LAB"
  Target target;
  std::string help;
  std::string value_name;  // "FILE"
  bool required = false;
  std::vector<std::string> choices;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  std::vector<std::string>* after_dashes = nullptr;  // takes the words after `--`
  // Returns the exit status. It keeps the options' targets alive, by capturing a shared_ptr. An
  // exception's text is printed as an error, with status kCouldNot.
  std::function<int()> run;
};

}  // namespace gpulab::cli
