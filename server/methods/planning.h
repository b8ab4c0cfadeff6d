#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "server/transport/call.h"
#include "variate/plan.h"
#include "variate/v1/sampler_service.pb.h"

namespace variate::server {

using Requests = std::span<const v1::SampleRequest* const>;
using Plans = absl::InlinedVector<absl::StatusOr<Plan>, 1>;

// Appends a plan or an error to `plans` for each request, sets the call's labels, and runs `next`. Requests that
// exceed `max_elements` in total are rejected before any long validation. The call's memory covers the plans'
// copied and derived keys, and their factors of covariances.
void PlanRequests(Call& call, Requests requests, int64_t max_elements, Plans& plans, std::function<void()> next);

// The number of threads that may run one job concurrently, each with its own working memory.
int GetMaxThreadCount(const Resources& resources, const Cost& cost);

}  // namespace variate::server
