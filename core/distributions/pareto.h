#pragma once

#include "core/distributions/parts/shaped_exponential.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

struct Pareto : ShapedExponential<Pareto> {
  static constexpr ParameterInfo kParameters[] = {
      {.name = "a", .help = "the shape, positive; inf gives 0", .required = true}};
  static constexpr DistributionInfo kInfo = {"pareto",         "The Pareto II (Lomax) distribution, which starts at 0",
                                             Support::kFloats, ValueRange::kPositive,
                                             kParameters,      "a=3"};
  static constexpr double kNanoseconds = 0.45;
  static constexpr double kDegenerateShape = kInfinity;

  template <class T>
  VARIATE_INLINE static Vec<T> Transform(Vec<T> exponential, Vec<T> inverse_shape) {
    return Expm1(exponential * inverse_shape);
  }
};

}  // namespace variate::VARIATE_TARGET
