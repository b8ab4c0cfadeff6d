#include "server/transport/call.h"

#include <grpc/grpc.h>

#include <chrono>
#include <string>
#include <utility>

#include "server/observability/log.h"
#include "server/transport/status.h"

namespace variate::server {
namespace {

using namespace std::chrono_literals;

// The memory that gRPC and the server use for any call, including one small reply.
constexpr int64_t kBytesPerCall = 24 * kKiB + BufferPool::kMaxUnbudgetedBytes;

// From 100 to 300 ms: the jitter desynchronizes the retries of rejected calls.
std::string GetRetryDelayMs() { return std::to_string(100 + Clock::now().time_since_epoch() / 1us % 201); }

}  // namespace

Call::Call(EventLoop& loop, grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue)
    : loop_(loop), resources_(loop.resources()) {
  context_.AsyncNotifyWhenDone(close_.Start());
  service.RequestCall(&context_, &stream_, &queue, &queue, accept_.Start());
}

void Call::Unref() {
  if (--reference_count_ > 0) return;
  if (std::exchange(has_blocking_cleanup_, false)) RunGuarded([this] { StartBlockingCleanup(); });
  if (reference_count_ == 0) loop_.Delete(this, position_);
}

// The call has ended, so the event loop no longer uses the handler.
void Call::StartBlockingCleanup() {
  resources_.blocking_pool.Submit([this] {
    handler_.reset();
    parser_.FreeRequest();
    loop_.Post([this] { Unref(); });
  });
  Ref();
}

Time Call::GetDeadline() const {
  const auto timeout = context_.deadline() - std::chrono::system_clock::now();
  return timeout > std::chrono::years(1) ? Time::max() : Clock::now() + timeout;
}

void Call::OnAccepted(bool ok) {
  if (!ok) {
    --reference_count_;  // gRPC never completes close_ for a call that was not accepted.
    return;
  }
  position_ = loop_.Register(this);
  start_time_ = loop_.now();
  route_ = loop_.FindRoute(context_.method());
  if (!route_) return Finish(absl::UnimplementedError("this port has no such method"));
  if (route_->method) {
    labels_.method = *route_->method;
    resources_.metrics.RecordCallStart(labels_.method);
  }
  if (absl::Status status = Authenticate(); !status.ok()) return Finish(status);

  if (!memory_.emplace(*this, *route_).ReserveOrReject(kBytesPerCall)) return;
  handler_ = route_->make_handler(*this);
  Read();
}

absl::Status Call::Authenticate() {
  const TokenStore* const tokens = resources_.tokens;
  if (!tokens || route_->is_health || token_version_ == tokens->version()) return absl::OkStatus();
  token_version_ = tokens->version();
  const auto header = context_.client_metadata().find("authorization");
  if (header == context_.client_metadata().end()) {
    return absl::UnauthenticatedError("this server requires a token, in the header 'authorization: Bearer TOKEN'");
  }
  if (tokens->IsAuthorized({header->second.data(), header->second.size()})) return absl::OkStatus();
  return absl::UnauthenticatedError("the authorization header contains no valid bearer token");
}

void Call::Read() {
  reading_since_ = loop_.now();
  loop_.RecordReadStart();
  stream_.Read(parser_.buffer(), read_.Start());
}

void Call::OnRead(bool ok) {
  reading_since_.reset();
  loop_.RecordReadEnd();
  if (ended()) return;
  if (ok) return parser_.Parse(route_->request_type, *handler_);
  // Either the client half-closed or the call was cancelled. Only OnClosed can distinguish them.
  const absl::Status status =
      route_->is_client_streaming ? absl::OkStatus() : absl::InvalidArgumentError("the call contains no request");
  code_unless_cancelled_ = status.code();
  ended_ = true;
  SendStatus(status);
}

void Call::RejectUpload() {
  resources_.metrics.RecordShed(ShedReason::kUpload);
  memory_->SignalPressure();
  Finish(
      absl::ResourceExhaustedError("concurrent uploads exceed the server's memory (--memory_budget_mb); retry later"));
}

void Call::Tick(Time now, Duration write_timeout) {
  if (sending_since_ && now - *sending_since_ > write_timeout)
    return CancelStalled("the client stopped reading replies");
  if (ended()) return;
  if (reading_since_ && now - *reading_since_ > resources_.options.stall_timeout) {
    return CancelStalled("the request did not arrive within --stall_timeout_s");
  }
  RunGuarded([this] {
    if (absl::Status status = Authenticate(); !status.ok()) return Finish(status);
    memory_->waiting() ? memory_->RetryPendingAttempt() : handler_->OnTick();
  });
}

// An ordinary status would queue behind the stalled reply. The client receives UNAVAILABLE, so that it resumes
// a stream, but the call is recorded as CANCELLED: the client caused it, and UNAVAILABLE is a server failure.
void Call::CancelStalled(const char* reason) {
  resources_.metrics.RecordShed(ShedReason::kStalled);
  sending_since_.reset();
  if (!ended()) MarkEnded(absl::StatusCode::kCancelled);
  grpc_call_cancel_with_status(context_.c_call(), GRPC_STATUS_UNAVAILABLE, reason, nullptr);
}

void Call::Write(const grpc::ByteBuffer& reply) {
  writing_ = true;
  sending_since_ = loop_.now();
  stream_.Write(reply, write_.Start());
}

void Call::OnWritten(bool ok) {
  sending_since_.reset();
  if (!ok) return;  // The call was cancelled, and OnClosed follows.
  loop_.Defer(this);
  Ref();
}

void Call::ResumeAfterWrite() {
  writing_ = false;
  RunGuarded([this] {
    if (status_after_write_) SendStatus(*status_after_write_);
    if (!ended()) handler_->OnWritten();
  });
  Unref();
}

void Call::WriteAndFinish(grpc::ByteBuffer&& reply) {
  loop_.QueueLastReply(this);
  Ref();
  last_reply_.Swap(&reply);
  ended_.store(true, std::memory_order_relaxed);
}

void Call::SendLastReply() {
  RunGuarded([this] {
    MarkEnded(absl::StatusCode::kOk);
    sending_since_ = loop_.now();
    stream_.WriteAndFinish(last_reply_, {}, grpc::Status::OK, finish_.Start());
  });
  last_reply_.Clear();
  Unref();
}

void Call::Finish(const absl::Status& status, Retry retry) {
  if (ended()) return;
  if (absl::IsResourceExhausted(status)) {
    context_.AddTrailingMetadata("grpc-retry-pushback-ms", retry == Retry::kNever ? "-1" : GetRetryDelayMs());
  }
  MarkEnded(status.code());
  SendStatus(status);
}

void Call::SendStatus(const absl::Status& status) {
  if (writing_) {
    status_after_write_ = status;
    return;
  }
  sending_since_ = loop_.now();
  const grpc::Status grpc_status(static_cast<grpc::StatusCode>(status.code()), GetTruncatedMessage(status));
  stream_.Finish(grpc_status, finish_.Start());
}

void Call::OnFinished(bool /*ok*/) { sending_since_.reset(); }

void Call::OnClosed(bool /*ok*/) {
  if (ended() && !code_unless_cancelled_) return;
  if (code_unless_cancelled_ && !context_.IsCancelled()) return MarkEnded(*code_unless_cancelled_);
  // The client's timer started first, so it expires slightly before the server's deadline.
  const bool expired = GetDeadline() < loop_.now() + 10ms;
  MarkEnded(expired ? absl::StatusCode::kDeadlineExceeded : absl::StatusCode::kCancelled);
}

void Call::MarkEnded(absl::StatusCode code) {
  ended_.store(true, std::memory_order_relaxed);
  if (route_ && route_->method) resources_.metrics.RecordCallEnd(labels_, code, Clock::now() - start_time_);
  // The status message is not logged, since it can quote the request.
  if (code != absl::StatusCode::kOk && ShouldLog(LogLevel::kDebug)) {
    Log(LogLevel::kDebug, "call_failed",
        {{"method", std::string(route_ ? route_->path : "unknown")},
         {"code", absl::StatusCodeToString(code)},
         {"peer", context_.peer()}});
  }
}

}  // namespace variate::server
