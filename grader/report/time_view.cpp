#include "report/time_view.h"

#include <algorithm>
#include <span>
#include <vector>

#include "report/roofline.h"
#include "report/source_view.h"
#include "report/wording.h"
#include "sim/model/advice.h"

namespace gpulab::report {
namespace {

constexpr std::size_t kMostChartedKernels = 8;
constexpr double kLeastChartedShare = 0.01;
constexpr const char* kOutsideKernels = "copies, launches and page moves";

using Kernels = std::span<const sim::KernelReport>;

struct Bars {
  std::string name;
  double ours = 0;
  double reference = 0;
};

// A call's time holds more than its kernels', and leaves out the fixed cost of a few launches.
void count_from_the_call(std::vector<Bars>& rows, const Bars& call) {
  Bars outside{kOutsideKernels, call.ours - rows.front().ours,
               call.reference - rows.front().reference};
  const auto launch =
      std::find_if(rows.begin(), rows.end(), [](const Bars& row) { return row.name == "launch"; });
  if (launch != rows.end()) {
    outside.ours += launch->ours;
    outside.reference += launch->reference;
    rows.erase(launch);
  }
  rows.front() = call;
  if (outside.reference < kLeastChartedShare * call.reference) outside.reference = 0;
  if (outside.ours > kLeastChartedShare * call.ours) rows.push_back(outside);
}

// The total, then each limit summed over the kernels, the longest first. `call` is the time of the
// whole call that launched them, if that is known.
std::vector<Bars> bars_of(Kernels ours, Kernels reference, const Bars& call) {
  std::vector<Bars> rows = {{"in all"}};
  const auto add = [&](Kernels kernels, double Bars::* side) {
    for (const sim::KernelReport& kernel : kernels) {
      rows.front().*side += kernel.time.ms;
      for (const sim::TimeLimit& limit : kernel.time.limits) {
        auto row = std::find_if(rows.begin(), rows.end(),
                                [&](const Bars& other) { return other.name == limit.name; });
        if (row == rows.end()) row = rows.insert(row, {limit.name});
        (*row).*side += limit.ms;
      }
    }
  };
  add(ours, &Bars::ours);
  add(reference, &Bars::reference);
  if (call.ours > 0) count_from_the_call(rows, call);
  const double least = kLeastChartedShare * rows.front().ours;
  std::erase_if(rows, [&](const Bars& row) { return std::max(row.ours, row.reference) <= least; });
  if (rows.empty()) return rows;
  std::stable_sort(rows.begin() + 1, rows.end(),
                   [](const Bars& a, const Bars& b) { return a.ours > b.ours; });
  return rows;
}

// Against a reference, the bar that accounts for most of the difference, if there is any.
std::string bar_to_shorten(const std::vector<Bars>& rows, Kernels ours, Kernels reference) {
  constexpr double kLeastExcess = 0.05;
  if (rows.size() < 2) return "";
  if (reference.empty()) return rows[1].name;
  const double excess = rows.front().ours - rows.front().reference;
  if (excess <= kLeastExcess * rows.front().reference) return "";
  const auto outside = std::ranges::find(rows, kOutsideKernels, &Bars::name);
  if (outside != rows.end() && 2 * (outside->ours - outside->reference) > excess)
    return outside->name;
  sim::KernelReport sum;
  for (const sim::KernelReport& kernel : ours) sum.add(kernel);
  const sim::TimeLimit* limit = sim::limit_most_exceeded(sum.time, reference.front().time);
  return limit != nullptr ? limit->name : "";
}

Html chart_of(Kernels ours, Kernels reference, const Bars& call = {}) {
  const std::vector<Bars> rows = bars_of(ours, reference, call);
  double longest = 0;
  for (const Bars& row : rows) longest = std::max({longest, row.ours, row.reference});
  const auto measure = [&](double ms, Ink ink) {
    return html("<div class=\"measure\">{}<span>{}</span></div>", bar(ms / longest, name_of(ink)),
                time_text(ms));
  };
  const std::string marked = bar_to_shorten(rows, ours, reference);
  const Html mark = pill("caution", reference.empty() ? "bottleneck" : "loses most");
  Html table;
  for (const Bars& row : rows) {
    table += html("<tr><th>{} {}</th><td>{}{}</td></tr>\n", row.name,
                  row.name == marked ? mark : Html(), measure(row.ours, Ink::accent),
                  reference.empty() ? Html() : measure(row.reference, Ink::faint));
  }
  return html("<table class=\"chart\">\n{}</table>\n", table);
}

std::vector<sim::KernelReport> longest_of(std::vector<sim::KernelReport> kernels) {
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto& a, const auto& b) { return a.time.ms > b.time.ms; });
  kernels.resize(std::min(kernels.size(), kMostChartedKernels));
  return kernels;
}

Html rates_html(const Html& name, const sim::KernelReport& kernel) {
  const std::string rates = rates_text(kernel);
  return rates.empty() ? Html() : html("<p>{}: {}</p>\n", name, rates);
}

Html charts_by_kernel(Kernels kernels) {
  Html charts;
  for (const sim::KernelReport& kernel : kernels) {
    charts += html("<h3><code>{}</code>{}</h3>\n<p class=\"faint\">{}</p>{}", kernel.name,
                   kernel.is_estimate ? ", from a sample" : "", rates_text(kernel),
                   chart_of({&kernel, 1}, {}));
  }
  return charts;
}

Html chart_against_reference(const judge::Result& result, Kernels longest) {
  Bars call{"in all"};
  if (result.speed && !result.speed->measured) {
    call.ours = result.speed->ms;
    call.reference = result.speed->reference_ms;
  }
  Html chart = chart_of(result.kernels, result.reference_kernels, call);
  for (const sim::KernelReport& kernel : longest) {
    chart += rates_html(html("<code>{}</code>", kernel.name), kernel);
  }
  if (result.reference_kernels.empty()) return chart;
  return html(R"(<p class="legend">{}{}</p>{}{})", key("accent", "yours"),
              key("faint", "the reference"), chart,
              rates_html("The reference", result.reference_kernels.front()));
}

Html verdict_on_speed(const judge::Result& result) {
  if (!result.speed) return {};
  const judge::Speed& speed = *result.speed;
  Html verdict;
  for (const judge::Speed& other : other_speeds(result)) {
    verdict += html("<p>The call takes {} ({}).</p>\n", speed_text(other, result), other.sizes);
  }
  verdict += html("<p>The call takes <b>{}</b>{}{}.</p>\n", speed_text(speed, result),
                  speed.sizes.empty() ? "" : " (" + speed.sizes + ")",
                  speed.measured ? "" : ", less fixed launch costs");
  if (!result.slowdown) return verdict;
  const Finding& cause = *result.slowdown;
  const Location at = cause.locations.empty() ? Location{} : cause.locations.front();
  verdict += html("<p>{} {}</p>", pill("caution", "loses most"),
                  link_to_line(at, result.sources, prose(cause.message)));
  return cause.help.empty() ? verdict
                            : verdict + html("<p class=\"help\">{}</p>", prose(cause.help));
}

}  // namespace

Html time_view(const judge::Result& result) {
  if (result.kernels.empty()) return verdict_on_speed(result);
  const std::vector<sim::KernelReport> longest = longest_of(result.kernels);
  const Html charts = result.mode == judge::Mode::run ? charts_by_kernel(longest)
                                                      : chart_against_reference(result, longest);
  const Html roofline = draw_roofline(longest, result.reference_kernels);
  return html(R"({}<div class="times"><div><p class="faint">Each bar is how long it would take if )"
              "that part of the chip were all that held it up.</p>\n{}</div>{}</div>\n",
              verdict_on_speed(result), charts,
              roofline.empty() ? roofline : html("<aside><h3>Roofline</h3>{}</aside>", roofline));
}

}  // namespace gpulab::report
