// Runs kernels from a PTX file directly on the executor, for tests.
#pragma once

#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/engine/launch.h"
#include "sim/ptx/parser.h"

namespace gpulab::sim::testing {

inline std::string text_of(const std::string& path) {
  const std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

struct Shape {
  Dim3 grid;
  Dim3 block;
  std::size_t dynamic_shared_bytes = 0;
  std::optional<Dim3> cluster;
  bool is_cooperative = false;
};

inline Shape threads(std::uint32_t per_block, std::uint32_t blocks = 1) {
  return {{blocks}, {per_block}};
}

class Rig {
 public:
  explicit Rig(const std::string& text) : module(ptx::parse(text), memory) {}

  template <class T = int>
  Address unset(std::size_t count) {
    return memory.allocate(count * sizeof(T), Residence::device, {})->address;
  }

  template <class T>
  Address upload(const std::vector<T>& values) {
    const Address address = unset<T>(values.size());
    memory.write(*memory.find(address), 0, std::as_bytes(std::span(values)));
    return address;
  }

  // Adds the causes of any unset values to `findings`, as a copy to the host does.
  template <class T = int>
  std::vector<T> download(Address address) {
    Allocation& allocation = *memory.find(address);
    std::vector<T> values(allocation.size / sizeof(T));
    for (Finding& cause :
         memory.read(allocation, 0, std::as_writable_bytes(std::span(values))).causes) {
      findings.add(std::move(cause));
    }
    return values;
  }

  template <class... Arguments>
  LaunchResult launch(const std::string& name, const Shape& shape, const Arguments&... arguments) {
    const Kernel* const kernel = module.kernel(name);
    if (kernel == nullptr || kernel->parameters.size() != sizeof...(arguments)) {
      throw std::runtime_error("no kernel " + name + " with these parameters");
    }
    Launch launch{kernel, shape.grid, shape.block, shape.dynamic_shared_bytes,
                  std::vector<std::byte>(kernel->parameter_bytes)};
    launch.cluster = shape.cluster;
    if (shape.is_cooperative) launch.grid_barrier = upload<int>({0, 0});
    [[maybe_unused]] auto parameter = kernel->parameters.begin();
    (std::memcpy(&launch.parameters[parameter++->offset], &arguments, sizeof arguments), ...);
    return execute(launch, memory, findings, options);
  }

  Memory memory;
  Module module;
  Findings findings;
  LaunchOptions options;
};

}  // namespace gpulab::sim::testing
