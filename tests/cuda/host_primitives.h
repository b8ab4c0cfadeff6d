#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <source_location>

#include "core/backends/cuda/kernel_table.h"
#include "core/simd/target.h"
#include "tests/cuda/block_runner.h"

#define VARIATE_DEVICE inline
#define VARIATE_DEVICE_OUTLINE __attribute__((noinline)) inline

// core/backends/cuda/kernels/primitives.h for the block runner. One fiber runs at a time.
namespace variate::VARIATE_TARGET {

// The line of the call, which identifies a barrier.
struct CallSite {
  CallSite(std::source_location location = std::source_location::current())
      : line(static_cast<int>(location.line())) {}  // NOLINT(google-explicit-constructor)

  int line;
};

inline int GetThreadIndex() { return cuda::GetThreadPosition().thread_index; }
inline int GetBlockIndex() { return cuda::GetThreadPosition().block_index; }
inline int GetBlockCount() { return cuda::GetThreadPosition().block_count; }

template <class T>
T AtomicAdd(T* address, T value) {
  return std::exchange(*address, *address + value);
}
template <class T>
void AtomicMax(T* address, T value) {
  *address = std::max(*address, value);
}

inline void SyncWarp(CallSite site = {}) { cuda::ExchangeInWarp(0, site.line); }

inline uint32_t Ballot(bool predicate, CallSite site = {}) {
  const uint64_t* predicates = cuda::ExchangeInWarp(predicate ? 1 : 0, site.line);
  uint32_t mask = 0;
  for (int lane = 0; lane < cuda::kWarpSize; ++lane) mask |= static_cast<uint32_t>(predicates[lane]) << lane;
  return mask;
}

template <class T>
T ShuffleXor(T value, int lane_mask, CallSite site = {}) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const uint64_t* values = cuda::ExchangeInWarp(std::bit_cast<Bits>(value), site.line);
  return std::bit_cast<T>(static_cast<Bits>(values[GetThreadIndex() % cuda::kWarpSize ^ lane_mask]));
}

inline uint32_t WarpMax(uint32_t value, CallSite site = {}) {
  return static_cast<uint32_t>(std::ranges::max(std::span(cuda::ExchangeInWarp(value, site.line), cuda::kWarpSize)));
}

inline void SyncBlock(CallSite site = {}) { cuda::WaitForBlock(site.line); }

template <int kThreads, class T, class Combine>
T BlockReduce(T value, Combine combine, CallSite site = {}) {
  static T values[kThreads];
  static T result;
  values[GetThreadIndex()] = value;
  SyncBlock(site);
  if (GetThreadIndex() == 0) result = *std::ranges::fold_left_first(values, combine);
  SyncBlock(site);
  return result;
}

template <int kThreads, class T>
T BlockExclusiveSum(T value, T& total, CallSite site = {}) {
  static T values[kThreads];
  static T sums[kThreads + 1];
  values[GetThreadIndex()] = value;
  SyncBlock(site);
  for (int i = 0; GetThreadIndex() == 0 && i < kThreads; ++i) sums[i + 1] = sums[i] + values[i];
  SyncBlock(site);
  total = sums[kThreads];
  return sums[GetThreadIndex()];
}

template <class Body>
void RunKernel(const void* args) {
  constexpr size_t kSharedBytes =
      (sizeof(typename Body::Shared) + cuda::kAlignment - 1) / cuda::kAlignment * cuda::kAlignment;
  Body::Run(*static_cast<const Body::Args*>(args),
            *reinterpret_cast<Body::Shared*>(cuda::GetThreadPosition().shared_memory_end - kSharedBytes));
}

template <class Body>
cuda::Kernel MakeKernel() {
  return {reinterpret_cast<const void*>(RunKernel<Body>), Body::kThreads, sizeof(typename Body::Args)};
}

}  // namespace variate::VARIATE_TARGET
