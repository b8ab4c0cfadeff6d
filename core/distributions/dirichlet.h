#pragma once

#include "core/distributions/parts/rows.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// Independent gammas divided by their sum. Each is drawn as a log in double and taken relative to the
// row's largest, so no row underflows to 0 / 0.
struct Dirichlet {
  enum { kAlpha, kRowIds };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "alpha",
       .help = "non-negative concentrations, not all 0, of shape [..., k]",
       .required = true,
       .row_axes = 1},
      kRowIdsInfo,
  };
  static constexpr DistributionInfo kInfo = {"dirichlet",
                                             "Rows of k proportions that sum to 1",
                                             Support::kFloats,
                                             ValueRange::kUnitInterval,
                                             kParameters,
                                             "alpha=1,2,3",
                                             true};

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    CheckRowIds(args, kRowIds, validator);
  }

  // Above 1e20, a log gamma's rounding error is not negligible against its standard deviation.
  static constexpr char kAlphaCondition[] = "must be from 0 to 1e20";
  VARIATE_INLINE static Mask<double> IsValidAlpha(F64 alpha) { return (alpha >= 0) & (alpha <= 1e20); }

  // Only an alpha of 0 gives the lowest finite log. Its weight is negative, which counts as 0 in the row's total.
  VARIATE_INLINE static F64 GetWeight(F64 log, F64 max_log) {
    return Select(log > -kMaxValue<double>, Exp(log - max_log), -1);
  }
  // `total` is the fixed-point sum of the row's weights.
  VARIATE_INLINE static F64 GetShare(F64 weight, F64 total, const Format& format) {
    return Select(weight < 0, 0, Max(weight / total, format.denorm_min));
  }
};

}  // namespace variate::VARIATE_TARGET
