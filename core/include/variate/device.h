#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "variate/plan.h"

namespace variate {

// A range of one plan's elements, and the host memory that receives it.
struct DeviceTask {
  Plan plan;
  int64_t offset = 0;
  int64_t count = 0;
  void* out = nullptr;
};

// An accelerator that gives the same bytes as Plan::Fill. Safe to use from many threads at once.
class Device {
 public:
  struct Capacity {
    int batches = 1;  // In flight at once.
    int tasks_per_batch = 1;
    int64_t bytes_per_batch = 0;  // Of output.
  };

  // Waits for the batches in flight.
  virtual ~Device() = default;

  virtual Capacity capacity() const = 0;
  virtual bool Supports(const Plan& plan) const = 0;

  // Starts one batch within capacity() and returns without waiting. `done` is called once, from
  // another thread, after the last write to any `out`. After an error the outputs are unspecified
  // and the device is of no further use.
  virtual void Submit(std::vector<DeviceTask> batch, std::function<void(absl::Status)> done) = 0;
};

struct FoundDevice {
  std::string name;  // Such as "cuda:0".
  std::string description;
  absl::StatusOr<std::unique_ptr<Device>> device;  // An error if it failed its known answers.
};

// Opens every visible GPU and compares its answers with the CPU's. The error says why there is
// none, as when the build has no CUDA or the machine has no driver.
absl::StatusOr<std::vector<FoundDevice>> OpenCudaDevices();

}  // namespace variate
