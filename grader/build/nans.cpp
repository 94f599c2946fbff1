#include "build/nans.h"

#include <algorithm>
#include <initializer_list>

namespace gpulab::build {
namespace {

bool holds_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

// As a float, as a double, and as the bits of each.
bool holds_default_nan(std::string_view ptx) {
  return holds_any(ptx, {"0f7FC00000", "0d7FF8000000000000", "2143289344", "9221120237041090560"});
}

// The negative NaNs, a double's upper word, and the last bytes of a table's entry.
bool holds_makings_of_nan(std::string_view ptx) {
  return holds_any(ptx, {"0fFFC00000", "0dFFF8000000000000", "2146959360", "192, 127", "248, 127"});
}

}  // namespace

Nans nans_in(std::string_view object, Unit unit, std::size_t number, const Workshop& workshop) {
  if (workshop.target() != Target::simulator) return Nans::none;
  if (unit.extension != ".cu" || !holds_default_nan(object)) return Nans::none;
  unit.phase = "-ptx";
  unit.flags.emplace_back("--device-debug");
  const Attempt plain = workshop.compile(unit, number);
  const std::string& ptx = plain.output.bytes;
  const bool may_be_meant = !plain.ok || holds_default_nan(ptx) || holds_makings_of_nan(ptx);
  return may_be_meant ? Nans::meant : Nans::from_unset_variables;
}

}  // namespace gpulab::build
