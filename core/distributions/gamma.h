#pragma once

#include "core/distributions/parts/standard_gamma.h"

namespace variate::VARIATE_TARGET {

struct Gamma {
  enum { kAlpha, kScale, kLog };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "alpha", .help = "the shape, at least 0", .required = true},
      {.name = "scale", .help = "the scale, at least 0", .default_value = 1},
      {.name = "log", .kind = ParameterKind::kFlag, .help = "return the log of the same draw, which cannot underflow"},
  };
  static constexpr DistributionInfo kInfo = {
      "gamma", "The gamma distribution", Support::kFloats, ValueRange::kPositive, kParameters, "alpha=2.5"};
  static constexpr double kNanoseconds = 0.8;

  // Like a scale of 0, an alpha of 0 gives 0.
  VARIATE_INLINE static F64 GetEffectiveScale(const Arguments& args) {
    // The sampler makes this test anyway.
    if (!Any(args.GetReal(kAlpha) < 1)) return args.GetReal(kScale);
    return Select(args.GetReal(kAlpha) > 0, args.GetReal(kScale), 0);
  }

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 alpha = validator.CheckNonNegative(args, kAlpha);
    validator.CheckNonNegative(args, kScale);
    const F64 scale = GetEffectiveScale(args);
    const double max_value = args.format().max_value;
    if (args.GetFlag(kLog)) {
      validator.CheckCondition(alpha >= kMinLogGammaShape, kAlpha, "must be at least 1e-305 if log is true");
      validator.CheckCondition(scale > 0, kScale, "must be positive if log is true");
      validator.CheckFitsDType(kOverflowExponent / alpha + Abs(LogFullRange(scale)) + 1 <= max_value, kAlpha);
    } else {
      if (All(MulAdd(alpha, 2, 60) * Max(scale, 1) <= max_value)) return;
      const F64 tail_bound = StandardGamma<double>::GetTailBound(alpha);
      validator.CheckFitsDType(tail_bound * Min(scale, 1) <= max_value, kAlpha);
      validator.CheckFitsDType(tail_bound * scale <= max_value, kScale);
    }
  }

  template <class T>
  struct Sampler : ScaledGamma<T> {
    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : ScaledGamma<T>(args.GetReal(kAlpha), GetEffectiveScale(args), args.GetFlag(kLog), args.format()) {}
  };
};

}  // namespace variate::VARIATE_TARGET
