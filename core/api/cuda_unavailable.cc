// The CUDA functions of a build without CUDA.

#include "variate/cuda.h"
#include "variate/device.h"

namespace variate {
namespace {

absl::Status NoBackEndError() { return absl::FailedPreconditionError("this build of Variate has no CUDA back end"); }

}  // namespace

absl::StatusOr<std::vector<FoundDevice>> OpenCudaDevices() { return NoBackEndError(); }
int64_t GetGpuWorkspaceBytes(const Plan&) { return 0; }
absl::Status FillOnGpu(const Plan&, const GpuFill&) { return NoBackEndError(); }
absl::Status FillOnGpu(const Plan&, int64_t, int64_t, void*, CUstream_st*) { return NoBackEndError(); }
absl::Status FillOnGpuAndWait(const Plan&, void*, std::span<const int64_t>) { return NoBackEndError(); }
absl::Status WaitForGpu(const void*, CUstream_st*) { return NoBackEndError(); }

}  // namespace variate
