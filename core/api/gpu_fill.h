#pragma once

#include "core/backends/cuda/executor.h"
#include "variate/plan.h"

// The functions of variate/cuda.h, over any Stream.
namespace variate::cuda {

struct Destination {
  ElementRange range;
  std::span<const std::byte> extent;  // From its lowest byte to its highest.
};

// All of the plan's elements at `out`. Rejects strides that make elements overlap each other or a parameter.
absl::StatusOr<Destination> MakeDestination(const Plan& plan, void* out, std::span<const int64_t> strides);

// The workspace for all of the plan's elements, with any strides.
int64_t GetWorkspaceBytes(const KernelTable& kernels, const Plan& plan);

// These allocate their workspace on the stream.
absl::Status FillAllocating(Stream& stream, const Plan& plan, const ElementRange& range);
absl::Status FillAndWait(Stream& stream, const Plan& plan, ElementRange range);

}  // namespace variate::cuda
