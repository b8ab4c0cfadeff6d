#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>

#include "absl/status/status.h"
#include "server/observability/clock.h"
#include "server/observability/metrics.h"
#include "server/transport/call_executor.h"
#include "server/transport/call_memory.h"
#include "server/transport/event_loop.h"
#include "server/transport/handler.h"
#include "server/transport/request_parser.h"
#include "server/transport/resources.h"

namespace variate::server {

// The state machine of one gRPC call: authentication, reads, writes, timeouts and the final status. It is
// reference-counted, and used only on its event-loop thread.
class Call {
 public:
  // The retry hint that accompanies RESOURCE_EXHAUSTED.
  enum class Retry : uint8_t { kAfterDelay, kNever };

  // Requests the next incoming call from `service`.
  Call(EventLoop& loop, grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue);

  // For handlers.

  Resources& resources() const { return resources_; }
  CallMemory& memory() { return *memory_; }
  CallExecutor& executor() { return executor_; }
  CallLabels& labels() { return labels_; }
  bool has_large_request() const { return parser_.is_large(); }
  const std::atomic<bool>& ended() const { return ended_; }  // Thread-safe.
  bool writing() const { return writing_; }

  void Read();  // The first read is automatic.
  void Write(const grpc::ByteBuffer& reply);
  void WriteAndFinish(grpc::ByteBuffer&& reply);
  void Finish(const absl::Status& status, Retry retry = Retry::kAfterDelay);
  // Destroys the handler and the request in the blocking pool, for a request that holds many allocations.
  void EnableBlockingCleanup() { has_blocking_cleanup_ = true; }
  bool has_blocking_cleanup() const { return has_blocking_cleanup_; }

  // For the call's components.

  EventLoop& loop() const { return loop_; }
  Time GetDeadline() const;
  void Ref() { ++reference_count_; }
  void Unref();

  // Wraps every entry into the call, so that a failed allocation fails only this call.
  template <class Function>
  void RunGuarded(Function function) {
    try {
      function();
    } catch (const std::bad_alloc&) {
      resources_.metrics.RecordShed(ShedReason::kMemory);
      Finish(AllocationFailedError());
    }
  }

  // For the event loop.

  // The start of the pending read, if any.
  std::optional<Time> reading_since() const { return ended() ? std::nullopt : reading_since_; }
  void RejectUpload();
  void Tick(Time now, Duration write_timeout);
  void ResumeAfterWrite();
  void SendLastReply();

 private:
  // A completion-queue tag that invokes one of the callbacks below.
  class Operation final : public EventLoop::Event {
   public:
    Operation(Call& call, void (Call::*callback)(bool)) : call_(call), callback_(callback) {}
    // Returns the tag for an operation that is about to start.
    void* Start() {
      call_.Ref();
      return static_cast<Event*>(this);
    }
    void OnComplete(bool ok) override {
      call_.RunGuarded([&] { (call_.*callback_)(ok); });
      call_.Unref();
    }

   private:
    Call& call_;
    void (Call::*callback_)(bool);
  };

  void OnAccepted(bool ok);
  void OnRead(bool ok);
  void OnWritten(bool ok);
  void OnFinished(bool ok);
  void OnClosed(bool ok);

  // Checks the token again if the accepted tokens have changed since the previous check.
  absl::Status Authenticate();
  void CancelStalled(const char* reason);
  void StartBlockingCleanup();
  void SendStatus(const absl::Status& status);
  void MarkEnded(absl::StatusCode code);

  EventLoop& loop_;
  Resources& resources_;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  Operation accept_{*this, &Call::OnAccepted};
  Operation read_{*this, &Call::OnRead};
  Operation write_{*this, &Call::OnWritten};
  Operation finish_{*this, &Call::OnFinished};
  Operation close_{*this, &Call::OnClosed};
  int reference_count_ = 0;  // Pending operations, and work on other threads.
  EventLoop::CallPosition position_;

  const Route* route_ = nullptr;
  Time start_time_;
  CallLabels labels_;
  std::optional<uint64_t> token_version_;
  std::atomic<bool> ended_ = false;
  std::optional<absl::Status> status_after_write_;
  std::optional<absl::StatusCode> code_unless_cancelled_;

  std::optional<Time> reading_since_;
  std::optional<Time> sending_since_;
  grpc::ByteBuffer last_reply_;
  bool writing_ = false;
  bool has_blocking_cleanup_ = false;

  std::optional<CallMemory> memory_;  // Set once the route is known.
  CallExecutor executor_{*this, resources_.scheduler};
  RequestParser parser_{*this};
  std::unique_ptr<Handler> handler_;  // Destroyed first, since its plans point into the parser's arena.
};

}  // namespace variate::server
