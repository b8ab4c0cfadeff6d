#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

struct Exponential {
  enum { kScale };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "scale", .help = "the mean, at least 0", .default_value = 1}};
  static constexpr DistributionInfo kInfo = {
      "exponential", "The exponential distribution", Support::kFloats, ValueRange::kPositive, kParameters, "scale=2"};
  static constexpr double kNanoseconds = 0.25;
  static constexpr bool kIsMonotone = true;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckFitsDType(validator.CheckNonNegative(args, kScale) * kOverflowExponent <= args.format().max_value,
                             kScale);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T>;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : minus_scale(-Cast<T>(args.GetReal(kScale))),
          bounds(Bounds<T>::PositiveIf(args.GetReal(kScale), args.format())),
          near_limits(!All((args.GetReal(kScale) > args.format().denorm_min * kStandardVariateBound) &
                           (args.GetReal(kScale) * kStandardVariateBound < args.format().max_value))) {}

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      const Vec<T> value = LogOfMidpoint(ReadBits<T>(words, 0)) * minus_scale;
      if (near_limits) [[unlikely]] {
        return bounds(value);
      }
      return value;
    }

    static constexpr int kModeCount = 1;
    VARIATE_INLINE int GetMode() const { return near_limits ? kUncommonMode : 0; }
    VARIATE_INLINE void SetMode(int /*mode*/) { near_limits = false; }

    Vec<T> minus_scale;
    Bounds<T> bounds;
    bool near_limits;
  };
};

}  // namespace variate::VARIATE_TARGET
