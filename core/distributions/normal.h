#pragma once

#include "core/distributions/parts/location_scale.h"

namespace variate::VARIATE_TARGET {

struct Normal : LocationScale<Normal> {
  static constexpr DistributionInfo kInfo = {
      "normal",         "The normal distribution, with mean loc and standard deviation scale",
      Support::kFloats, ValueRange::kFinite,
      kParameters,      "loc=0 scale=1"};
  static constexpr double kNanoseconds = 0.35;
  static constexpr double kTailBound = kNormalTailBound;
  // A float's normal is short enough to do in one pass.
  template <class T>
  static constexpr uint32_t kNormalWords = kIsDouble<T> ? 1 : 0;

  template <class T, class Words>
  VARIATE_INLINE static Vec<T> Draw(const Words& words) {
    return StandardNormal<T>(words, 0);
  }
};

}  // namespace variate::VARIATE_TARGET
