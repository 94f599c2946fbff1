// Keeps a test's buffers and their copies in an arena in step.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "judge/arena.h"
#include "judge/bench.h"

namespace gpulab::judge {

class Buffers {
 public:
  explicit Buffers(Arena& arena) : arena_(arena) {}

  // The same for as long as the test keeps the buffer.
  Place place_of(const std::shared_ptr<suite::Storage>& buffer);

  // Copies the inputs in and unsets the outputs.
  void upload(const Call& call);
  harness::Request request_for(const Call& call);
  // Copies the outputs back. Returns a complaint for each input that has changed.
  std::vector<std::string> download(const Call& call);

 private:
  struct Placed {
    std::weak_ptr<suite::Storage> buffer;
    Place place;
  };

  bool holds(Place place, std::span<const std::byte> bytes);
  harness::Argument encode(const suite::Argument& argument);

  Arena& arena_;
  std::list<Placed> placed_;
  std::vector<std::byte> returned_input_;
};

}  // namespace gpulab::judge
