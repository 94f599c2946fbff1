// Starts a lab from the small working one in templates/.
#pragma once

#include <filesystem>
#include <string>

#include "course/course.h"

namespace gpulab::course {

// Writes a course.toml into a folder that has none, and loads the course.
Course start_course(const std::filesystem::path& root);

// `name` gets the next number unless it has one. Throws CourseError if the name is taken.
Lab create_lab(const Course& course, const std::string& name, const std::string& kind = "function");

}  // namespace gpulab::course
