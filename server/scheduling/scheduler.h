#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "server/observability/clock.h"
#include "server/observability/metrics.h"
#include "server/scheduling/accelerators.h"
#include "server/scheduling/job.h"
#include "server/scheduling/job_queue.h"

namespace variate::server {

// Routes each job to the device with the earliest estimated completion, and runs the devices' queues. Work
// starts as soon as a device is free, so only jobs that were already queued are batched. If an accelerator
// fails, it is retired and the CPU recomputes its pieces. Thread-safe.
class Scheduler {
 public:
  // The target durations of a time slice, which bound how long a small job waits behind a large one.
  static constexpr double kCpuTimeSliceNs = 200'000;
  static constexpr double kAcceleratorTimeSliceNs = 2'000'000;
  // Longer than kCpuTimeSliceNs, since resuming a task costs two context switches.
  static constexpr Duration kTaskTimeSlice = std::chrono::milliseconds(1);

  struct Options {
    int threads = 1;
    double tiny_ns = 20'000;           // Shorter work runs inline, which is cheaper than a thread handoff.
    bool prefer_accelerators = false;  // For every supported plan, regardless of cost.
    std::function<Time()> now = Clock::now;
  };

  struct DeviceState {
    std::string name;
    std::string description;
    absl::Status status;
  };

  // `metrics` must have been made with GetDeviceNames(accelerators).
  Scheduler(Options options, std::vector<Accelerator> accelerators, Metrics& metrics);
  // Every submitted job must be done.
  ~Scheduler();

  // Starts the threads that call RunTimeSlice.
  void Start();

  // Runs or launches one time slice. Returns false if the device's queue is empty or the device is saturated.
  bool RunTimeSlice(int device);

  // Whether work should bypass the queue through RunInline.
  bool IsTiny(const Cost& cost) const;
  JobResult RunInline(std::span<const DeviceTask> ranges);

  // Returns RESOURCE_EXHAUSTED, and never calls `done`, if the backlog would make the job miss its deadline.
  absl::Status Submit(Job job);

  int threads() const { return options_.threads; }
  std::vector<DeviceState> GetDeviceStates() const;

 private:
  static constexpr int kCpu = 0;

  // A device and its jobs.
  struct DeviceQueue {
    DeviceQueue(Accelerator accelerator, JobQueue::TimeSliceLimits limits, int max_running_slices,
                const DeviceMetrics& metrics);

    bool ready() const { return queue.size() > 0 && running_slice_count < max_running_slices; }

    DeviceState state;
    const DeviceSpeed speed;
    const int max_running_slices;
    const DeviceMetrics& metrics;
    JobQueue queue;
    std::condition_variable wake;
    int running_slice_count = 0;
    Time busy_since;
    int job_count = 0;  // Queued or running.
    double backlog_ns = 0;
    std::unique_ptr<Device> device;  // Null for the CPU, and for a device that failed at start-up.
  };

  void RunWorker(int device);
  void Launch(int device, TimeSlice slice);
  void FillPieces(TimeSlice slice, Time start);
  void ResumeTask(TimeSlice slice, Time start);
  static void InvokeCallbacks(const std::vector<JobRef>& finished);

  // These require mutex_.
  double EstimateExclusiveNs(int device, const Cost& cost) const;
  double EstimateCompletionNs(int device, const Cost& cost) const;
  int SelectDevice(const Job& job, const Cost& cost) const;
  void Assign(const JobRef& job, int device, const Cost& cost);
  void Unassign(const ActiveJob& job);
  void EndTimeSlice(int device, const TimeSlice& slice, Time now, std::vector<JobRef>& finished);
  void FailJob(const JobRef& job, absl::Status status);
  void FinishIfDone(const JobRef& job, Time now, std::vector<JobRef>& finished);
  void RetireDevice(int device, const absl::Status& cause, const TimeSlice& failed);
  void OnQueueChanged(int device);

  const Options options_;
  Metrics& metrics_;

  mutable std::mutex mutex_;
  std::deque<DeviceQueue> device_queues_;
  // The estimated and measured durations of recent CPU time slices, whose ratio corrects estimates for the host.
  double recent_estimate_ns_ = 100 * kCpuTimeSliceNs;
  double recent_actual_ns_ = 100 * kCpuTimeSliceNs;
  bool stopping_ = false;

  std::vector<std::thread> threads_;
};

}  // namespace variate::server
