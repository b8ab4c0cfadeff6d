#include "client/cpp/library/call.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/support/sync_stream.h>

#include <algorithm>
#include <climits>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/library/backend.h"

namespace variate {
namespace {

using ::grpc::internal::RpcMethod;
using ::std::chrono::milliseconds;

constexpr milliseconds kInitialBackoff(50);
constexpr milliseconds kMaxBackoff(1000);
constexpr double kBackoffJitter = 0.2;

// No stubs are generated, since they do not expose a reply's slices. Calls are made through
// the same entry points that stubs use.
RpcMethod DescribeMethod(Method method) {
  constexpr const char* kPaths[] = {"/variate.v1.SamplerService/Sample", "/variate.v1.SamplerService/SampleStream",
                                    "/variate.v1.SamplerService/SampleBatch",
                                    "/variate.v1.SamplerService/GetServerInfo"};
  return {kPaths[std::to_underlying(method)],
          method == Method::kSampleStream ? RpcMethod::SERVER_STREAMING : RpcMethod::NORMAL_RPC};
}

absl::StatusOr<grpc::ByteBuffer> SerializeRequest(const google::protobuf::MessageLite& request) {
  const size_t size = request.ByteSizeLong();
  if (size > INT_MAX) {
    return absl::InvalidArgumentError(absl::StrCat("request size = ", size, " bytes: must be less than 2 GiB"));
  }
  grpc::Slice slice(size);
  static_cast<void>(request.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin())));
  return grpc::ByteBuffer(&slice, 1);
}

// The delay that the server requests. A negative delay, or a malformed trailer, forbids a retry.
std::optional<milliseconds> GetPushback(const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto trailer = trailers.find("grpc-retry-pushback-ms");
  if (trailer == trailers.end()) return std::nullopt;
  int delay = 0;
  return milliseconds(absl::SimpleAtoi({trailer->second.data(), trailer->second.size()}, &delay) ? delay : -1);
}

// The jitter desynchronises clients that failed at the same time.
milliseconds ComputeBackoff(int failure_count) {
  const milliseconds nominal = std::min(kInitialBackoff * (1 << std::min(failure_count, 16)), kMaxBackoff);
  std::random_device entropy;
  return std::chrono::ceil<milliseconds>(
      nominal * std::uniform_real_distribution(1 - kBackoffJitter, 1 + kBackoffJitter)(entropy));
}

// Returns nullopt if the status is not retryable.
std::optional<milliseconds> GetRetryDelay(grpc::StatusCode code, const grpc::ClientContext& context,
                                          int failure_count) {
  const std::optional<milliseconds> pushback = GetPushback(context);
  if (pushback && pushback->count() < 0) return std::nullopt;
  switch (code) {
    case grpc::RESOURCE_EXHAUSTED:
      return pushback.transform([&](milliseconds delay) { return std::max(delay, ComputeBackoff(failure_count)); });
    case grpc::UNAVAILABLE:
    // A proxy's reset of a stream is reported as one of the next three.
    case grpc::CANCELLED:
    case grpc::INTERNAL:
    case grpc::UNKNOWN:
      return ComputeBackoff(failure_count);
    default:
      return std::nullopt;
  }
}

// Returns early at the call's deadline or cancellation.
void SleepFor(milliseconds delay, const CallOptions& options) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto end = std::min(std::chrono::system_clock::now() + delay, options.deadline);
  std::condition_variable_any().wait_until(lock, options.stop, end, [] { return false; });
}

}  // namespace

struct Call::Attempt {
  Attempt(const Connection& connection, const CallOptions& options)
      : channel(connection.GetChannel()), on_stop(options.stop, [this] { context.TryCancel(); }) {
    context.set_deadline(options.deadline);
    const std::string& token = connection.options().token;
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  }

  std::shared_ptr<grpc::Channel> channel;
  grpc::ClientContext context;
  std::stop_callback<std::function<void()>> on_stop;
  std::unique_ptr<grpc::ClientReader<grpc::ByteBuffer>> stream;
};

Call::Call(std::shared_ptr<Connection> connection, CallOptions options)
    : connection_(std::move(connection)), options_(std::move(options)) {}

Call::~Call() {
  if (!attempt_ || !attempt_->stream) return;
  attempt_->context.TryCancel();
  FinishStream();
}

absl::StatusOr<grpc::ByteBuffer> Call::InvokeUnary(Method method, const google::protobuf::MessageLite& request) {
  const auto wire = SerializeRequest(request);
  if (!wire.ok()) return wire.status();
  for (;;) {
    attempt_ = std::make_unique<Attempt>(*connection_, options_);
    grpc::ByteBuffer reply;
    const grpc::Status result = grpc::internal::BlockingUnaryCall<grpc::ByteBuffer, grpc::ByteBuffer>(
        attempt_->channel.get(), DescribeMethod(method), &attempt_->context, *wire, &reply);
    if (result.ok()) {
      connection_->RecordReply();
      attempt_.reset();
      return reply;
    }
    if (absl::Status status = WaitBeforeRetry(result); !status.ok()) return status;
  }
}

absl::StatusOr<grpc::ByteBuffer> Call::ReadStream(const google::protobuf::MessageLite& request) {
  for (;;) {
    if (!attempt_) {
      const auto wire = SerializeRequest(request);
      if (!wire.ok()) return wire.status();
      attempt_ = std::make_unique<Attempt>(*connection_, options_);
      attempt_->stream.reset(grpc::internal::ClientReaderFactory<grpc::ByteBuffer>::Create(
          attempt_->channel.get(), DescribeMethod(Method::kSampleStream), &attempt_->context, *wire));
    }
    if (grpc::ByteBuffer reply; attempt_->stream->Read(&reply)) {
      connection_->RecordReply();
      RetainHighestSlice(reply);
      return reply;
    }
    grpc::Status result = attempt_->stream->Finish();
    if (result.ok()) result = {grpc::StatusCode::UNAVAILABLE, "the stream ended before its last element"};
    if (absl::Status status = WaitBeforeRetry(result); !status.ok()) return status;
  }
}

// gRPC allocates and frees about a megabyte of slices per reply. glibc returns the free top of its heap to the
// kernel, so each reply would fault its pages in again. One live slice at the top prevents that during the stream.
void Call::RetainHighestSlice(const grpc::ByteBuffer& reply) {
  std::vector<grpc::Slice> slices;
  if (!reply.Dump(&slices).ok()) return;
  for (grpc::Slice& slice : slices) {
    if (slice.size() <= sizeof slice) continue;  // It may store its bytes inline.
    if (highest_slice_.size() == 0 || std::less()(highest_slice_.begin(), slice.begin()))
      highest_slice_ = std::move(slice);
  }
}

void Call::FinishStream() {
  // Finish blocks until every reply has been read.
  for (grpc::ByteBuffer extra_reply; attempt_->stream->Read(&extra_reply);) attempt_->context.TryCancel();
  attempt_->stream->Finish();
  attempt_.reset();
}

absl::Status Call::WaitBeforeRetry(const grpc::Status& failure) {
  const std::unique_ptr<Attempt> attempt = std::move(attempt_);
  const auto add_address = [&](const absl::Status& status) {
    return absl::Status(status.code(), absl::StrCat("server ", connection_->address(), ": ", status.message()));
  };
  const absl::Status error(static_cast<absl::StatusCode>(failure.error_code()), failure.error_message());
  if (absl::IsInvalidArgument(error) || absl::IsResourceExhausted(error)) connection_->RecordReply();
  if (absl::IsInvalidArgument(error)) return error;
  if (absl::IsUnavailable(error)) connection_->ReplaceChannel(attempt->channel);
  if (absl::Status status = CheckDeadlineAndCancellation(options_); !status.ok()) return add_address(status);

  const std::optional<milliseconds> delay = GetRetryDelay(failure.error_code(), attempt->context, failure_count_);
  if (!delay) return add_address(error);
  const auto now = std::chrono::steady_clock::now();
  if (failure_count_++ == 0) first_failure_time_ = now;
  const auto elapsed = std::chrono::duration_cast<milliseconds>(now - first_failure_time_);
  if (elapsed + *delay > connection_->GetRetryTimeout()) return add_address(error);
  SleepFor(*delay, options_);
  return add_address(CheckDeadlineAndCancellation(options_));
}

}  // namespace variate
