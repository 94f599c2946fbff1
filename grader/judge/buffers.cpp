#include "judge/buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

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

Place Buffers::place_of(const std::shared_ptr<suite::Storage>& buffer) {
  placed_.remove_if([&](const Placed& placed) {
    if (placed.buffer.expired()) arena_.release(placed.place);
    return placed.buffer.expired();
  });
  for (const Placed& placed : placed_) {
    if (placed.buffer.lock() == buffer) return placed.place;
  }
  placed_.push_back({buffer, arena_.allocate(buffer->bytes.size(), buffer->name)});
  return placed_.back().place;
}

void Buffers::upload(const Call& call) {
  for (const auto& buffer : call.buffers()) {
    if (buffer->role == suite::Role::output) {
      arena_.unset(place_of(buffer));
    } else {
      arena_.write(place_of(buffer), buffer->bytes);
    }
  }
}

harness::Argument Buffers::encode(const suite::Argument& argument) {
  using Kind = suite::Argument::Kind;
  if (argument.kind == Kind::integer) return {.integer = argument.integer};
  if (argument.kind == Kind::real) return {.kind = harness::Kind::real, .real = argument.real};
  if (argument.kind == Kind::pointer) {
    harness::Argument pointer = arena_.pointer(place_of(argument.storage));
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
  return request;
}

// Piece by piece, so that a large input needs no second copy.
bool Buffers::holds(Place place, std::span<const std::byte> bytes) {
  constexpr std::size_t kPiece = 4 << 20;
  while (!bytes.empty()) {
    place.size = std::min(bytes.size(), kPiece);
    returned_input_.resize(place.size);
    arena_.read(place, returned_input_);
    if (std::memcmp(bytes.data(), returned_input_.data(), place.size) != 0) return false;
    place.offset += place.size;
    bytes = bytes.subspan(place.size);
  }
  return true;
}

std::vector<std::string> Buffers::download(const Call& call) {
  std::vector<std::string> complaints;
  for (const auto& buffer : call.buffers()) {
    const std::span<std::byte> bytes = buffer->bytes;
    if (bytes.empty()) continue;
    if (buffer->role != suite::Role::input) {
      arena_.read(place_of(buffer), bytes);
      continue;
    }
    if (!holds(place_of(buffer), bytes)) {
      complaints.push_back(fmt::format("`{}` changed its input `{}`", call.name, buffer->name));
    }
  }
  return complaints;
}

}  // namespace gpulab::judge
