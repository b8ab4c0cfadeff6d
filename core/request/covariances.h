#pragma once

#include <memory>

#include "core/request/validation.h"
#include "core/simd/target.h"

namespace variate::VARIATE_TARGET {

// The row-major factors of the matrices that the window uses of a `cov` in host memory, in their TableLayout's order.
// Their entries must be finite.
absl::StatusOr<std::unique_ptr<double[]>> FactorCovariances(const Request& request, Progress& progress);

}  // namespace variate::VARIATE_TARGET
