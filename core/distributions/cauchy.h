#pragma once

#include "core/distributions/parts/location_scale.h"
#include "core/math/sine.h"

namespace variate::VARIATE_TARGET {

struct Cauchy : LocationScale<Cauchy> {
  static constexpr DistributionInfo kInfo = {"cauchy",         "The Cauchy distribution, with median loc",
                                             Support::kFloats, ValueRange::kFinite,
                                             kParameters,      "loc=0 scale=1"};
  static constexpr double kNanoseconds = 0.3;
  static constexpr double kTailBound = 7e11;

  template <class T, class Words>
  VARIATE_INLINE static Vec<T> Draw(const Words& words) {
    // tan(pi x / 2)
    const Centered<T> point = ToCentered(ReadBits<T>(words, 0));
    return SinQuarterTurns(point.x) / SinQuarterTurns(point.tail());
  }
};

}  // namespace variate::VARIATE_TARGET
