// Reads a TOML file strictly: a missing, mistyped or unknown key is an error at its line.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "course/lab.h"

namespace gpulab::course {

class TableReader {
 public:
  // The file's top table, which must say `format = 1`.
  static TableReader open(const std::filesystem::path& file);

  // Any key outside `known` is an error. Call it first, so that a typo is named as one.
  void allow(const std::vector<std::string>& known) const;

  bool has(const std::string& key) const;
  bool has_list(const std::string& key) const;
  std::vector<std::string> keys() const;

  std::string text(const std::string& key) const;
  std::string text_or(const std::string& key, const std::string& fallback) const;
  std::string one_of(const std::string& key, const std::vector<std::string>& choices) const;
  std::vector<std::string> texts(const std::string& key) const;  // one string is a list of one
  double number(const std::string& key) const;                   // finite, and not negative
  std::optional<double> optional_number(const std::string& key) const;
  bool flag_or(const std::string& key, bool fallback) const;
  // A TOML date or time as ISO 8601 writes it, or text in quotes as it stands.
  std::string time_text(const std::string& key) const;
  TableReader table(const std::string& key) const;
  std::vector<TableReader> tables(const std::string& key) const;  // none if the key is absent

  // The key's line, or the table's own if the key is absent.
  int line(const std::string& key) const;
  CourseError error(const std::string& key, const std::string& what) const;

 private:
  struct State;
  explicit TableReader(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace gpulab::course
