#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "server/observability/clock.h"
#include "server/scheduling/resumable_task.h"
#include "variate/device.h"

namespace variate::server {

using Ranges = absl::InlinedVector<DeviceTask, 1>;

// The size of some ranges, and their estimated time on one core.
struct Cost {
  static constexpr double kRangeOverheadNs = 50;
  // A plan whose longest step exceeds this runs as a ResumableTask.
  static constexpr double kMaxUninterruptibleNs = 1e6;

  static Cost Of(const Plan& plan, int64_t count) {
    const double step_ns = plan.longest_step_nanoseconds();
    return {.elements = count,
            .bytes = count * SizeOf(plan.dtype()),
            .cpu_ns = kRangeOverheadNs + static_cast<double>(count) * plan.nanoseconds_per_element(),
            .step_ns = step_ns,
            .working_bytes = plan.working_bytes() + (step_ns > kMaxUninterruptibleNs ? ResumableTask::kStackBytes : 0)};
  }
  static Cost Of(std::span<const DeviceTask> ranges) {
    Cost total;
    for (const DeviceTask& range : ranges) total += Of(range.plan, range.count);
    return total;
  }
  Cost& operator+=(const Cost& other) {
    elements += other.elements;
    bytes += other.bytes;
    cpu_ns += other.cpu_ns;
    step_ns += other.step_ns;
    working_bytes = std::max(working_bytes, other.working_bytes);
    return *this;
  }

  double worst_case_ns() const { return std::max(cpu_ns, step_ns); }

  int64_t elements = 0;
  int64_t bytes = 0;
  double cpu_ns = 0;
  double step_ns = 0;         // The sum of the longest steps, which even a one-element range can incur.
  int64_t working_bytes = 0;  // Per thread.
};

struct JobResult {
  absl::Status status = absl::OkStatus();
  int device = 0;  // The index in GetDeviceNames of the device that finished the job.
  Duration queued = {};
  Duration computing = {};
};

// The elements of one call or of one block of a stream, or else a task.
struct Job {
  Ranges ranges = {};                      // Each is non-empty.
  ResumableTask::Function task = nullptr;  // Runs on the CPU. Mutually exclusive with `ranges`.
  Time deadline = Time::max();
  const std::atomic<bool>* cancelled = nullptr;
  bool streamed = false;
  int max_threads = std::numeric_limits<int>::max();  // The number for which working memory is reserved.
  // Called once, on any thread, after the last access to `ranges` or `task`.
  std::function<void(JobResult)> done = nullptr;
};

}  // namespace variate::server
