#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "variate/plan.h"

struct CUstream_st;  // cudaStream_t points to one.

// Filling a GPU's memory. All of it is thread-safe. The GPU is the one that holds the output; the stream, the
// workspace and any array parameter in device memory must belong to it.
namespace variate {

struct GpuFill {
  void* out = nullptr;  // Aligned to an element.
  // In elements, for each axis of the plan's shape. Row-major if empty.
  std::span<const int64_t> strides = {};
  CUstream_st* stream = nullptr;  // Null is the legacy default stream.
  // Device memory of at least GetGpuWorkspaceBytes(plan), aligned to 16 bytes.
  std::span<std::byte> workspace = {};
  // Required if any array is in device memory. If a parameter is invalid, the fill sets this word to 1, and writes NaN,
  // or -1 for an integer, to the elements that depend on it. Mapped host memory also serves.
  uint32_t* invalid_flag = nullptr;
};

// 0 for an elementwise distribution without keys whose parameters are scalars or in device memory.
int64_t GetGpuWorkspaceBytes(const Plan& plan);

// Enqueues the fill and returns. It neither allocates nor synchronizes, so a CUDA graph can capture it, and the
// plan and its arrays in host memory may then be destroyed. The exception is the first call for each GPU outside a
// capture, which first runs a self-test against the CPU.
absl::Status FillOnGpu(const Plan& plan, const GpuFill& fill);

// The same for the row-major elements [offset, offset + count), with a workspace from the stream-ordered allocator.
// The parameters must be in host memory.
absl::Status FillOnGpu(const Plan& plan, int64_t offset, int64_t count, void* out, CUstream_st* stream);

inline absl::Status FillOnGpu(const Plan& plan, void* out, CUstream_st* stream) {
  return FillOnGpu(plan, 0, plan.size(), out, stream);
}

// Fills on the legacy default stream and waits. An invalid value in device memory gives the error that
// Plan::Create gives for it in host memory.
absl::Status FillOnGpuAndWait(const Plan& plan, void* out, std::span<const int64_t> strides = {});

// Waits for the work queued on `stream` of the GPU that holds `memory`, and returns its error.
absl::Status WaitForGpu(const void* memory, CUstream_st* stream);

}  // namespace variate
