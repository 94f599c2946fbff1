#include "classroom/summary_row.h"

#include <algorithm>

#include "support/text.h"

namespace gpulab::classroom {
namespace {

bool is_wordy(std::string_view cell) {
  return !trim(cell).empty() && cell.find_first_of("0123456789@#") == std::string_view::npos;
}

// Every word must be one of these, so "Mean, Dara" is a student. So are "Max" and "Min".
bool is_summary_phrase(std::string_view label) {
  constexpr std::string_view kWords =
      " average averages avg class count dev deviation grand highest lowest maximum mean median "
      "minimum of out overall points possible standard std stdev subtotal sum total totals "
      "durchschnitt gesamt mittelwert summe moyenne somme media média promedio soma somma suma "
      "totale ";
  const std::string words = spaced_words(label);
  return !trim(words).empty() &&
         std::ranges::all_of(split(trim(words), ' '), [&](std::string_view word) {
           return kWords.contains(" " + std::string(word) + " ");
         });
}

}  // namespace

SummaryRows::SummaryRows(std::vector<Role> roles, const Table& rows) : roles_(std::move(roles)) {
  for (std::size_t at = 0; at < roles_.size(); ++at) {
    if (!identifies(roles_[at]) || roles_[at] == Role::login) continue;
    bool has_ids = false;
    bool has_words = false;
    for (const Row& row : rows) {
      if (!is_wordy(row[at])) {
        has_ids |= !trim(row[at]).empty() && !texts_in(row).empty();
      } else if (texts_in(row).size() > 1) {
        has_words = true;
      }
    }
    if (has_ids && !has_words) wordless_columns_.insert(at);
  }
}

std::string SummaryRows::label_of(const Row& row) const {
  const std::vector<std::size_t> texts = texts_in(row);
  if (texts.size() != 1) return "";
  const std::string_view label = trim(row[texts[0]]);
  const bool is_out_of_place = wordless_columns_.contains(texts[0]) && is_wordy(label);
  return std::string(is_out_of_place || is_summary_phrase(label) ? label : "");
}

// The columns of names and ids in which the row has neither a number nor a formula's "#DIV/0!".
std::vector<std::size_t> SummaryRows::texts_in(const Row& row) const {
  std::vector<std::size_t> texts;
  for (std::size_t at = 0; at < roles_.size(); ++at) {
    const Role role = roles_[at];
    if (!identifies(role) && role != Role::name && role != Role::first_name) continue;
    const std::string_view cell = trim(row[at]);
    const bool is_error = cell.starts_with('#') && cell.ends_with('!');
    if (!cell.empty() && !is_error && decimal_readings(cell).empty()) texts.push_back(at);
  }
  return texts;
}

}  // namespace gpulab::classroom
