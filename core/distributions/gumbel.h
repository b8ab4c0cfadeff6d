#pragma once

#include "core/distributions/parts/location_scale.h"

namespace variate::VARIATE_TARGET {

struct Gumbel : LocationScale<Gumbel> {
  static constexpr DistributionInfo kInfo = {"gumbel",         "The Gumbel distribution of maxima, with mode loc",
                                             Support::kFloats, ValueRange::kFinite,
                                             kParameters,      "loc=0 scale=1"};
  static constexpr double kNanoseconds = 0.35;
  static constexpr double kTailBound = kOverflowExponent;

  template <class T, class Words>
  VARIATE_INLINE static Vec<T> Draw(const Words& words) {
    return -Log(StandardExponential<T>(words, 0));
  }
};

}  // namespace variate::VARIATE_TARGET
