#include "classroom/term/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "course/table_reader.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

using course::TableReader;

int whole_number(const TableReader& table, const std::string& key, int most) {
  const double value = table.number(key);
  if (value != std::floor(value) || value > most) {
    throw table.error(key, fmt::format("`{}` must be a whole number, at most {}", key, most));
  }
  return static_cast<int>(value);
}

double percentage(const TableReader& table, const std::string& key) {
  if (table.number(key) <= 100) return table.number(key);
  throw table.error(key, fmt::format("`{}` is a percentage, at most 100", key));
}

double positive_number(const TableReader& table, const std::string& key) {
  if (table.number(key) > 0) return table.number(key);
  throw table.error(key, fmt::format("`{}` must be above 0", key));
}

LateRule read_late_rule(const TableReader& table) {
  table.allow({"percent", "per", "of", "cap", "grace_minutes", "slip_days", "slip_days_per_lab"});
  LateRule rule{.percent = percentage(table, "percent"),
                .is_hourly = table.one_of("per", {"day", "hour"}) == "hour",
                .is_of_earned = table.one_of("of", {"maximum", "earned"}) == "earned"};
  if (table.has("cap")) rule.cap = percentage(table, "cap");
  if (rule.cap < rule.percent)
    throw table.error("cap", "`cap` is a percentage, at least `percent`");
  if (table.has("grace_minutes"))
    rule.grace_seconds = 60 * whole_number(table, "grace_minutes", 1440);
  if (table.has("slip_days")) rule.slip_days = whole_number(table, "slip_days", kMostDaysLate);
  if (table.has("slip_days_per_lab")) {
    rule.slip_days_per_lab = whole_number(table, "slip_days_per_lab", kMostDaysLate);
  }
  return rule;
}

std::vector<HandItem> read_hand_items(const TableReader& lab) {
  std::vector<HandItem> items;
  for (const TableReader& entry : lab.tables("by_hand")) {
    entry.allow({"name", "points", "extra"});
    if (std::ranges::contains(items, entry.text("name"), &HandItem::name)) {
      throw entry.error("name", "the lab has two items of this name");
    }
    items.push_back(
        {entry.text("name"), positive_number(entry, "points"), entry.flag_or("extra", false)});
  }
  return items;
}

class PolicyReader {
 public:
  explicit PolicyReader(const std::filesystem::path& file) : file_(file) {}

  Policy read() {
    const auto top = TableReader::open(file_);
    top.allow({"format", "gradebook", "time_zone", "attempt", "total_column", "dropped", "unranked",
               "late", "lab", "extension", "excuse", "group"});
    policy_.gradebook = file_.parent_path() / top.text("gradebook");
    const std::optional<Calendar> calendar = Calendar::of_zone(top.text("time_zone"));
    if (!calendar) {
      throw top.error("time_zone",
                      R"(`time_zone` must be a place, such as "Europe/Paris", or "UTC")");
    }
    policy_.calendar = *calendar;
    policy_.takes_best_attempt =
        top.has("attempt") && top.one_of("attempt", {"last", "best"}) == "best";
    policy_.total_column = top.text_or("total_column", "Lab total");
    if (top.has("late")) policy_.late = read_late_rule(top.table("late"));
    if (top.has("dropped")) policy_.dropped = {top.texts("dropped"), {}, where(top, "dropped")};
    if (top.has("unranked")) policy_.unranked = {top.texts("unranked"), {}, where(top, "unranked")};

    for (const TableReader& entry : top.tables("lab")) policy_.labs.push_back(read_lab(entry));
    if (policy_.labs.empty()) throw top.error("lab", "there is no [[lab]]");
    std::ranges::stable_sort(policy_.labs, {}, &TermLab::due);
    for (const TableReader& entry : top.tables("extension")) read_extension(entry);
    for (const TableReader& entry : top.tables("excuse")) {
      entry.allow({"student", "lab", "reason"});
      policy_.exceptions.push_back({.whom = read_whom(entry), .reason = entry.text("reason")});
    }
    for (const TableReader& entry : top.tables("group")) {
      entry.allow({"student", "lab"});
      policy_.groups.push_back(read_whom(entry));
    }
    return std::move(policy_);
  }

 private:
  std::string where(const TableReader& table, const std::string& key) const {
    return fmt::format("{}:{}", file_.string(), table.line(key));
  }

  std::int64_t read_deadline(const TableReader& table) const {
    std::optional<Moment> moment = parse_iso_moment(table.time_text("due"));
    if (!moment)
      throw table.error("due", "`due` must be a day and a time, such as 2027-02-03 23:59:59");
    moment->has_seconds = true;
    const TimeSpan span = policy_.calendar.span_of(*moment);
    if (span.earliest == span.latest) return span.earliest;
    throw table.error("due", "the clocks change in that hour; add the offset, as in -05:00");
  }

  TermLab read_lab(const TableReader& entry) const {
    entry.allow({"name", "marks", "due", "weight", "extra", "by_hand", "on_time_unless_stated",
                 "column", "out_of"});
    TermLab lab{.name = course::without_number(entry.text("name")),
                .due = read_deadline(entry),
                .weight = entry.number("weight"),
                .is_extra = entry.flag_or("extra", false),
                .is_on_time_unless_stated = entry.flag_or("on_time_unless_stated", false),
                .by_hand = read_hand_items(entry),
                .column = entry.text_or("column", ""),
                .out_of = entry.has("out_of") ? positive_number(entry, "out_of") : 0,
                .where = where(entry, "name")};
    if (std::ranges::contains(policy_.labs, lab.name, &TermLab::name)) {
      throw entry.error("name", "another [[lab]] has this name");
    }
    for (const std::string& folder : entry.texts("marks"))
      lab.marks.push_back(file_.parent_path() / folder);
    if (lab.marks.empty()) throw entry.error("marks", "`marks` names no folder");
    return lab;
  }

  StudentsInLabs read_whom(const TableReader& entry) const {
    StudentsInLabs whom{.students = entry.texts("student"), .where = where(entry, "student")};
    if (whom.students.empty()) throw entry.error("student", "`student` names nobody");
    std::vector<std::string> names;
    for (const TermLab& lab : policy_.labs) names.push_back(lab.name);
    for (const std::string& name :
         entry.texts("lab") == Names{"all"} ? names : entry.texts("lab")) {
      const auto found = std::ranges::find(names, course::without_number(name));
      if (found == names.end()) {
        throw entry.error("lab", "no [[lab]] is called `" + name + "`" + did_you_mean(name, names));
      }
      whom.labs.push_back(found - names.begin());
    }
    if (whom.labs.empty()) throw entry.error("lab", "`lab` names no lab");
    return whom;
  }

  void read_extension(const TableReader& entry) {
    entry.allow({"student", "lab", "due", "days", "reason"});
    Exception extension{.whom = read_whom(entry), .reason = entry.text("reason")};
    if (entry.has("due") == entry.has("days"))
      throw entry.error("student", "give one of `due` and `days`");
    if (entry.has("days")) extension.days = whole_number(entry, "days", kMostDaysLate);
    if (entry.has("due")) extension.due = read_deadline(entry);
    for (const std::size_t lab : extension.whom.labs) {
      if (!extension.due || *extension.due >= policy_.labs[lab].due) continue;
      throw entry.error("due", "this is before the deadline of " + policy_.labs[lab].name);
    }
    policy_.exceptions.push_back(std::move(extension));
  }

  using Names = std::vector<std::string>;

  const std::filesystem::path& file_;
  Policy policy_;
};

}  // namespace

Policy load_policy(const std::filesystem::path& file) { return PolicyReader(file).read(); }

}  // namespace gpulab::classroom
