#include "classroom/summary_row.h"

#include <algorithm>
#include <cmath>

#include "support/statistics.h"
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

// Not blank, nor a formula's "#DIV/0!".
bool has_value(std::string_view cell) {
  cell = trim(cell);
  return !cell.empty() && !(cell.starts_with('#') && cell.ends_with('!'));
}

std::vector<double> statistics_of(const std::vector<double>& numbers) {
  if (numbers.empty()) return {0};
  const auto count = static_cast<double>(numbers.size());
  const auto [least, most] = std::ranges::minmax(numbers);
  return {count, mean(numbers) * count, mean(numbers), median(numbers), least, most};
}

}  // namespace

SummaryRows::SummaryRows(std::vector<Role> roles, const Table& rows) : roles_(std::move(roles)) {
  find_wordless_columns(rows);
  study_students(rows);
}

void SummaryRows::find_wordless_columns(const Table& rows) {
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

void SummaryRows::study_students(const Table& rows) {
  std::vector<std::vector<double>> numbers(roles_.size());
  std::vector<std::size_t> filled(roles_.size());
  std::size_t students = 0;
  for (const Row& row : rows) {
    if (!has_id(row) || !label_of(row).empty()) continue;
    ++students;
    for (std::size_t at = 0; at < roles_.size(); ++at) {
      filled[at] += has_value(row[at]) ? 1 : 0;
      const std::vector<double> readings = decimal_readings(trim(row[at]));
      if (!readings.empty()) numbers[at].push_back(readings.front());
    }
  }
  for (std::size_t at = 0; at < roles_.size(); ++at) {
    if (says_who(at) && filled[at] == students) filled_columns_.insert(at);
    statistics_.push_back(statistics_of(numbers[at]));
  }
}

std::string SummaryRows::label_of(const Row& row) const {
  const std::vector<std::size_t> texts = texts_in(row);
  if (texts.size() != 1) return "";
  std::string label(trim(row[texts[0]]));
  if (wordless_columns_.contains(texts[0]) && is_wordy(label)) return label;
  if (!is_summary_phrase(label)) return "";
  const bool is_one_word = !trim(spaced_words(label)).contains(' ');
  return is_one_word && could_be_a_student(row) && !has_only_statistics(row) ? "" : label;
}

bool SummaryRows::has_id(const Row& row) const {
  for (std::size_t at = 0; at < roles_.size(); ++at) {
    if (identifies(roles_[at]) && has_value(row[at])) return true;
  }
  return false;
}

bool SummaryRows::could_be_a_student(const Row& row) const {
  const auto has_it = [&](std::size_t at) { return has_value(row[at]); };
  return !filled_columns_.empty() && has_id(row) && std::ranges::all_of(filled_columns_, has_it);
}

bool SummaryRows::has_only_statistics(const Row& row) const {
  constexpr double kRounding = 0.5;
  bool has_any = false;
  for (std::size_t at = 0; at < roles_.size(); ++at) {
    const std::vector<double> readings = decimal_readings(trim(row[at]));
    const auto is_shown = [&](double statistic) {
      return std::ranges::any_of(
          readings, [&](double one) { return std::abs(one - statistic) <= kRounding; });
    };
    if (!readings.empty() && std::ranges::none_of(statistics_[at], is_shown)) return false;
    has_any |= !readings.empty();
  }
  return has_any;
}

bool SummaryRows::says_who(std::size_t column) const {
  const Role role = roles_[column];
  return identifies(role) || role == Role::name || role == Role::first_name;
}

// The columns of names and ids in which the row has something other than a number.
std::vector<std::size_t> SummaryRows::texts_in(const Row& row) const {
  std::vector<std::size_t> texts;
  for (std::size_t at = 0; at < roles_.size(); ++at) {
    if (says_who(at) && has_value(row[at]) && decimal_readings(trim(row[at])).empty()) {
      texts.push_back(at);
    }
  }
  return texts;
}

}  // namespace gpulab::classroom
