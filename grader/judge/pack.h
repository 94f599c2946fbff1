// Plain structs to bytes and back, between a process and its own fork. Nothing packed is stored,
// and nothing unpacked comes from a student.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/errors.h"

namespace gpulab::judge {
namespace packing {

struct AnyField {
  template <typename T>
  operator T() const&&;  // NOLINT(google-explicit-constructor)
};

template <typename T, typename... Fields>
consteval std::size_t field_count() {
  if constexpr (requires { T{Fields{}..., AnyField{}}; }) {
    return field_count<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

#define GPULAB_FIELDS(count, ...)                                 \
  if constexpr (field_count<std::remove_const_t<T>>() == count) { \
    auto& [__VA_ARGS__] = value;                                  \
    visit(__VA_ARGS__);                                           \
  }

// Calls `visit` with all the fields of an aggregate, so that a new field needs no code here.
template <typename T, typename Visit>
void with_fields(T& value, Visit visit) {
  static_assert(field_count<std::remove_const_t<T>>() <= 16, "add a line below");
  GPULAB_FIELDS(1, a)
  GPULAB_FIELDS(2, a, b)
  GPULAB_FIELDS(3, a, b, c)
  GPULAB_FIELDS(4, a, b, c, d)
  GPULAB_FIELDS(5, a, b, c, d, e)
  GPULAB_FIELDS(6, a, b, c, d, e, f)
  GPULAB_FIELDS(7, a, b, c, d, e, f, g)
  GPULAB_FIELDS(8, a, b, c, d, e, f, g, h)
  GPULAB_FIELDS(9, a, b, c, d, e, f, g, h, i)
  GPULAB_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  GPULAB_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  GPULAB_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  GPULAB_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  GPULAB_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  GPULAB_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  GPULAB_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
}

#undef GPULAB_FIELDS

// `move_bytes(pointer, size)` writes or reads; reading resizes containers as it goes.
template <typename T, typename MoveBytes>
void walk(T& value, MoveBytes& move_bytes) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    move_bytes(&value, sizeof(T));
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    move_bytes(&present, sizeof(present));
    if (present) walk(value ? *value : value.emplace(), move_bytes);
  } else if constexpr (requires { value.resize(0); }) {
    std::size_t size = value.size();
    move_bytes(&size, sizeof(size));
    value.resize(size);
    for (auto& element : value) walk(element, move_bytes);
  } else {
    with_fields(value, [&](auto&... fields) { (walk(fields, move_bytes), ...); });
  }
}

}  // namespace packing

template <typename T>
std::string pack(T value) {
  std::string bytes;
  auto append = [&](const void* from, std::size_t size) {
    bytes.append(static_cast<const char*>(from), size);
  };
  packing::walk(value, append);
  return bytes;
}

template <typename T>
T unpack(std::string_view bytes) {
  T value{};
  auto take = [&](void* to, std::size_t size) {
    if (bytes.size() < size) throw Failure("a worker's results were cut short");
    std::memcpy(to, bytes.data(), size);
    bytes.remove_prefix(size);
  };
  packing::walk(value, take);
  return value;
}

}  // namespace gpulab::judge
