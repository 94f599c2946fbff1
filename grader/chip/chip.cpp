#include "chip/chip.h"

#include <driver_types.h>
#include <fmt/core.h>
#include <toml++/toml.h>

#include "support/errors.h"
#include "support/files.h"
#include "support/paths.h"

namespace gpulab {
namespace {

template <class T>
T required(const toml::table& file, std::string_view path) {
  const std::optional<T> value = file.at_path(path).value<T>();
  if (!value) throw Failure(fmt::format("the chip's file lacks `{}`", path));
  return *value;
}

std::vector<std::int64_t> required_list(const toml::table& file, std::string_view key) {
  std::vector<std::int64_t> numbers;
  do {
    numbers.push_back(required<std::int64_t>(file, fmt::format("{}[{}]", key, numbers.size())));
  } while (file[key][numbers.size()]);
  return numbers;
}

void read_attributes(const toml::table& file, Chip& chip) {
  const auto attribute = [&](int number) {
    return required<std::uint32_t>(file, fmt::format("attributes[{}]", number - 1));
  };
  const auto axes = [&](int x) { return Dim3{attribute(x), attribute(x + 1), attribute(x + 2)}; };
  chip.architecture = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                      attribute(cudaDevAttrComputeCapabilityMinor);
  chip.largest_block = axes(cudaDevAttrMaxBlockDimX);
  chip.largest_grid = axes(cudaDevAttrMaxGridDimX);
  chip.block_threads = attribute(cudaDevAttrMaxThreadsPerBlock);
  chip.block_shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  chip.block_shared_bytes_on_request = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  chip.pitch_alignment = attribute(cudaDevAttrTextureAlignment);
  chip.sms = attribute(cudaDevAttrMultiProcessorCount);
  chip.sm_threads = attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  chip.sm_blocks = attribute(cudaDevAttrMaxBlocksPerMultiprocessor);
  chip.sm_registers = attribute(cudaDevAttrMaxRegistersPerMultiprocessor);
  chip.sm_shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  chip.reserved_shared_bytes = attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  chip.l2_bytes = attribute(cudaDevAttrL2CacheSize) / 2.0;
}

}  // namespace

Chip parse_chip(std::string_view toml) {
  const toml::table file = toml::parse(toml);
  Chip chip{.name = required<std::string>(file, "name"),
            .full_name = required<std::string>(file, "full_name"),
            .memory_bytes = required<std::uint64_t>(file, "memory_bytes"),
            .attributes = required_list(file, "attributes"),
            .limits = required_list(file, "limits"),
            .cluster_sms = required_list(file, "cluster_sms"),
            .fp32_rate = required<double>(file, "library.fp32_rate"),
            .tf32_rate = required<double>(file, "library.tf32_rate"),
            .product_start_ms = required<double>(file, "library.product_start_ms"),
            .event_ms = required<double>(file, "library.event_ms")};
  read_attributes(file, chip);
#define GPULAB_READ(name) chip.name = required<double>(file, "measured." #name);
  GPULAB_MEASURED_FIGURES(GPULAB_READ)
#undef GPULAB_READ
  return chip;
}

const Chip& chip() {
  static const Chip kChip = parse_chip(read_file(data_file("chips/h100.toml")));
  return kChip;
}

}  // namespace gpulab
