// Keeps a test's buffers and their copies in the arenas in step.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "judge/arena.h"
#include "judge/bench.h"

namespace gpulab::judge {

harness::ValueType value_type_of(const suite::Storage& result);

class Buffers {
 public:
  using ArenaOn = std::function<Arena&(suite::Side)>;

  explicit Buffers(ArenaOn arena_on) : arena_on_(std::move(arena_on)) {}

  // The same for as long as the test keeps the buffer.
  Place place_of(const std::shared_ptr<suite::Storage>& buffer);

  // Copies the inputs in and unsets the rest.
  void upload(const Call& call);
  harness::Request request_for(const Call& call);
  // Copies the outputs back. Returns a complaint for each input that has changed.
  std::vector<std::string> download(const Call& call);

 private:
  struct Placed {
    std::weak_ptr<suite::Storage> buffer;
    suite::Side side;
    Place place;
  };

  bool holds(Arena& arena, Place place, std::span<const std::byte> bytes);
  harness::Argument encode(const suite::Argument& argument);

  ArenaOn arena_on_;
  std::list<Placed> placed_;
  std::vector<std::byte> returned_input_;
};

}  // namespace gpulab::judge
