#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>
#include <grpcpp/generic/async_generic_service.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "server/observability/clock.h"
#include "server/transport/resources.h"

namespace variate::server {

class Call;
struct Route;

// A transport thread: one completion queue, and the calls that arrived on it. A call's state is
// accessed only on this thread, so it needs no lock; other threads use Post.
class EventLoop {
 public:
  // The write timeout while other calls wait for memory.
  static constexpr Duration kWriteTimeoutUnderPressure = std::chrono::seconds(1);

  // A completion-queue tag.
  class Event {
   public:
    virtual void OnComplete(bool ok) = 0;

   protected:
    ~Event() = default;
  };

  using CallPosition = std::optional<std::list<Call*>::iterator>;

  EventLoop(Resources& resources, std::span<const Route> routes, grpc::AsyncGenericService& service,
            std::unique_ptr<grpc::ServerCompletionQueue> queue);
  ~EventLoop();

  // Thread-safe.
  void Start();
  void Stop();  // Waits for its calls. The gRPC server must have shut down.
  void Post(std::move_only_function<void()> task);
  int open_call_count() const { return open_call_count_.load(std::memory_order_relaxed); }

  // For calls, on the loop's thread.
  Resources& resources() const { return resources_; }
  Time now() const { return now_; }  // As of the current event.
  const Route* FindRoute(std::string_view path) const;
  CallPosition Register(Call* call);
  void Delete(Call* call, CallPosition position);
  // Resumes the call after the network has been polled and newer events are handled. Otherwise a stream to a
  // fast reader would keep the queue non-empty, and gRPC polls only when it is empty.
  void Defer(Call* call);
  // Sends the call's last reply once the requests that arrived with its own are handled. Handling a request and
  // sending a reply each exceed the instruction cache, so each is faster when repeated than when they alternate
  // (Larus and Parkes 2002, "Using cohort scheduling to enhance server performance").
  void QueueLastReply(Call* call);
  void RecordReadStart() { ++pending_read_count_; }
  void RecordReadEnd() { --pending_read_count_; }

 private:
  class TaskQueue final : public Event {
   public:
    void Add(std::move_only_function<void()> task, grpc::CompletionQueue& queue);
    void OnComplete(bool ok) override;

   private:
    std::mutex mutex_;
    std::vector<std::move_only_function<void()>> tasks_;
    grpc::Alarm alarm_;  // Set while there are tasks.
  };

  void Run();
  void RequestCall();
  void Tick();
  void LimitUploads();

  Resources& resources_;
  const std::span<const Route> routes_;
  grpc::AsyncGenericService& service_;
  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  TaskQueue task_queue_;

  Time now_;
  std::list<Call*> calls_;  // Accepted calls, oldest first.
  std::atomic<int> open_call_count_ = 0;
  int call_object_count_ = 0;  // Including those that are not yet accepted.
  std::deque<Call*> deferred_;
  Time deferred_since_;
  std::vector<Call*> replying_;
  Time replying_since_;
  int pending_read_count_ = 0;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace variate::server
