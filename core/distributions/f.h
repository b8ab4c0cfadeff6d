#pragma once

#include "core/distributions/parts/variance_ratio.h"

namespace variate::VARIATE_TARGET {

// The quotient of two gammas, each over its shape, which are accepted together. Only the difference of their boosts is
// exponentiated, so they never both underflow.
struct F {
  enum { kDfnum, kDfden };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "dfnum", .help = "the numerator's degrees of freedom, at least 0; may be inf", .required = true},
      {.name = "dfden", .help = "the denominator's degrees of freedom, positive; may be inf", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"f",         "The F distribution", Support::kFloats, ValueRange::kPositive,
                                             kParameters, "dfnum=5 dfden=20"};
  static constexpr double kNanoseconds = 1.4;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckCondition(args.GetReal(kDfnum) >= 0, kDfnum, "must be at least 0");
    validator.CheckCondition(args.GetReal(kDfden) > 0, kDfden, "must be positive");
    const F64 dfnum = Min(args.GetReal(kDfnum), kMaxDegreesOfFreedom);
    CheckRatioFitsDType(dfnum, dfnum, args.GetReal(kDfden), kDfden, kDfnum, args.format(), validator);
  }

  template <class T>
  struct Sampler : FastPathSampler<Sampler<T>, T> {
    using Standard = StandardGamma<T>;
    static constexpr int kTrialWords = 2 * Standard::kTrialWords;
    static constexpr int kWords = kTrialWords + 2 * Standard::kBoostWords;
    static constexpr uint32_t kNormalWords = 1 | 1 << Standard::kTrialWords;
    // Below this shape, the numerator's boost underflows whatever the factor.
    static constexpr double kMinFactorShape = 1e-30;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : Sampler(Min(args.GetReal(kDfnum), kMaxDegreesOfFreedom) * 0.5,
                  Min(args.GetReal(kDfden), kMaxDegreesOfFreedom) * 0.5,
                  Bounds<T>::PositiveIf(args.GetReal(kDfnum), args.format())) {}
    VARIATE_INLINE Sampler(F64 a, F64 b, const Bounds<T>& value_bounds)
        : numerator(a),
          denominator(b),
          factor(Standard::D(a) * b / (Standard::D(b) * Max(a, kMinFactorShape))),
          bounds(value_bounds),
          boosted(numerator.boosted || denominator.boosted) {}

    VARIATE_INLINE int words() const { return boosted ? kWords : kTrialWords; }

    template <bool kFastPath, class Words>
    VARIATE_INLINE Attempt<T> Run(const Words& words) const {
      const auto x = numerator.template TryDraw<kFastPath>(words, 0);
      const auto y = denominator.template TryDraw<kFastPath>(words, Standard::kTrialWords);
      // At large shapes, the cubes would round most of their difference away.
      const auto is_near = Abs(x.t) + Abs(y.t) < 0.125;
      const Vec<T> quotient = Select(is_near, x.CubeLessOne() - y.CubeLessOne(), x.Cube()) / y.Cube();
      Vec<T> value = Select(is_near, factor.PlusProduct(factor.high, quotient), factor.high * quotient);
      if (boosted) {
        const Vec<T> root =
            Exp((numerator.Boost(words, kTrialWords) - denominator.Boost(words, kTrialWords + Standard::kBoostWords)) *
                0.5);
        value = Min(value, kMaxValue<T>) * root * root;
      }
      return {bounds(value), x.accepted & y.accepted};
    }

    static constexpr int kModeCount = 2;
    VARIATE_INLINE int GetMode() const { return boosted ? 1 : 0; }
    VARIATE_INLINE void SetMode(int mode) { boosted = mode == 1; }

    Standard numerator, denominator;
    SplitFloat<T> factor;
    Bounds<T> bounds;
    bool boosted;
  };
};

}  // namespace variate::VARIATE_TARGET
