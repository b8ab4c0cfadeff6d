#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/observability/clock.h"
#include "variate/device.h"

namespace variate::server {

enum class DeviceChoice : uint8_t { kAuto, kCpu, kCuda };

// A linear model of the duration of a batch, including the copy to the host, measured at start-up.
struct DeviceSpeed {
  double latency_ns = 0;
  double ns_per_byte = 0;
  double ns_per_cpu_ns = 1;  // Relative to a plan's estimate for one core.
};

struct Accelerator {
  std::string name;
  std::string description = {};
  absl::StatusOr<std::unique_ptr<Device>> device;  // An error says why it is not used.
  DeviceSpeed speed = {};
};

// Opens and benchmarks the GPUs that `choice` selects. Fails only for kCuda without a usable GPU.
absl::StatusOr<std::vector<Accelerator>> OpenAccelerators(
    DeviceChoice choice, const std::function<absl::StatusOr<std::vector<FoundDevice>>()>& find = OpenCudaDevices,
    const std::function<Time()>& now = Clock::now);

// "cpu", then each accelerator: the device indices that the scheduler and the metrics share.
std::vector<std::string> GetDeviceNames(const std::vector<Accelerator>& accelerators);

}  // namespace variate::server
