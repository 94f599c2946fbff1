#include "sim/engine/ops/device_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdio>

namespace gpulab::sim {
namespace {

constexpr int kWidestField = 1024;

std::string_view take_run_of(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

int take_field_size(std::string_view& text, const FormatSource& source) {
  int size = 0;
  if (text.starts_with('*')) {
    text.remove_prefix(1);
    size = static_cast<int>(source.next_argument(4));
  } else {
    const std::string_view digits = take_run_of(text, "0123456789");
    std::from_chars(digits.data(), digits.data() + digits.size(), size);
  }
  return std::clamp(size, -kWidestField, kWidestField);
}

// Takes one conversion, after its percent sign, off the front of `text`.
std::string take_conversion(std::string_view& text, const FormatSource& source) {
  const std::string_view start = text;
  const std::string flags = fmt::format("%{:.8}*.*", take_run_of(text, "-+ #0"));
  const int width = take_field_size(text, source);
  const int precision = take_run_of(text, ".").empty() ? -1 : take_field_size(text, source);
  const std::string_view length = take_run_of(text, "hlzjtL");
  const char letter = text.empty() ? '\0' : text[0];
  text.remove_prefix(text.empty() ? 0 : 1);

  const auto print = [&](std::string_view modifier, auto value) {
    const std::string conversion = flags + std::string(modifier) + letter;
    std::string out(std::snprintf(nullptr, 0, conversion.c_str(), width, precision, value), '\0');
    std::snprintf(out.data(), out.size() + 1, conversion.c_str(), width, precision, value);
    return out;
  };
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (is_one_of("diouxX") && !length.empty() && length[0] != 'h') {
    return print("j", static_cast<std::uintmax_t>(source.next_argument(8)));
  }
  if (is_one_of("diouxXc")) {
    return print(letter == 'c' || length.empty() ? "" : "h",
                 static_cast<unsigned>(source.next_argument(4)));
  }
  if (is_one_of("fFeEgGaA")) return print("", std::bit_cast<double>(source.next_argument(8)));
  if (letter == 'p') return print("", std::bit_cast<void*>(source.next_argument(8)));
  if (letter == 's') return print("", source.string_at(source.next_argument(8)).c_str());
  return letter == '%' ? "%" : fmt::format("%{}", start.substr(0, start.size() - text.size()));
}

}  // namespace

std::string format_on_device(std::string_view format, const FormatSource& source) {
  std::string out;
  for (;;) {
    const std::size_t percent = format.find('%');
    out += format.substr(0, percent);
    if (percent == std::string_view::npos) return out;
    format.remove_prefix(percent + 1);
    out += take_conversion(format, source);
  }
}

}  // namespace gpulab::sim
