#include "common/testing/wrong_cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace gpulab::suite {
namespace {

using Indices = std::vector<std::size_t>;
using Counts = std::vector<std::uint32_t>;  // narrow, since a vector may have millions of columns

// Some of `total` rows, columns or elements, in rising order.
std::string describe_indices(const Indices& indices, std::size_t total, std::string_view noun) {
  const std::size_t count = indices.size();
  const std::size_t first = indices.front();
  const std::size_t last = indices.back();
  if (count == total) return fmt::format("every {}", noun);
  if (count == 1) {
    return last + 1 == total ? fmt::format("the last {} ({})", noun, last)
                             : fmt::format("{} {}", noun, first);
  }
  if (last - first + 1 != count) {
    return count == 2 ? fmt::format("{}s {} and {}", noun, first, last)
                      : fmt::format("{} {}s from {} to {}, with gaps", count, noun, first, last);
  }
  if (last + 1 != total) return fmt::format("{}s {} to {}", noun, first, last);
  if (first == 1) return fmt::format("all but the first {}", noun);
  if (first < count) return fmt::format("all but the first {} {}s", first, noun);
  return fmt::format("the last {} {}s ({} to {})", count, noun, first, last);
}

Indices indices_with_at_least(const Counts& counts, std::size_t least) {
  Indices indices;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] >= least) indices.push_back(i);
  }
  return indices;
}

bool is_tail(const Indices& indices, std::size_t total) {
  return indices.front() + indices.size() == total;
}

// Where the `count` bad cells lie, given that some cells are right.
std::string describe_place(const Picture& picture, std::size_t count) {
  Counts in_row(picture.rows);
  Counts in_column(picture.columns);
  std::size_t first = picture.cells.size();
  for (std::size_t i = 0; i < picture.cells.size(); ++i) {
    if (picture.cells[i] == Cell::right) continue;
    ++in_row[i / picture.columns];
    ++in_column[i % picture.columns];
    first = std::min(first, i);
  }
  const Indices rows = indices_with_at_least(in_row, 1);
  const Indices columns = indices_with_at_least(in_column, 1);
  if (picture.rows == 1) return describe_indices(columns, picture.columns, "element");

  const auto name_rows = [&](const Indices& some) {
    return describe_indices(some, picture.rows, "row");
  };
  const auto name_columns = [&](const Indices& some) {
    return describe_indices(some, picture.columns, "column");
  };
  if (count == rows.size() * picture.columns) return name_rows(rows);
  if (count == columns.size() * picture.rows) return name_columns(columns);
  if (count == rows.size() * columns.size()) {
    return fmt::format("{}, in {}", name_rows(rows), name_columns(columns));
  }
  if (first + count == picture.cells.size()) {
    return fmt::format("everything from {}[{}][{}] on", picture.title, first / picture.columns,
                       first % picture.columns);
  }

  const Indices whole_rows = indices_with_at_least(in_row, picture.columns);
  const Indices whole_columns = indices_with_at_least(in_column, picture.rows);
  const std::size_t outside_both =
      (picture.rows - whole_rows.size()) * (picture.columns - whole_columns.size());
  if (count + outside_both != picture.cells.size()) {
    if (rows.size() == picture.rows && columns.size() == picture.columns) return "all over";
    return fmt::format("some in {}; some in {}", name_rows(rows), name_columns(columns));
  }
  if (!is_tail(whole_rows, picture.rows) || !is_tail(whole_columns, picture.columns)) {
    if (100 * outside_both < count) return "all over";  // the rest is right by chance
    return fmt::format("{} and {}", name_rows(whole_rows), name_columns(whole_columns));
  }
  if (outside_both < count) {
    return fmt::format("all but the top left {} x {}", whole_rows.front(), whole_columns.front());
  }
  return fmt::format("the edge tiles, {} and {}", name_rows(whole_rows),
                     name_columns(whole_columns));
}

}  // namespace

std::string describe_wrong_cells(const Picture& picture) {
  const auto count_of = [&](Cell kind) {
    return static_cast<std::size_t>(std::count(picture.cells.begin(), picture.cells.end(), kind));
  };
  const std::size_t wrong = count_of(Cell::wrong);
  const std::size_t unwritten = count_of(Cell::unwritten);
  const std::size_t count = wrong + unwritten;
  const std::size_t total = picture.cells.size();
  const std::string_view noun = picture.rows == 1 ? "element" : "cell";

  if (unwritten == total) return fmt::format("nothing was written to {}", picture.title);
  if (wrong == total) return fmt::format("every {} of {} is wrong", noun, picture.title);
  std::string text;
  if (wrong == 0) {
    text = fmt::format("{} of the {} {}s of {} {} never written", count, total, noun, picture.title,
                       count == 1 ? "was" : "were");
  } else {
    text = fmt::format("{} of the {} {}s of {} {} wrong", wrong, total, noun, picture.title,
                       wrong == 1 ? "is" : "are");
    if (unwritten > 0) text += fmt::format(", and {} never written", unwritten);
  }
  return count == total ? text : fmt::format("{}: {}", text, describe_place(picture, count));
}

std::string show_number(float value) { return fmt::format("{}", value); }
std::string show_number(double value) { return fmt::format("{}", value); }

}  // namespace gpulab::suite
