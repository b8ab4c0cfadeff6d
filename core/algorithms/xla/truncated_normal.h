#pragma once

#include "core/algorithms/xla/samplers.h"
#include "core/distributions/truncated_normal.h"
#include "core/math/erf.h"

namespace variate::VARIATE_TARGET {

// One uniform through the inverse CDF, all in T, so a far tail has no distinct values.
// With a bound it is the parameterized op; otherwise it draws within 2 of 0 and then scales.
struct XlaTruncatedNormal {
  using Distribution = TruncatedNormal;
  static constexpr double kNanoseconds = 0.6;
  static constexpr const DistributionInfo& kInfo = Distribution::kInfo;
  static constexpr bool kIsPositional = true;

  VARIATE_INLINE static bool IsParameterized(const Arguments& args) {
    return args.IsGiven(Distribution::kLow) || args.IsGiven(Distribution::kHigh);
  }
  VARIATE_INLINE static F64 GetBound(const Arguments& args, int p) {
    return args.IsGiven(p) ? args.GetReal(p)
                           : args.GetReal(Distribution::kLoc) +
                                 (p == Distribution::kLow ? -2 : 2) * args.GetReal(Distribution::kScale);
  }

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    CheckFiniteInDType(args, Distribution::kLoc, validator);
    const F64 scale = CheckFiniteInDType(args, Distribution::kScale, validator);
    if (!IsParameterized(args)) return;
    validator.CheckJointCondition(scale > 0, Distribution::kScale, "must be positive in the dtype");
    validator.CheckJointCondition(
        AsDType(args, GetBound(args, Distribution::kLow)) < AsDType(args, GetBound(args, Distribution::kHigh)),
        args.IsGiven(Distribution::kLow) ? Distribution::kLow : Distribution::kHigh,
        "requires low < high in the dtype (a missing bound is loc -/+ 2 * scale)");
  }

  template <class T>
  struct Sampler {
    using Source = BitsSource<Unsigned<T>>;

    VARIATE_INLINE explicit Sampler(const Arguments& args) : scaling(args), parameterized(IsParameterized(args)) {
      if (parameterized) {
        const auto& scaled = scaling.scaled;
        low = scaled.math.From(GetBound(args, Distribution::kLow));
        high = scaled.math.From(GetBound(args, Distribution::kHigh));
        below = Cdf((low - scaled.offset) / scaled.factor);
        between = Cdf((high - scaled.offset) / scaled.factor) - below;
      } else {
        constexpr auto kErfOfRootTwo = static_cast<T>(0.9544997361036416);
        low = -2;
        high = 2;
        below = (1 - kErfOfRootTwo) / 2;
        between = (1 + kErfOfRootTwo) / 2 - below;
      }
    }

    VARIATE_INLINE static Vec<T> Cdf(Vec<T> z) {
      return (Cast<T>(Erf(Cast<double>(z / static_cast<T>(1.4142135623730951)))) + 1) * 0.5;
    }

    VARIATE_INLINE Vec<T> Draw(Vec<Unsigned<T>> bits) const {
      constexpr T kEdge = 1 - (kIsDouble<T> ? 0x1p-52 : 0x1p-23);
      const Vec<T> x = Clamp(MulAdd(MulAdd(between, XlaStreamLayout::Unit(bits), below), 2, -1), -kEdge, kEdge);

      // XLA rounds the square before it takes 1 - x^2, which affects the tails.
      const Vec<T> z = InverseNormal(Centered<T>{x, FlipSign((1 - x * x) / (1 + Abs(x)), -x)});
      return parameterized ? Clamp(scaling.Draw(z), low, high) : scaling.Draw(Clamp(z, low, high));
    }

    ReplayLocationScale<XlaStreamLayout>::Scaling<T> scaling;
    bool parameterized;
    Vec<T> low, high;
    Vec<T> below, between;  // The probabilities, before truncation.
  };
};

}  // namespace variate::VARIATE_TARGET
