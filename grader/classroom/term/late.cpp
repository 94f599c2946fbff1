#include "classroom/term/late.h"

#include <algorithm>
#include <cmath>

#include "classroom/csv.h"
#include "support/text.h"

namespace gpulab::classroom {

LateCharge charge_for(std::int64_t handed_in, std::int64_t due, int slip_days_left,
                      const LateRule& rule, const Calendar& calendar) {
  const std::int64_t time = handed_in - rule.grace_seconds;
  if (time <= due) return {};
  std::int64_t days = std::max<std::int64_t>(1, (time - due) / kDaySeconds);
  while (calendar.add_days(due, days) < time) ++days;

  LateCharge charge;
  charge.slip_days =
      static_cast<int>(std::min<std::int64_t>({days, slip_days_left, rule.slip_days_per_lab}));
  charge.units = days - charge.slip_days;
  if (rule.is_hourly && charge.units > 0) {
    const std::int64_t over = time - calendar.add_days(due, charge.slip_days);
    charge.units = (over + kHourSeconds - 1) / kHourSeconds;
  }
  charge.percent = std::min(rule.cap, rule.percent * static_cast<double>(charge.units));
  return charge;
}

std::optional<TimeSpan> read_stated_time(std::string_view text, std::int64_t due,
                                         const Calendar& calendar) {
  const auto moment = parse_iso_moment(text).or_else([&] { return parse_worded_moment(text); });
  if (moment) return calendar.span_of(*moment);
  const std::string words = to_lower(trim(text));
  if (words == "on time") return TimeSpan{due, due};
  const std::size_t space = std::min(words.find(' '), words.size());
  const std::optional<double> count = parse_decimal(words.substr(0, space));
  const std::string_view unit = trim(std::string_view(words).substr(space));
  const bool is_days = is_among(unit, {"day", "days", "day late", "days late"});
  if (!is_days && !is_among(unit, {"hour", "hours", "hour late", "hours late"}))
    return std::nullopt;
  if (!count || *count < 0 || *count > kMostDaysLate) return std::nullopt;
  const double days = is_days ? std::floor(*count) : 0;
  const std::int64_t time = calendar.add_days(due, std::llround(days)) +
                            std::llround((*count - days) * (is_days ? kDaySeconds : kHourSeconds));
  return TimeSpan{time, time};
}

}  // namespace gpulab::classroom
