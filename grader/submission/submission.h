// Turns files as students send them into clean sources that are ready to compile.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gpulab::submission {

struct Source {
  std::string name;    // relative, with no wrapping folder; findings' locations use it
  std::string text;    // UTF-8 with LF line ends; every line keeps its number
  std::string origin;  // the path as the user gave it, or "hand-in.zip/lab/matmul.cu"

  bool operator==(const Source&) const = default;
};

// What the lab expects.
struct Expected {
  std::string file_name;                  // "matmul.cu"
  std::vector<std::string> entry_points;  // plain names: "matmul"
  // The lab's own headers. They replace the student's copies and stand in for missing ones.
  std::vector<Source> headers;
  // The lab's own code, which is linked with every answer. Copies of it are left out.
  std::vector<Source> sources;
  // The skeleton's text. An untouched copy of it beside an answer is no second candidate.
  std::string skeleton;
  std::string lab_name;  // "05-tiled": picks the answer out of a whole repository
  // The lab's public files. A header there stands in for one that is included and not handed in.
  std::filesystem::path lab_folder;
  // For a person's own work: also take what a named file includes from its own folder. Never for
  // someone else's, since that folder may hold the solutions or other submissions.
  bool with_neighbours = false;
};

struct Submission {
  std::vector<Source> sources;      // the answer, what it needs, and the lab's headers; by name
  std::vector<std::string> units;   // the names of those to compile, the answer first
  std::vector<Source> lab_headers;  // as in Expected, then what they include
  std::vector<Source> lab_files;    // its headers and sources, and what they include
  // The student's own versions of the lab's headers, for use if the answer does not
  // compile with the lab's.
  std::vector<Source> edited_headers;
  std::vector<std::string> notes;  // for the student: "left out old/try1.cu: ..."
};

// `inputs` are files, folders and archives. Throws Refusal, naming the cause, if they hold no
// usable answer or more than one, and Failure if one of them does not exist or cannot be read.
Submission load(const std::vector<std::filesystem::path>& inputs, const Expected& expected);

// An empty file, with all that the lab supplies.
Submission blank(const Expected& expected);

}  // namespace gpulab::submission
