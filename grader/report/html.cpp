#include "report/html.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::report {

std::string escape_html(std::string_view text) {
  std::string safe = replace_all(printable(text), "&", "&amp;");
  safe = replace_all(replace_all(safe, "<", "&lt;"), ">", "&gt;");
  return replace_all(replace_all(safe, "\"", "&quot;"), "'", "&#39;");
}

std::string prose_html(std::string_view text) {
  const std::vector<std::string_view> pieces = split(text, '`');
  if (pieces.size() % 2 == 0) return escape_html(text);
  std::string html;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    html += i % 2 == 0 ? escape_html(pieces[i]) : "<code>" + escape_html(pieces[i]) + "</code>";
  }
  return html;
}

std::string section(std::string_view id, std::string_view title, std::string_view body) {
  if (body.empty()) return {};
  return fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, escape_html(title),
                     body);
}

std::string bar(double share, std::string_view tone) {
  return fmt::format(R"(<span class="bar"><span class="{}" style="width:{:.1f}%"></span></span>)",
                     tone, share > 0 ? 100 * std::min(share, 1.0) : 0.0);
}

std::string page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}</style>
</head>
<body>
<main>
{}</main>
<script>
{}</script>
</body>
</html>
)",
                     escape_html(title), read_file(data_file("grader/report/page.css")), body,
                     read_file(data_file("grader/report/page.js")));
}

}  // namespace gpulab::report
