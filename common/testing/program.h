// What a lab's suites use to run an answer that is a whole program, where the cases of lab.toml do
// not do: for inputs that are drawn from the seed, say.
//
//   Problem problem({{"n", n}}, /*work=*/n);
//   const std::vector<float> x = random_values<float>(n);
//   const auto outputs = run(problem, {.arguments = {"x.bin", "y.bin"},
//                                      .files = {{"x.bin", bytes_of(x)}},
//                                      .outputs = {"y.bin"}});
//   const auto y = problem.output<float>("y", n);
//   if (outputs && outputs->read("y.bin", y)) expect_equal(y, x);
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/testing/suite.h"

namespace gpulab::suite {

struct NamedFile {
  std::string name;
  std::string bytes;
};

struct Invocation {
  std::vector<std::string> arguments;
  std::string input;                 // standard input
  std::vector<NamedFile> files;      // put in its working folder
  std::vector<std::string> outputs;  // files to fetch from there afterwards; 16 at the most
  int status = 0;                    // that it must exit with
};

struct Outputs {
  std::vector<NamedFile> files;  // "stdout", "stderr", and then the invocation's

  // Empty if the program did not write it.
  const std::string& operator[](const std::string& name) const;

  // Fills `array` from a file of raw values. Fails the test if the file has another size.
  template <typename T>
  [[nodiscard]] bool read(const std::string& name, const Buffer<T>& array) const {
    return read_bytes(name, std::as_writable_bytes(array.values()), sizeof(T));
  }
  bool read_bytes(const std::string& name, std::span<std::byte> to, std::size_t each) const;
};

// Runs the program from its start to its end, which is counted as one call. Returns nothing, having
// failed the test, if there are no outputs to look at.
std::optional<Outputs> run(const Problem& problem, const Invocation& invocation);

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace gpulab::suite
