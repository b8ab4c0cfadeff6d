#pragma once

#include "core/distributions/parts/location_scale.h"

namespace variate::VARIATE_TARGET {

struct Laplace : LocationScale<Laplace> {
  static constexpr DistributionInfo kInfo = {
      "laplace",        "The Laplace (double exponential) distribution, with mean loc",
      Support::kFloats, ValueRange::kFinite,
      kParameters,      "loc=0 scale=1"};
  static constexpr double kNanoseconds = 0.3;
  static constexpr double kTailBound = kOverflowExponent;

  template <class T, class Words>
  VARIATE_INLINE static Vec<T> Draw(const Words& words) {
    const Centered<T> point = ToCentered(ReadBits<T>(words, 0));
    return FlipSign(Log(point.tail(), -Abs(point.x)), point.to_edge);
  }
};

}  // namespace variate::VARIATE_TARGET
