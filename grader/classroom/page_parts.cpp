#include "classroom/page_parts.h"

#include <algorithm>

namespace gpulab::classroom {

using report::Html;
using report::html;

Html html_table(const Row& titles, const HtmlTable& rows, std::string_view style) {
  if (rows.empty()) return {};
  Html head;
  for (const std::string& title : titles) head += html("<th>{}</th>", title);
  Html body = head.empty() ? head : html("<tr>{}</tr>\n", head);
  for (const std::vector<Html>& row : rows) {
    Html cells;
    for (const Html& cell : row) cells += html("<td>{}</td>", cell);
    body += html("<tr>{}</tr>\n", cells);
  }
  return html("<table class=\"records {}\">{}</table>\n", style, body);
}

Html count_html(std::string_view label, std::size_t count, std::size_t most,
                std::string_view tone) {
  return html(R"(<span class="count"><span>{}</span><span class="number">{}</span>{}</span>)",
              label, count,
              report::bar(static_cast<double>(count) / static_cast<double>(most), tone));
}

Html folded(const Html& heading, const Html& body) {
  return html("<details class=\"trouble\"><summary>{}</summary>{}</details>\n", heading, body);
}

Html moved_marks(const std::vector<Move>& moves) {
  HtmlTable rows;
  rows.reserve(moves.size());
  for (const Move& move : moves) {
    rows.push_back(
        {std::to_string(move.run), move.id, move.name, or_none(move.from), or_none(move.to)});
  }
  std::reverse(rows.begin(), rows.end());
  return report::section("moved", "Marks that moved, the latest first",
                         html_table({"Regrade", "Id", "Name", "From", "To"}, rows));
}

}  // namespace gpulab::classroom
