#include "report/time_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "report/html.h"
#include "report/wording.h"

namespace gpulab::report {
namespace {

constexpr std::size_t kMostChartedKernels = 8;
constexpr double kLeastChartedShare = 0.01;

using Kernels = std::span<const sim::KernelReport>;

struct Bars {
  std::string name;
  double ours = 0;
  double reference = 0;
};

// A call's time holds more than its kernels', and leaves out the fixed cost of a few launches.
void count_from_the_call(std::vector<Bars>& rows, const Bars& call) {
  Bars outside{"copies, launches and page moves", call.ours - rows.front().ours,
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

std::string chart_of(Kernels ours, Kernels reference, const Bars& call = {}) {
  const std::vector<Bars> rows = bars_of(ours, reference, call);
  double longest = 0;
  for (const Bars& row : rows) longest = std::max({longest, row.ours, row.reference});
  const auto measure = [&](double ms, Ink ink) {
    return fmt::format("<div class=\"measure\">{}<span>{}</span></div>",
                       bar(ms / longest, name_of(ink)), time_text(ms));
  };
  std::string html = "<table class=\"chart\">\n";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_bottleneck = i == 1;
    html += fmt::format("<tr><th>{}{}</th><td>{}{}</td></tr>\n", escape_html(rows[i].name),
                        is_bottleneck ? " <span class=\"pill caution\">bottleneck</span>" : "",
                        measure(rows[i].ours, Ink::accent),
                        reference.empty() ? "" : measure(rows[i].reference, Ink::faint));
  }
  return html + "</table>\n";
}

std::string charts_by_kernel(std::vector<sim::KernelReport> kernels) {
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto& a, const auto& b) { return a.time.ms > b.time.ms; });
  kernels.resize(std::min(kernels.size(), kMostChartedKernels));
  std::string html;
  for (const sim::KernelReport& kernel : kernels) {
    html += fmt::format("<h3><code>{}</code>{}</h3>\n{}", escape_html(kernel.name),
                        kernel.is_estimate ? ", from a sample" : "", chart_of({&kernel, 1}, {}));
  }
  return html;
}

}  // namespace

std::string time_view(const judge::Result& result) {
  std::string html;
  if (result.speed) {
    html = fmt::format(
        "<p>The call takes <b>{}</b>{}{}.</p>\n", speed_text(*result.speed),
        result.speed->sizes.empty() ? "" : " (" + escape_html(result.speed->sizes) + ")",
        result.speed->measured ? "" : ", less fixed launch costs");
  }
  if (result.kernels.empty()) return html;
  html +=
      "<p class=\"faint\">Each bar is how long it would take on an H100 if that part of "
      "the machine were all that held it up. Shorten the longest first.</p>\n";
  if (result.mode == judge::Mode::run) return html + charts_by_kernel(result.kernels);
  if (!result.reference_kernels.empty()) {
    html +=
        R"(<p class="legend"><i class="accent"></i>yours <i class="faint"></i>the reference</p>)";
  }
  Bars call{"in all"};
  if (result.speed && !result.speed->measured) {
    call.ours = result.speed->ms;
    call.reference = result.speed->reference_ms;
  }
  return html + chart_of(result.kernels, result.reference_kernels, call);
}

}  // namespace gpulab::report
