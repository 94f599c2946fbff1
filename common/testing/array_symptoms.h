// Recognises what an array holds in place of the right numbers.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "common/testing/arrays.h"

namespace gpulab::suite {

struct WrongNumbers {
  using ByIndex = std::function<long double(std::size_t)>;

  std::size_t size = 0;                   // of the whole array
  std::span<const std::size_t> examples;  // indices of wrong elements
  ByIndex got;
  ByIndex expected;
  ByIndex allowed = [](std::size_t) { return 0; };  // the error
};

// A sentence that holds for all of the examples, a lab's own guess first; empty if there is none.
std::string describe_array_symptom(const WrongNumbers& numbers, std::span<const Guess> guesses);

}  // namespace gpulab::suite
