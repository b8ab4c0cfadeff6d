#pragma once

#include <span>

#include "variate/device.h"

namespace variate::cuda {

// Compares the contents of the task's `out` with Plan::Fill, and names the first difference.
absl::Status CompareWithCpu(const DeviceTask& finished);

// Computes each task on the device, in as few batches as possible, and compares them. Ignores the tasks' `out`.
absl::Status CompareWithCpu(Device& device, std::span<const DeviceTask> tasks);

// Compares every golden request, both alone, which takes the specialized kernels, and merged with the others.
absl::Status RunSelfTest(Device& device);

}  // namespace variate::cuda
