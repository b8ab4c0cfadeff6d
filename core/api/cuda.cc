// The CUDA functions of a build with CUDA.

#include "variate/cuda.h"

#include <mutex>
#include <set>

#include "absl/strings/str_format.h"
#include "core/api/gpu_device.h"
#include "core/api/gpu_fill.h"
#include "core/api/plan_state.h"
#include "core/backends/cuda/runtime.h"
#include "core/base/error.h"
#include "variate/limits.h"

namespace variate {
namespace {

// Only success is remembered, since a failure may be a temporary lack of memory.
absl::Status RunSelfTestOnce(int ordinal) {
  static std::mutex mutex;
  static auto& passed = *new std::set<int>;
  const std::lock_guard lock(mutex);
  if (passed.contains(ordinal)) return {};
  constexpr int64_t kBufferBytes = 4 << 20;
  VARIATE_RETURN_IF_ERROR(
      cuda::OpenDevice(cuda::OpenGpu(ordinal), {{1, 256, kBufferBytes}, 2 * kBufferBytes}).status());
  passed.insert(ordinal);
  return {};
}

absl::Status ValidateOnGpu(std::string_view name, std::span<const std::byte> bytes, int ordinal) {
  if (bytes.empty() || cuda::FindOwningGpu(bytes) == ordinal) return {};
  return absl::InvalidArgumentError(absl::StrFormat("%s: must be in the memory of cuda:%d, as out is", name, ordinal));
}

// Calls fill(stream, ordinal) on the GPU that holds `out`.
absl::Status RunFill(const Plan& plan, std::span<const std::byte> out, CUstream_st* stream,
                     absl::FunctionRef<absl::Status(cuda::Stream&, int)> fill) {
  VARIATE_RETURN_IF_ERROR(cuda::CountGpus().status());
  if (out.empty()) return {};
  const std::optional<int> ordinal = cuda::FindOwningGpu(out);
  if (!ordinal)
    return absl::InvalidArgumentError(absl::StrFormat("out: must be %d bytes of one GPU's memory", out.size()));
  VARIATE_RETURN_IF_ERROR(ForEachArray(plan, [&](std::string_view name, const Array& array) {
    return array.memory_space == MemorySpace::kDevice ? ValidateOnGpu(name, array.bytes, *ordinal) : absl::OkStatus();
  }));
  return cuda::WithStream(*ordinal, stream, [&](cuda::Stream& wrapped, bool is_capturing) {
    if (!is_capturing) VARIATE_RETURN_IF_ERROR(RunSelfTestOnce(*ordinal));
    return fill(wrapped, *ordinal);
  });
}

}  // namespace

absl::StatusOr<std::vector<FoundDevice>> OpenCudaDevices() {
  const absl::StatusOr<int> count = cuda::CountGpus();
  if (!count.ok()) return count.status();
  std::vector<FoundDevice> devices;
  for (int ordinal = 0; ordinal < *count; ++ordinal) {
    const absl::StatusOr<std::string> description = cuda::DescribeGpu(ordinal);
    devices.push_back({absl::StrFormat("cuda:%d", ordinal), description.value_or(""),
                       description.ok() ? cuda::OpenDevice(cuda::OpenGpu(ordinal)) : description.status()});
  }
  return devices;
}

int64_t GetGpuWorkspaceBytes(const Plan& plan) { return cuda::GetWorkspaceBytes(cuda::OpenGpu(0)->kernels(), plan); }

absl::Status FillOnGpu(const Plan& plan, const GpuFill& fill) {
  absl::StatusOr<cuda::Destination> destination = cuda::MakeDestination(plan, fill.out, fill.strides);
  if (!destination.ok()) return destination.status();
  destination->range.invalid_flag = fill.invalid_flag;
  return RunFill(plan, destination->extent, fill.stream, [&](cuda::Stream& stream, int ordinal) {
    VARIATE_RETURN_IF_ERROR(ValidateOnGpu("workspace", fill.workspace, ordinal));
    return cuda::FillOnStream(stream, *plan.state().graph, destination->range, fill.workspace);
  });
}

absl::Status FillOnGpu(const Plan& plan, int64_t offset, int64_t count, void* out, CUstream_st* stream) {
  VARIATE_RETURN_IF_ERROR(ValidateRange(plan, offset, count));
  const std::span bytes(static_cast<const std::byte*>(out), std::min(count, kMaxElements / 2) * SizeOf(plan.dtype()));
  return RunFill(plan, bytes, stream, [&](cuda::Stream& wrapped, int /*ordinal*/) {
    return cuda::FillAllocating(wrapped, plan, cuda::ElementRange::MakeContiguous(offset, count, out));
  });
}

absl::Status FillOnGpuAndWait(const Plan& plan, void* out, std::span<const int64_t> strides) {
  const absl::StatusOr<cuda::Destination> destination = cuda::MakeDestination(plan, out, strides);
  if (!destination.ok()) return destination.status();
  return RunFill(plan, destination->extent, nullptr, [&](cuda::Stream& stream, int /*ordinal*/) {
    return cuda::FillAndWait(stream, plan, destination->range);
  });
}

absl::Status WaitForGpu(const void* memory, CUstream_st* stream) {
  VARIATE_RETURN_IF_ERROR(cuda::CountGpus().status());
  const std::optional<int> ordinal = cuda::FindOwningGpu({static_cast<const std::byte*>(memory), 1});
  if (!ordinal) return absl::InvalidArgumentError("memory: must be a GPU's memory");
  return cuda::WithStream(*ordinal, stream,
                          [](cuda::Stream& wrapped, bool /*is_capturing*/) { return wrapped.Wait(); });
}

}  // namespace variate
