#include "judge/technique.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "sim/model/metrics.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

using course::Limit;

std::string number(double value) {
  constexpr double kLeastWhole = 1000;
  if (std::isinf(value)) return "unbounded";
  return value >= kLeastWhole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

double measure(const course::Lab& lab, const Limit& limit, const Usage& call) {
  const double count = sim::metric(call.totals, limit.counter).value_or(0);
  if (limit.per.empty()) return count;
  const std::optional<double> divisor = call.value(limit.per);
  if (!divisor) {
    throw lab.error_at(limit.line, fmt::format("`{}` is no counter, and the call with {} does not "
                                               "define it",
                                               limit.per, call.sizes));
  }
  if (*divisor != 0) return count / *divisor;
  return count == 0 ? 0 : std::numeric_limits<double>::infinity();
}

bool keeps(const Limit& limit, double value) {
  return (!limit.at_least || value >= *limit.at_least) &&
         (!limit.at_most || value <= *limit.at_most);
}

std::string describe_measurement(const Limit& limit, double value) {
  if (!limit.says.empty()) return replace_all(limit.says, "{}", number(value));
  std::string name = limit.counter;
  if (!limit.per.empty()) name += limit.per == "work" ? " per unit of work" : " over " + limit.per;
  return replace_all(name, "_", " ") + " is " + number(value);
}

// "a multiply-add loads 8 bytes; the lab asks for at most 1.6"
std::string describe(const Limit& limit, double value) {
  std::string needed;
  if (limit.at_least && limit.at_most) {
    needed = limit.at_least == limit.at_most
                 ? "exactly " + number(*limit.at_most)
                 : number(*limit.at_least) + " to " + number(*limit.at_most);
  } else {
    needed = limit.at_most ? "at most " + number(*limit.at_most)
                           : "at least " + number(limit.at_least.value_or(0));
  }
  return describe_measurement(limit, value) + "; the lab asks for " + needed;
}

Finding explain(const course::Technique& technique, const Limit& limit, const Usage& call,
                const std::string& detail) {
  Finding miss{.kind = Kind::technique,
               .severity = Severity::note,
               .message = fmt::format("missed \"{}\": {}", technique.name, detail),
               .help = technique.advice};
  if (const std::optional<sim::Blame> blame = sim::blame(call.kernels, limit.counter)) {
    if (blame->location.line > 0) miss.locations = {blame->location};
    miss.names = {blame->array};
    if (!blame->why.empty()) miss.notes.push_back(blame->why);
  }
  miss.notes.push_back("counted with " + call.sizes);
  if (limit.says.empty() && limit.per == "work") {
    miss.notes.back() += fmt::format(", which is {} units of work", number(call.work));
  }
  return miss;
}

}  // namespace

TechniqueVerdict judge_technique(const course::Lab& lab, const course::Technique& technique,
                                 const std::vector<const Usage*>& calls) {
  if (calls.empty()) {
    throw lab.error_at(technique.tests.line,
                       fmt::format("the tests of `{}` make no call with buffers", technique.name));
  }
  std::vector<std::string> kept;
  for (const Limit& limit : technique.limits) {
    for (const Usage* call : calls) {
      const double value = measure(lab, limit, *call);
      const std::string detail = describe(limit, value);
      if (!keeps(limit, value)) return {detail, explain(technique, limit, *call, detail)};
      if (call == calls.back()) kept.push_back(detail);
    }
  }
  return {join(kept, ". ")};
}

}  // namespace gpulab::judge
