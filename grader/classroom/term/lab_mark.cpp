// What a download knows of a time is a span: one second, one minute, or "some time after the
// deadline". So each attempt is charged twice, at its earliest with the most slip days that may be
// left, and at its latest with the fewest. Where the two agree the mark is certain. Where they
// differ, a person is asked.
#include "classroom/term/lab_mark.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "support/text.h"

namespace gpulab::classroom {
namespace {

struct Candidate {
  const GradedAttempt* attempt = nullptr;
  std::optional<double> score;  // after adjustments
  std::vector<std::string> adjustments;
  TimeSpan span;
  std::string when;  // as the student reads it; empty if nothing says
  std::string why_unclear = "nothing says how late the work is";  // empty if staff have been asked
  LateCharge least;
  LateCharge most;
};

class LabMarker {
 public:
  LabMarker(const Student& student, const LabWork& lab, const Policy& policy, StaffSheets& sheets,
            SlipBalance& slip)
      : student_(student), lab_(lab), policy_(policy), sheets_(sheets), slip_(slip) {}

  LabMark mark(const Exception* exception) {
    mark_.out_of = lab_.points();
    if (exception != nullptr && exception->is_excuse()) {
      mark_.is_excused = true;
      mark_.facts.push_back("excused: " + exception->reason);
      return std::move(mark_);
    }
    set_deadline(exception);
    mark_.looks = work_.looks;
    read_hand_points();
    std::vector<Candidate> candidates = find_candidates();
    const Candidate* counted = choose(candidates);
    spend_slip_days(candidates, counted);
    if (counted != nullptr) mark_.attempt = counted->attempt;
    if (!mark_.is_open()) add_up(counted);
    return std::move(mark_);
  }

  void spend_slip_days_on(LabMark& staffs, const Exception* extension) {
    if (slip_.most == 0 || work_.attempts.empty()) return;
    const SlipBalance before = slip_;
    set_deadline(extension);
    const std::vector<Candidate> candidates = find_candidates();
    spend_slip_days(candidates, choose(candidates));
    staffs.slip_days = mark_.slip_days;
    if (mark_.slip_days > 0) staffs.facts.push_back(slip_days_spent());
    if (slip_.most - slip_.least <= before.most - before.least) return;
    for (const std::string& question : mark_.questions)
      staffs.looks.push_back("their slip days are in doubt: " + question);
  }

 private:
  const TermLab& rules() const { return lab_.rules(); }
  const Calendar& calendar() const { return policy_.calendar; }
  void ask(std::string question) { mark_.questions.push_back(std::move(question)); }
  std::string slip_days_spent() const { return count_of(mark_.slip_days, "slip day") + " spent"; }

  void set_deadline(const Exception* extension) {
    due_ = rules().due;
    if (extension != nullptr) {
      due_ = extension->due.value_or(calendar().add_days(due_, extension->days.value_or(0)));
    }
    mark_.facts.push_back("due " + calendar().show(due_) +
                          (extension != nullptr ? ", by extension: " + extension->reason : ""));
  }

  // The one thing that the sheets say in a cell. `read` gives nothing for what it cannot take.
  template <typename Read>
  auto agreed(const std::vector<SheetEntry>& entries, const std::string& title,
              std::string_view remedy, Read read) {
    decltype(read("")) value;
    for (const SheetEntry& entry : entries) {
      const auto own = read(entry.text);
      if (!own) {
        ask(fmt::format("{} has `{}` under `{}`; give {}", entry.file, shorten(entry.text, 40),
                        title, remedy));
      } else if (value && *own != *value) {
        ask(fmt::format("{} and {} differ under `{}`", entries[0].file, entry.file, title));
      }
      if (own) value = own;
    }
    return value;
  }

  void read_hand_points() {
    sheets_.ask_for_points(student_, rules());
    for (const HandItem& item : rules().by_hand) {
      const std::string title = points_title(rules(), item);
      const std::vector<SheetEntry> entries = sheets_.entries(*student_.row, title);
      const auto read = [&](std::string_view text) {
        const std::optional<double> points = parse_decimal(text);
        return points && *points >= 0 && *points <= item.points ? points : std::nullopt;
      };
      const std::string remedy = "a plain number from 0 to " + format_mark(item.points);
      const double points = round_mark(agreed(entries, title, remedy, read).value_or(0));
      if (entries.empty() && !item.is_extra) ask("no sheet has points under `" + title + "`");
      if (entries.empty()) continue;
      const std::string reason = fmt::format("{}{}, of {}", item.is_extra ? "extra credit: " : "",
                                             item.name, format_mark(item.points));
      (item.is_extra ? extra_ : by_hand_).push_back({points, reason});
    }
    for (const SheetEntry& comment : sheets_.entries(*student_.row, comment_title(rules()))) {
      const std::string fact = "staff's comment: " + comment.text;
      if (!std::ranges::contains(mark_.facts, fact)) mark_.facts.push_back(fact);
    }
  }

  // Staff's word comes first, then the download's clock, then its flag.
  void find_time(Candidate& one, bool is_last) {
    const GradedAttempt* attempt = one.attempt;
    const std::string title = time_title(rules());
    std::vector<SheetEntry> stated;
    if (attempt != nullptr) stated = sheets_.entries(*student_.row, title, attempt_label(*attempt));
    if (is_last) stated.append_range(sheets_.entries(*student_.row, title));
    // With an extension, "2 days late" may have been counted from either deadline.
    const auto read = [&](std::string_view text) {
      std::optional<TimeSpan> span = read_stated_time(text, due_, calendar());
      if (span) span->earliest = read_stated_time(text, rules().due, calendar())->earliest;
      return span;
    };
    const std::size_t asked = mark_.questions.size();
    const auto span = agreed(
        stated, title,
        "`on time`, `2 days late`, `5 hours late` or a time such as `2027-02-05 14:30`", read);
    const std::int64_t never = calendar().add_days(due_, kMostDaysLate);
    one.span = {due_, due_};
    if (mark_.questions.size() > asked) {
      one.span.latest = never;
      one.why_unclear = "";
    } else if (span) {
      one.span = *span;
      one.when = stated[0].text + ", by staff's record";
      one.why_unclear = "staff's entry needs a date and a time to the second";
    } else if (attempt == nullptr) {
      return;
    } else if (attempt->time) {
      one.span = calendar().span_of(*attempt->time);
      one.when = calendar().show(*attempt->time);
      one.why_unclear = "the download's time may be on either side of a limit";
      if (attempt->is_flagged_late == false && one.span.earliest > due_) {
        one.span.earliest = due_;
        one.why_unclear = "Moodle has the work as on time, and the policy as late";
      }
    } else if (attempt->is_flagged_late) {
      if (*attempt->is_flagged_late) one.span = {rules().due + 1, never};
      one.when = *attempt->is_flagged_late ? "late" : "on time";
    } else if (!rules().is_on_time_unless_stated) {
      one.span.latest = never;
      one.why_unclear = "nothing says when the work came (see `on_time_unless_stated`)";
    }
  }

  LateCharge charge(std::int64_t time, int slip_days) const {
    return charge_for(time, due_, slip_days, policy_.late, calendar());
  }

  Candidate candidate(const GradedAttempt* attempt, bool is_last) {
    Mark adjusted{.value =
                      attempt != nullptr ? attempt->score.transform(round_mark) : std::nullopt};
    apply_adjustments(work_.adjustments, lab_.graded().maximum, adjusted);
    Candidate one{attempt, adjusted.value.transform(round_mark), adjusted.adjustments};
    find_time(one, is_last);
    one.least = charge(one.span.earliest, slip_.most);
    one.most = charge(one.span.latest, slip_.least);
    return one;
  }

  // The attempts that may count. With none, staff may still have set a mark.
  std::vector<Candidate> find_candidates() {
    const auto& attempts = work_.attempts;
    std::vector<Candidate> candidates;
    for (const GradedAttempt* attempt : attempts) {
      const bool is_last = attempt == attempts.back();
      if (!is_last && (!policy_.takes_best_attempt || attempt->status == Status::unusable))
        continue;
      candidates.push_back(candidate(attempt, is_last));
      if (candidates.back().score) continue;
      ask(attempt->status == Status::unusable
              ? "what they handed in is no answer; set a mark in the lab's adjustments or the "
                "gradebook"
              : "their work is not graded; run the lab's grade-class again");
    }
    if (attempts.empty()) {
      if (Candidate by_staff = candidate(nullptr, true); by_staff.score) return {by_staff};
      mark_.is_missing = work_.doubt.empty() && due_ < lab_.graded().graded_at;
      if (work_.doubt.empty() && !mark_.is_missing) {
        ask("they have handed in nothing, but the lab was graded before their deadline");
      } else if (!work_.adjustments.empty()) {
        ask("an adjustment adds points, but they have handed in nothing");
      }
    }
    if (!work_.doubt.empty()) ask(work_.doubt);
    return candidates;
  }

  double earned(double score) const {
    for (const SumLine& line : by_hand_) score += line.points;
    return score;
  }

  double penalty(double score, const LateCharge& late) const {
    const double base = policy_.late.is_of_earned ? earned(score) : mark_.out_of;
    return std::min(round_mark(base * late.percent / 100), earned(score));
  }

  bool is_time_unclear(const Candidate& one) const {
    return !one.least.costs_the_same_as(charge(one.span.latest, slip_.most)) ||
           !one.most.costs_the_same_as(charge(one.span.earliest, slip_.least));
  }

  // The highest after its penalty; of equals, the one that spends fewest slip days, then the later.
  // Null if none is certain to be that.
  const Candidate* choose(const std::vector<Candidate>& candidates) {
    const auto merit = [&](const Candidate& one) {
      const double score = one.score.value_or(0);
      return std::tuple(round_mark(score - penalty(score, one.least)), -one.least.slip_days, &one);
    };
    if (candidates.empty()) return nullptr;
    const Candidate& best = *std::ranges::max_element(candidates, {}, merit);
    if (best.least.costs_the_same_as(best.most)) return &best;
    if (best.why_unclear.empty()) return nullptr;
    ask(is_time_unclear(best) ? fmt::format("{}; say so under `{}` in its sheet", best.why_unclear,
                                            time_title(rules()))
                              : "their slip days depend on an earlier lab that is not settled");
    for (const Candidate& one : candidates) {
      if (one.attempt != nullptr && is_time_unclear(one))
        sheets_.ask_for_time(student_, rules(), *one.attempt);
    }
    return nullptr;
  }

  void spend_slip_days(const std::vector<Candidate>& candidates, const Candidate* counted) {
    // An answer to an open question may change which of several attempts counts.
    const bool is_settled = !mark_.is_open() || (candidates.size() == 1 && work_.doubt.empty());
    int fewest = 0;
    int most = 0;
    if (counted != nullptr && is_settled) {
      fewest = most = mark_.slip_days = counted->least.slip_days;
      mark_.is_late = counted->span.earliest > due_ + policy_.late.grace_seconds;
    } else {
      for (const Candidate& one : candidates)
        most = std::max(most, charge(one.span.latest, slip_.most).slip_days);
      if (!work_.doubt.empty()) most = policy_.late.slip_days_per_lab;
    }
    slip_ = {std::max(0, slip_.least - most), slip_.most - fewest};
  }

  void describe(const Candidate& counted) {
    const auto& attempts = work_.attempts;
    for (std::size_t i = 0; attempts.size() > 1 && i < attempts.size(); ++i) {
      const GradedAttempt& one = *attempts[i];
      mark_.facts.push_back(fmt::format(
          "attempt {}{}: {}{}", i + 1, one.time ? ", " + calendar().show(*one.time) : "",
          one.score ? format_mark(*one.score) + " from the grader" : "no score",
          &one != counted.attempt      ? ""
          : policy_.takes_best_attempt ? "; it counts, as the best"
                                       : "; it counts, as the last"));
    }
    if (!counted.when.empty()) mark_.facts.push_back("handed in " + counted.when);
    if (mark_.slip_days > 0) mark_.facts.push_back(slip_days_spent());
    if (counted.attempt != nullptr) mark_.facts.append_range(counted.attempt->notes);
  }

  std::string describe_penalty(const Candidate& counted) const {
    const LateRule& rule = policy_.late;
    const LateCharge& late = counted.least;
    const bool is_capped = late.percent < rule.percent * static_cast<double>(counted.most.units);
    const double base = rule.is_of_earned ? earned(*counted.score) : mark_.out_of;
    const bool is_floored = round_mark(base * late.percent / 100) > earned(*counted.score);
    return fmt::format(
        "{}{} late{} at {:g}%{} {:g}% of {}{}", late.units == counted.most.units ? "" : "at least ",
        count_of(late.units, rule.is_hourly ? "hour" : "day"),
        late.slip_days > 0 ? " beyond that," : "", rule.percent, is_capped ? ", capped at" : " is",
        late.percent, format_mark(base), is_floored ? ", but no more than was earned" : "");
  }

  void ask_for_looks(const Candidate& counted) {
    const bool is_adjusted =
        !counted.adjustments.empty() || (counted.attempt && counted.attempt->has_adjustments);
    if (counted.least.percent > 0 && is_adjusted) {
      mark_.looks.emplace_back("has a late penalty on top of an adjustment");
    }
    if (is_adjusted && counted.attempt != nullptr && counted.attempt != work_.attempts.back()) {
      mark_.looks.emplace_back("an adjustment is applied to an attempt that is not their last");
    }
    if (counted.attempt != nullptr && counted.attempt->time &&
        counted.attempt->is_flagged_late == true && counted.span.latest <= rules().due) {
      mark_.looks.emplace_back("Moodle has the work as late, and the policy as on time");
    }
    if (!counted.least.costs_the_same_as({}) && counted.span.latest < due_ + 60) {
      mark_.looks.emplace_back("is charged for being less than a minute late");
    }
  }

  void add_up(const Candidate* counted) {
    std::vector<SumLine>& sum = mark_.sum;
    const GradedAttempt* attempt = counted != nullptr ? counted->attempt : nullptr;
    const bool has_score = attempt != nullptr && attempt->score;
    sum.push_back({has_score ? round_mark(*attempt->score) : 0,
                   has_score
                       ? fmt::format("{}, of {}",
                                     attempt->has_adjustments ? "as adjusted" : "from the grader",
                                     format_mark(lab_.graded().maximum))
                   : attempt != nullptr ? "the grader gave no score"
                                        : "no answer was handed in"});
    if (counted != nullptr && !counted->adjustments.empty()) {
      sum.push_back(
          {*counted->score - sum[0].points, "adjusted: " + join(counted->adjustments, "; ")});
    }
    sum.append_range(by_hand_);
    if (counted != nullptr) {
      describe(*counted);
      ask_for_looks(*counted);
      if (counted->least.percent > 0) {
        sum.push_back({-penalty(*counted->score, counted->least), describe_penalty(*counted)});
      }
    }
    sum.append_range(extra_);
    mark_.value = round_mark(
        std::ranges::fold_left(sum | std::views::transform(&SumLine::points), 0.0, std::plus()));
  }

  const Student& student_;
  const LabWork& lab_;
  const Policy& policy_;
  StaffSheets& sheets_;
  SlipBalance& slip_;
  const StudentWork work_ = lab_.work_of(*student_.row);
  std::int64_t due_ = 0;
  std::vector<SumLine> by_hand_;
  std::vector<SumLine> extra_;
  LabMark mark_;
};

}  // namespace

LabMark mark_lab(const Student& student, const LabWork& lab, const Policy& policy,
                 const Exception* exception, StaffSheets& sheets, SlipBalance& slip) {
  return LabMarker(student, lab, policy, sheets, slip).mark(exception);
}

void spend_slip_days_on(LabMark& mark, const Student& student, const LabWork& lab,
                        const Policy& policy, const Exception* extension, StaffSheets& sheets,
                        SlipBalance& slip) {
  LabMarker(student, lab, policy, sheets, slip).spend_slip_days_on(mark, extension);
}

}  // namespace gpulab::classroom
