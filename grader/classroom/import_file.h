// gradebook.csv, the file that the teacher imports.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "classroom/ledger.h"

namespace gpulab::classroom {

// In `out`. The name tells marks that do not count from those that do.
std::filesystem::path import_file(const std::filesystem::path& out, bool is_advisory);

// Copies the last run's file aside if a person has edited it, unless it is this run's `input`.
// Returns a note for each copy.
std::vector<std::string> set_aside_edited_import(const std::filesystem::path& out,
                                                 const std::filesystem::path& input,
                                                 const Ledger& ledger);

void write_import_file(const std::filesystem::path& out, bool is_advisory,
                       const std::string& bytes);

}  // namespace gpulab::classroom
