#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <list>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/scheduling/job.h"
#include "server/scheduling/resumable_task.h"

namespace variate::server {

// A job between submission and completion.
struct ActiveJob {
  bool has_work() const { return next_range < job.ranges.size() || !suspended_tasks.empty(); }

  // Keeps the first error and discards the unstarted ranges. Suspended tasks remain to be cancelled.
  void Abort(absl::Status status) {
    result.status.Update(std::move(status));
    next_range = job.ranges.size();
  }

  Job job;  // Its ranges shrink as pieces are split from them.
  Time submitted;
  bool small = false;
  double estimate_ns = 0;  // On its device.
  JobResult result = {};
  std::optional<Time> started = std::nullopt;
  size_t next_range = 0;
  // Resumed in FIFO order, since one piece can be waiting for a table that another is building.
  std::list<std::shared_ptr<ResumableTask>> suspended_tasks = {};
  int running_count = 0;  // Pieces and tasks in running time slices.
  bool queued = false;
};
using JobRef = std::shared_ptr<ActiveJob>;

// The work of one CPU worker iteration or one GPU launch: either pieces or one task.
struct TimeSlice {
  bool empty() const { return owners.empty(); }

  std::vector<DeviceTask> pieces;
  std::shared_ptr<ResumableTask> task;
  bool cancel_task = false;
  std::vector<JobRef> owners;  // Of each piece, or of the task.
  Cost cost;
};

// Selects a device's next time slice. Small jobs are batched in FIFO order, and large jobs run round-robin.
// The two classes alternate, so a small job waits for at most one time slice of a large one, and neither
// class can starve the other. Not thread-safe.
class JobQueue {
 public:
  struct TimeSliceLimits {
    double cpu_ns = 0;
    int pieces = std::numeric_limits<int>::max();
    int64_t bytes = std::numeric_limits<int64_t>::max();
    // An accelerator runs pieces in parallel, so both classes share its time slices. It runs no tasks.
    bool is_accelerator = false;
  };

  explicit JobQueue(TimeSliceLimits limits) : limits_(limits) {}

  size_t size() const { return small_.size() + large_.size(); }

  // Does nothing if the job is already queued, has no remaining work, or runs on max_threads threads.
  void EnqueueIfRunnable(const JobRef& job);
  void Remove(const JobRef& job);

  // Aborts the cancelled and expired jobs that it encounters, and appends them to `dropped`.
  TimeSlice TakeTimeSlice(Time now, std::vector<JobRef>& dropped);

  std::vector<JobRef> TakeAll();

 private:
  void TakeFrom(std::deque<JobRef>& queue, Time now, TimeSlice& slice, std::vector<JobRef>& dropped);
  bool TryAddWork(const JobRef& job, TimeSlice& slice) const;
  bool TryAddPiece(ActiveJob& job, TimeSlice& slice) const;

  TimeSliceLimits limits_;
  std::deque<JobRef> small_;
  std::deque<JobRef> large_;
  bool small_ran_last_ = false;
};

}  // namespace variate::server
