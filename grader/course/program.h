// A lab whose answer is a whole program: how it is built, and the cases that need no C++.
// docs/programs.md describes the format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpulab::course {

inline constexpr const char* kStandardOutput = "stdout";
inline constexpr const char* kStandardError = "stderr";

// Given in place, or the whole of a file.
struct Contents {
  std::string text;
  std::filesystem::path file;

  std::string read() const;
};

enum class Format {
  words,   // text, with any white space, and numbers to within a tolerance
  exact,   // bytes
  floats,  // raw 32-bit floats
  image,   // a binary PPM or PGM
  libwb,   // a line with the rows and perhaps the columns, and then the values
};

// What one of a program's outputs must hold.
struct Expectation {
  std::string output = kStandardOutput;  // or kStandardError, or a file that the program writes
  std::string pattern;                   // that some line matches; if given, nothing below counts
  Contents expected;
  Format format = Format::words;
  std::string lines;  // a pattern; if given, only the output's lines that match it are compared
  std::optional<double> absolute;
  std::optional<double> relative;
};

// One run of the program.
struct Case {
  std::string name;  // of its test
  bool hidden = false;
  std::filesystem::path folder;
  std::string data_set;  // the folder as lab.toml spells it; empty if it is the lab's own
  std::vector<std::string> arguments;
  Contents input;                             // standard input
  std::vector<std::filesystem::path> inputs;  // the files of `folder` that the program is given
  int status = 0;
  std::vector<Expectation> expectations;
  std::optional<double> work;
  // A libwb program reads its expected output. It gets this file instead, with every value zero.
  std::string decoy;
  std::vector<std::filesystem::path> files;  // all that the case reads, for handouts
};

struct Program {
  std::vector<std::string> flags;            // for nvcc
  std::string build;                         // a shell command; empty if gpulab builds the answer
  std::string executable;                    // that it leaves
  std::vector<std::filesystem::path> files;  // that it needs, relative to the lab's folder
  std::vector<Case> cases;                   // the public ones first
};

}  // namespace gpulab::course
