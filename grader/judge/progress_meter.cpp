#include "judge/progress_meter.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace gpulab::judge {
namespace {

constexpr double kLongestSilenceSeconds = 30;
constexpr double kLongWaitSeconds = 20;

std::string duration_text(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 3600;
  if (seconds < 1.5 * kMinute) return fmt::format("{:.0f} s", std::max(seconds, 1.0));
  if (seconds < 1.5 * kHour) return fmt::format("{:.0f} minutes", seconds / kMinute);
  return fmt::format("{:.0f} hours", seconds / kHour);
}

}  // namespace

std::optional<std::string> ProgressMeter::update(const sim::Progress& progress, double now) {
  if (progress.is_start) {
    ++launches_;
    launch_seconds_ = 0;
  } else {
    launch_seconds_ += now - last_update_;
    busy_seconds_ += now - last_update_;
  }
  last_update_ = now;
  if (busy_seconds_ < next_report_) return std::nullopt;
  next_report_ = busy_seconds_ + std::min(busy_seconds_, kLongestSilenceSeconds);

  const std::string subject =
      fmt::format("simulating `{}`{}", printable_line(progress.kernel),
                  launches_ > 1 ? fmt::format(", launch {}", launches_) : "");
  if (progress.blocks_done == 0) {
    return fmt::format("{}: its first block has run for {}; does its loop end?", subject,
                       duration_text(launch_seconds_));
  }
  return fmt::format("{}: {}%, {}", subject, progress.blocks_done * 100 / progress.blocks,
                     time_left(progress));
}

std::string ProgressMeter::time_left(const sim::Progress& progress) {
  const auto blocks_left =
      static_cast<double>(progress.blocks - progress.blocks_done + progress.queued_blocks);
  const double seconds = blocks_left * launch_seconds_ / static_cast<double>(progress.blocks_done);
  std::string text = fmt::format("about {} left", duration_text(seconds));
  if (!has_advised_ && busy_seconds_ + seconds > kLongWaitSeconds) {
    has_advised_ = true;
    text +=
        "\nhelp: a smaller size finds the same faults sooner, and `gpulab run --estimate` "
        "models this size's time in seconds";
  }
  return text;
}

}  // namespace gpulab::judge
