// Runs arbitrary bytes as a SampleStreamRequest through the server's parsing, planning and encoding. Aborts
// if the result violates the contract.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "server/admission/call_limits.h"
#include "server/methods/reply.h"
#include "server/methods/request.h"
#include "server/observability/log.h"
#include "server/scheduling/job.h"
#include "server/transport/message_parsing.h"
#include "server/transport/status.h"

namespace variate::server {
namespace {

// Larger work is valid, but would only slow the search.
constexpr int64_t kMaxValidationWork = 1 << 20;
constexpr int64_t kMaxCheckedElements = 300;
constexpr double kMaxCheckedNs = 5e6;

void CheckCondition(bool condition, const char* invariant, const v1::SampleStreamRequest& request) {
  if (condition) return;
  std::fprintf(stderr, "Violated: %s\n%s\n", invariant, request.ShortDebugString().c_str());
  std::abort();
}

void CheckRejection(const absl::Status& status, const v1::SampleStreamRequest& request) {
  CheckCondition(absl::IsInvalidArgument(status) && !status.message().empty(), "an error is INVALID_ARGUMENT", request);
  v1::SampleError error;
  error.set_message(GetTruncatedMessage(status));
  CheckCondition(error.ParseFromString(error.SerializeAsString()), "an error is UTF-8", request);
}

void CheckReply(const Elements& elements, const v1::SampleStreamRequest& request) {
  ReplyWriter writer;
  writer.WriteChunk(elements, request.offset(), true);
  grpc::Slice wire;
  v1::SampleStreamResponse reply;
  CheckCondition(
      std::move(writer).Finish().DumpToSingleSlice(&wire).ok() && ParseMessage({wire.begin(), wire.size()}, reply).ok(),
      "the reply parses", request);
  const v1::Tensor& tensor = reply.tensor();
  const int64_t count = std::ssize(tensor.data()) / SizeOf(elements.plan.dtype()) + tensor.float_values_size() +
                        tensor.double_values_size() + tensor.int_values_size() + tensor.uint_values_size() +
                        tensor.bool_values_size();
  CheckCondition(count == elements.count && reply.offset() == request.offset(), "the reply contains the elements",
                 request);
  CheckCondition(std::ssize(wire) <= GetMaxReplyBytes(elements.plan, elements.encoding),
                 "the reply is within its bound", request);
}

void CheckElements(const Plan& plan, const v1::SampleStreamRequest& request) {
  const int64_t count = std::min(plan.size() - request.offset(), kMaxCheckedElements);
  const Cost cost = Cost::Of(plan, std::max(count, plan.GetSliceElementCount(0)));
  CheckCondition(std::isfinite(cost.cpu_ns) && cost.cpu_ns > 0 && plan.working_bytes() >= 0,
                 "the estimates are finite and positive", request);
  if (cost.cpu_ns > kMaxCheckedNs || plan.working_bytes() > 64 * kMiB) return;

  const int64_t size = SizeOf(plan.dtype());
  std::vector<std::byte> whole(count * size);
  std::vector<std::byte> components(count * size);
  const int64_t split_index = count / 3;
  plan.Fill(request.offset(), count, whole.data());
  plan.Fill(request.offset(), split_index, components.data());
  plan.Fill(request.offset() + split_index, count - split_index, components.data() + split_index * size);
  CheckCondition(whole == components, "the output is independent of the chunk size", request);
  for (int64_t i = 0; i < count && plan.spec().algorithm == Algorithms().front(); ++i) {
    CheckCondition(std::isfinite(ElementAsDouble(plan.dtype(), whole.data(), i)), "every draw is finite", request);
  }
  CheckReply({plan, request.request().encoding(), grpc::Slice(whole.data(), whole.size()), 0, count}, request);
}

void CheckRequest(std::span<const uint8_t> wire) {
  v1::SampleStreamRequest request;
  if (const auto bytes = EstimateParsedBytes(wire, *v1::SampleStreamRequest::descriptor()); !bytes.ok()) {
    CheckRejection(bytes.status(), request);
  }
  if (!ParseMessage(wire, request).ok()) return;
  auto spec = ConvertToSpec(request.request());
  if (!spec.ok()) return CheckRejection(spec.status(), request);
  if (!spec->seed) spec->seed = Integer(0);  // So that a finding can be repeated.
  if (EstimateValidationWork(*spec) > kMaxValidationWork) return;
  const auto plan = Plan::Create(*std::move(spec));
  const absl::Status status = plan.ok() ? CheckStreamRange(request, *plan) : plan.status();
  status.ok() ? CheckElements(*plan, request) : CheckRejection(status, request);
}

}  // namespace
}  // namespace variate::server

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  [[maybe_unused]] static const bool logging_started =
      (variate::server::StartLogging(variate::server::LogLevel::kError), true);
  variate::server::CheckRequest({data, size});
  return 0;
}
