#include "classroom/adjustments.h"

#include <fmt/core.h>

#include <set>

#include "course/table_reader.h"

namespace gpulab::classroom {
namespace {

Adjustment read_adjustment(const course::TableReader& entry, double maximum) {
  entry.allow({"student", "mark", "add", "subtract", "reason"});
  Adjustment adjustment{.student = entry.text("student"), .reason = entry.text("reason")};
  std::vector<std::string> given = entry.keys();
  std::erase(given, "student");
  std::erase(given, "reason");
  if (given.size() != 1) throw entry.error("student", "give one of `mark`, `add` and `subtract`");
  const double points = entry.number(given[0]);
  if (points > maximum) {
    throw entry.error(given[0], fmt::format("the lab has only {} points", maximum));
  }
  if (given[0] == "mark") {
    adjustment.mark = points;
  } else {
    adjustment.change = given[0] == "add" ? points : -points;
  }
  return adjustment;
}

}  // namespace

std::string Adjustment::describe() const {
  return mark ? fmt::format("mark set to {}: {}", *mark, reason)
              : fmt::format("{:+} points: {}", change, reason);
}

Adjustments load_adjustments(const std::filesystem::path& file, double maximum) {
  const auto top = course::TableReader::open(file);
  top.allow({"format", "void", "adjust", "assign", "dismiss"});
  const auto where = [&](int line) { return fmt::format("{}:{}", file.string(), line); };
  Adjustments adjustments;
  for (const course::TableReader& entry : top.tables("void")) {
    entry.allow({"test", "reason"});
    adjustments.voids.push_back(
        {entry.text("test"), entry.text("reason"), where(entry.line("test"))});
  }
  for (const course::TableReader& entry : top.tables("adjust")) {
    adjustments.marks.push_back(read_adjustment(entry, maximum));
    adjustments.marks.back().where = where(entry.line("student"));
  }
  std::set<std::string> works;
  const auto decide = [&](const course::TableReader& entry, std::vector<std::string> students) {
    const std::string work = entry.text("work");
    if (!works.insert(work).second)
      throw entry.error("work", "another entry decides this work too");
    adjustments.assignments.push_back(
        {work, std::move(students), entry.text_or("reason", ""), where(entry.line("work"))});
  };
  for (const course::TableReader& entry : top.tables("assign")) {
    entry.allow({"work", "student", "reason"});
    if (entry.texts("student").empty()) throw entry.error("student", "`student` names nobody");
    decide(entry, entry.texts("student"));
  }
  for (const course::TableReader& entry : top.tables("dismiss")) {
    entry.allow({"work", "reason"});
    decide(entry, {});
  }
  return adjustments;
}

}  // namespace gpulab::classroom
