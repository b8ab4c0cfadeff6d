#pragma once

#include "absl/status/statusor.h"
#include "variate/plan.h"
#include "variate/v1/sampler_service.pb.h"

// The service's checks of a request, in addition to the engine's. Errors are INVALID_ARGUMENT.
namespace variate::server {

absl::StatusOr<Spec> ConvertToSpec(const v1::SampleRequest& request, const StopCheck& stop = nullptr);

absl::Status CheckStreamRange(const v1::SampleStreamRequest& request, const Plan& plan);

}  // namespace variate::server
