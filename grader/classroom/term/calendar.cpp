#include "classroom/term/calendar.h"

#include <algorithm>

namespace gpulab::classroom {

std::optional<Calendar> Calendar::of_zone(const std::string& name) {
  if (name != "UTC" && !name.contains('/')) return std::nullopt;
  try {
    Calendar calendar;
    calendar.zone_ = std::chrono::locate_zone(name);
    return calendar;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

TimeSpan Calendar::span_of(const Moment& moment) const {
  TimeSpan span{moment.seconds, moment.seconds + (moment.has_seconds ? 0 : 59)};
  if (moment.has_zone) return span;
  const auto info =
      zone_->get_info(std::chrono::local_seconds(std::chrono::seconds(moment.seconds)));
  const std::int64_t first = info.first.offset.count();
  const std::int64_t second = info.result == info.unique ? first : info.second.offset.count();
  return {span.earliest - std::max(first, second), span.latest - std::min(first, second)};
}

std::int64_t Calendar::add_days(std::int64_t time, std::int64_t days) const {
  if (days == 0) return time;
  return span_of({.seconds = time + info_at(time).offset.count() + days * kDaySeconds}).latest;
}

std::string Calendar::show(std::int64_t time) const {
  const std::chrono::sys_info info = info_at(time);
  return clock_text(time + info.offset.count(), "%F %T") + " " + info.abbrev;
}

std::string Calendar::show(const Moment& moment) const {
  if (moment.has_zone) return show(moment.seconds);
  return clock_text(moment.seconds, moment.has_seconds ? "%F %T" : "%F %R");
}

std::chrono::sys_info Calendar::info_at(std::int64_t time) const {
  return zone_->get_info(std::chrono::sys_seconds(std::chrono::seconds(time)));
}

}  // namespace gpulab::classroom
