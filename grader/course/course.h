// A course: a folder that holds course.toml, labs/ and, for staff, solutions/.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chip/chip.h"
#include "course/lab.h"

namespace gpulab::course {

// Where marks come from. With `gpu`, speed must be measured, and is pending without a card.
enum class MarksDevice { any, sim, gpu };

struct Course {
  std::filesystem::path root;
  std::string name;
  std::optional<std::vector<std::string>> released;  // full names; unset means every lab
  std::vector<std::string> order;  // full names, to take in turn before any other lab
  const Chip* chip = nullptr;      // that answers are held to; null if the course names none
  MarksDevice device = MarksDevice::any;
  std::string gpu;      // part of the card's name, such as "H100"; empty for any
  std::string cuda;     // "13" or "13.0"; empty for any
  std::string package;  // the conda channel that has gpulab, for the launcher; or empty

  std::vector<std::string> lab_names() const;  // every lab in the folder, in the order to take them
  bool is_released(const std::string& lab) const;
  // The chip that a command was given, else the course's, else the H100. Throws Failure.
  const Chip& chosen_chip(std::string_view given = {}) const;
  // Both take a name with or without its number, and throw CourseError, naming the nearest.
  std::string full_name(std::string_view name) const;
  Lab lab(std::string_view name) const;
};

// Throws CourseError, with the line.
Course load_course(const std::filesystem::path& root);

// The course in $GPULAB_COURSE; else in or above the working folder; else gpulab's own.
// `chip`, if given, replaces the course's.
Course find_course(std::string_view chip = {});

// Empty if it can.
std::string why_chip_cannot_run(const Lab& lab, const Chip& chip);
// Throws Failure with those words.
void require_chip_for(const Lab& lab, const Chip& chip);

// The file that holds the course's secret. Only staff have it.
std::filesystem::path secret_file(const Course& course);

// The lab's seed, derived from the course's secret, which is made on first use. Empty if there is
// no secret and the course's folder is read-only.
std::optional<std::string> secret_seed(const Course& course, const Lab& lab);

}  // namespace gpulab::course
