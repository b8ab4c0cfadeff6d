#pragma once

#include "core/distributions/parts/shaped_exponential.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

struct Weibull : ShapedExponential<Weibull> {
  static constexpr ParameterInfo kParameters[] = {
      {.name = "a", .help = "the shape, at least 0; 0 gives 0, and inf gives 1", .required = true}};
  static constexpr DistributionInfo kInfo = {"weibull",        "The Weibull distribution with scale 1",
                                             Support::kFloats, ValueRange::kPositive,
                                             kParameters,      "a=1.5"};
  static constexpr double kNanoseconds = 0.5;
  static constexpr double kDegenerateShape = 0;  // As in NumPy.

  template <class T>
  VARIATE_INLINE static Vec<T> Transform(Vec<T> exponential, Vec<T> inverse_shape) {
    return Exp(Log(exponential) * inverse_shape);
  }
};

}  // namespace variate::VARIATE_TARGET
