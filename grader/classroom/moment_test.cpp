#include "classroom/moment.h"

#include <gtest/gtest.h>

#include <random>

namespace gpulab::classroom {
namespace {

TEST(Moment, IsAnInstantOnlyWithItsZone) {
  EXPECT_EQ(parse_time("1970-01-01T00:00-08:00"), 8 * 3600);
  EXPECT_EQ(parse_time("1970-01-01 01:00:30.5 +01:00"), 30);
  EXPECT_EQ(parse_time("1970-01-01 00:00"), std::nullopt);
}

TEST(Moment, RefusesWhatHasNoOneMeaning) {
  for (const char* text :
       {"2027-02-30 10:00", "2027-02-03", "27-02-03 10:00", "2/3/2027 10:00", "2027-02-03 10:00 PM",
        "2027-02-03 10:00 EST", "3 février 2027 1015", "Feb 3, 2027 1315 PM", ""}) {
    EXPECT_EQ(parse_iso_moment(text), std::nullopt) << text;
    EXPECT_EQ(parse_worded_moment(text), std::nullopt) << text;
  }
}

TEST(Moment, ReadsBackAnyMinuteAsBrightspaceAndMoodleWriteIt) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const auto seconds = static_cast<std::int64_t>(60 * (random() % 40'000'000));
    for (const char* format : {"%b %e, %Y %l%M %p", "%e %B, %Y %H%M", "%A, %e %B %Y, %l:%M %p",
                               "%A, %B %d, %Y, %H:%M"}) {
      const std::string text = clock_text(seconds, format);
      ASSERT_EQ(parse_worded_moment(text), (Moment{seconds, false, false})) << text;
    }
  }
}

}  // namespace
}  // namespace gpulab::classroom
