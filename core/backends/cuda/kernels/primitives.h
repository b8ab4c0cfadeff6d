#pragma once

// The CUDA features that the kernels use. The tests compile the same kernels for a CPU, with their own definitions
// of these.
#ifdef __CUDACC__

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "core/backends/cuda/kernel_table.h"
#include "core/simd/target.h"

#define VARIATE_DEVICE __device__ __forceinline__
#define VARIATE_DEVICE_OUTLINE __device__ __noinline__ inline

namespace variate::VARIATE_TARGET {

VARIATE_DEVICE int GetThreadIndex() { return static_cast<int>(threadIdx.x); }
VARIATE_DEVICE int GetBlockIndex() { return static_cast<int>(blockIdx.x); }
VARIATE_DEVICE int GetBlockCount() { return static_cast<int>(gridDim.x); }

template <class T>
VARIATE_DEVICE T AtomicAdd(T* address, T value) {
  return atomicAdd(address, value);
}
template <class T>
VARIATE_DEVICE void AtomicMax(T* address, T value) {
  atomicMax(address, value);
}

// All threads of a warp must make the same calls to these.

VARIATE_DEVICE void SyncWarp() { __syncwarp(); }
VARIATE_DEVICE uint32_t Ballot(bool predicate) { return __ballot_sync(~0U, predicate); }
template <class T>
VARIATE_DEVICE T ShuffleXor(T value, int lane_mask) {
  return __shfl_xor_sync(~0U, value, lane_mask);
}
VARIATE_DEVICE uint32_t WarpMax(uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, value);
#else
  for (int mask = 1; mask < cuda::kWarpSize; mask *= 2) value = max(value, ShuffleXor(value, mask));
  return value;
#endif
}

// All threads of a block must make the same calls to these. Each includes a barrier.

VARIATE_DEVICE void SyncBlock() { __syncthreads(); }

// Returns the result to every thread. `combine` must be associative and commutative.
template <int kThreads, class T, class Combine>
VARIATE_DEVICE T BlockReduce(T value, Combine combine) {
  using Reduce = cub::BlockReduce<T, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ cub::Uninitialized<T> result;
  value = Reduce(storage).Reduce(value, combine);
  if (threadIdx.x == 0) result.Alias() = value;
  __syncthreads();
  // The next call writes `result` only after CUB's own barrier.
  return result.Alias();
}

// The sum of the values of the threads before this one, and in `total` of all.
template <int kThreads, class T>
VARIATE_DEVICE T BlockExclusiveSum(T value, T& total) {
  using Scan = cub::BlockScan<T, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Scan(storage).ExclusiveScan(value, value, T{}, [](const T& a, const T& b) { return a + b; }, total);
  __syncthreads();
  return value;
}

// A Body has the types Args and Shared, the constants kThreads and kMinBlocks (for each multiprocessor), and
// Run(args, shared).
template <class Body>
__global__ void __launch_bounds__(Body::kThreads, Body::kMinBlocks)
    RunKernel(const __grid_constant__ typename Body::Args args) {
  __shared__ alignas(cuda::kAlignment) std::byte shared[sizeof(typename Body::Shared)];
  Body::Run(args, *reinterpret_cast<typename Body::Shared*>(shared));
}

template <class Body>
cuda::Kernel MakeKernel() {
  return {reinterpret_cast<const void*>(RunKernel<Body>), Body::kThreads, sizeof(typename Body::Args)};
}

}  // namespace variate::VARIATE_TARGET

#endif
