#include "classroom/history.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "classroom/csv.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Move, run, id, name, from, to)

History::History(std::filesystem::path file, std::string lab)
    : file_(std::move(file)), lab_(std::move(lab)) {
  if (!std::filesystem::exists(file_)) return;
  try {
    const auto stored = nlohmann::json::parse(read_file(file_));
    if (stored.at("format") != 1) throw Failure(file_.string() + " is from a newer gpulab");
    const auto stored_lab = stored.at("lab").get<std::string>();
    if (stored_lab != lab_) {
      throw Failure("that folder holds the marks for " + stored_lab + "; choose another --out");
    }
    stored.at("marks").get_to(marks_);
    stored.at("moves").get_to(moves_);
  } catch (const nlohmann::json::exception& error) {
    throw Failure(file_.string() + " is damaged; restore it or remove it: " + error.what());
  }
}

std::vector<Move> History::record(const std::vector<Mark>& marks) {
  const int run = moves_.empty() ? 1 : moves_.back().run + 1;
  const bool is_regrade = !marks_.empty();
  std::map<std::string, std::string> before = std::exchange(marks_, {});
  std::vector<Move> moved;
  for (const Mark& mark : marks) {
    const std::string& id = mark.student.id;
    marks_[id] = mark.value ? format_mark(*mark.value) : "";
    if (is_regrade && marks_[id] != before[id]) {
      moved.push_back({run, id, printable_line(mark.student.name), before[id], marks_[id]});
    }
    before.erase(id);
  }
  for (const auto& [id, value] : before) {
    if (!value.empty()) moved.push_back({.run = run, .id = id, .from = value});
  }
  moves_.insert(moves_.end(), moved.begin(), moved.end());
  save();
  return moved;
}

std::optional<double> History::last_mark(const std::string& id) const {
  const auto found = marks_.find(id);
  return found == marks_.end() ? std::nullopt : parse_decimal(found->second);
}

std::map<std::string, std::set<double>> History::all_marks() const {
  std::map<std::string, std::set<double>> all;
  const auto note = [&](const std::string& id, const std::string& text) {
    if (const auto mark = parse_decimal(text)) all[id].insert(*mark);
  };
  for (const auto& [id, mark] : marks_) note(id, mark);
  for (const Move& move : moves_) note(move.id, move.from);
  return all;
}

void History::save() const {
  const nlohmann::json stored = {
      {"format", 1}, {"lab", lab_}, {"marks", marks_}, {"moves", moves_}};
  write_file(file_, stored.dump(1) + "\n");
}

}  // namespace gpulab::classroom
