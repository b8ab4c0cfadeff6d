// The back end that calls a server: it selects the method, splits batches and resumes streams.

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/library/backend.h"
#include "client/cpp/library/call.h"
#include "client/cpp/library/replies.h"
#include "proto/convert.h"
#include "variate/catalogue.h"
#include "variate/limits.h"

namespace variate {
namespace {

constexpr double kMaxReplyBytes = 4 << 20;
constexpr double kReplyOverheadBytes = 1 << 10;  // Bounds a reply's shape, algorithm and framing.
constexpr int kMaxBatchRequests = 4096;
constexpr size_t kMaxBatchRequestBytes = 4 << 20;
constexpr int64_t kChunkBytes = 1 << 20;

// A request whose seed and dtype are fixed, so that every attempt returns the same bytes.
struct Request {
  Spec spec;
  v1::SampleRequest message = {};
};

absl::StatusOr<Request> PrepareRequest(Spec spec) {
  const auto distribution = FindDistribution(spec.distribution);
  if (!distribution.ok()) return distribution.status();
  spec.distribution = (*distribution)->name;
  if (!spec.dtype) spec.dtype = (*distribution)->default_dtype();
  if (!spec.seed) spec.seed = RandomSeed(spec.algorithm);
  Request request{std::move(spec)};
  if (absl::Status status = ToMessage(request.spec, request.message); !status.ok()) return status;
  request.message.set_encoding(v1::ENCODING_RAW);
  return request;
}

// An upper bound on the reply's size. For an invalid window the value is irrelevant: every method rejects it.
double EstimateReplyBytes(const Request& request) {
  const Spec& spec = request.spec;
  double bytes = SizeOf(spec.dtype.value_or(DType{}));
  for (size_t axis = 0; axis < spec.shape.size(); ++axis) {
    const Slice slice = axis < spec.window.size() ? spec.window[axis] : Slice();
    const Integer step = std::max<int64_t>(slice.step, 1);
    const Integer size = slice.size ? *slice.size : (Integer(spec.shape[axis]) - slice.start + step - 1) / step;
    if (size <= 0) bytes = 0;
    bytes *= static_cast<double>(size);
  }
  return bytes + kReplyOverheadBytes + static_cast<double>(request.message.seed().ByteSizeLong());
}

// Only the server can determine that a small result exceeds max_call_seconds.
bool RequiresStreaming(const absl::Status& status) {
  return absl::IsInvalidArgument(status) && absl::StrContains(status.message(), "SampleStream");
}

absl::Status MakeInvalidReplyError(const char* problem) {
  return absl::InternalError(absl::StrCat("the server's reply ", problem));
}

// The elements of one reply, or of a stream's.
class RemoteReader : public Reader {
 public:
  static Client::Opened FromReply(Spec spec, absl::StatusOr<Reply> reply) {
    if (!reply.ok()) return reply.status();
    auto reader = std::make_unique<RemoteReader>(std::move(spec));
    if (absl::Status status = reader->AcceptReply(*std::move(reply)); !status.ok()) return status;
    if (reader->received_ != reader->size_) return MakeInvalidReplyError("has fewer elements than its shape");
    return reader;
  }

  static Client::Opened FromStream(Request request, std::unique_ptr<Call> call) {
    auto reader = std::make_unique<RemoteReader>(std::move(request.spec));
    *reader->stream_request_.mutable_request() = std::move(request.message);
    reader->stream_ = std::move(call);
    if (absl::Status status = reader->ReceiveReply(); !status.ok()) return status;
    reader->stream_request_.mutable_request()->set_algorithm(reader->spec_.algorithm);
    return reader;
  }

  explicit RemoteReader(Spec spec) : spec_(std::move(spec)) {}

  const Spec& spec() const override { return spec_; }
  const Shape& shape() const override { return shape_; }
  int64_t size() const override { return size_; }

 private:
  int64_t chunk_elements() const override { return kChunkBytes / SizeOf(dtype()); }

  absl::Status Produce(int64_t, int64_t count, std::byte* out) override {
    for (size_t remaining_bytes = count * SizeOf(dtype()); remaining_bytes > 0;) {
      if (unread_.empty()) {
        if (absl::Status status = ReceiveReply(); !status.ok()) return status;
        continue;
      }
      const absl::string_view fragment = unread_.chunk_begin()->substr(0, remaining_bytes);
      std::memcpy(out, fragment.data(), fragment.size());
      out += fragment.size();
      remaining_bytes -= fragment.size();
      unread_.RemovePrefix(fragment.size());
    }
    return absl::OkStatus();
  }

  absl::Status ReceiveReply() {
    stream_request_.set_offset(received_);
    auto wire = stream_->ReadStream(stream_request_);
    if (!wire.ok()) return wire.status();
    auto reply = ParseStreamResponse(*wire);
    if (!reply.ok()) return reply.status();
    if (absl::Status status = AcceptReply(*std::move(reply)); !status.ok()) return status;
    if (!unread_.empty()) stream_->RecordProgress();
    if (received_ == size_) stream_->FinishStream();
    return absl::OkStatus();
  }

  absl::Status AcceptReply(Reply reply) {
    if (size_ < 0) {
      if (absl::Status status = AcceptHeader(reply); !status.ok()) return status;
    }
    if (!reply.algorithm.empty() && reply.algorithm != spec_.algorithm)
      return MakeInvalidReplyError("changes the algorithm");
    if (reply.offset != received_) return MakeInvalidReplyError("has an unexpected offset");
    const auto bytes = static_cast<int64_t>(reply.data.size());
    const int width = SizeOf(dtype());
    if (bytes % width != 0 || bytes / width > size_ - received_)
      return MakeInvalidReplyError("has a data size that does not match its shape");
    received_ += bytes / width;
    unread_ = std::move(reply.data);
    return absl::OkStatus();
  }

  absl::Status AcceptHeader(const Reply& reply) {
    if (reply.tensor.dtype() != ToMessage(dtype()))
      return MakeInvalidReplyError("has a dtype other than the requested one");
    spec_.algorithm = reply.algorithm;
    shape_.assign(reply.tensor.shape().begin(), reply.tensor.shape().end());
    Integer size = std::ranges::contains(shape_, 0) ? 0 : 1;
    for (const int64_t length : shape_) {
      size *= length;
      if (length < 0 || size > kMaxElements) return MakeInvalidReplyError("has an invalid shape");
    }
    size_ = static_cast<int64_t>(size);
    return absl::OkStatus();
  }

  Spec spec_;
  Shape shape_;
  int64_t size_ = -1;  // Until the first reply.
  int64_t received_ = 0;
  absl::Cord unread_;
  v1::SampleStreamRequest stream_request_;
  std::unique_ptr<Call> stream_;
};

// Requests that share one SampleBatch call.
struct Batch {
  std::vector<size_t> indices;
  std::vector<Spec> specs;
  v1::SampleBatchRequest message;
  double reply_bytes = 0;
  size_t request_bytes = 0;
};

class RemoteBackend : public Backend {
 public:
  explicit RemoteBackend(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  Client::Opened Open(Spec spec, const CallOptions& options) override {
    auto request = PrepareRequest(std::move(spec));
    if (!request.ok()) return request.status();
    return SendRequest(*std::move(request), options);
  }

  void OpenEach(std::vector<Spec> specs, const CallOptions& options, Consumer consume) override {
    // After UNAVAILABLE, the remaining requests fail at once instead of each waiting for the retry timeout.
    absl::Status unavailable_status;
    const auto deliver = [&](size_t index, Client::Opened reader) {
      if (absl::IsUnavailable(reader.status())) unavailable_status = reader.status();
      consume(index, std::move(reader));
    };
    Batch batch;
    for (size_t i = 0; i < specs.size(); ++i) {
      auto request = unavailable_status.ok() ? PrepareRequest(std::move(specs[i])) : unavailable_status;
      if (!request.ok()) {
        consume(i, request.status());
        continue;
      }
      const double reply_bytes = EstimateReplyBytes(*request);
      const size_t request_bytes = request->message.ByteSizeLong();
      if (reply_bytes > kMaxReplyBytes) {
        deliver(i, SendRequest(*std::move(request), options));
        continue;
      }
      if (batch.specs.size() == kMaxBatchRequests || batch.reply_bytes + reply_bytes > kMaxReplyBytes ||
          batch.request_bytes + request_bytes > kMaxBatchRequestBytes) {
        SendBatch(std::exchange(batch, {}), options, deliver);
      }
      batch.indices.push_back(i);
      batch.specs.push_back(std::move(request->spec));
      *batch.message.add_requests() = std::move(request->message);
      batch.reply_bytes += reply_bytes;
      batch.request_bytes += request_bytes;
    }
    SendBatch(std::move(batch), options, deliver);
  }

  absl::StatusOr<ServerInfo> GetInfo(const CallOptions& options) override {
    const auto wire = Call(connection_, options).InvokeUnary(Method::kGetServerInfo, v1::GetServerInfoRequest());
    if (!wire.ok()) return wire.status();
    grpc::Slice bytes;
    v1::GetServerInfoResponse reply;
    if (!wire->DumpToSingleSlice(&bytes).ok() || !reply.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size()))) {
      return MakeInvalidReplyError("is malformed");
    }
    ServerInfo info{.version = reply.version(),
                    .algorithms = {reply.algorithms().begin(), reply.algorithms().end()},
                    .distributions = {reply.distributions().begin(), reply.distributions().end()},
                    .devices = {},
                    .limits = {reply.limits().begin(), reply.limits().end()}};
    for (const v1::DeviceInfo& device : reply.devices()) {
      info.devices.push_back({device.name(), device.description(), device.in_use(), device.problem()});
    }
    return info;
  }

 private:
  Client::Opened SendRequest(Request request, const CallOptions& options) {
    if (EstimateReplyBytes(request) <= kMaxReplyBytes) {
      auto wire = Call(connection_, options).InvokeUnary(Method::kSample, request.message);
      if (wire.ok()) return RemoteReader::FromReply(std::move(request.spec), ParseSampleResponse(*wire));
      if (!RequiresStreaming(wire.status())) return wire.status();
    }
    return RemoteReader::FromStream(std::move(request), std::make_unique<Call>(connection_, options));
  }

  void SendBatch(Batch batch, const CallOptions& options, Consumer consume) {
    if (batch.specs.empty()) return;
    auto wire = Call(connection_, options).InvokeUnary(Method::kSampleBatch, batch.message);
    auto replies = wire.ok() ? ParseBatchResponse(*wire) : wire.status();
    if (replies.ok() && replies->size() != batch.specs.size())
      replies = MakeInvalidReplyError("has the wrong number of results");
    // The batch as a whole can exceed a limit that none of its requests exceeds.
    const bool send_separately = absl::IsInvalidArgument(wire.status());
    for (size_t i = 0; i < batch.specs.size(); ++i) {
      Request request{std::move(batch.specs[i]), std::move(*batch.message.mutable_requests(static_cast<int>(i)))};
      auto reply = replies.ok() ? std::move((*replies)[i]) : replies.status();
      consume(batch.indices[i], send_separately || RequiresStreaming(reply.status())
                                    ? SendRequest(std::move(request), options)
                                    : RemoteReader::FromReply(std::move(request.spec), std::move(reply)));
    }
  }

  std::shared_ptr<Connection> connection_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Backend>> MakeRemoteBackend(std::string address, ConnectOptions options) {
  auto connection = Connection::Create(std::move(address), std::move(options));
  if (!connection.ok()) return connection.status();
  return std::make_shared<RemoteBackend>(*std::move(connection));
}

}  // namespace variate
