#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "server/admission/call_limits.h"
#include "server/observability/clock.h"
#include "variate/plan.h"

namespace variate::server {

absl::Status AllocationFailedError();

// Runs a function in time slices, suspending it inside its StopCheck. The function has its own thread for
// its stack, but runs only while a caller is blocked in Resume or Cancel, so it adds no parallelism.
// Successive calls may come from different threads; concurrent calls are not allowed.
class ResumableTask {
 public:
  using Function = std::function<absl::Status(const StopCheck&)>;

  // The resident memory to reserve for the thread.
  static constexpr int64_t kStackBytes = 512 * kKiB;

  explicit ResumableTask(Function function) : function_(std::move(function)) {}
  ~ResumableTask() { Cancel().IgnoreError(); }

  // Returns the function's result, or nullopt if it was suspended at its first poll after `time_slice`.
  // A failure to create the thread or to allocate memory gives RESOURCE_EXHAUSTED.
  std::optional<absl::Status> Resume(Duration time_slice);

  // Runs a suspended function to its end with a StopCheck that returns true. Never starts the function.
  absl::Status Cancel();

 private:
  void RunFunction();
  bool PollStop();

  const Function function_;
  std::mutex mutex_;
  std::condition_variable running_changed_;
  bool running_ = false;  // While true, the members below belong to the task's thread; otherwise to the caller.
  bool cancelled_ = false;
  Time slice_end_;
  std::optional<absl::Status> result_;
  std::jthread thread_;
};

}  // namespace variate::server
