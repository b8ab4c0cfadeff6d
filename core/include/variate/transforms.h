#pragma once

#include "variate/plan.h"

// Random functions of an array, fused with their draws. They are Plans, so any range can be filled on a CPU or a GPU.
//
// `spec` gives the whole tensor's shape, and the window, seed, path and keys; its distribution and parameters are
// ignored. `input` has the window's elements in row-major order, in host or device memory. The output may be the
// input's own memory, but must not overlap it in any other way.
namespace variate {

// input * bernoulli(1 - p) / (1 - p), in the input's floating-point dtype, or zeros if p is 1. The same plan over the
// output's gradient gives the input's gradient.
absl::StatusOr<Plan> PlanDropout(Spec spec, Array input, double p);

// Unbiased rounding of float32 to spec.dtype, which is bfloat16 or float16.
absl::StatusOr<Plan> PlanStochasticRounding(Spec spec, Array input);

}  // namespace variate
