#include "server/methods/planning.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <ranges>
#include <utility>

#include "proto/convert.h"
#include "server/methods/reply.h"
#include "server/methods/request.h"
#include "variate/limits.h"

namespace variate::server {
namespace {

constexpr double kNsPerPlan = 500;
constexpr double kNsPerKeyCopy = 50;
constexpr double kMaxBlockingPlanningNs = 2e6;
// See Plan::Create for both.
constexpr int64_t kMaxValidationBytes = 4 * kMiB;
constexpr int64_t kBytesPerDerivedKey = 16;

// The time to copy a request's texts or tuples into a Spec, which also bounds the time to measure or free them.
double EstimateKeyCopyNs(const v1::SampleRequest& request) {
  return request.has_keys() ? kNsPerKeyCopy * (request.keys().texts_size() + request.keys().tuples_size()) : 0;
}

// The number of keys that Plan::Create derives. For an invalid request, any count up to the number of keys serves.
int64_t CountWindowKeys(const v1::SampleRequest& request) {
  if (!request.has_keys() || request.shape().empty()) return 0;
  const v1::Keys& keys = request.keys();
  const v1::Tensor& array = keys.integers();
  const int64_t key_count = array.shape().empty() ? keys.texts_size() + keys.tuples_size() + array.int_values_size() +
                                                        array.uint_values_size()
                                                  : array.shape(0);
  const v1::Slice& slice = request.window().empty() ? v1::Slice::default_instance() : request.window(0);
  const Integer step = std::max<int64_t>(slice.step(), 1);
  const Integer row_count =
      slice.has_size() ? slice.size() : (Integer(request.shape(0)) - slice.start() + step - 1) / step;
  const Integer count = std::min<Integer>(key_count, row_count);
  return count > 0 && count <= kMaxKeys ? static_cast<int64_t>(count) : 0;
}

// The memory of Plan::Create for a `cov`. The shape is not yet validated, so the values that are present bound it.
int64_t EstimateFactorBytes(const v1::SampleRequest& request) {
  constexpr double kBytesPerEntry = 16;
  if (!request.has_multivariate_normal()) return 0;
  const v1::Tensor& cov = request.multivariate_normal().cov();
  const int64_t max_count = std::ssize(cov.data()) + cov.float_values_size() + cov.double_values_size() +
                            cov.int_values_size() + cov.uint_values_size() + cov.bool_values_size();
  double count = 1;
  for (const int64_t size : cov.shape() | std::views::take(kMaxRank + 1)) count *= std::abs(static_cast<double>(size));
  return static_cast<int64_t>(kBytesPerEntry * std::fmin(count, static_cast<double>(max_count)));
}

// A parameterless plan gives the window's size without validating the parameters, which can take minutes.
absl::Status ConsumeElementQuota(const Spec& spec, int64_t& remaining_elements) {
  const auto plan = Plan::Create({.distribution = "uniform", .shape = spec.shape, .seed = 0, .window = spec.window});
  if (!plan.ok()) return plan.status();
  if (plan->size() > remaining_elements) return ReplyTooLargeError(plan->shape());
  remaining_elements -= plan->size();
  return absl::OkStatus();
}

// Plans the next requests while their estimated total time is at most `max_ns`.
void PlanWithinLimit(Requests requests, double max_ns, Plans& plans) {
  double total_ns = 0;
  for (const v1::SampleRequest* request : requests.subspan(plans.size())) {
    total_ns += kNsPerPlan + EstimateKeyCopyNs(*request);
    if (total_ns > max_ns) return;
    absl::StatusOr<Spec> spec = ConvertToSpec(*request);
    if (spec.ok()) total_ns += static_cast<double>(EstimateValidationWork(*spec));
    if (total_ns > max_ns) return;
    plans.push_back(spec.ok() ? Plan::Create(*std::move(spec)) : spec.status());
  }
}

absl::Status PlanRemaining(Requests requests, int64_t remaining_elements, Plans& plans, const StopCheck& stop) {
  constexpr int64_t kMinLongValidationWork = 1 << 20;
  for (const v1::SampleRequest* request : requests.subspan(plans.size())) {
    if (stop()) return absl::CancelledError();
    absl::StatusOr<Spec> spec = ConvertToSpec(*request, stop);
    absl::Status status = spec.status();
    if (status.ok() && EstimateValidationWork(*spec) > kMinLongValidationWork) {
      status = ConsumeElementQuota(*spec, remaining_elements);
    }
    plans.push_back(status.ok() ? Plan::Create(*std::move(spec), stop) : status);
  }
  return absl::OkStatus();
}

void SetDistributionLabel(const Plans& plans, CallLabels& labels) {
  for (const auto& plan : plans) {
    if (!plan.ok()) continue;
    const int index = CallLabels::GetDistributionIndex(plan->distribution());
    const bool uniform = labels.distribution == CallLabels::kNoDistribution || labels.distribution == index;
    labels.distribution = uniform ? index : CallLabels::kMixedDistributions;
  }
}

void PlanInTimeSlices(Call& call, Requests requests, int64_t max_elements, Plans& plans, std::function<void()> next) {
  constexpr int64_t kBytes = ResumableTask::kStackBytes + kMaxValidationBytes;
  call.memory().RunWhenAvailable(kBytes, [=, &call, &plans] {
    if (!call.memory().TryReserve(kBytes)) return false;
    call.executor().RunResumable(
        [=, &plans](const StopCheck& stop) { return PlanRemaining(requests, max_elements, plans, stop); },
        [&call, next] {
          call.memory().Release(kBytes);
          next();
        });
    return true;
  });
}

// Short planning runs on the event loop, or in the blocking pool if converting the request is itself slow.
// Only the remainder pays for a ResumableTask.
void ConvertAndPlan(Call& call, Requests requests, int64_t max_elements, Plans& plans, std::function<void()> next) {
  plans.reserve(requests.size());
  auto on_planned = [&call, &plans, next = std::move(next)] {
    SetDistributionLabel(plans, call.labels());
    next();
  };
  if (!call.has_large_request()) PlanWithinLimit(requests, CallExecutor::kMaxInlineWorkNs, plans);
  if (plans.size() == requests.size()) return on_planned();
  call.executor().RunBlocking([requests, &plans] { PlanWithinLimit(requests, kMaxBlockingPlanningNs, plans); },
                              [=, &call, &plans] {
                                if (plans.size() == requests.size()) return on_planned();
                                PlanInTimeSlices(call, requests, max_elements, plans, on_planned);
                              });
}

}  // namespace

void PlanRequests(Call& call, Requests requests, int64_t max_elements, Plans& plans, std::function<void()> next) {
  int64_t factor_bytes = 0;
  for (const v1::SampleRequest* request : requests) factor_bytes += EstimateFactorBytes(*request);
  if (factor_bytes == 0 && std::ranges::none_of(requests, &v1::SampleRequest::has_keys)) {
    return ConvertAndPlan(call, requests, max_elements, plans, std::move(next));
  }
  double copy_ns = 0;
  for (const v1::SampleRequest* request : requests) copy_ns += EstimateKeyCopyNs(*request);
  if (copy_ns > CallExecutor::kMaxInlineWorkNs) call.EnableBlockingCleanup();
  const auto bytes = std::make_shared<int64_t>(factor_bytes);
  const auto measure_keys = [requests, bytes] {
    for (const v1::SampleRequest* request : requests) {
      *bytes += EstimateCopiedBytes(request->keys()) + kBytesPerDerivedKey * CountWindowKeys(*request);
    }
  };
  const auto reserve_and_plan = [=, &call, &plans, next = std::move(next)] {
    if (!call.memory().TryReserve(*bytes)) return false;
    ConvertAndPlan(call, requests, max_elements, plans, next);
    return true;
  };
  call.executor().Run(copy_ns, measure_keys,
                      [&call, bytes, reserve_and_plan] { call.memory().RunWhenAvailable(*bytes, reserve_and_plan); });
}

int GetMaxThreadCount(const Resources& resources, const Cost& cost) {
  const double slice_count = std::ceil(cost.cpu_ns / Scheduler::kCpuTimeSliceNs);
  const int64_t max_bytes = resources.buffers.budget().bulk_limit() / 4;
  const int64_t max_count =
      std::min<int64_t>(max_bytes / std::max<int64_t>(cost.working_bytes, 1), resources.scheduler.threads());
  return static_cast<int>(std::max(1.0, std::min(slice_count, static_cast<double>(max_count))));
}

}  // namespace variate::server
