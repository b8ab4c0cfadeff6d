#pragma once

#include "core/backends/cuda/gpu.h"
#include "variate/device.h"

namespace variate::cuda {

// Each of capacity.batches streams has buffers of these sizes, allocated once.
struct DeviceOptions {
  Device::Capacity capacity = {.batches = 4, .tasks_per_batch = 1024, .bytes_per_batch = 16 << 20};
  int64_t workspace_bytes = 48 << 20;
  bool runs_self_test = true;
};

// Fails if the self-test finds bytes that differ from the CPU's.
absl::StatusOr<std::unique_ptr<Device>> OpenDevice(std::shared_ptr<Gpu> gpu, const DeviceOptions& options = {});

}  // namespace variate::cuda
