// Calls a function of any signature with the arguments of a request.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "harness_protocol.h"

namespace gpulab::harness {

// Does not call if the request does not suit the function, and says so.
using EntryPoint = Reply (*)(const Request&);

// In the order of lab.toml. The judge generates its definition for each lab.
EntryPoint entry_point(std::int32_t index);

template <typename T>
bool suits(const Argument& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return argument.kind == Kind::address;
  } else if constexpr (std::is_floating_point_v<T>) {
    return argument.kind == Kind::real || argument.kind == Kind::integer;
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return argument.kind == Kind::integer;
  } else {
    return argument.kind == Kind::bytes && argument.size == sizeof(T);
  }
}

template <typename T>
T value_of(const Argument& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(argument.integer);  // NOLINT(performance-no-int-to-ptr)
  } else if constexpr (std::is_floating_point_v<T>) {
    return argument.kind == Kind::real ? static_cast<T>(argument.real)
                                       : static_cast<T>(argument.integer);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<T>(argument.integer);
  } else {
    T value;
    std::memcpy(&value, argument.bytes.data(), sizeof(T));
    return value;
  }
}

template <typename T>
constexpr ValueType type_of() {
  using Class = ValueType::Class;
  if constexpr (std::is_void_v<T>) {
    return {};
  } else {
    const bool is_plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;
    return {std::is_floating_point_v<T> ? Class::real
            : std::is_signed_v<T>       ? Class::signed_whole
            : std::is_unsigned_v<T>     ? Class::unsigned_whole
            : is_plain                  ? Class::plain
                                        : Class::other,
            sizeof(T)};
  }
}

template <typename Result, typename... Parameters, std::size_t... kIndex>
Reply call_with(Result (*function)(Parameters...), const Request& request,
                std::index_sequence<kIndex...> /*indices*/) {
  if (request.count != sizeof...(Parameters) ||
      !(suits<std::decay_t<Parameters>>(request.arguments[kIndex]) && ...)) {
    return {Status::wrong_arguments};
  }
  const bool is_wanted = request.wanted != ValueType{};
  if (is_wanted && request.wanted != type_of<Result>()) {
    return {.status = Status::wrong_result, .returns = type_of<Result>()};
  }
  const auto invoke = [&] {
    return function(value_of<std::decay_t<Parameters>>(request.arguments[kIndex])...);
  };
  if constexpr (std::is_trivially_copyable_v<Result>) {
    const Result result = invoke();
    if (is_wanted) std::memcpy(value_of<void*>(request.result), &result, sizeof(Result));
  } else {
    invoke();
  }
  return {};
}

template <typename Result, typename... Parameters>
Reply call_with(Result (*function)(Parameters...), const Request& request) {
  return call_with(function, request, std::index_sequence_for<Parameters...>{});
}

template <auto kFunction>
Reply call(const Request& request) {
  return call_with(kFunction, request);
}

}  // namespace gpulab::harness
