// When work was handed in, as exactly as a download says it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpulab::classroom {

struct Moment {
  // Since 1970. With no zone, as if the clock that was read showed UTC.
  std::int64_t seconds = 0;
  bool has_zone = false;
  bool has_seconds = true;  // or else it may be any second of that minute

  auto operator<=>(const Moment&) const = default;
};

// "2027-02-03 18:15", "2027-02-03 18:15:00.123 Z" or "2027-02-03T18:15-08:00".
std::optional<Moment> parse_iso_moment(std::string_view text);

// A day, an English month, a year and a time, as Brightspace and Moodle write them:
// "Feb 3, 2027 905 PM", "3 February 2027 2105", "Wednesday, 3 February 2027, 9:05 PM".
std::optional<Moment> parse_worded_moment(std::string_view text);

// What a clock in UTC shows, in a format of strftime's.
std::string clock_text(std::int64_t seconds, const char* format);

// Seconds since 1970. Nothing without a zone, since a deadline must not depend on where it is read.
std::optional<std::int64_t> parse_time(std::string_view text);

}  // namespace gpulab::classroom
