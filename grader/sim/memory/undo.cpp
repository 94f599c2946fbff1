#include "sim/memory/undo.h"

#include <algorithm>
#include <thread>

namespace gpulab::sim {
namespace {

bool is_all_zeros(const std::byte* bytes, std::size_t size) {
  std::byte any{};
  for (std::size_t i = 0; i < size; ++i) any |= bytes[i];
  return any == std::byte{};
}

}  // namespace

Undo::Undo(Region& region)
    : region_(region), is_blank_(region.is_blank()), states_(region.size / kPageBytes + 1) {
  if (is_blank_) return;
  if (!region.backup) region.backup = ZeroedArray<std::byte>(region.size);
  if (region.undefined_bytes != 0) shadows_ = ZeroedArray<Shadow>(region.size);
}

void Undo::save_page(std::size_t page) {
  const std::atomic_ref<State> state = state_of(page);
  if (is_blank_) return state.store(zeros, std::memory_order_relaxed);
  if (State expected = unsaved; !state.compare_exchange_strong(expected, saving)) {
    while (state.load(std::memory_order_acquire) == saving) std::this_thread::yield();
    return;
  }
  const std::size_t begin = page * kPageBytes;
  const std::size_t size = std::min(kPageBytes, region_.size - begin);
  if (shadows_) std::copy_n(region_.shadows + begin, size, &shadows_[begin]);
  // Outputs mostly start as zeros, and then the backup's memory need never be touched.
  const bool is_zeros = is_all_zeros(region_.data + begin, size);
  if (!is_zeros) std::copy_n(region_.data + begin, size, &region_.backup[begin]);
  state.store(is_zeros ? zeros : copied, std::memory_order_release);
}

void Undo::restore() {
  for (std::size_t begin = 0; begin < region_.size; begin += kPageBytes) {
    const State state = states_[begin / kPageBytes];
    if (state == unsaved) continue;
    const std::size_t size = std::min(kPageBytes, region_.size - begin);
    if (state == zeros) std::fill_n(region_.data + begin, size, std::byte{});
    if (state == copied) std::copy_n(&region_.backup[begin], size, region_.data + begin);
    if (is_blank_) std::fill_n(region_.shadows + begin, size, kNeverWritten);
    if (shadows_) std::copy_n(&shadows_[begin], size, region_.shadows + begin);
  }
}

}  // namespace gpulab::sim
