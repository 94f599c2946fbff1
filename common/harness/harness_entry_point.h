// Calls a function of any signature with the arguments of a request.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "harness_protocol.h"

namespace gpulab::harness {

// Returns false, without calling, if the arguments do not suit the function.
using EntryPoint = bool (*)(const Request&);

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

template <typename... Parameters, std::size_t... kIndex>
bool call_with(void (*function)(Parameters...), [[maybe_unused]] const Request& request,
               std::index_sequence<kIndex...> /*indices*/) {
  if (!(suits<std::decay_t<Parameters>>(request.arguments[kIndex]) && ...)) return false;
  function(value_of<std::decay_t<Parameters>>(request.arguments[kIndex])...);
  return true;
}

template <typename... Parameters>
bool call_with(void (*function)(Parameters...), const Request& request) {
  return request.count == sizeof...(Parameters) &&
         call_with(function, request, std::index_sequence_for<Parameters...>{});
}

template <auto kFunction>
bool call(const Request& request) {
  return call_with(kFunction, request);
}

}  // namespace gpulab::harness
