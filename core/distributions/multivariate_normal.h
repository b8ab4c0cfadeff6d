#pragma once

#include <cmath>

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/rows.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// loc + factor z, in double, for a row z of standard normals. Each sum starts at 0 and takes its
// terms in order. parts/covariance.h gives the factor of a covariance.
struct MultivariateNormal {
  enum { kLoc, kFactor, kCov, kRowIds };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "loc", .help = "the mean, of shape [..., d]", .row_axes = 1},
      {.name = "factor",
       .help = "a matrix of shape [..., d, k] whose product with its transpose is the covariance",
       .default_value = kNaN,
       .row_axes = 2},
      {.name = "cov",
       .help = "the covariance, instead of factor: symmetric positive semi-definite, of shape [..., d, d]",
       .default_value = kNaN,
       .row_axes = 2},
      kRowIdsInfo,
  };
  static constexpr DistributionInfo kInfo = {"multivariate_normal",
                                             "Rows of d correlated normals",
                                             Support::kFloats,
                                             ValueRange::kFinite,
                                             kParameters,
                                             "loc=0,1 factor=1,0;0.8,0.6",
                                             true};
  static constexpr bool kIsMonotone = true;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    CheckRowIds(args, kRowIds, validator);
  }

  // An entry's term in its row's variance, in units of the dtype's largest value. Negligible terms are
  // skipped, since their squares would be slow subnormals.
  VARIATE_INLINE static double GetRelativeSquare(double entry, const Format& format) {
    if (std::fabs(entry) < format.max_value * 0x1p-100) return 0;
    return entry / format.max_value * (entry / format.max_value);
  }
  VARIATE_INLINE static bool FitsDType(double max_loc, double max_relative_variance, const Format& format) {
    return max_loc / format.max_value + kNormalTailBound * std::sqrt(max_relative_variance) <= 1;
  }

  VARIATE_INLINE static F64 AddTerm(F64 sum, F64 factor, F64 z) { return MulAdd(factor, z, sum); }
  VARIATE_INLINE static double AddTerm(double sum, double factor, double z) { return std::fma(factor, z, sum); }
  // Adding 0 gives a zero one sign, however many zero terms a back end skips.
  VARIATE_INLINE static F64 Value(F64 sum, F64 loc, const Format& format) {
    return Bounds<double>::Finite(format)(sum + loc + 0);
  }
};

}  // namespace variate::VARIATE_TARGET
