#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <new>

#include "core/backends/cuda/launch_batch.h"

namespace variate::cuda {

// Memory between two guard pages, which ends as close to the second as kAlignment allows.
class GuardedMemory {
 public:
  explicit GuardedMemory(int64_t size)
      : size_(size),
        page_bytes_(sysconf(_SC_PAGESIZE)),
        mapped_bytes_((DivideRoundingUp(size, page_bytes_) + 2) * page_bytes_),
        start_(static_cast<std::byte*>(mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    if (start_ == MAP_FAILED) throw std::bad_alloc();
    SetAccessible(true);
  }
  ~GuardedMemory() { munmap(start_, mapped_bytes_); }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;

  std::byte* data() const { return start_ + mapped_bytes_ - page_bytes_ - AlignUp(size_); }
  int64_t size() const { return size_; }

  void SetAccessible(bool is_accessible) const {
    const int protection = is_accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
    if (mprotect(start_ + page_bytes_, mapped_bytes_ - 2 * page_bytes_, protection) != 0) throw std::bad_alloc();
  }

 private:
  int64_t size_;
  int64_t page_bytes_;
  int64_t mapped_bytes_;
  std::byte* start_;
};

}  // namespace variate::cuda
