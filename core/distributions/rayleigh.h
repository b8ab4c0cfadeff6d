#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

struct Rayleigh {
  enum { kScale };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "scale", .help = "the mode, at least 0", .default_value = 1}};
  static constexpr DistributionInfo kInfo = {
      "rayleigh", "The Rayleigh distribution", Support::kFloats, ValueRange::kPositive, kParameters, "scale=2"};
  static constexpr double kNanoseconds = 0.45;
  static constexpr bool kIsMonotone = true;
  static constexpr double kTailBound = 7.45;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckFitsDType(validator.CheckNonNegative(args, kScale) * kTailBound <= args.format().max_value, kScale);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T>;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : scale(Cast<T>(args.GetReal(kScale))), bounds(Bounds<T>::PositiveIf(args.GetReal(kScale), args.format())) {}

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      return bounds(Sqrt(LogOfMidpoint(ReadBits<T>(words, 0)) * -2) * scale);
    }

    Vec<T> scale;
    Bounds<T> bounds;
  };
};

}  // namespace variate::VARIATE_TARGET
