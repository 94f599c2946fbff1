// What lateness costs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "classroom/term/calendar.h"

namespace gpulab::classroom {

// Work that may be any amount late is taken to be at most this late.
inline constexpr int kMostDaysLate = 1000;

struct LateRule {
  double percent = 0;  // for each day or hour that has begun
  bool is_hourly = false;
  bool is_of_earned = false;  // or else of the lab's maximum
  double cap = 100;           // percent
  std::int64_t grace_seconds = 0;
  int slip_days = 0;
  int slip_days_per_lab = kMostDaysLate;
};

struct LateCharge {
  int slip_days = 0;
  std::int64_t units = 0;  // the days or hours that slip days did not cover
  double percent = 0;

  bool costs_the_same_as(const LateCharge& other) const {
    return slip_days == other.slip_days && percent == other.percent;
  }
};

// Whole slip days move the deadline first, and the rest of the lateness is charged.
LateCharge charge_for(std::int64_t handed_in, std::int64_t due, int slip_days_left,
                      const LateRule& rule, const Calendar& calendar);

// What staff may type for when work came: "on time", "2 days late", "5 hours late" or a Moment.
// Lateness counts from `due`.
std::optional<TimeSpan> read_stated_time(std::string_view text, std::int64_t due,
                                         const Calendar& calendar);

}  // namespace gpulab::classroom
