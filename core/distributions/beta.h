#pragma once

#include "core/distributions/parts/standard_gamma.h"

namespace variate::VARIATE_TARGET {

// X / (X + Y) for two gammas, which are accepted together. Only the difference of their boosts is
// exponentiated, so they never both underflow.
struct Beta {
  enum { kA, kB };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "a", .help = "the first shape, at least 0", .required = true},
      {.name = "b", .help = "the second shape, at least 0; a and b must not both be 0", .required = true},
  };
  static constexpr DistributionInfo kInfo = {
      "beta", "The beta distribution", Support::kFloats, ValueRange::kUnitInterval, kParameters, "a=2 b=3"};
  static constexpr double kNanoseconds = 1.4;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 a = validator.CheckNonNegative(args, kA);
    const F64 b = validator.CheckNonNegative(args, kB);
    validator.CheckJointCondition((a > 0) | (b > 0), kA, "requires b > 0");
    // The smaller gamma is measured in units of the larger, and must not underflow there.
    if (args.format().dtype == DType::kFloat64) return;
    validator.CheckCondition(a <= 1e30, kA, "must be at most 1e30 unless the dtype is float64");
    validator.CheckCondition(b <= 1e30, kB, "must be at most 1e30 unless the dtype is float64");
  }

  template <class T>
  struct Sampler : FastPathSampler<Sampler<T>, T> {
    using Standard = StandardGamma<T>;
    static constexpr int kTrialWords = 2 * Standard::kTrialWords;
    static constexpr int kWords = kTrialWords + 2 * Standard::kBoostWords;
    static constexpr uint32_t kNormalWords = 1 | 1 << Standard::kTrialWords;
    // Above this, the distribution spans so few float32 values that a rounded quotient would be biased.
    static constexpr double kNarrowShape = 1e4;
    // Below this, a boost can overflow T.
    static constexpr double kOverflowingShape = kIsDouble<T> ? 1e-305 : 1e-35;
    // If both shapes are below this, a draw is 0 or 1 with probabilities that depend only on their ratio.
    static constexpr double kTwoPointShape = kIsDouble<T> ? 1e-200 : 1e-20;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : first(args.GetReal(kA)), second(args.GetReal(kB)), min_value(static_cast<T>(args.format().denorm_min)) {
      const F64 a = Standard::D(args.GetReal(kA));
      const F64 b = Standard::D(args.GetReal(kB));
      first_factor = SplitFloat<T>(a / Max(a, b));
      second_factor = SplitFloat<T>(b / Max(a, b));
      narrow = ConvertMask<T>(Min(a, b) > kNarrowShape);
      any_narrow = !kIsDouble<T> && Any(narrow);
      center = SplitFloat<T>(any_narrow ? a / (a + b) : F64(0));
      if ((first.boosted || second.boosted) && Any(Min(args.GetReal(kA), args.GetReal(kB)) < kOverflowingShape))
          [[unlikely]] {
        PrepareTinyShapes(args.GetReal(kA), args.GetReal(kB));
      }
    }

    // Scales both shapes up until the larger one's boost is finite. The other's may then be -inf, as it is at shape 0.
    VARIATE_INLINE void PrepareTinyShapes(F64 a, F64 b) {
      const auto is_scaled = (Min(a, b) < kOverflowingShape) & (Max(a, b) < kTwoPointShape);
      first.boost_rate = Select(is_scaled, Cast<T>(Max(a, b) / a / -kTwoPointShape), first.boost_rate);
      second.boost_rate = Select(is_scaled, Cast<T>(Max(a, b) / b / -kTwoPointShape), second.boost_rate);
      min_value = Select(a > 0, min_value, 0);
    }

    VARIATE_INLINE int words() const { return first.boosted || second.boosted ? kWords : kTrialWords; }

    template <bool kFastPath, class Words>
    VARIATE_INLINE Attempt<T> Run(const Words& words) const {
      const auto first_trial = first.template TryDraw<kFastPath>(words, 0);
      const auto second_trial = second.template TryDraw<kFastPath>(words, Standard::kTrialWords);
      Vec<T> x = first_trial.Times(first_factor);
      Vec<T> y = second_trial.Times(second_factor);
      if (first.boosted || second.boosted) {
        const Vec<T> difference =
            first.Boost(words, kTrialWords) - second.Boost(words, kTrialWords + Standard::kBoostWords);
        const Vec<T> root = Exp(Abs(difference) * -0.5);
        x = Select(difference < 0, x * root * root, x);
        y = Select(difference < 0, y, y * root * root);
      }
      // The smaller quotient has full precision, so its complement is rounded only once.
      const Vec<T> smaller = Min(x, y) / (x + y);
      Vec<T> quotient = Select(x > y, 1 - smaller, smaller);
      if (any_narrow) [[unlikely]] {
        quotient =
            Select(narrow, GetQuotientNearCenter(first_trial.CubeLessOne(), second_trial.CubeLessOne()), quotient);
      }
      return {Max(quotient, min_value), first_trial.accepted & second_trial.accepted};
    }

    // The quotient, when the gammas are 1 + x and 1 + y times their factors.
    VARIATE_INLINE Vec<T> GetQuotientNearCenter(Vec<T> x, Vec<T> y) const {
      const Vec<T> complement = (1 - center.high) - center.low;
      return center.PlusProduct(center.high * complement, (x - y) / MulAdd(center.high, x, MulAdd(complement, y, 1)));
    }

    static constexpr int kModeCount = 2;
    VARIATE_INLINE int GetMode() const { return any_narrow ? kUncommonMode : first.boosted || second.boosted ? 1 : 0; }
    VARIATE_INLINE void SetMode(int mode) {
      any_narrow = false;
      first.boosted = second.boosted = mode == 1;
    }

    Standard first, second;
    SplitFloat<T> first_factor, second_factor, center;
    Vec<T> min_value;
    Mask<T> narrow;
    bool any_narrow;
  };
};

}  // namespace variate::VARIATE_TARGET
