// What a lab's page and the term's have in common.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "classroom/csv.h"
#include "classroom/history.h"
#include "report/html.h"

namespace gpulab::classroom {

using HtmlTable = std::vector<std::vector<report::Html>>;

// Without rows there is no table.
report::Html html_table(const Row& titles, const HtmlTable& rows, std::string_view style = "");

// A label, the count, and a bar that is full at `most`.
report::Html count_html(std::string_view label, std::size_t count, std::size_t most,
                        std::string_view tone);

// `body`, shown once `heading` is clicked.
report::Html folded(const report::Html& heading, const report::Html& body);

// A card, unless there are none. `moves` has the earliest first.
report::Html moved_marks(const std::vector<Move>& moves);

}  // namespace gpulab::classroom
