#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>

#include "absl/status/status.h"

// Runs each thread of a CUDA grid as a fiber.
namespace variate::cuda {

inline constexpr int kMaxBlockThreads = 1024;

struct Grid {
  int block_count = 1;
  int thread_count = 0;  // A multiple of the warp size.
};

struct ThreadPosition {
  int block_count;
  int block_index;
  int thread_index;
  std::byte* shared_memory_end;  // A guard page starts here.
};

// Blocks run in a random order, as do warps and their lanes between barriers, and shared memory starts with
// arbitrary bytes, so a missing barrier changes the result. Fails if the threads of a warp or a block do not all
// reach the same barrier.
absl::Status RunGrid(const Grid& grid, std::mt19937& random, const std::function<void()>& run_thread);

// The functions below are for run_thread. `site` is positive, and distinguishes barriers.

const ThreadPosition& GetThreadPosition();
void WaitForBlock(int site);
// Waits for the warp, and returns the value that each of its lanes passed.
const uint64_t* ExchangeInWarp(uint64_t value, int site);

}  // namespace variate::cuda
