// Sample and SampleBatch. A Sample is a batch of one, whose error is the call's status.
#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/admission/call_limits.h"
#include "server/methods/planning.h"
#include "server/methods/reply.h"
#include "server/methods/routes.h"
#include "server/transport/call.h"

namespace variate::server {
namespace {

constexpr int64_t kBytesPerPlan = 2 * kKiB;
constexpr double kEncodingNsPerResult = 200;

// A plan can cache tables after a Fill, but only those derived from its array parameters.
int64_t GetCachedTableBytes(const Plan& plan) {
  constexpr int64_t kMaxBytesPerValue = 48;
  if (plan.working_bytes() == 0) return 0;
  return kMaxBytesPerValue * std::min(plan.working_bytes() / kMaxBytesPerValue, EstimateValidationWork(plan.spec()));
}

class UnaryHandler : public Handler {
 public:
  explicit UnaryHandler(Call& call) : call_(call) {}

 protected:
  void Serve(Requests requests, bool batch) {
    requests_ = requests;
    batch_ = batch;
    const int64_t plan_bytes = kBytesPerPlan * std::ssize(requests);
    call_.memory().RunWhenAvailable(plan_bytes, [this, plan_bytes] {
      if (!call_.memory().TryReserve(plan_bytes)) return false;
      PlanRequests(call_, requests_, kMaxReplyBytes, plans_, [this] { OnPlanned(); });
      return true;
    });
  }

  Call& call() { return call_; }

 private:
  void OnPlanned() {
    int64_t cached_table_bytes = 0;
    for (size_t i = 0; i < plans_.size(); ++i) {
      auto& plan = plans_[i];
      const v1::Encoding encoding = requests_[i]->encoding();
      const int64_t reply_bytes = plan.ok() ? GetMaxReplyBytes(*plan, encoding) : 0;
      if (reply_bytes > kMaxReplyBytes) plan = ReplyTooLargeError(plan->shape());
      if (!plan.ok()) {
        if (!batch_ || absl::IsResourceExhausted(plan.status())) return call_.Finish(plan.status());
        reply_bytes_ += GetMaxReplyBytes(plan.status());
        continue;
      }
      reply_bytes_ += reply_bytes;
      cost_ += Cost::Of(*plan, plan->size());
      if (batch_) cached_table_bytes += GetCachedTableBytes(*plan);
      if (NeedsTranscoding(plan->dtype(), encoding)) transcoded_elements_ += plan->size();
    }
    if (absl::Status status = CheckLimits(); !status.ok()) return call_.Finish(status);

    const int thread_count = GetMaxThreadCount(call_.resources(), cost_);
    const int64_t reserved_bytes = thread_count * cost_.working_bytes + cached_table_bytes +
                                   (batch_ || transcoded_elements_ > 0 ? reply_bytes_ : 0);
    call_.memory().RunWhenAvailable(
        reserved_bytes + BufferPool::GetReservedBytes(cost_.bytes), [this, thread_count, reserved_bytes] {
          if (!call_.memory().TryReserve(reserved_bytes)) return false;
          buffer_ = call_.resources().buffers.Acquire(cost_.bytes, MemoryBudget::OwnerKind::kCall);
          if (!buffer_) {
            call_.memory().Release(reserved_bytes);
            return false;
          }
          Compute(thread_count);
          return true;
        });
  }

  absl::Status CheckLimits() const {
    if (reply_bytes_ > kMaxReplyBytes) {
      return absl::InvalidArgumentError(absl::StrCat("requests: the reply of up to ", reply_bytes_,
                                                     " bytes exceeds max_reply_bytes = ", kMaxReplyBytes,
                                                     "; split the batch or use SampleStream"));
    }
    if (cost_.cpu_ns > kMaxCallSeconds * 1e9) {
      return absl::InvalidArgumentError(
          absl::StrFormat("estimated CPU time = %.3g s: exceeds max_call_seconds = %d; use SampleStream",
                          cost_.cpu_ns * 1e-9, kMaxCallSeconds));
    }
    return absl::OkStatus();
  }

  void Compute(int thread_count) {
    Job job{.max_threads = thread_count};
    job.ranges.reserve(plans_.size());
    std::byte* out = BufferPool::GetWritableData(*buffer_);
    for (const auto& plan : plans_) {
      if (!plan.ok() || plan->size() == 0) continue;
      job.ranges.push_back({*plan, 0, plan->size(), out});
      out += plan->bytes();
    }
    call_.executor().Compute(std::move(job), [this] {
      const double encoding_ns = kEncodingNsPerResult * static_cast<double>(plans_.size()) +
                                 kTranscodingNsPerElement * static_cast<double>(transcoded_elements_);
      call_.executor().Run(encoding_ns, [this] { Encode(); }, [this] { SendReply(); });
    });
  }

  void Encode() {
    ReplyWriter writer(batch_ ? std::min(reply_bytes_, 128 * kKiB) : std::min(reply_bytes_, kKiB));
    size_t first_byte = 0;
    for (size_t i = 0; i < plans_.size(); ++i) {
      const auto& plan = plans_[i];
      if (!plan.ok()) {
        writer.AddResult(plan.status());
        continue;
      }
      const Elements elements = {*plan, requests_[i]->encoding(), *buffer_, first_byte, plan->size()};
      batch_ ? writer.AddResult(elements) : writer.WriteSample(elements);
      first_byte += plan->bytes();
    }
    std::move(writer).Finish().Swap(&reply_);
    buffer_.reset();
  }

  void SendReply() {
    // The next call then reuses this memory while it is in cache.
    if (!call_.has_blocking_cleanup()) plans_.clear();
    call_.WriteAndFinish(std::move(reply_));
  }

  Call& call_;
  Requests requests_;
  bool batch_ = false;
  Plans plans_;
  Cost cost_;
  int64_t reply_bytes_ = 0;
  int64_t transcoded_elements_ = 0;
  std::optional<grpc::Slice> buffer_;  // Every plan's elements, concatenated.
  grpc::ByteBuffer reply_;
};

class SampleHandler final : public UnaryHandler {
 public:
  using UnaryHandler::UnaryHandler;

  void OnRequest(const google::protobuf::Message& message) override {
    request_ = &static_cast<const v1::SampleRequest&>(message);
    Serve({&request_, 1}, /*batch=*/false);
  }

 private:
  const v1::SampleRequest* request_ = nullptr;
};

class BatchHandler final : public UnaryHandler {
 public:
  using UnaryHandler::UnaryHandler;

  void OnRequest(const google::protobuf::Message& message) override {
    const auto& requests = static_cast<const v1::SampleBatchRequest&>(message).requests();
    if (requests.size() > kMaxBatchRequests) {
      return call().Finish(absl::InvalidArgumentError(
          absl::StrCat("requests = ", requests.size(), " entries: exceeds max_batch_requests = ", kMaxBatchRequests)));
    }
    Serve({requests.data(), static_cast<size_t>(requests.size())}, /*batch=*/true);
  }
};

}  // namespace

Route MakeSampleRoute() {
  return {"/variate.v1.SamplerService/Sample", v1::SampleRequest::default_instance(), MakeHandler<SampleHandler>,
          Method::kSample};
}

Route MakeSampleBatchRoute() {
  return {"/variate.v1.SamplerService/SampleBatch", v1::SampleBatchRequest::default_instance(),
          MakeHandler<BatchHandler>, Method::kSampleBatch};
}

}  // namespace variate::server
