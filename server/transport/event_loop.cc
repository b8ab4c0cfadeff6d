#include "server/transport/event_loop.h"

#include <grpc/support/time.h>

#include <algorithm>
#include <utility>

#include "server/admission/call_limits.h"
#include "server/observability/process_memory.h"
#include "server/scheduling/thread_attributes.h"
#include "server/transport/call.h"

namespace variate::server {
namespace {

using namespace std::chrono_literals;

constexpr int kPendingAcceptCount = 128;
constexpr Duration kTickInterval = 10ms;
// A request that takes longer than this to arrive is likely to be large.
constexpr Duration kMinUploadAge = 30ms;
// The maximum time for which other events delay the queued replies, or the next deferred call.
constexpr Duration kMaxDeferral = 500us;
// More than a connection can deliver before its upload is noticed.
constexpr int64_t kMinAddressSpaceBytes = 64 * kMiB;

gpr_timespec MakeGrpcDeadline(Duration delay) {
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_micros(delay / 1us, GPR_TIMESPAN));
}

}  // namespace

void EventLoop::TaskQueue::Add(std::move_only_function<void()> task, grpc::CompletionQueue& queue) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  if (tasks_.size() == 1) alarm_.Set(&queue, gpr_time_0(GPR_CLOCK_MONOTONIC), static_cast<Event*>(this));
}

void EventLoop::TaskQueue::OnComplete(bool /*ok*/) {
  std::vector<std::move_only_function<void()>> tasks;
  {
    const std::scoped_lock lock(mutex_);
    tasks.swap(tasks_);
  }
  for (auto& task : tasks) task();
}

EventLoop::EventLoop(Resources& resources, std::span<const Route> routes, grpc::AsyncGenericService& service,
                     std::unique_ptr<grpc::ServerCompletionQueue> queue)
    : resources_(resources), routes_(routes), service_(service), queue_(std::move(queue)) {}

EventLoop::~EventLoop() {
  queue_->Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue_->Next(&tag, &ok);) {
  }
}

void EventLoop::Start() {
  thread_ = std::thread([this] { Run(); });
}

void EventLoop::Stop() {
  if (!thread_.joinable()) return;
  Post([this] { stopping_ = true; });
  thread_.join();
}

void EventLoop::Post(std::move_only_function<void()> task) { task_queue_.Add(std::move(task), *queue_); }

void EventLoop::Run() {
  SetThreadName("transport");
  RequestShortKernelTimeSlices();
  for (int i = 0; i < kPendingAcceptCount; ++i) RequestCall();

  const gpr_timespec immediately = gpr_time_0(GPR_CLOCK_MONOTONIC);
  const gpr_timespec never = gpr_inf_future(GPR_CLOCK_MONOTONIC);
  Time next_tick = Clock::now();
  gpr_timespec grpc_next_tick = immediately;
  while (!stopping_ || call_object_count_ > 0) {
    const gpr_timespec& next_wake = calls_.empty() ? never : grpc_next_tick;
    void* tag = nullptr;
    bool ok = false;
    const bool has_work = !deferred_.empty() || !replying_.empty();
    const bool idle =
        queue_->AsyncNext(&tag, &ok, has_work ? immediately : next_wake) != grpc::CompletionQueue::GOT_EVENT;
    now_ = Clock::now();
    if (!idle) static_cast<Event*>(tag)->OnComplete(ok);

    // Without a pending read, no request can follow immediately, so a single client's reply waits for no poll.
    if (!replying_.empty() && (idle || pending_read_count_ == 0 || now_ - replying_since_ > kMaxDeferral)) {
      for (Call* call : replying_) call->SendLastReply();
      replying_.clear();
    }
    if (!deferred_.empty() && (idle || now_ - deferred_since_ > kMaxDeferral)) {
      Call* const call = deferred_.front();
      deferred_.pop_front();
      call->ResumeAfterWrite();
      deferred_since_ = Clock::now();
    }
    if (now_ >= next_tick) {
      Tick();
      next_tick = now_ + kTickInterval;
      grpc_next_tick = MakeGrpcDeadline(kTickInterval);
    }
  }
}

void EventLoop::RequestCall() {
  ++call_object_count_;
  new Call(*this, service_, *queue_);  // Owned by its pending operations, the last of which calls Delete.
}

const Route* EventLoop::FindRoute(std::string_view path) const {
  const auto route = std::ranges::find(routes_, path, &Route::path);
  return route == routes_.end() ? nullptr : &*route;
}

EventLoop::CallPosition EventLoop::Register(Call* call) {
  if (!stopping_) RequestCall();
  const auto position = calls_.insert(calls_.end(), call);
  open_call_count_.store(static_cast<int>(calls_.size()), std::memory_order_relaxed);
  return position;
}

void EventLoop::Delete(Call* call, CallPosition position) {
  if (position) calls_.erase(*position);
  open_call_count_.store(static_cast<int>(calls_.size()), std::memory_order_relaxed);
  --call_object_count_;
  delete call;
}

void EventLoop::Defer(Call* call) {
  if (deferred_.empty()) deferred_since_ = now_;
  deferred_.push_back(call);
}

void EventLoop::QueueLastReply(Call* call) {
  if (replying_.empty()) replying_since_ = now_;
  replying_.push_back(call);
}

void EventLoop::Tick() {
  Duration write_timeout = resources_.options.stall_timeout;
  if (resources_.last_memory_pressure.load(std::memory_order_relaxed) > now_ - 10 * kTickInterval) {
    write_timeout = std::min(write_timeout, kWriteTimeoutUnderPressure);
  }
  for (Call* call : calls_) call->Tick(now_, write_timeout);
  LimitUploads();
}

// gRPC buffers a whole request before it reports the length, so no reservation covers one that is still
// arriving: only the process's size reflects it. The newest are rejected, so that the oldest complete.
void EventLoop::LimitUploads() {
  std::vector<Call*> uploads;
  for (Call* call : calls_) {
    if (const auto since = call->reading_since(); since && now_ - *since > kMinUploadAge) uploads.push_back(call);
  }
  if (uploads.empty()) return;
  // gRPC aborts the process if one of its own allocations fails.
  const bool reject_all = GetAvailableAddressSpaceBytes() < kMinAddressSpaceBytes;
  const int64_t allowance = uploads.size() == 1 ? kMaxRequestBytes : 0;
  if (!reject_all && !IsResidentSizeAbove(resources_.max_resident_bytes + allowance)) return;
  for (Call* call : std::span(uploads).subspan(reject_all ? 0 : uploads.size() / 2)) call->RejectUpload();
}

}  // namespace variate::server
