#include "server/scheduling/scheduler.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "server/observability/log.h"
#include "server/scheduling/thread_attributes.h"
#include "variate/engine.h"

namespace variate::server {
namespace {

// About what one core takes to send a byte. A sampler cheaper than this gains nothing from a GPU.
constexpr double kWireNsPerByte = 0.15;

// The remainder is a margin for later arrivals and for sending the reply.
constexpr double kUsableDeadlineFraction = 0.5;

absl::Status FillRange(const DeviceTask& range) {
  return range.plan.Fill(range.offset, range.count, range.out, nullptr);
}

}  // namespace

Scheduler::DeviceQueue::DeviceQueue(Accelerator accelerator, JobQueue::TimeSliceLimits limits, int max_running_slices,
                                    const DeviceMetrics& metrics)
    : state{std::move(accelerator.name), std::move(accelerator.description), accelerator.device.status()},
      speed(accelerator.speed),
      max_running_slices(max_running_slices),
      metrics(metrics),
      queue(limits),
      device(accelerator.device.ok() ? *std::move(accelerator.device) : nullptr) {
  metrics.up.Set(state.status.ok() ? 1 : 0);
}

Scheduler::Scheduler(Options options, std::vector<Accelerator> accelerators, Metrics& metrics)
    : options_(std::move(options)), metrics_(metrics) {
  const std::string description =
      absl::StrFormat("%s, %d thread%s", std::string(CpuTarget()), options_.threads, options_.threads == 1 ? "" : "s");
  device_queues_.emplace_back(Accelerator{"cpu", description, std::unique_ptr<Device>()},
                              JobQueue::TimeSliceLimits{.cpu_ns = kCpuTimeSliceNs}, options_.threads,
                              metrics.device(kCpu));
  for (Accelerator& accelerator : accelerators) {
    const Device::Capacity capacity = accelerator.device.ok() ? (*accelerator.device)->capacity() : Device::Capacity{};
    const JobQueue::TimeSliceLimits limits = {.cpu_ns = kAcceleratorTimeSliceNs / accelerator.speed.ns_per_cpu_ns,
                                              .pieces = capacity.tasks_per_batch,
                                              .bytes = capacity.bytes_per_batch,
                                              .is_accelerator = true};
    device_queues_.emplace_back(std::move(accelerator), limits, capacity.batches,
                                metrics.device(static_cast<int>(device_queues_.size())));
  }
}

Scheduler::~Scheduler() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  for (DeviceQueue& target : device_queues_) target.wake.notify_all();
  for (std::thread& thread : threads_) thread.join();
  for (DeviceQueue& target : device_queues_)
    target.device.reset();  // Waits for callbacks, which use the other members.
}

void Scheduler::Start() {
  for (int i = 0; i < options_.threads; ++i) threads_.emplace_back([this] { RunWorker(kCpu); });
  for (int device = kCpu + 1; device < std::ssize(device_queues_); ++device) {
    if (device_queues_[device].device) threads_.emplace_back([this, device] { RunWorker(device); });
  }
}

void Scheduler::RunWorker(int device) {
  SetThreadName(device == kCpu ? "compute" : "launch");
  RequestShortKernelTimeSlices();
  DeviceQueue& target = device_queues_[device];
  while (true) {
    // Without the yield, a transport thread on the same core would wait for the kernel's next tick.
    while (RunTimeSlice(device)) std::this_thread::yield();
    std::unique_lock lock(mutex_);
    target.wake.wait(lock, [&] { return stopping_ || target.ready(); });
    if (stopping_) return;
  }
}

bool Scheduler::IsTiny(const Cost& cost) const {
  return cost.cpu_ns <= options_.tiny_ns && cost.step_ns <= kCpuTimeSliceNs && !options_.prefer_accelerators;
}

JobResult Scheduler::RunInline(std::span<const DeviceTask> ranges) {
  metrics_.RecordInlineRun();
  const Time start = options_.now();
  absl::Status status;
  for (const DeviceTask& range : ranges) status.Update(FillRange(range));
  return {.status = std::move(status), .computing = options_.now() - start};
}

absl::Status Scheduler::Submit(Job job) {
  const Cost cost = Cost::Of(job.ranges);
  const Time now = options_.now();
  const bool is_task = job.task != nullptr;
  const bool small = !is_task && !job.streamed && cost.worst_case_ns() <= kCpuTimeSliceNs;
  const auto active = std::make_shared<ActiveJob>(std::move(job), now, small);
  if (is_task) active->suspended_tasks.push_back(std::make_shared<ResumableTask>(std::move(active->job.task)));

  std::unique_lock lock(mutex_);
  const int device = is_task ? kCpu : SelectDevice(active->job, cost);
  DeviceQueue& target = device_queues_[device];
  const double expected_ns = EstimateCompletionNs(device, cost);
  if (!is_task && !active->job.streamed && target.job_count >= target.max_running_slices &&
      expected_ns > kUsableDeadlineFraction * ToNanoseconds(active->job.deadline - now)) {
    metrics_.RecordShed(ShedReason::kOverload);
    return absl::ResourceExhaustedError(
        absl::StrFormat("deadline = %.3g s: the server is overloaded, and the estimated completion time is %.3g s",
                        ToSeconds(active->job.deadline - now), expected_ns * 1e-9));
  }
  Assign(active, device, cost);
  if (!is_task) target.metrics.routed.Increment();
  target.metrics.queue_depth.Set(static_cast<double>(target.queue.size()));
  lock.unlock();
  target.wake.notify_one();
  return absl::OkStatus();
}

// The duration on an idle device, excluding its latency.
double Scheduler::EstimateExclusiveNs(int device, const Cost& cost) const {
  const DeviceSpeed& speed = device_queues_[device].speed;
  return cost.cpu_ns * speed.ns_per_cpu_ns + static_cast<double>(cost.bytes) * speed.ns_per_byte;
}

double Scheduler::EstimateCompletionNs(int device, const Cost& cost) const {
  const DeviceQueue& target = device_queues_[device];
  const double exclusive_ns = EstimateExclusiveNs(device, cost);
  // Under round-robin, each other job adds at most the duration of this one.
  const double shared_ns = exclusive_ns + std::min(target.backlog_ns, exclusive_ns * target.job_count);
  if (device != kCpu) return target.speed.latency_ns + shared_ns;
  const double unsplit_ns = std::min(exclusive_ns, kCpuTimeSliceNs);
  return std::max(shared_ns / target.max_running_slices, unsplit_ns) * recent_actual_ns_ / recent_estimate_ns_;
}

int Scheduler::SelectDevice(const Job& job, const Cost& cost) const {
  const bool cheaper_than_wire = cost.cpu_ns < kWireNsPerByte * static_cast<double>(cost.bytes);
  if (cheaper_than_wire && !options_.prefer_accelerators) return kCpu;
  int best = kCpu;
  for (int device = kCpu + 1; device < std::ssize(device_queues_); ++device) {
    const DeviceQueue& target = device_queues_[device];
    if (!target.state.status.ok()) continue;
    const bool better = (best == kCpu && options_.prefer_accelerators) ||
                        EstimateCompletionNs(device, cost) < EstimateCompletionNs(best, cost);
    const auto supported = [&](const DeviceTask& range) { return target.device->Supports(range.plan); };
    if (better && std::ranges::all_of(job.ranges, supported)) best = device;
  }
  return best;
}

void Scheduler::Assign(const JobRef& job, int device, const Cost& cost) {
  DeviceQueue& target = device_queues_[device];
  job->result.device = device;
  job->estimate_ns = EstimateExclusiveNs(device, cost);
  ++target.job_count;
  target.backlog_ns += job->estimate_ns;
  target.queue.EnqueueIfRunnable(job);
}

void Scheduler::Unassign(const ActiveJob& job) {
  DeviceQueue& target = device_queues_[job.result.device];
  target.backlog_ns = --target.job_count == 0 ? 0 : target.backlog_ns - job.estimate_ns;
}

void Scheduler::OnQueueChanged(int device) {
  DeviceQueue& target = device_queues_[device];
  target.metrics.queue_depth.Set(static_cast<double>(target.queue.size()));
  if (target.ready()) target.wake.notify_one();
}

bool Scheduler::RunTimeSlice(int device) {
  DeviceQueue& target = device_queues_[device];
  std::vector<JobRef> dropped;
  std::vector<JobRef> finished;

  std::unique_lock lock(mutex_);
  if (!target.ready()) return false;
  const Time now = options_.now();
  TimeSlice slice = target.queue.TakeTimeSlice(now, dropped);
  for (const JobRef& job : dropped) {
    metrics_.RecordShed(absl::IsCancelled(job->result.status) ? ShedReason::kCancelled : ShedReason::kExpired);
    FinishIfDone(job, now, finished);
  }
  if (!slice.empty() && target.running_slice_count++ == 0) target.busy_since = now;
  OnQueueChanged(device);
  lock.unlock();

  InvokeCallbacks(finished);
  if (slice.empty()) return true;
  if (slice.task) {
    ResumeTask(std::move(slice), now);
    return true;
  }
  target.metrics.batch_size.Observe(static_cast<double>(slice.pieces.size()));
  if (device == kCpu) {
    FillPieces(std::move(slice), now);
  } else {
    Launch(device, std::move(slice));
  }
  return true;
}

void Scheduler::FillPieces(TimeSlice slice, Time start) {
  std::vector<std::pair<JobRef, absl::Status>> failures;
  for (size_t i = 0; i < slice.pieces.size(); ++i) {
    if (absl::Status status = FillRange(slice.pieces[i]); !status.ok()) failures.emplace_back(slice.owners[i], status);
  }
  slice.pieces.clear();  // A plan borrows its call's request, so it must be destroyed before the callback.
  const Time now = options_.now();
  device_queues_[kCpu].metrics.busy_seconds.Increment(ToSeconds(now - start));

  std::vector<JobRef> finished;
  {
    const std::scoped_lock lock(mutex_);
    constexpr double kDecay = 0.99;
    recent_estimate_ns_ = kDecay * recent_estimate_ns_ + slice.cost.cpu_ns;
    recent_actual_ns_ = kDecay * recent_actual_ns_ + ToNanoseconds(now - start);
    for (auto& [job, status] : failures) FailJob(job, std::move(status));
    EndTimeSlice(kCpu, slice, now, finished);
  }
  InvokeCallbacks(finished);
}

void Scheduler::ResumeTask(TimeSlice slice, Time start) {
  const std::optional<absl::Status> result =
      slice.cancel_task ? slice.task->Cancel() : slice.task->Resume(kTaskTimeSlice);
  if (result) slice.task.reset();
  const Time now = options_.now();
  device_queues_[kCpu].metrics.busy_seconds.Increment(ToSeconds(now - start));

  std::vector<JobRef> finished;
  {
    const std::scoped_lock lock(mutex_);
    const JobRef& job = slice.owners.front();
    if (!result) job->suspended_tasks.push_back(std::move(slice.task));
    if (result && !result->ok()) FailJob(job, *result);
    EndTimeSlice(kCpu, slice, now, finished);
  }
  InvokeCallbacks(finished);
}

void Scheduler::Launch(int device, TimeSlice slice) {
  std::vector<DeviceTask> batch = slice.pieces;
  auto done = [this, device, slice = std::move(slice)](const absl::Status& status) {
    std::vector<JobRef> finished;
    {
      const std::scoped_lock lock(mutex_);
      DeviceQueue& target = device_queues_[device];
      const Time now = options_.now();
      target.metrics.busy_seconds.Increment(ToSeconds(now - std::exchange(target.busy_since, now)));
      if (!status.ok()) RetireDevice(device, status, slice);
      EndTimeSlice(device, slice, now, finished);
      OnQueueChanged(kCpu);
    }
    InvokeCallbacks(finished);
  };
  device_queues_[device].device->Submit(std::move(batch), std::move(done));
}

void Scheduler::RetireDevice(int device, const absl::Status& cause, const TimeSlice& failed) {
  DeviceQueue& target = device_queues_[device];
  if (target.state.status.ok()) {
    target.state.status = cause;
    target.metrics.up.Set(0);
    Log(LogLevel::kError, "device_retired", {{"device", target.state.name}, {"cause", std::string(cause.message())}});
  }
  std::vector<JobRef> reassigned = target.queue.TakeAll();
  for (size_t i = 0; i < failed.pieces.size(); ++i) {
    const JobRef& job = failed.owners[i];
    if (!job->result.status.ok()) continue;
    job->job.ranges.push_back(failed.pieces[i]);
    reassigned.push_back(job);
  }
  for (const JobRef& job : reassigned) {
    if (job->result.device == kCpu) continue;
    Unassign(*job);
    Assign(job, kCpu, Cost::Of(std::span(job->job.ranges).subspan(job->next_range)));
    target.metrics.fallbacks.Increment();
  }
}

void Scheduler::EndTimeSlice(int device, const TimeSlice& slice, Time now, std::vector<JobRef>& finished) {
  --device_queues_[device].running_slice_count;
  for (const JobRef& job : slice.owners) {
    --job->running_count;
    device_queues_[job->result.device].queue.EnqueueIfRunnable(job);
    FinishIfDone(job, now, finished);
  }
  if (device != kCpu) OnQueueChanged(device);  // A CPU worker polls its queue after each time slice.
}

void Scheduler::FailJob(const JobRef& job, absl::Status status) {
  job->Abort(std::move(status));
  device_queues_[job->result.device].queue.Remove(job);
  OnQueueChanged(job->result.device);
}

void Scheduler::FinishIfDone(const JobRef& job, Time now, std::vector<JobRef>& finished) {
  if (job->has_work() || job->running_count > 0) return;
  Unassign(*job);
  const Time started = job->started.value_or(now);
  job->result.queued = started - job->submitted;
  job->result.computing = now - started;
  finished.push_back(job);
}

void Scheduler::InvokeCallbacks(const std::vector<JobRef>& finished) {
  for (const JobRef& job : finished) {
    job->job.ranges.clear();
    job->job.done(std::move(job->result));
  }
}

std::vector<Scheduler::DeviceState> Scheduler::GetDeviceStates() const {
  const std::scoped_lock lock(mutex_);
  std::vector<DeviceState> devices;
  for (const DeviceQueue& target : device_queues_) devices.push_back(target.state);
  return devices;
}

}  // namespace variate::server
