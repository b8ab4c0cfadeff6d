#include "server/scheduling/job_queue.h"

#include <algorithm>

namespace variate::server {
namespace {

// The estimated duration of a piece that runs as a task, which amortizes the creation of its thread.
constexpr double kTaskPieceNs = 4e6;

absl::Status CheckJobActive(const Job& job, Time now) {
  if (now >= job.deadline) return absl::DeadlineExceededError("the deadline expired before the work completed");
  if (job.cancelled && job.cancelled->load(std::memory_order_relaxed)) return absl::CancelledError();
  return absl::OkStatus();
}

// Removes up to `max_count` elements from the front of the job's next range.
DeviceTask SplitPiece(ActiveJob& job, int64_t max_count) {
  DeviceTask& range = job.job.ranges[job.next_range];
  DeviceTask piece = {range.plan, range.offset, std::min(range.count, max_count), range.out};
  range.offset += piece.count;
  range.count -= piece.count;
  range.out = static_cast<std::byte*>(range.out) + piece.count * SizeOf(range.plan.dtype());
  if (range.count == 0) ++job.next_range;
  return piece;
}

// Prefers a suspended task to a new one, so that a job never has more tasks than max_threads.
std::shared_ptr<ResumableTask> TakeTask(ActiveJob& job) {
  if (!job.suspended_tasks.empty()) {
    std::shared_ptr<ResumableTask> task = std::move(job.suspended_tasks.front());
    job.suspended_tasks.pop_front();
    return task;
  }
  const int64_t count = job.job.ranges[job.next_range].plan.GetSliceElementCount(kTaskPieceNs);
  return std::make_shared<ResumableTask>([piece = SplitPiece(job, count)](const StopCheck& stop) {
    return piece.plan.Fill(piece.offset, piece.count, piece.out, stop);
  });
}

bool RequiresTask(const ActiveJob& job) {
  return !job.suspended_tasks.empty() ||
         job.job.ranges[job.next_range].plan.longest_step_nanoseconds() > Cost::kMaxUninterruptibleNs;
}

}  // namespace

void JobQueue::EnqueueIfRunnable(const JobRef& job) {
  if (job->queued || !job->has_work()) return;
  if (!limits_.is_accelerator && job->running_count >= job->job.max_threads) return;
  job->queued = true;
  (job->small ? small_ : large_).push_back(job);
}

void JobQueue::Remove(const JobRef& job) {
  if (std::exchange(job->queued, false)) std::erase(job->small ? small_ : large_, job);
}

TimeSlice JobQueue::TakeTimeSlice(Time now, std::vector<JobRef>& dropped) {
  TimeSlice slice;
  const bool small_first = !small_.empty() && (large_.empty() || !small_ran_last_);
  small_ran_last_ = small_first;
  TakeFrom(small_first ? small_ : large_, now, slice, dropped);
  if (limits_.is_accelerator || slice.empty()) TakeFrom(small_first ? large_ : small_, now, slice, dropped);
  return slice;
}

void JobQueue::TakeFrom(std::deque<JobRef>& queue, Time now, TimeSlice& slice, std::vector<JobRef>& dropped) {
  for (size_t remaining = queue.size(); remaining > 0; --remaining) {
    const JobRef job = queue.front();
    if (absl::Status status = CheckJobActive(job->job, now); !status.ok() && job->result.status.ok()) {
      job->Abort(std::move(status));
      dropped.push_back(job);
    }
    if (job->has_work()) {
      if (!TryAddWork(job, slice)) return;  // The job stays at the front.
      while (job->has_work() && TryAddWork(job, slice)) {
      }
      if (!job->started) job->started = now;
    }
    queue.pop_front();
    job->queued = false;
    EnqueueIfRunnable(job);
  }
}

bool JobQueue::TryAddWork(const JobRef& job, TimeSlice& slice) const {
  if (slice.task) return false;
  if (!limits_.is_accelerator && RequiresTask(*job)) {
    if (!slice.empty()) return false;
    slice.task = TakeTask(*job);
    slice.cancel_task = !job->result.status.ok();
  } else if (!TryAddPiece(*job, slice)) {
    return false;
  }
  slice.owners.push_back(job);
  ++job->running_count;
  return true;
}

// A range is split only if it exceeds a whole time slice.
bool JobQueue::TryAddPiece(ActiveJob& job, TimeSlice& slice) const {
  const DeviceTask& range = job.job.ranges[job.next_range];
  int64_t count = range.count;
  Cost total = slice.cost;
  total += Cost::Of(range.plan, count);
  const double total_ns = limits_.is_accelerator ? total.cpu_ns : total.worst_case_ns();
  if (std::ssize(slice.pieces) == limits_.pieces || total_ns > limits_.cpu_ns || total.bytes > limits_.bytes) {
    if (!slice.empty()) return false;
    count =
        std::min({count, range.plan.GetSliceElementCount(limits_.cpu_ns), limits_.bytes / SizeOf(range.plan.dtype())});
    total = Cost::Of(range.plan, count);
  }
  slice.pieces.push_back(SplitPiece(job, count));
  slice.cost = total;
  return true;
}

std::vector<JobRef> JobQueue::TakeAll() {
  std::vector<JobRef> jobs(small_.begin(), small_.end());
  jobs.insert(jobs.end(), large_.begin(), large_.end());
  small_.clear();
  large_.clear();
  for (const JobRef& job : jobs) job->queued = false;
  return jobs;
}

}  // namespace variate::server
