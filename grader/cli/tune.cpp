#include "judge/tune.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "cli/answer_options.h"
#include "cli/commands.h"
#include "report/wording.h"
#include "support/text.h"

namespace gpulab::cli {
namespace {

struct TuneOptions {
  AnswerOptions answer;
  std::vector<std::string> sweeps;
};

using Row = std::vector<std::string>;

Row heading_for(const judge::Defines& defines) {
  Row row = {"rank"};
  for (const std::string& define : defines) row.push_back(define.substr(0, define.find('=')));
  row.insert(row.end(), {"time", "of reference", "points", "remark"});
  return row;
}

Row row_for(const judge::Variant& variant, std::size_t rank) {
  constexpr std::size_t kLongestRemark = 80;
  const std::optional<judge::Speed>& speed = variant.speed;
  Row row = {speed ? std::to_string(rank) : "-"};
  for (const std::string& define : variant.defines)
    row.push_back(define.substr(define.find('=') + 1));
  const bool names_bottleneck = variant.problem.empty() && !variant.bottleneck.empty();
  std::string bottleneck = "modelled bottleneck: " + variant.bottleneck;
  if (speed && (speed->measured || speed->is_sampled))
    bottleneck += fmt::format(", in {}", report::kCheckedCase);
  row.insert(row.end(), {speed ? report::time_text(speed->ms, speed->measured) : "-",
                         speed ? fmt::format("{:.2f}", speed->ratio) : "-",
                         report::points_text(variant.points.score, variant.points.max_score),
                         names_bottleneck ? bottleneck : shorten(variant.problem, kLongestRemark)});
  return row;
}

void print_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      line += fmt::format("{:>{}}  ", row[i], widths[i]);
    fmt::print("{}\n", report::defuse_log_commands(printable_line(line + row.back())));
  }
}

int tune_answer(const TuneOptions& options) {
  const std::vector<judge::Defines> combinations = judge::combinations_of(options.sweeps);
  const course::Course course = course::find_course();
  const course::Lab lab = course.lab(options.answer.lab);
  const auto show_progress = [&](std::size_t done) {
    if (isatty(STDERR_FILENO) == 0) return;
    fmt::print(stderr, "\r\x1b[K");
    if (done < combinations.size())
      fmt::print(stderr, "{} of {} checked", done, combinations.size());
  };
  show_progress(0);
  const std::vector<judge::Variant> variants =
      judge::tune(course, lab, options.answer.paths(lab),
                  options.answer.grade_options(judge::Mode::check), combinations, show_progress);

  std::vector<Row> rows = {heading_for(combinations.front())};
  for (const judge::Variant& variant : variants) rows.push_back(row_for(variant, rows.size()));
  print_table(rows);
  const judge::Variant& best = variants.front();
  if (!best.speed) {
    fmt::print("\nNo combination passes the public tests; `gpulab check {}` says why.\n",
               lab.short_name());
    return kFellShort;
  }
  fmt::print("\nfastest with {}: {}\n", best.speed->sizes, printable_line(join(best.defines, " ")));
  return kPassed;
}

}  // namespace

Command tune_command() {
  auto options = std::make_shared<TuneOptions>();
  return {.name = "tune",
          .summary = "Check and time your answer for every combination of some macros",
          .example = "gpulab tune tiled -D TILE_X=8,16,32 -D TILE_Y=8,16,32",
          .options = concatenated({answer_options(options->answer, judge::Mode::check),
                                   {{"-D,--define", &options->sweeps,
                                     "A macro and the values to try", "NAME=V1,V2", true}}}),
          .run = [options] { return tune_answer(*options); }};
}

}  // namespace gpulab::cli
