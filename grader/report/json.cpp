#include "report/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "report/fields.h"
#include "report/gradescope.h"
#include "report/wording.h"
#include "support/errors.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kJsonFormat = 1;
constexpr std::string_view kCellLetters = ".?x";  // right, unwritten, wrong

template <typename T>
concept List = !std::is_same_v<T, std::string> && requires(T list) { list.begin(); };

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

struct FieldWriter {
  Json object = Json::object();

  template <typename T>
  void operator()(std::string_view name, T& member) {
    object[std::string(name)] = encode(member);
  }

  template <typename T>
  void operator()(std::string_view name, std::optional<T>& member) {
    if (member) (*this)(name, *member);
  }

  void unless_zero(std::string_view name, std::uint64_t& member) {
    if (member != 0) (*this)(name, member);
  }

  static Json encode(std::vector<judge::Cell>& cells) {
    std::string letters;
    for (const judge::Cell cell : cells) letters += kCellLetters.at(static_cast<std::size_t>(cell));
    return letters;
  }

  template <typename T>
  static Json encode(T& value) {
    if constexpr (Scalar<T>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return name_of(value);
    } else if constexpr (List<T>) {
      Json list = Json::array();
      for (auto& element : value) list.push_back(encode(element));
      return list;
    } else {
      FieldWriter writer;
      list_fields(value, writer);
      return std::move(writer.object);
    }
  }
};

struct FieldReader {
  const Json& object;

  template <typename T>
  void operator()(std::string_view name, T& member) const {
    const auto found = object.find(std::string(name));
    if (found != object.end() && !found->is_null()) decode(*found, member);
  }

  void unless_zero(std::string_view name, std::uint64_t& member) const { (*this)(name, member); }

  template <typename Enumeration>
  static Enumeration look_up(const auto& names, const auto& name) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) throw Failure(fmt::format("it has an unknown value, `{}`", name));
    return static_cast<Enumeration>(found - names.begin());
  }

  static void decode(const Json& json, std::vector<judge::Cell>& cells) {
    for (const char letter : json.get<std::string>()) {
      cells.push_back(look_up<judge::Cell>(kCellLetters, letter));
    }
  }

  template <typename T>
  static void decode(const Json& json, std::optional<T>& value) {
    decode(json, value.emplace());
  }

  template <typename T>
  static void decode(const Json& json, std::vector<T>& list) {
    for (const Json& element : json.get_ref<const Json::array_t&>()) {
      decode(element, list.emplace_back());
    }
  }

  template <typename T>
  static void decode(const Json& json, T& value) {
    if constexpr (Scalar<T> || List<T>) {
      json.get_to(value);
    } else if constexpr (std::is_enum_v<T>) {
      value = look_up<T>(names_of(value), json.get<std::string>());
    } else {
      const FieldReader reader{json};
      list_fields(value, reader);
    }
  }
};

// ASCII, and with no command for a CI log, so that it is safe to print too.
std::string dump(const Json& json) {
  return replace_all(json.dump(1, ' ', true, Json::error_handler_t::replace), "##", "#\\u0023") +
         "\n";
}

Json points_json(const judge::Points& points) {
  return {{"score", points.score}, {"max_score", points.max_score}};
}

}  // namespace

std::string to_json(const judge::Result& result) {
  Json json = {
      {"format", kJsonFormat}, {"gpulab", version()}, {"exit_status", judge::exit_status(result)}};
  if (has_score(result)) {
    json.update(points_json(judge::points(result)));
    json["incomplete"] = judge::is_incomplete(result);
    for (const judge::Category category : kCategories) {
      json["categories"][name_of(category)] = points_json(judge::points(result, category));
    }
  }
  judge::Result copy = result;  // the lists of fields take members that they could also read into
  json.update(FieldWriter::encode(copy));
  return dump(json);
}

judge::Result from_json(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (!json.contains("outcome")) throw Failure("it has no outcome");
    if (json.at("format") != kJsonFormat) {
      throw Failure(
          fmt::format("its format is not {}, the one that this gpulab reads", kJsonFormat));
    }
    judge::Result result;
    FieldReader::decode(json, result);
    return result;
  } catch (const std::exception& error) {
    throw Failure(std::string("not a report of gpulab's: ") + error.what());
  }
}

std::string gradescope_json(const judge::Result& result) {
  GradescopeResults results = gradescope_results(result);
  return dump(FieldWriter::encode(results));
}

}  // namespace gpulab::report
