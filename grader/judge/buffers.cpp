#include "judge/buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "support/errors.h"

namespace gpulab::judge {

std::vector<std::shared_ptr<suite::Storage>> Call::buffers() const {
  std::vector<std::shared_ptr<suite::Storage>> all;
  for (const suite::Argument& argument : arguments) {
    if (argument.storage && std::find(all.begin(), all.end(), argument.storage) == all.end()) {
      all.push_back(argument.storage);
    }
  }
  return all;
}

std::vector<std::shared_ptr<suite::Storage>> Call::buffers_and_result() const {
  std::vector<std::shared_ptr<suite::Storage>> all = buffers();
  if (result) all.push_back(result);
  return all;
}

harness::ValueType value_type_of(const suite::Storage& result) {
  using Class = harness::ValueType::Class;
  constexpr std::array kByNumber{Class::plain, Class::real, Class::signed_whole,
                                 Class::unsigned_whole};
  return {kByNumber.at(std::to_underlying(result.number)),
          static_cast<std::uint32_t>(result.element_bytes)};
}

Place Buffers::place_of(const std::shared_ptr<suite::Storage>& buffer) {
  placed_.remove_if([&](const Placed& placed) {
    if (placed.buffer.expired()) arena_on_(placed.side).release(placed.place);
    return placed.buffer.expired();
  });
  for (const Placed& placed : placed_) {
    if (placed.buffer.lock() != buffer) continue;
    if (placed.side == buffer->side) return placed.place;
    throw Failure(fmt::format("a test moves `{}` to the other side after a call", buffer->name));
  }
  placed_.push_back(
      {buffer, buffer->side, arena_on_(buffer->side).allocate(buffer->bytes.size(), buffer->name)});
  return placed_.back().place;
}

void Buffers::upload(const Call& call) {
  for (const auto& buffer : call.buffers_and_result()) {
    Arena& arena = arena_on_(buffer->side);
    if (buffer->holds_input()) {
      arena.write(place_of(buffer), buffer->bytes);
    } else {
      arena.unset(place_of(buffer));
    }
  }
}

harness::Argument Buffers::encode(const suite::Argument& argument) {
  using Kind = suite::Argument::Kind;
  if (argument.kind == Kind::integer) return {.integer = argument.integer};
  if (argument.kind == Kind::real) return {.kind = harness::Kind::real, .real = argument.real};
  if (argument.kind == Kind::pointer) {
    harness::Argument pointer =
        arena_on_(argument.storage->side).pointer(place_of(argument.storage));
    pointer.integer += argument.integer;
    return pointer;
  }
  if (argument.bytes.size() > harness::kLargestValue) {
    throw Failure(fmt::format("a test passes a struct of over {} bytes", harness::kLargestValue));
  }
  harness::Argument value{.kind = harness::Kind::bytes, .size = argument.bytes.size()};
  std::copy(argument.bytes.begin(), argument.bytes.end(), value.bytes.begin());
  return value;
}

harness::Request Buffers::request_for(const Call& call) {
  if (call.arguments.size() > harness::kMostArguments) {
    throw Failure(fmt::format("a test passes over {} arguments", harness::kMostArguments));
  }
  harness::Request request{.entry_point = call.entry_point};
  for (const suite::Argument& argument : call.arguments) {
    request.arguments[request.count++] = encode(argument);
  }
  if (call.result) {
    request.wanted = value_type_of(*call.result);
    request.result = encode({.kind = suite::Argument::Kind::pointer, .storage = call.result});
  }
  return request;
}

// Piece by piece, so that a large input needs no second copy.
bool Buffers::holds(Arena& arena, Place place, std::span<const std::byte> bytes) {
  constexpr std::size_t kPiece = 4 << 20;
  while (!bytes.empty()) {
    place.size = std::min(bytes.size(), kPiece);
    returned_input_.resize(place.size);
    arena.read(place, returned_input_);
    if (std::memcmp(bytes.data(), returned_input_.data(), place.size) != 0) return false;
    place.offset += place.size;
    bytes = bytes.subspan(place.size);
  }
  return true;
}

std::vector<std::string> Buffers::download(const Call& call) {
  std::vector<std::string> complaints;
  for (const auto& buffer : call.buffers_and_result()) {
    const std::span<std::byte> bytes = buffer->bytes;
    if (bytes.empty()) continue;
    Arena& arena = arena_on_(buffer->side);
    if (buffer->holds_output()) {
      arena.read(place_of(buffer), bytes);
    } else if (buffer->holds_input() && !holds(arena, place_of(buffer), bytes)) {
      complaints.push_back(fmt::format("`{}` changed its input `{}`", call.name, buffer->name));
    }
  }
  return complaints;
}

}  // namespace gpulab::judge
