#include "server/scheduling/resumable_task.h"

#include <exception>
#include <new>

namespace variate::server {

absl::Status AllocationFailedError() { return absl::ResourceExhaustedError("memory allocation failed"); }

std::optional<absl::Status> ResumableTask::Resume(Duration time_slice) {
  std::unique_lock lock(mutex_);
  if (result_) return result_;
  slice_end_ = Clock::now() + time_slice;
  if (!thread_.joinable()) {
    try {
      thread_ = std::jthread([this] { RunFunction(); });
    } catch (const std::exception&) {
      return result_ = absl::ResourceExhaustedError("thread creation failed");
    }
  }
  running_ = true;
  running_changed_.notify_one();
  running_changed_.wait(lock, [this] { return !running_; });
  return result_;
}

absl::Status ResumableTask::Cancel() {
  if (!thread_.joinable()) return absl::CancelledError();
  cancelled_ = true;
  return *Resume({});
}

void ResumableTask::RunFunction() {
  absl::Status status;
  try {
    status = function_([this] { return PollStop(); });
  } catch (const std::bad_alloc&) {
    status = AllocationFailedError();
  }
  const std::scoped_lock lock(mutex_);
  result_ = std::move(status);
  running_ = false;
  running_changed_.notify_one();
}

bool ResumableTask::PollStop() {
  if (!cancelled_ && Clock::now() >= slice_end_) {
    std::unique_lock lock(mutex_);
    running_ = false;
    running_changed_.notify_one();
    running_changed_.wait(lock, [this] { return running_; });
  }
  return cancelled_;
}

}  // namespace variate::server
