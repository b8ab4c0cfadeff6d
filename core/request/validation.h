#pragma once

#include <memory>

#include "core/base/progress.h"
#include "core/request/request.h"
#include "core/simd/dispatch.h"

// Validation of parameter values. It skips the conditions that involve an array in device memory, which the
// CUDA back end evaluates instead.
namespace variate {

// The first element whose parameters violate a condition.
struct Violation {
  int64_t element = 0;
  int parameter = 0;
  const char* condition = nullptr;  // Null if there is no violation.
  bool is_joint = false;            // Whether the condition involves other parameters or the dtype.
};

// A distribution's Validate, compiled for one instruction set.
struct ElementValidator {
  Violation (*find_violation)(const Settings& settings, const Operands& operands, int64_t offset, int64_t count,
                              bool checks_corners);
  bool valid_between_corners;
};

// Validates each combination of values that the window takes from the parameters without row axes.
absl::Status ValidateElements(const Request& request, const ElementValidator& validator, Progress& progress);

// Validates the remaining conditions of a row sampler. That factors any `cov`, so the factors are kept.
VARIATE_DECLARE_DISPATCHED(ValidateRows, absl::Status(const Request& request, Progress& progress,
                                                      std::unique_ptr<double[]>& covariance_factors))

// Rejects a parameter whose last axis is empty or longer than kMaxCategories.
absl::Status ValidateCategoryCount(const Request& request, int parameter);

}  // namespace variate
