// The term's time zone.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "classroom/moment.h"

namespace gpulab::classroom {

inline constexpr std::int64_t kHourSeconds = 3600;
inline constexpr std::int64_t kDaySeconds = 24 * kHourSeconds;

// The first and the last second, since 1970, at which something may have happened.
struct TimeSpan {
  std::int64_t earliest = 0;
  std::int64_t latest = 0;

  bool operator==(const TimeSpan&) const = default;
};

class Calendar {
 public:
  Calendar() = default;  // UTC

  // "Europe/Paris" or "UTC". Nothing for an abbreviation, which knows no summer time.
  static std::optional<Calendar> of_zone(const std::string& name);

  // A clock's reading means two instants in the hour when clocks go back.
  TimeSpan span_of(const Moment& moment) const;

  // The same time by the clock, so a day may have 23 or 25 hours.
  std::int64_t add_days(std::int64_t time, std::int64_t days) const;

  // "2027-02-03 23:59:59 EST"
  std::string show(std::int64_t time) const;
  std::string show(const Moment& moment) const;

 private:
  std::chrono::sys_info info_at(std::int64_t time) const;

  const std::chrono::time_zone* zone_ = std::chrono::locate_zone("UTC");
};

}  // namespace gpulab::classroom
