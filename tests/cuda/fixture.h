#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/api/gpu_device.h"
#include "core/api/self_test.h"
#include "tests/cuda/comparisons.h"
#include "tests/cuda/host_gpu.h"

namespace variate::cuda {

inline constexpr DeviceOptions kSmallBuffers = {
    {.batches = 3, .tasks_per_batch = 256, .bytes_per_batch = 1 << 20}, 384 << 10, /*runs_self_test=*/false};

inline std::vector<std::byte> ComputeOnCpu(const DeviceTask& task) {
  std::vector<std::byte> bytes(task.count * SizeOf(task.plan.dtype()));
  task.plan.Fill(task.offset, task.count, bytes.data());
  return bytes;
}

inline DeviceTask MakeGammaTask(int64_t count, int seed = 1) {
  return MakeWholeTask(
      {.distribution = "gamma", .parameters = {{"alpha", 0.5}}, .shape = {count}, .seed = Integer(seed)});
}

}  // namespace variate::cuda
