#pragma once

#include "core/distributions/parts/shaped_exponential.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

struct Power : ShapedExponential<Power> {
  static constexpr ParameterInfo kParameters[] = {
      {.name = "a", .help = "the shape, at least 0; 0 gives 0, and inf gives 1", .required = true}};
  static constexpr DistributionInfo kInfo = {"power",          "The distribution on [0, 1] whose CDF is x^a",
                                             Support::kFloats, ValueRange::kUnitInterval,
                                             kParameters,      "a=3"};
  static constexpr double kNanoseconds = 0.45;
  static constexpr double kDegenerateShape = 0;

  // Every draw fits every dtype.
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckCondition(args.GetReal(kA) >= 0, kA, "must be at least 0");
  }

  template <class T>
  VARIATE_INLINE static Vec<T> Transform(Vec<T> exponential, Vec<T> inverse_shape) {
    return Exp(-exponential * inverse_shape);
  }
};

}  // namespace variate::VARIATE_TARGET
