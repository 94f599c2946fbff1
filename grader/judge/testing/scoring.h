// A lab and its records, made by hand, for the tests of the rules in docs/grading.md.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "judge/score.h"

namespace gpulab::judge {

inline constexpr double kWork = 1000;
inline constexpr const char* kSpeedTest = "Speed.Product";

// Two groups of 10 and 20 points, two techniques of 35 and 15, and 20 points for speed. Measured,
// each doubling from 1.5 costs 10 of those; modelled, each doubling from 1 costs 5.
inline course::Lab make_lab() {
  return {
      .name = "05-tiled",
      .total_points = 100,
      .gpu_tests = {"Large.*"},
      .gate = course::Gate{},
      .groups = {{"whole tiles", 10, {"WholeTiles.*"}}, {"any size", 20, {"Edges.*:Large.*"}}},
      .techniques = {{.name = "shared loads",
                      .points = 35,
                      .tests = {kSpeedTest},
                      .limits = {{.counter = "global_load_bytes", .per = "work", .at_most = 2}}},
                     {.name = "few barriers",
                      .points = 15,
                      .tests = {kSpeedTest},
                      .limits = {{.counter = "barriers", .at_most = 10}}}},
      .speed_cases = {{.name = "time",
                       .points = 20,
                       .test = kSpeedTest,
                       .thresholds = {.full = 1.5, .pass = 3, .zero = 6},
                       .modelled = {.full = 1, .pass = 2, .zero = 16}}}};
}

// It keeps every limit of that lab.
inline Usage good_call(double work = kWork) {
  return {.sizes = "n = 10",
          .work = work,
          .totals = {.barriers = 10, .global_load_bytes = 1000, .global_store_bytes = 400}};
}

inline SpeedEvidence measured(double ratio) {
  return {.speed = Speed{.measured = true, .ratio = ratio}};
}
inline SpeedEvidence modelled(double ratio) { return {.speed = Speed{.ratio = ratio}}; }

inline SpeedEvidence in_doubt(double lowest, double highest) {
  SpeedEvidence evidence = measured(lowest);
  evidence.doubt = "the times are noisy";
  evidence.lowest = lowest;
  evidence.highest = highest;
  return evidence;
}

inline std::vector<Standing> standings(const Result& result) {
  std::vector<Standing> all;
  for (const RubricRow& row : result.rubric) all.push_back(row.standing);
  return all;
}

inline double total(const Result& result) { return points(result).score; }

// Starts from an answer that earns everything. Each test spoils it in its own way.
class Scoring : public testing::Test {
 protected:
  Scoring() {
    for (const char* name : {"WholeTiles.One", "Edges.Odd", "Edges.Tiny", kSpeedTest}) add(name);
  }

  Record& add(const std::string& name) {
    const course::TestGroup* group = lab.group_of(name);
    return records.emplace_back(Record{.result = {.name = name,
                                                  .group = group != nullptr ? group->name : "",
                                                  .verdict = Verdict::passed},
                                       .is_right = true,
                                       .calls = {good_call()}});
  }

  Record& record(const std::string& name) {
    const auto found = std::ranges::find(records, name, [](auto& one) { return one.result.name; });
    return records.at(found - records.begin());
  }

  sim::Counters& counters(const std::string& name) { return record(name).calls.at(0).totals; }

  Record& fail(const std::string& name) {
    record(name).result.verdict = Verdict::failed;
    record(name).is_right = false;
    return record(name);
  }

  void leave_unrun(const std::string& name, Verdict verdict) {
    Record& unrun = record(name);
    unrun = {.result = {.name = name, .group = unrun.result.group, .verdict = verdict}};
  }

  void overrun(const std::string& name) {
    fail(name).is_too_slow = true;
    record(name).calls.clear();
  }

  void compute_on_the_host(const std::string& name, double work = kWork) {
    record(name).result.verdict = Verdict::failed;
    record(name).calls = {good_call(work)};
    record(name).calls[0].proof = Proof::evaded;
  }

  void miss_shared_loads() { counters(kSpeedTest).global_load_bytes = 8000; }

  Result scored(const SpeedEvidence& evidence = measured(1)) const {
    Result result{.outcome = Outcome::graded};
    score(lab, records, {evidence}, result);
    return result;
  }

  course::Lab lab = make_lab();
  std::vector<Record> records;
};

}  // namespace gpulab::judge
