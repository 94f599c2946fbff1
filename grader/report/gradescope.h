// What goes into Gradescope's results.json. See gradescope_json in json.h.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/result.h"

namespace gpulab::report {

struct GradescopeTest {
  std::string number;
  std::string name;
  double score = 0;
  double max_score = 0;
  std::string status;  // "passed" or "failed"
  std::string output;
};

struct GradescopeRanking {
  std::string name;
  double value = 0;
  std::string order = "asc";
};

struct GradescopeResults {
  double score = 0;
  std::string output;
  std::string text_format = "text";  // the default, HTML, would eat `kernel<<<grid, block>>>`
  std::string visibility = "visible";
  std::string stdout_visibility = "hidden";  // it holds the staff's report
  std::vector<GradescopeTest> tests;         // one for each row of the rubric
  std::vector<GradescopeRanking> leaderboard;
};

GradescopeResults gradescope_results(const judge::Result& result);

void list_fields(GradescopeTest& test, auto& field) {
  field("number", test.number);
  field("name", test.name);
  field("score", test.score);
  field("max_score", test.max_score);
  field("status", test.status);
  field("output", test.output);
}

void list_fields(GradescopeRanking& ranking, auto& field) {
  field("name", ranking.name);
  field("value", ranking.value);
  field("order", ranking.order);
}

void list_fields(GradescopeResults& results, auto& field) {
  field("score", results.score);
  field("output", results.output);
  field("output_format", results.text_format);
  field("test_output_format", results.text_format);
  field("test_name_format", results.text_format);
  field("visibility", results.visibility);
  field("stdout_visibility", results.stdout_visibility);
  field("tests", results.tests);
  field("leaderboard", results.leaderboard);
}

}  // namespace gpulab::report
