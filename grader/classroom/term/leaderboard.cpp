#include "classroom/term/leaderboard.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "classroom/page_parts.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

std::string alias_from(std::uint64_t seed) {
  static const auto colours = split(
      "amber azure coral crimson golden green indigo jade lilac olive "
      "purple rusty scarlet silver teal violet",
      ' ');
  static const auto birds = split(
      "avocet crane curlew egret falcon finch heron ibis kestrel lark "
      "osprey owl petrel puffin swift wren",
      ' ');
  return fmt::format("{}-{}-{}", colours[seed % colours.size()], birds[(seed >> 8) % birds.size()],
                     1000 + (seed >> 16) % 9000);
}

}  // namespace

Leaderboard::Leaderboard(const TermSummary& summary, const std::filesystem::path& secret_file)
    : summary_(summary), aliases_(summary.labs.size()) {
  constexpr std::size_t kSecretBytes = 16;
  using std::filesystem::perms;
  if (!std::filesystem::exists(secret_file)) {
    write_file(secret_file, random_hex(kSecretBytes), perms::owner_read | perms::owner_write);
  }
  const std::string secret = read_file(secret_file);
  if (secret.size() < 2 * kSecretBytes)
    throw Failure(secret_file.string() + " is damaged; remove it");
  for (std::size_t lab = 0; lab < aliases_.size(); ++lab) {
    std::set<std::string> taken;
    for (const Standing& standing : summary.standings) {
      std::string purpose = summary.labs[lab].lab->rules().name + " " + standing.student.id;
      std::string alias;
      do {
        alias = alias_from(derive_seed(secret, purpose += " "));
      } while (!taken.insert(alias).second);
      const GradedAttempt* attempt = standing.labs[lab].attempt;
      if (standing.is_ranked && attempt != nullptr && attempt->speed)
        aliases_[lab][&standing] = alias;
    }
  }
}

std::string Leaderboard::alias(const Standing& standing, std::size_t lab) const {
  const auto found = aliases_[lab].find(&standing);
  return found == aliases_[lab].end() ? "" : found->second;
}

// Equal times go by alias, since the gradebook's order would give names away.
report::Html Leaderboard::board(std::size_t lab, bool is_measured) const {
  std::vector<std::pair<double, std::string>> entries;
  for (const auto& [standing, alias] : aliases_[lab]) {
    const GradedAttempt& attempt = *standing->labs[lab].attempt;
    if (attempt.is_measured == is_measured) entries.emplace_back(round_mark(*attempt.speed), alias);
  }
  std::ranges::sort(entries);
  HtmlTable rows;
  for (std::size_t i = 0, place = 0; i < entries.size(); ++i) {
    if (entries[i].first != entries[place].first) place = i;
    rows.push_back(
        {std::to_string(place + 1), entries[i].second, fmt::format("{:.2f}×", entries[i].first)});
  }
  return html_table(
      {"Place", "Alias",
       std::string(is_measured ? "Measured" : "Modelled") + " time over the reference's"},
      rows);
}

std::string Leaderboard::page() const {
  report::Html body = report::html(
      "<h1>Leaderboard</h1>\n<p>Right answers, the fastest first. Your alias for each lab is in "
      "your feedback.</p>\n");
  for (std::size_t lab = 0; lab < aliases_.size(); ++lab) {
    const GradedLab& graded = summary_.labs[lab].lab->graded();
    body += report::section(graded.name, graded.title, board(lab, true) + board(lab, false));
  }
  return report::page("Leaderboard", body);
}

}  // namespace gpulab::classroom
