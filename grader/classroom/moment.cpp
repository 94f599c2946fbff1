#include "classroom/moment.h"

#include <array>
#include <clocale>
#include <cstring>
#include <ctime>
#include <string>

#include "classroom/student.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

// timegm takes 30 February for a day of March, and strptime 27 for a year.
std::optional<std::int64_t> seconds_of(std::tm time) {
  const int day = time.tm_mday;
  const std::int64_t seconds = timegm(&time);
  if (time.tm_mday != day || time.tm_year < 70) return std::nullopt;
  return seconds;
}

}  // namespace

std::optional<Moment> parse_iso_moment(std::string_view text) {
  std::string spaced(trim(text));
  if (const std::size_t t = spaced.find('T'); t != std::string::npos) spaced[t] = ' ';
  std::tm time{};
  const char* rest = strptime(spaced.c_str(), "%Y-%m-%d %H:%M", &time);
  const bool has_seconds = rest != nullptr && *rest == ':';
  if (has_seconds) rest = strptime(rest, ":%S", &time);
  if (rest == nullptr) return std::nullopt;
  if (*rest == '.') rest += std::strspn(rest, ".0123456789");
  const bool has_zone = *rest != '\0';
  if (has_zone) rest = strptime(rest, " %z", &time);
  const std::optional<std::int64_t> seconds = seconds_of(time);
  if (rest == nullptr || *rest != '\0' || !seconds) return std::nullopt;
  return Moment{*seconds - time.tm_gmtoff, has_zone, has_seconds};
}

std::optional<Moment> parse_worded_moment(std::string_view text) {
  std::string plain(text);
  for (const char* gap : {",", "\u00a0", "\u202f"}) plain = replace_all(plain, gap, " ");
  std::vector<std::string> words;
  for (const std::string_view word : split(plain, ' ')) {
    if (!word.empty()) words.push_back(replace_all(word, ".", ""));
  }
  if (words.size() < 4) return std::nullopt;
  // A file's name can have no colon, and "105" is five past one.
  const bool has_half = is_among(to_lower(words.back()), {"am", "pm"});
  std::string& clock = words[words.size() - (has_half ? 2 : 1)];
  if (is_number(clock) && clock.size() >= 3) clock.insert(clock.size() - 2, ":");
  plain = join(words, " ");

  static const locale_t english = newlocale(LC_ALL_MASK, "C", nullptr);
  for (const std::string date : {"%b %d", "%d %b", "%a %b %d", "%a %d %b"}) {
    const std::string format = date + (has_half ? " %Y %I:%M %p" : " %Y %H:%M");
    std::tm time{};
    const char* rest = strptime_l(plain.c_str(), format.c_str(), &time, english);
    if (rest == nullptr || *rest != '\0') continue;
    return seconds_of(time).transform(
        [](std::int64_t seconds) { return Moment{.seconds = seconds, .has_seconds = false}; });
  }
  return std::nullopt;
}

std::string clock_text(std::int64_t seconds, const char* format) {
  const std::time_t since_1970 = seconds;
  std::tm time{};
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), format, gmtime_r(&since_1970, &time));
  return text.data();
}

std::optional<std::int64_t> parse_time(std::string_view text) {
  const std::optional<Moment> moment = parse_iso_moment(text);
  return moment && moment->has_zone ? std::optional(moment->seconds) : std::nullopt;
}

}  // namespace gpulab::classroom
