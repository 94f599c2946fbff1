// An array that starts as zeros and takes up memory only where it is touched.
#pragma once

#include <cstddef>
#include <memory>

namespace gpulab::sim {

struct ZeroedBytesDeleter {
  std::size_t bytes = 0;
  void operator()(void* memory) const;
};

void* allocate_zeroed_bytes(std::size_t bytes);  // throws std::bad_alloc

template <class T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(std::size_t count)
      : elements_(static_cast<T*>(allocate_zeroed_bytes(count * sizeof(T))), {count * sizeof(T)}) {}

  T* data() const { return elements_.get(); }
  T& operator[](std::size_t index) const { return data()[index]; }
  explicit operator bool() const { return data() != nullptr; }

 private:
  std::unique_ptr<T, ZeroedBytesDeleter> elements_;
};

}  // namespace gpulab::sim
