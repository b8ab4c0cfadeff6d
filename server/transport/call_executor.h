#pragma once

#include <functional>
#include <utility>

#include "server/scheduling/job.h"
#include "server/scheduling/scheduler.h"
#include "server/transport/handler.h"

namespace variate::server {

// Runs a call's work on the appropriate thread, and then the continuation `next` on the call's event loop.
// If the work fails, it finishes the call instead. `next` is not invoked after the call has ended.
class CallExecutor {
 public:
  // The longest parsing, planning or encoding that runs on the event loop.
  static constexpr double kMaxInlineWorkNs = 250'000;

  CallExecutor(Call& call, Scheduler& scheduler) : call_(call), scheduler_(scheduler) {}

  // Runs `work` inline if it is short, and otherwise as RunBlocking does.
  template <class Work, class Next>
  void Run(double estimated_ns, Work work, Next next) {
    if (estimated_ns > kMaxInlineWorkNs) return RunBlocking(std::move(work), std::move(next));
    work();
    next();
  }

  // Runs `work` in the blocking pool.
  void RunBlocking(std::function<void()> work, std::function<void()> next);

  // Runs `task` in the scheduler's time slices.
  void RunResumable(ResumableTask::Function task, std::function<void()> next);

  // Fills the job's ranges.
  template <class Next>
  void Compute(Job&& job, Next next) {
    if (job.ranges.empty()) return next();
    const Cost cost = Cost::Of(job.ranges);
    if (!scheduler_.IsTiny(cost)) return Schedule(std::move(job), cost, std::move(next));
    if (HandleResult(scheduler_.RunInline(job.ranges), cost)) next();
  }

 private:
  void Schedule(Job&& job, const Cost& cost, std::function<void()> next);
  // Thread-safe. Releases one reference to the call.
  void PostResult(JobResult result, const Cost& cost, std::function<void()> next);
  // Returns whether the call continues.
  bool HandleResult(const JobResult& result, const Cost& cost);

  Call& call_;
  Scheduler& scheduler_;
};

}  // namespace variate::server
