#pragma once

#include "core/distributions/parts/location_scale.h"

namespace variate::VARIATE_TARGET {

struct Logistic : LocationScale<Logistic> {
  static constexpr DistributionInfo kInfo = {"logistic",       "The logistic distribution, with mean loc",
                                             Support::kFloats, ValueRange::kFinite,
                                             kParameters,      "loc=0 scale=1"};
  static constexpr double kNanoseconds = 0.3;
  static constexpr double kTailBound = kOverflowExponent + kLn2;

  template <class T, class Words>
  VARIATE_INLINE static Vec<T> Draw(const Words& words) {
    // log((1 + x) / (1 - x))
    const Centered<T> point = ToCentered(ReadBits<T>(words, 0));
    return FlipSign(Log1p(2 * Abs(point.x) / point.tail()), point.x);
  }
};

}  // namespace variate::VARIATE_TARGET
