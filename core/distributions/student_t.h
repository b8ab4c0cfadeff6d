#pragma once

#include "core/distributions/parts/standard_gamma.h"

namespace variate::VARIATE_TARGET {

// A standard normal divided by sqrt(chi_square / df).
struct StudentT {
  enum { kDf };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "df", .help = "the degrees of freedom, positive; inf gives a standard normal", .required = true},
  };
  static constexpr DistributionInfo kInfo = {
      "student_t", "Student's t distribution", Support::kFloats, ValueRange::kFinite, kParameters, "df=5"};
  static constexpr double kNanoseconds = 1;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckCondition(args.GetReal(kDf) > 0, kDf, "must be positive");
    // |t| exceeds m with probability below (sqrt(df) / m)^df, and a larger df only lowers that.
    const F64 df = Min(args.GetReal(kDf), 100);
    if (All(df >= 1) && args.format().max_value > 1e14) return;
    validator.CheckFitsDType(df * (LogFullRange(args.format().max_value) - LogFullRange(df) * 0.5) >= kOverflowExponent,
                             kDf);
  }

  template <class T>
  struct Sampler : FastPathSampler<Sampler<T>, T> {
    using Standard = StandardGamma<T>;
    static constexpr int kTrialWords = Standard::kTrialWords + kWordCount<T>;
    static constexpr int kWords = kTrialWords + Standard::kBoostWords;
    static constexpr uint32_t kNormalWords = 1 | 1 << Standard::kTrialWords;

    // From df = 1e100 on, every trial is accepted and the divisor rounds to 1, so the draw is the normal itself.
    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : Sampler(Min(args.GetReal(kDf), 1e100) * 0.5, args.format()) {}
    VARIATE_INLINE Sampler(F64 shape, const Format& format)
        : gamma(shape), factor(Cast<T>(Standard::D(shape) / shape)), bounds(Bounds<T>::Finite(format)) {}

    VARIATE_INLINE int words() const { return gamma.boosted ? kWords : kTrialWords; }

    template <bool kFastPath, class Words>
    VARIATE_INLINE Attempt<T> Run(const Words& words) const {
      const auto trial = gamma.template TryDraw<kFastPath>(words, 0);
      Vec<T> value = StandardNormal<T>(words, Standard::kTrialWords) / Sqrt(Abs(factor * trial.Cube()));
      if (gamma.boosted) value = value * Exp(gamma.Boost(words, kTrialWords) * -0.5);
      return {bounds(value), trial.accepted};
    }

    static constexpr int kModeCount = 2;
    VARIATE_INLINE int GetMode() const { return gamma.boosted ? 1 : 0; }
    VARIATE_INLINE void SetMode(int mode) { gamma.boosted = mode == 1; }

    Standard gamma;
    Vec<T> factor;
    Bounds<T> bounds;
  };
};

}  // namespace variate::VARIATE_TARGET
