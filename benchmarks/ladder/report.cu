#include <algorithm>
#include <cstdio>
#include <iterator>

#include "report.cuh"

namespace gpulab::ladder {
namespace {

template <typename... Arguments>
std::string printed(const char* pattern, Arguments... arguments) {
  std::string text(std::snprintf(nullptr, 0, pattern, arguments...), ' ');
  std::snprintf(text.data(), text.size() + 1, pattern, arguments...);
  return text;
}

double rate(const Row& row, const Outcome& outcome) { return row.work / outcome.ms / 1e9; }

std::string rate_text(const Row& row) {
  return printed(row.is_bound_by_memory ? "%.2f TB/s" : "%.1f TFLOP/s", rate(row, row.ours));
}

std::string table(const char* title, const std::vector<Row>& rows) {
  std::string text = printed("### %s\n\n", title) +
                     "| Lab | Problem | ms | Rate | Peer | Its ms | Speed over peer | Error | Its "
                     "error |\n|---|---|--:|--:|---|--:|--:|--:|--:|\n";
  for (const Row& row : rows) {
    text +=
        printed("| %s | %s | %.3f | %s | %s | %.3f | **%.2f** | %.1e | %.1e |\n", row.lab.c_str(),
                row.problem.c_str(), row.ours.ms, rate_text(row).c_str(), row.peer.c_str(),
                row.peers.ms, row.peers.ms / row.ours.ms, row.ours.error, row.peers.error);
  }
  return text;
}

constexpr int kWidth = 860;
constexpr int kBarsLeft = 170;
constexpr int kLongestBar = 470;
constexpr int kRowHeight = 40;

std::string label(double x, int y, const char* style, const std::string& text) {
  return printed("<text x='%.0f' y='%d' %s>%s</text>\n", x, y, style, text.c_str());
}

std::string bar(int y, double length, int height, const char* colour) {
  return printed("<rect x='%d' y='%d' width='%.1f' height='%d' fill='%s'/>\n", kBarsLeft, y, length,
                 height, colour);
}

// Draws the rows of one kind on a common scale, from `y` down, and moves `y` past them.
std::string panel(const char* title, const std::vector<Row>& all, bool bound_by_memory, int& y) {
  std::vector<Row> rows;
  std::copy_if(all.begin(), all.end(), std::back_inserter(rows),
               [&](const Row& row) { return row.is_bound_by_memory == bound_by_memory; });
  double fastest = 0;
  for (const Row& row : rows) {
    fastest = std::max({fastest, rate(row, row.ours), rate(row, row.peers)});
  }
  std::string svg = label(20, y, "font-weight='bold'", title);
  y += 14;
  for (const Row& row : rows) {
    const double ours = kLongestBar * rate(row, row.ours) / fastest;
    const double peers = kLongestBar * rate(row, row.peers) / fastest;
    svg += label(kBarsLeft - 10, y + 14, "text-anchor='end'", row.lab);
    svg += bar(y, ours, 18, "#0969da") + bar(y + 20, peers, 8, "#afb8c1");
    svg += label(kBarsLeft + ours + 6, y + 14, "",
                 rate_text(row) + printed(", %.2f × the peer", row.peers.ms / row.ours.ms));
    svg += label(kBarsLeft + peers + 6, y + 29, "font-size='11' fill='#57606a'", row.peer);
    y += kRowHeight;
  }
  y += 24;
  return svg;
}

}  // namespace

std::string markdown_tables(const Results& results) {
  return results.machine + "\n\n" + table("Labs 00 to 08", results.ladder) + "\n" +
         table("Other sizes", results.other_sizes);
}

std::string svg_chart(const Results& results) {
  int y = 84;
  std::string body = label(20, 30, "font-size='18' font-weight='bold'",
                           "The labs' solutions, beside NVIDIA's libraries") +
                     label(20, 50, "fill='#57606a'", results.machine);
  body += panel("Matrix products, n = 4096", results.ladder, false, y);
  body += panel("Bound by memory", results.ladder, true, y);
  return printed(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' "
      "font-size='13' fill='#1f2328'>\n<rect width='100%%' height='100%%' "
      "fill='white'/>\n%s</svg>\n",
      kWidth, y - 14, body.c_str());
}

}  // namespace gpulab::ladder
