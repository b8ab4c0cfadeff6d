#pragma once

#include <cstddef>
#include <cstdint>

namespace variate {

// Prefetches an output from a loop that computes, so that the pass that writes it does not wait for memory.
struct Prefetcher {
  // More than a few cache lines at a time would stall.
  __attribute__((always_inline)) void Advance(int64_t byte_count) {
    if (next == nullptr) return;
    for (int64_t i = 0; i < byte_count; i += 64) __builtin_prefetch(next + i, 1, 2);
    next += byte_count;
  }

  const std::byte* next = nullptr;
};

}  // namespace variate
