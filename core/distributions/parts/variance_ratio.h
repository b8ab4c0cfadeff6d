#pragma once

#include "core/distributions/parts/standard_gamma.h"

// Common to f and noncentral_f, which divide a chi-square over dfnum by another over dfden.
namespace variate::VARIATE_TARGET {

// From this many degrees of freedom on, a chi-square over them rounds to 1.
inline constexpr double kMaxDegreesOfFreedom = 1e100;

// Whether the ratio exceeds `limit` with probability below 2^-40. `mean` is the mean of the numerator's chi-square.
VARIATE_OUTLINE Mask<double> IsRatioBelowLimit(F64 mean, F64 dfnum, F64 dfden, double limit) {
  // Markov's inequality for the moment of order s, in one form for s up to 1 and in another for any s.
  const F64 log_limit = Log(F64(limit));
  const F64 s = Min(dfden * 0.5, 32);
  const F64 exponent =
      Max(Min(s, 1) * (log_limit - Log(mean / dfnum)), s * (log_limit - Log(MulAdd(s, 4, mean) / dfnum) - 1));
  // At a tiny mean, the numerator is almost always negligible.
  return (exponent >= kOverflowExponent) | ((mean <= 1e-16) & (dfden >= 0.02));
}

// `parameter` is dfden's position, and `mean_parameter` that of the parameter that can make the numerator large.
VARIATE_INLINE void CheckRatioFitsDType(F64 mean, F64 dfnum, F64 dfden, int parameter, int mean_parameter,
                                        const Format& format, Validator& validator) {
  const auto is_common = (dfden >= 2) & (mean <= format.max_value * 0x1p-41 * dfnum);
  validator.CheckCornerCondition(is_common);
  if (All(is_common)) return;
  const auto fits = is_common | IsRatioBelowLimit(mean, dfnum, dfden, format.max_value);
  validator.CheckFitsDType(fits | (dfden >= 64), parameter);
  validator.CheckFitsDType(fits, mean_parameter);
}

}  // namespace variate::VARIATE_TARGET
