// What the device says of itself.
#pragma once

#include <driver_types.h>

#include <optional>

namespace gpulab::sim {

// Empty if the number is not a cudaDeviceAttr.
std::optional<int> device_attribute(int attribute);

cudaDeviceProp device_properties();

}  // namespace gpulab::sim
