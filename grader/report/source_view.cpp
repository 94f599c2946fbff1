#include "report/source_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/drawings.h"
#include "report/html.h"
#include "report/wording.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

// Past this, only the lines with something to show are listed.
constexpr std::size_t kLongestListing = 3000;
constexpr std::size_t kLongestListedLine = 400;
constexpr std::size_t kMostDrawnLines = 300;

struct LineFacts : sim::LineReport {
  std::string remarks;  // HTML
  Ink ink = Ink::plain;
};

using FileFacts = std::map<int, LineFacts>;

std::map<std::string, FileFacts> gather_facts(const std::vector<Item>& items,
                                              const std::vector<sim::KernelReport>& kernels) {
  std::map<std::string, FileFacts> files;
  for (const sim::KernelReport& kernel : kernels) {
    for (const sim::LineReport& line : kernel.lines) {
      LineFacts& facts = files[line.location.file][line.location.line];
      facts.counters += line.counters;
      for (const sim::AccessSample& sample : line.samples) facts.keep_if_costliest(sample);
    }
  }
  for (const Item& item : items) {
    const Finding& finding = item.finding;
    for (const Location& at : finding.locations) {
      LineFacts& facts = files[at.file][at.line];
      const Ink ink = ink_of(finding.severity);
      if (facts.ink == Ink::plain) facts.ink = ink;  // the items come in order of urgency
      const bool is_main = &at == finding.locations.data();
      facts.remarks += fmt::format(
          R"(<p class="remark {}"><b>{}</b> {}</p>)", name_of(ink), name_of(finding.kind),
          prose_html(is_main || at.label.empty() ? finding.message : at.label));
    }
  }
  return files;
}

// A figure for each request, coloured by how far the cost is over the least possible.
std::string cost_cell(std::uint64_t amount, std::uint64_t requests, std::uint64_t cost,
                      std::uint64_t excess) {
  if (requests == 0) return "<td></td>";
  const Ink ink = 2 * excess >= cost ? Ink::bad : 8 * excess > cost ? Ink::caution : Ink::good;
  return fmt::format(
      R"(<td><span class="pill {}" title="{}">{}</span></td>)", name_of(ink),
      count_of(requests, "request"),
      figure(std::round(100 * static_cast<double>(amount) / static_cast<double>(requests)) / 100));
}

std::uint64_t wasted_sectors(const sim::Counters& counts) {
  const std::uint64_t sectors = counts.global_load_sectors + counts.global_store_sectors;
  return sectors -
         std::min(sectors, counts.global_load_ideal_sectors + counts.global_store_ideal_sectors);
}

std::uint64_t bank_conflicts(const sim::Counters& counts) {
  return counts.shared_load_conflicts + counts.shared_store_conflicts;
}

std::string cost_cells(const sim::Counters& counts) {
  const std::uint64_t sectors = counts.global_load_sectors + counts.global_store_sectors;
  return cost_cell(sectors, counts.global_load_requests + counts.global_store_requests, sectors,
                   wasted_sectors(counts)) +
         cost_cell(bank_conflicts(counts),
                   counts.shared_load_requests + counts.shared_store_requests,
                   counts.shared_load_wavefronts + counts.shared_store_wavefronts,
                   bank_conflicts(counts));
}

class ListingWriter {
 public:
  void add_file(const judge::SourceFile& source, const FileFacts& facts) {
    listing_ += fmt::format(
        R"(<table class="listing"><thead><tr><th></th><th>{}</th>)"
        "<th>sectors per request</th><th>bank conflicts per request</th></tr></thead><tbody>\n",
        escape_html(source.name));
    const std::vector<std::string_view> lines = split_lines(source.text);
    int number = 0;
    for (const std::string_view line : lines) {
      if (const auto known = facts.find(++number); known != facts.end()) {
        add_line(number, line, known->second);
      } else if (lines.size() <= kLongestListing) {
        add_line(number, line, {});
      }
    }
    listing_ += "</tbody></table>\n";
  }

  std::string html() const {
    if (listing_.empty()) return "";
    const std::string aside =
        panels_.empty() ? ""
                        : "<aside>" + panels_ +
                              "<p class=\"faint\">Click any line with a figure to see how one "
                              "warp's 32 lanes reach memory there.</p></aside>\n";
    return "<div class=\"source\"><div>" + listing_ + "</div>" + aside + "</div>";
  }

 private:
  void add_line(int number, std::string_view line, const LineFacts& facts) {
    const std::string code = escape_html(shorten(line, kLongestListedLine));
    listing_ += fmt::format(
        R"(<tr class="line-{}"{}><td>{}</td><td><code class="cuda">{}</code>{}</td>{}</tr>)"
        "\n",
        name_of(facts.ink), add_panel(number, facts), number, code, facts.remarks,
        cost_cells(facts.counters));
  }

  // Returns the attributes by which page.js joins a line to its panel, and picks the first to show.
  std::string add_panel(int number, const LineFacts& facts) {
    if (facts.samples.empty() || drawn_ == kMostDrawnLines) return "";
    panels_ += fmt::format(R"(<div class="warp" id="warp-{}"><h3>One warp on line {}</h3>)",
                           ++drawn_, number);
    for (const sim::AccessSample& sample : facts.samples) panels_ += draw_access(sample);
    panels_ += "</div>\n";
    return fmt::format(R"( tabindex="0" data-warp="warp-{}" data-waste="{}")", drawn_,
                       wasted_sectors(facts.counters) + bank_conflicts(facts.counters));
  }

  std::string listing_;
  std::string panels_;
  std::size_t drawn_ = 0;
};

}  // namespace

std::string source_view(const Sources& sources, const std::vector<Item>& items,
                        const std::vector<sim::KernelReport>& kernels) {
  const std::map<std::string, FileFacts> files = gather_facts(items, kernels);
  ListingWriter writer;
  for (const judge::SourceFile& source : sources) {
    if (files.contains(source.name)) writer.add_file(source, files.at(source.name));
  }
  return writer.html();
}

}  // namespace gpulab::report
