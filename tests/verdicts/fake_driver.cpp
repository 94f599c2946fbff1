// Stands in for NVIDIA's driver. Its card's memory is the host's, and fake_runtime.h is the other
// end of it. With $FAKE_CARD_IS_LOST set, the card is listed and then fails.
//
// Preloaded, it is also the clock of each process that uses the card. Time then passes only in
// copies and kernels, so a measurement is exact however busy the machine is.
#include <cuda.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <string>
#include <vector>

#include "common/harness/harness_protocol.h"
#include "tests/verdicts/fake_card.h"

namespace {

// As long as a kernel, so that a judge which failed to take it off would get the ratio wrong.
constexpr std::int64_t kStripeCopyNanoseconds = 1'000'000;

struct Allocation {
  fake_card::Header* header;
  fake_card::Handle handle;
};

bool has_context = false;
std::int64_t copy_nanoseconds = 0;
std::vector<Allocation> allocations;

// The compilers that gpulab starts need no card.
[[gnu::constructor]] void preload_no_further() { unsetenv("LD_PRELOAD"); }

// The sandbox lets a student's process share only one file with the judge, that of its HostArena.
// The judge allocates for each process before it starts the next, so the latest file is the one.
int latest_shared_file() {
  static std::vector<int> seen;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    const bool is_shared = read_symlink(entry).native().starts_with("/memfd:buffers");
    if (is_shared && !std::ranges::contains(seen, descriptor)) seen.push_back(descriptor);
  }
  return seen.empty() ? -1 : seen.back();
}

// Null unless all of the bytes lie in one allocation.
std::byte* device_bytes(CUdeviceptr address, std::size_t size) {
  for (const auto& [header, handle] : allocations) {
    const auto start = reinterpret_cast<CUdeviceptr>(header);
    if (address >= start + sizeof(*header) && address + size <= start + handle.size) {
      return reinterpret_cast<std::byte*>(address);
    }
  }
  return nullptr;
}

CUresult copy(void* to, const void* from, std::size_t size) {
  if (to == nullptr || from == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(to, from, size);
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (!has_context || clock != CLOCK_MONOTONIC) return syscall(SYS_clock_gettime, clock, time);
  constexpr std::int64_t kSecond = 1'000'000'000;
  std::int64_t now = copy_nanoseconds;
  for (const Allocation& allocation : allocations) now += allocation.header->kernel_nanoseconds;
  *time = {.tv_sec = now / kSecond, .tv_nsec = now % kSecond};
  return 0;
}

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::strncpy(name, "fake card", size);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* /*uuid*/, CUdevice /*device*/) { return CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_DEVICE_UNAVAILABLE ? "it has fallen off the bus" : "a bad request";
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice /*device*/) {
  return std::getenv("FAKE_CARD_IS_LOST") != nullptr ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  has_context = true;
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream /*stream*/) { return CUDA_SUCCESS; }

CUresult cuMemAllocHost(void** memory, std::size_t size) {
  *memory = std::malloc(size);
  return *memory != nullptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  using gpulab::harness::kLargestPage;
  const int file = latest_shared_file();
  const off_t offset = (lseek(file, 0, SEEK_END) + kLargestPage - 1) / kLargestPage * kLargestPage;
  size += sizeof(fake_card::Header);
  if (ftruncate(file, offset + size) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  if (memory == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  auto* header = static_cast<fake_card::Header*>(memory);
  allocations.push_back({header, {gpulab::harness::kHostMemory, offset, size}});
  *address = reinterpret_cast<CUdeviceptr>(header->data());
  return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* shared, CUdeviceptr address) {
  for (const auto& [header, handle] : allocations) {
    if (header->data() == device_bytes(address, 0)) return copy(shared, &handle, sizeof(handle));
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t size) {
  return copy(device_bytes(to, size), from, size);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t size) {
  return copy(to, device_bytes(from, size), size);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned word, std::size_t words) {
  std::byte* bytes = device_bytes(to, words * sizeof(word));
  if (bytes == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::fill_n(reinterpret_cast<unsigned*>(bytes), words, word);
  return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* rows, CUstream /*stream*/) {
  copy_nanoseconds += kStripeCopyNanoseconds;
  const std::size_t width = rows->WidthInBytes;
  CUresult result = CUDA_SUCCESS;
  for (std::size_t row = 0; row < rows->Height && result == CUDA_SUCCESS; ++row) {
    const std::size_t to = row * rows->dstPitch;
    const std::size_t from = row * rows->srcPitch;
    result =
        rows->dstMemoryType == CU_MEMORYTYPE_DEVICE
            ? cuMemcpyHtoD(rows->dstDevice + to, static_cast<const char*>(rows->srcHost) + from,
                           width)
            : cuMemcpyDtoH(static_cast<char*>(rows->dstHost) + to, rows->srcDevice + from, width);
  }
  return result;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
