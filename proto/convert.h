#pragma once

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "variate/plan.h"
#include "variate/spec.h"
#include "variate/v1/sampler_service.pb.h"

// Converts between messages and the engine's types. Parameters are matched to fields by name, as
// distributions.proto describes, so a new distribution needs no change here. Errors are INVALID_ARGUMENT
// and cover only values that the target type cannot represent; Plan::Create validates the rest.
namespace variate {

// The result's arrays point into `request`, and share `owner`, which should keep it alive. Texts and
// tuples in `keys` are copied, polling `stop`; if it returns true, the result is CANCELLED.
absl::StatusOr<Spec> ToSpec(const v1::SampleRequest& request, const std::shared_ptr<const void>& owner = nullptr,
                            const StopCheck& stop = nullptr);

// An upper bound on the memory that ToSpec allocates for `keys`.
int64_t EstimateCopiedBytes(const v1::Keys& keys);

// Fills an empty `request`, except for its encoding. Arrays are encoded as raw bytes.
absl::Status ToMessage(const Spec& spec, v1::SampleRequest& request);

// Rejects an array parameter or key array that no message can represent, without reading or copying its elements.
absl::Status ValidateArrays(const Spec& spec);

// Returns nullopt for an empty message.
std::optional<Seed> ToSeed(const v1::Seed& message);
absl::Status ToMessage(const Seed& seed, v1::Seed& message);

// Rejects DTYPE_UNSPECIFIED and numbers that name no dtype.
absl::StatusOr<DType> ToDType(v1::Dtype dtype);
constexpr v1::Dtype ToMessage(DType dtype) { return static_cast<v1::Dtype>(dtype); }

// The result points into `tensor`. A value list keeps its own width: `int_values` gives int64.
absl::StatusOr<Array> ToArray(const v1::Tensor& tensor, const std::shared_ptr<const void>& owner = nullptr);

}  // namespace variate
