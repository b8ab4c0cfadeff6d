#include "server/transport/call_executor.h"

#include <new>

#include "server/transport/call.h"

namespace variate::server {

// Here and in Schedule, the reference is added after the submission, which can throw. That is in time, since
// the result is handled on this thread.
void CallExecutor::RunBlocking(std::function<void()> work, std::function<void()> next) {
  call_.resources().blocking_pool.Submit([this, work = std::move(work), next = std::move(next)] mutable {
    JobResult result;
    try {
      if (!call_.ended()) work();
    } catch (const std::bad_alloc&) {
      result.status = AllocationFailedError();
    }
    work = nullptr;
    PostResult(std::move(result), {}, std::move(next));
  });
  call_.Ref();
}

void CallExecutor::RunResumable(ResumableTask::Function task, std::function<void()> next) {
  Schedule({.task = std::move(task)}, {}, std::move(next));
}

void CallExecutor::Schedule(Job&& job, const Cost& cost, std::function<void()> next) {
  job.deadline = call_.GetDeadline();
  job.cancelled = &call_.ended();
  job.done = [this, cost, next = std::move(next)](JobResult result) mutable {
    PostResult(std::move(result), cost, std::move(next));
  };
  const absl::Status status = scheduler_.Submit(std::move(job));
  status.ok() ? call_.Ref() : call_.Finish(status);
}

void CallExecutor::PostResult(JobResult result, const Cost& cost, std::function<void()> next) {
  call_.loop().Post([this, result = std::move(result), cost, next = std::move(next)] {
    call_.RunGuarded([&] {
      if (HandleResult(result, cost)) next();
    });
    call_.Unref();
  });
}

bool CallExecutor::HandleResult(const JobResult& result, const Cost& cost) {
  Metrics& metrics = call_.resources().metrics;
  if (!result.status.ok()) {
    if (absl::IsResourceExhausted(result.status)) metrics.RecordShed(ShedReason::kMemory);
    call_.Finish(result.status);
  } else if (cost.elements > 0) {
    call_.labels().device = result.device;
    metrics.RecordComputation(call_.labels(), result.queued, result.computing, cost.elements, cost.bytes);
  }
  return !call_.ended();
}

}  // namespace variate::server
