#include "common/testing/array_mismatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <unordered_map>

#include "common/testing/array_symptoms.h"
#include "common/testing/wrong_cells.h"

namespace gpulab::suite {
namespace {

using Bytes = std::span<const std::byte>;

// A picture or a tally takes many times the array's own memory.
constexpr std::size_t kMostDescribed = 1 << 24;

template <typename T>
long double number_as(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return static_cast<long double>(value);
}

// Elements of a buffer's type, in the buffer or not.
class TypedBytes {
 public:
  TypedBytes(Bytes bytes, const Storage& type)
      : bytes_(bytes), width_(type.element_bytes), number_(type.number) {}

  std::size_t size() const { return bytes_.size() / width_; }
  bool holds_numbers() const { return number_ != Number::none && width_ <= sizeof(double); }

  std::string_view operator[](std::size_t i) const {
    return {reinterpret_cast<const char*>(&bytes_[i * width_]), width_};
  }

  // A long double holds every 64-bit integer.
  long double number(std::size_t i) const {
    const std::byte* at = &bytes_[i * width_];
    if (number_ == Number::real) return width_ == 4 ? number_as<float>(at) : number_as<double>(at);
    const bool is_signed = number_ == Number::signed_whole;
    switch (width_) {
      case 1:
        return is_signed ? number_as<std::int8_t>(at) : number_as<std::uint8_t>(at);
      case 2:
        return is_signed ? number_as<std::int16_t>(at) : number_as<std::uint16_t>(at);
      case 4:
        return is_signed ? number_as<std::int32_t>(at) : number_as<std::uint32_t>(at);
      default:
        return is_signed ? number_as<std::int64_t>(at) : number_as<std::uint64_t>(at);
    }
  }

  std::string show(std::size_t i) const {
    if (holds_numbers()) return show_scalar(number(i));
    std::string text = "the bytes";
    for (const unsigned char byte : (*this)[i]) text += fmt::format(" {:02x}", byte);
    return text;
  }

  // The same for any order of the same elements.
  std::size_t orderless_hash() const {
    std::size_t sum = 0;
    for (std::size_t i = 0; i < size(); ++i) sum += std::hash<std::string_view>()((*this)[i]);
    return sum;
  }

 private:
  Bytes bytes_;
  std::size_t width_;
  Number number_;
};

std::size_t size_of(const ArrayView& array) {
  return array.bytes.size() / array.storage.element_bytes;
}

std::string element_name(const Storage& array, std::size_t i) {
  if (array.row_length == 0) return fmt::format("{}[{}]", array.name, i);
  return fmt::format("{}[{}][{}]", array.name, i / array.row_length, i % array.row_length);
}

// One byte in 256 holds the filling by chance, so a narrow element needs a neighbour's support.
bool looks_unwritten(const ArrayView& array, std::size_t i) {
  const std::size_t width = array.storage.element_bytes;
  const auto is_filling = [&](std::size_t at) {
    return at < size_of(array) && holds_unwritten(&array.bytes[at * width], width);
  };
  if (array.storage.role != Role::output || !is_filling(i)) return false;
  return width >= sizeof kUnwritten || size_of(array) == 1 || is_filling(i - 1) ||
         is_filling(i + 1);
}

ArrayMismatch wrong_size(const ArrayView& array, std::size_t expected) {
  return {fmt::format("the length of {} is {} and should be {}", array.storage.name, size_of(array),
                      expected)};
}

struct Survey {
  Picture picture;
  std::size_t bad = 0;
  std::vector<std::size_t> examples;  // of wrong elements: the first, and more from all over
  std::optional<std::size_t> first_unwritten;
};

Survey survey_of(const ArrayView& array, const std::function<bool(std::size_t)>& is_right) {
  constexpr std::size_t kMostExamples = 512;
  const std::size_t size = size_of(array);
  const std::size_t row_length = array.storage.row_length;
  const std::size_t columns = row_length > 0 && size % row_length == 0 ? row_length : size;
  Survey survey{{array.storage.name, size / columns, columns}};
  std::size_t wrong = 0;
  std::size_t step = 1;
  for (std::size_t i = 0; i < size; ++i) {
    const Cell cell = is_right(i)                 ? Cell::right
                      : looks_unwritten(array, i) ? Cell::unwritten
                                                  : Cell::wrong;
    if (size <= kMostDescribed) survey.picture.cells.push_back(cell);
    if (cell != Cell::right) ++survey.bad;
    if (cell == Cell::unwritten && !survey.first_unwritten) survey.first_unwritten = i;
    if (cell != Cell::wrong || wrong++ % step != 0) continue;
    survey.examples.push_back(i);
    if (survey.examples.size() < kMostExamples) continue;
    for (std::size_t k = 0; k < kMostExamples / 2; ++k) survey.examples[k] = survey.examples[2 * k];
    survey.examples.resize(kMostExamples / 2);
    step *= 2;
  }
  return survey;
}

ArrayMismatch mismatch_from(const ArrayView& array, const Survey& survey,
                            const std::function<std::string(std::size_t)>& show_expected,
                            const std::string& cause) {
  ArrayMismatch found{.picture = survey.picture, .index = survey.first_unwritten};
  found.message = survey.picture.cells.empty()
                      ? fmt::format("{} of the {} elements of {} are wrong or were never written",
                                    survey.bad, size_of(array), array.storage.name)
                      : describe_wrong_cells(survey.picture);
  if (survey.examples.empty()) return found;
  const std::size_t first = survey.examples.front();
  found.index = first;
  found.message =
      (size_of(array) == 1 ? "" : found.message + "\n") +
      fmt::format("{} is {} and should be {}", element_name(array.storage, first),
                  TypedBytes(array.bytes, array.storage).show(first), show_expected(first));
  if (!cause.empty()) found.message += "\n" + cause;
  return found;
}

template <typename T>
bool is_close(const ArrayView& array, std::span<const double> expected, const Closeness& closeness,
              std::size_t i) {
  const double magnitude =
      closeness.magnitudes.empty() ? std::abs(expected[i]) : closeness.magnitudes[i];
  const double got = reinterpret_cast<const T*>(array.bytes.data())[i];
  // Written so that NaN is wrong, and an infinity equals only itself.
  return got == expected[i] ||
         (std::isfinite(expected[i]) &&
          std::abs(got - expected[i]) <= closeness.absolute + closeness.relative * magnitude);
}

template <typename T>
std::optional<ArrayMismatch> compare_reals(const ArrayView& array, std::span<const double> expected,
                                           const Closeness& closeness,
                                           std::span<const Guess> guesses) {
  const auto is_right = [&](std::size_t i) { return is_close<T>(array, expected, closeness, i); };
  std::size_t right = 0;
  while (right < expected.size() && is_right(right)) ++right;
  if (right == expected.size()) return std::nullopt;

  const auto magnitude = [&](std::size_t i) {
    return closeness.magnitudes.empty() ? std::abs(expected[i]) : closeness.magnitudes[i];
  };
  const TypedBytes got(array.bytes, array.storage);
  const Survey survey = survey_of(array, is_right);
  const std::string cause = describe_array_symptom(
      {.size = expected.size(),
       .examples = survey.examples,
       .got = [&](std::size_t i) { return got.number(i); },
       .expected = [&](std::size_t i) { return expected[i]; },
       .allowed =
           [&](std::size_t i) { return closeness.absolute + closeness.relative * magnitude(i); }},
      guesses);
  ArrayMismatch found = mismatch_from(
      array, survey, [&](std::size_t i) { return show_number(static_cast<T>(expected[i])); },
      cause);
  const std::size_t first = found.index.value_or(0);
  const double error =
      std::abs(static_cast<double>(got.number(first)) - expected[first]) / magnitude(first);
  if (std::isfinite(error)) found.relative_error = error;
  return found;
}

}  // namespace

std::string show_scalar(long double value) {
  if (value == std::trunc(value) && std::abs(value) < 0x1p64L) {
    return fmt::format("{}{}", value < 0 ? "-" : "", static_cast<std::uint64_t>(std::abs(value)));
  }
  const auto narrow = static_cast<float>(value);
  return narrow == value ? show_number(narrow) : show_number(static_cast<double>(value));
}

std::vector<double> numbers_in(Bytes bytes, const Storage& type) {
  const TypedBytes elements(bytes, type);
  std::vector<double> numbers;
  for (std::size_t i = 0; elements.holds_numbers() && i < elements.size(); ++i) {
    numbers.push_back(static_cast<double>(elements.number(i)));
  }
  return numbers;
}

std::optional<ArrayMismatch> compare_exactly(const ArrayView& array, Bytes expected_bytes,
                                             std::span<const Guess> guesses) {
  const TypedBytes got(array.bytes, array.storage);
  const TypedBytes expected(expected_bytes, array.storage);
  if (got.size() != expected.size()) return wrong_size(array, expected.size());
  if (got.size() == 0 ||
      std::memcmp(array.bytes.data(), expected_bytes.data(), expected_bytes.size()) == 0) {
    return std::nullopt;
  }
  const Survey survey = survey_of(array, [&](std::size_t i) {
    return got[i] == expected[i] || (got.holds_numbers() && got.number(i) == expected.number(i));
  });
  if (survey.bad == 0) return std::nullopt;

  std::string cause;
  if (got.holds_numbers()) {
    cause = describe_array_symptom({.size = got.size(),
                                    .examples = survey.examples,
                                    .got = [&](std::size_t i) { return got.number(i); },
                                    .expected = [&](std::size_t i) { return expected.number(i); }},
                                   guesses);
  }
  if (cause.empty() && got.orderless_hash() == expected.orderless_hash()) {
    cause = "the right values are all there, in a wrong order";
  }
  return mismatch_from(array, survey, [&](std::size_t i) { return expected.show(i); }, cause);
}

std::optional<ArrayMismatch> compare_closely(const ArrayView& array,
                                             std::span<const double> expected,
                                             const Closeness& closeness,
                                             std::span<const Guess> guesses) {
  const Storage& type = array.storage;
  if (type.number != Number::real || type.element_bytes > sizeof(double)) {
    throw std::invalid_argument("a test calls expect_close on `" + type.name +
                                "`, which holds neither float nor double");
  }
  if (!closeness.magnitudes.empty() && closeness.magnitudes.size() != expected.size()) {
    throw std::invalid_argument("a test gives expect_close too few or too many magnitudes");
  }
  if (size_of(array) != expected.size()) return wrong_size(array, expected.size());
  return type.element_bytes == sizeof(float)
             ? compare_reals<float>(array, expected, closeness, guesses)
             : compare_reals<double>(array, expected, closeness, guesses);
}

std::optional<ArrayMismatch> compare_in_any_order(const ArrayView& array, Bytes expected_bytes) {
  const TypedBytes got(array.bytes, array.storage);
  const TypedBytes expected(expected_bytes, array.storage);
  if (got.size() != expected.size()) return wrong_size(array, expected.size());
  if (got.orderless_hash() == expected.orderless_hash()) return std::nullopt;
  if (got.size() > kMostDescribed) {
    return ArrayMismatch{array.storage.name + " does not hold the elements that it should"};
  }

  std::unordered_map<std::string_view, std::size_t> missing;
  for (std::size_t i = 0; i < expected.size(); ++i) ++missing[expected[i]];
  const Survey survey = survey_of(array, [&](std::size_t i) {
    const auto wanted = missing.find(got[i]);
    if (wanted == missing.end() || wanted->second == 0) return false;
    --wanted->second;
    return true;
  });
  ArrayMismatch found{describe_wrong_cells(survey.picture), survey.picture, survey.first_unwritten};
  if (!survey.examples.empty()) {
    const std::size_t extra = survey.examples.front();
    found.index = extra;
    found.message +=
        fmt::format("\n{} is {}, which {}", element_name(array.storage, extra), got.show(extra),
                    missing.contains(got[extra]) ? "is there too often" : "does not belong");
  }
  std::size_t lost = 0;
  while (missing[expected[lost]] == 0) ++lost;
  found.message += fmt::format("\n{} is missing; any order will do", expected.show(lost));
  return found;
}

std::optional<ArrayMismatch> compare_with_unwritten(const ArrayView& part) {
  const std::size_t width = part.storage.element_bytes;
  if (holds_unwritten(part.bytes.data(), part.bytes.size())) return std::nullopt;
  std::size_t first = 0;
  while (holds_unwritten(&part.bytes[first * width], width)) ++first;
  const std::size_t start = (part.bytes.data() - part.storage.bytes.data()) / width;
  return ArrayMismatch{fmt::format("{} was set to {}, and should have been left alone",
                                   element_name(part.storage, start + first),
                                   TypedBytes(part.bytes, part.storage).show(first))};
}

}  // namespace gpulab::suite
