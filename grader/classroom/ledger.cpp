#include "classroom/ledger.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "classroom/csv.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"

namespace gpulab::classroom {
namespace {

// Marks are written, and exported, with two decimals.
constexpr double kRounding = 0.00501;

}  // namespace

Ledger::Ledger(std::filesystem::path file, const History& history) : file_(std::move(file)) {
  if (!std::filesystem::exists(file_)) {
    unscaled_ = history.all_marks();
    return;
  }
  try {
    const auto stored = nlohmann::json::parse(read_file(file_));
    if (stored.at("format") != 1) throw Failure(file_.string() + " is from a newer gpulab");
    stored.at("columns").get_to(columns_);
    stored.at("files").get_to(file_hashes_);
    stored.at("unscaled").get_to(unscaled_);
  } catch (const nlohmann::json::exception& error) {
    throw Failure(file_.string() + " is damaged; restore it or remove it: " + error.what());
  }
}

bool Ledger::has(const CellKey& cell, double mark) const {
  const auto holds = [&](const Marks& marks, const std::string& key, double scale, double slack) {
    const auto found = marks.find(key);
    return found != marks.end() &&
           std::any_of(found->second.begin(), found->second.end(),
                       [&](double ours) { return std::abs(ours * scale - mark) <= slack; });
  };
  for (const std::string& name : cell.column) {
    const auto column = columns_.find(name);
    for (const std::string& row : cell.row) {
      if (column != columns_.end() && holds(column->second, row, 1, kRounding)) return true;
    }
  }
  // These were rounded both before and after they were scaled.
  return holds(unscaled_, cell.student, cell.scale, kRounding * (1 + cell.scale));
}

bool Ledger::has_entry(const CellKey& cell, std::string_view entry) const {
  return std::ranges::any_of(decimal_readings(entry), [&](double mark) { return has(cell, mark); });
}

void Ledger::add(const CellKey& cell, double mark) {
  for (const std::string& row : cell.row) columns_[cell.column.at(0)][row].insert(mark);
}

bool Ledger::has_file(std::string_view bytes) const {
  return file_hashes_.empty() || file_hashes_.contains(hash_hex(bytes));
}

void Ledger::add_file(std::string_view bytes) { file_hashes_.insert(hash_hex(bytes)); }

void Ledger::save() const {
  const nlohmann::json stored = {
      {"format", 1}, {"columns", columns_}, {"files", file_hashes_}, {"unscaled", unscaled_}};
  write_file(file_, stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

}  // namespace gpulab::classroom
