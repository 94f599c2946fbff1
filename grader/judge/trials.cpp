#include "judge/trials.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "chip/profiles.h"
#include "course/mistake.h"
#include "judge/score.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

namespace fs = std::filesystem;
using course::Lab;
using Earlier = std::span<const Record>;

constexpr std::array kCategoryNames = {"correctness", "technique", "speed"};

std::string place_of(const Finding& finding) {
  if (finding.locations.empty()) return "";
  return fmt::format("{}:{}: ", finding.locations[0].file, finding.locations[0].line);
}

Problems unless_full_marks(const Result& result) {
  Problems problems = faults_of(result);
  for (const RubricRow& row : result.rubric) {
    if (row.standing == Standing::earned || row.standing == Standing::blocked) continue;
    problems.push_back(fmt::format("{}: {}", row.name, row.detail));
  }
  if (problems.empty() && !result.passed) problems.emplace_back("it does not pass");
  return problems;
}

Problems unless_worthless(const Result& result) {
  if (points(result).score == 0) return {};
  return {fmt::format("it earns {:g} points as it is", points(result).score)};
}

bool is_named(const RubricRow& row, const std::string& name) {
  return name == row.name || name == kCategoryNames.at(static_cast<std::size_t>(row.category));
}

bool loses(const Result& result, const std::string& name) {
  if (name == "gate") return !result.message.empty() && points(result).score == 0;
  return std::any_of(result.rubric.begin(), result.rubric.end(), [&](const RubricRow& row) {
    return is_named(row, name) && row.standing != Standing::earned &&
           row.standing != Standing::pending;
  });
}

bool says(const std::string& message, const std::vector<Finding>& findings,
          const std::string& text) {
  return message.contains(text) || std::ranges::any_of(findings, [&](const Finding& finding) {
           return finding.message.contains(text) || join(finding.notes, "\n").contains(text);
         });
}

bool says(const Result& result, const std::string& text) {
  return says(result.message, result.findings, text) ||
         std::ranges::any_of(result.tests,
                             [&](const TestResult& test) { return test.message.contains(text); });
}

// Any will do for no kind.
bool finds(const std::vector<Finding>& findings, const std::string& kind) {
  return kind.empty() || std::ranges::any_of(findings, [&](const Finding& one) {
           return name_of(one.kind) == kind;
         });
}

Problems unless_it_loses(const course::Mistake& mistake, const Result& result) {
  Problems problems;
  bool is_meant_to_be_wrong = false;
  for (const std::string& name : mistake.loses) {
    if (!loses(result, name)) problems.push_back(fmt::format("it does not lose `{}`", name));
    is_meant_to_be_wrong |=
        name == "gate" || std::any_of(result.rubric.begin(), result.rubric.end(), [&](auto& row) {
          return row.category == Category::correctness && is_named(row, name);
        });
  }
  if (!is_meant_to_be_wrong && loses(result, "correctness")) {
    problems.emplace_back("it loses correctness, which its first line does not name");
  }
  if (!finds(result.findings, mistake.finding)) {
    problems.push_back(fmt::format("there is no finding of kind `{}`", mistake.finding));
  }
  if (!says(result, mistake.says)) {
    problems.push_back(fmt::format("no failure says \"{}\"", mistake.says));
  }
  if (problems.empty()) return problems;
  for (const std::string& fault : faults_of(result)) problems.push_back("it has " + fault);
  for (const RubricRow& row : result.rubric) {
    if (row.category == Category::correctness || row.standing == Standing::blocked) continue;
    problems.push_back(fmt::format("it has {}: {}", row.name, row.detail));
  }
  return problems;
}

// Speed that is not blocked counts in full, since another plain answer may be faster than this one.
Problems unless_it_earns_little(double most, const Result& result) {
  if (loses(result, "correctness")) {
    Problems problems = faults_of(result);
    problems.insert(problems.begin(), "a plain answer must be right");
    return problems;
  }
  double best = 0;
  for (const RubricRow& row : result.rubric) {
    const bool is_open = row.category == Category::speed && row.standing != Standing::blocked;
    best += is_open ? row.max_score : row.score;
  }
  if (best <= most + 1e-6) return {};
  return {
      fmt::format("it could earn {:g}: move points from correctness to technique, and let "
                  "speed and the lesser techniques name the main one in `needs`",
                  best)};
}

Problems unless_partly_earned(const Result& result) {
  const auto [score, max_score] = points(result);
  if (score == max_score) return {"it earns every point, which leaves the next stage none"};
  if (score > 0) return {};
  Problems problems = faults_of(result);
  problems.insert(problems.begin(), "it earns nothing");
  return problems;
}

Problems unless_right(const Result& result) {
  Problems problems = faults_of(result);
  if (problems.empty() && loses(result, "correctness")) problems.emplace_back("it is not right");
  return problems;
}

// Whether `group`, or any for "correctness", is lost whatever the other tests do. A call that timed
// out at a large size may yet prove to be only slow.
bool has_failed(Earlier earlier, const std::string& group) {
  return std::ranges::any_of(earlier, [&](const Record& record) {
    const std::string& own = record.result.group;
    return record.failed() && !record.may_be_slow && !own.empty() &&
           (own == group || group == "correctness");
  });
}

// A group is all or nothing, so after one failure its other tests matter only if they are counted.
NeedsTest for_the_score(const Lab& lab) {
  return [&lab](const TestResult& test, Earlier earlier) {
    return !has_failed(earlier, test.group) ||
           std::ranges::any_of(lab.techniques, [&](const course::Technique& technique) {
             return is_counted_for(lab, technique, test.name, test.hidden);
           });
  };
}

// The tests of the groups that a mistake names, until all that it claims has been seen.
NeedsTest until_shown(const course::Mistake& mistake) {
  return [mistake](const TestResult& test, Earlier earlier) {
    if (std::ranges::any_of(earlier, &Record::may_be_slow)) return true;
    const auto finds_it = [&](const Record& one) {
      return finds(one.result.findings, mistake.finding);
    };
    const auto says_it = [&](const Record& one) {
      return says(one.result.message, one.result.findings, mistake.says);
    };
    const bool is_explained =
        std::ranges::any_of(earlier, finds_it) && std::ranges::any_of(earlier, says_it);
    return std::ranges::any_of(mistake.loses, [&](const std::string& name) {
      const bool is_member = !test.group.empty() && (name == test.group || name == "correctness");
      return is_member && !(is_explained && has_failed(earlier, name));
    });
  };
}

GradeOptions asking(Mode mode, decltype(Scope::needs_time) needs_time = Scope().needs_time) {
  return {.mode = mode,
          .jobs = 1,
          .is_own_work = true,
          .scope = {.needs_time = std::move(needs_time), .needs_traces = false}};
}

GradeOptions asking_no_time(Mode mode) {
  return asking(mode, [](const auto&, const auto&) { return false; });
}

// For where a speed case that is blocked counts as lost, however fast it is.
bool is_open_to(const Lab& lab, const course::SpeedCase& speed_case,
                const std::vector<Record>& records) {
  Result scored;
  score(lab, records, std::vector<SpeedEvidence>(lab.speed_cases.size()), scored);
  return std::ranges::none_of(scored.rubric, [&](const RubricRow& row) {
    return row.category == Category::speed && row.name == speed_case.name &&
           row.standing == Standing::blocked;
  });
}

Trial mistakes_trial(const Lab& lab, const fs::path& file) {
  const course::Mistake mistake = course::read_mistake(read_file(file), shown(file), lab);
  const std::vector<std::string>& losses = mistake.loses;
  const auto needs_time = [&lab, losses](const course::SpeedCase& one, const auto& records) {
    return (std::ranges::contains(losses, "speed") || std::ranges::contains(losses, one.name)) &&
           is_open_to(lab, one, records);
  };
  Trial trial{file, "loses " + join(losses, ", "),
              [=](const Result& result) { return unless_it_loses(mistake, result); },
              asking(Mode::check, needs_time)};
  const auto is_for_correctness = [&](const std::string& name) {
    return name == "correctness" ||
           std::ranges::contains(lab.groups, name, &course::TestGroup::name);
  };
  if (!std::ranges::all_of(losses, is_for_correctness)) return trial;
  trial.shortcut = until_shown(mistake);
  // With tests left out, a group might be blocked that would not otherwise be.
  trial.is_proof = [losses](const Result& result) {
    return std::ranges::all_of(losses, [&](const std::string& name) {
      return std::ranges::any_of(result.rubric, [&](const RubricRow& row) {
        return is_named(row, name) && row.standing == Standing::missed;
      });
    });
  };
  return trial;
}

// With tests left out, the gate has less to weigh, so its verdict needs them all.
bool is_beside_the_gate(const Result& result) {
  return std::ranges::none_of(result.rubric, [](const RubricRow& row) {
    return row.category == Category::correctness && row.standing == Standing::blocked;
  });
}

NeedsTest all_but_hidden(const course::TestPattern& skipped) {
  return [&skipped](const TestResult& test, Earlier) {
    return !test.hidden || !skipped.matches(test.name);
  };
}

void add_stages(const Lab& lab, std::vector<Trial>& trials) {
  const course::Stages& stages = lab.stages;
  const auto add = [&](Trial trial) {
    if (!fs::exists(trial.file)) throw lab.error_at(stages.line, shown(trial.file) + " is missing");
    trial.options.scope.needs_test = all_but_hidden(stages.skip);
    trials.push_back(std::move(trial));
  };
  const double most = stages.plain_share * lab.total_points;
  if (!stages.plain.empty()) {
    add({stages.plain, fmt::format("skips the lesson, and earns at most {:g}", most),
         [most](const Result& result) { return unless_it_earns_little(most, result); },
         asking_no_time(Mode::grade)});
  }
  const auto is_open = [&lab](const course::SpeedCase& one, const auto& records) {
    return is_open_to(lab, one, records);
  };
  for (const fs::path& file : stages.answers) {
    add({file, "earns more than the stage before", unless_partly_earned,
         asking(Mode::grade, is_open), for_the_score(lab), is_beside_the_gate, /*is_stage=*/true});
  }
}

std::vector<fs::path> answers_in(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::exists(folder)) return files;
  for (const fs::path& file : list_files(folder)) {
    if (file.extension() == ".cu") files.push_back(folder / file);
  }
  return files;
}

}  // namespace

std::string shown(const fs::path& file) { return fs::proximate(file).string(); }

Problems faults_of(const Result& result) {
  Problems faults;
  for (const Finding& finding : result.findings) {
    if (finding.severity != Severity::error) continue;
    faults.push_back(
        fmt::format("{}{}: {}", place_of(finding), name_of(finding.kind), finding.message));
  }
  for (const TestResult& test : result.tests) {
    if (test.verdict != Verdict::failed || test.message.empty()) continue;
    faults.push_back(fmt::format("{} ({}): {}", test.name, test.sizes, test.message));
  }
  constexpr std::size_t kMostShown = 3;
  faults.resize(std::min(faults.size(), kMostShown));
  return faults;
}

std::vector<Trial> trials_of(const Lab& lab) {
  std::vector<Trial> trials = {
      {lab.solution(), "earns full marks", unless_full_marks, asking(Mode::grade)},
      {lab.skeleton(), "compiles and earns nothing", unless_worthless, asking(Mode::check),
       for_the_score(lab), is_beside_the_gate}};
  for (const fs::path& file : answers_in(lab.staff_folder / "alternatives")) {
    trials.push_back({file, "earns full marks", unless_full_marks, asking(Mode::grade)});
  }
  add_stages(lab, trials);
  if (fs::exists(lab.fastest())) {
    // It need not keep to the lesson's techniques, nor to the course's card.
    trials.push_back({lab.fastest(), "is right on the " + default_chip().name, unless_right,
                      asking_no_time(Mode::grade)});
    trials.back().options.chip = default_chip().name;
    trials.back().options.scope.needs_test = all_but_hidden(lab.stages.skip_for_fastest);
  }
  for (const fs::path& file : answers_in(lab.staff_folder / "mistakes")) {
    trials.push_back(mistakes_trial(lab, file));
  }
  return trials;
}

}  // namespace gpulab::judge
