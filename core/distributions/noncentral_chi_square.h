#pragma once

#include "core/distributions/parts/standard_gamma.h"

namespace variate::VARIATE_TARGET {

// A noncentral chi-square is a central one plus a shifted part. The parts are summed in float64, where a large nonc
// does not round the normal away.
//
// From df = 1 on, the shifted part is (z + sqrt(nonc))^2, which takes one degree of freedom. Below, it takes none, and
// has 2 J degrees for a Poisson J of mean nonc / 2. J is 0 if its process first arrives at an exponential e past nonc
// / 2. Otherwise the part is a noncentral chi-square with 2 degrees and nonc - 2 e, so J itself is never drawn.
template <class T>
struct ShiftedChiSquare {
  // For df below 1.
  static constexpr int kArrivalWords = 2 * kWordCount<T>;

  VARIATE_INLINE static F64 GetCentralShape(F64 df) { return Select(df < 1, df, df - 1) * 0.5; }

  VARIATE_INLINE ShiftedChiSquare(F64 df, F64 noncentrality)
      : nonc(noncentrality), shift(Sqrt(noncentrality)), is_mixture(df < 1), any_mixture(Any(is_mixture)) {}

  // Reads a normal at word k, and kArrivalWords from arrival_word if any_mixture.
  template <class Words>
  VARIATE_INLINE F64 Draw(const Words& words, int k, int arrival_word) const {
    const F64 z = Cast<double>(StandardNormal<T>(words, k));
    const F64 square = (z + shift) * (z + shift);
    if (!any_mixture) return square;
    const F64 remainder = NegMulAdd(Cast<double>(StandardExponential<T>(words, arrival_word)), 2, nonc);
    const F64 first = z + Sqrt(Abs(remainder));
    const F64 second = Cast<double>(ComputeStandardNormal<T>(words, arrival_word + kWordCount<T>));
    return Select(is_mixture, Select(remainder > 0, MulAdd(first, first, second * second), 0), square);
  }

  F64 nonc, shift;
  Mask<double> is_mixture;
  bool any_mixture;
};

// A gamma trial's (1 + t)^3 in float64.
template <class Trial>
VARIATE_INLINE F64 GetWideCube(const Trial& trial) {
  const F64 root = Cast<double>(trial.t) + 1;
  return root * root * root;
}

struct NoncentralChiSquare {
  enum { kDf, kNonc };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "df", .help = "the degrees of freedom, at least 0", .required = true},
      {.name = "nonc", .help = "the noncentrality, at least 0", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"noncentral_chi_square",
                                             "The noncentral chi-square distribution",
                                             Support::kFloats,
                                             ValueRange::kPositive,
                                             kParameters,
                                             "df=4 nonc=10"};
  static constexpr double kNanoseconds = 1.5;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 df = validator.CheckNonNegative(args, kDf);
    const F64 nonc = validator.CheckNonNegative(args, kNonc);
    const double max_value = args.format().max_value;
    if (All(MulAdd(df + nonc, 2, 120) <= max_value)) return;
    // Birgé (2001), "An alternative point of view on Lepski's method", lemma 8.1.
    const F64 tail_bound = df + nonc + MulAdd(Sqrt(MulAdd(df, 0.5, nonc)), 14.9, 2 * kOverflowExponent);
    validator.CheckFitsDType((tail_bound <= max_value) | (nonc > df), kDf);
    validator.CheckFitsDType(tail_bound <= max_value, kNonc);
  }

  template <class T>
  struct Sampler : FastPathSampler<Sampler<T>, T> {
    using Standard = StandardGamma<T>;
    static constexpr int kBoostWord = Standard::kTrialWords + kWordCount<T>;
    static constexpr int kArrivalWord = kBoostWord + Standard::kBoostWords;
    static constexpr int kWords = kArrivalWord + ShiftedChiSquare<T>::kArrivalWords;
    static constexpr uint32_t kNormalWords = 1 | 1 << Standard::kTrialWords;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : shifted(args.GetReal(kDf), args.GetReal(kNonc)),
          gamma(shifted.GetCentralShape(args.GetReal(kDf))),
          factor(2 * Standard::D(shifted.GetCentralShape(args.GetReal(kDf)))),
          bounds(Bounds<double>::PositiveIf(args.GetReal(kDf), args.format())) {}

    VARIATE_INLINE int words() const {
      return shifted.any_mixture ? kWords : gamma.boosted ? kArrivalWord : kBoostWord;
    }

    template <bool kFastPath, class Words>
    VARIATE_INLINE Attempt<T> Run(const Words& words) const {
      const auto trial = gamma.template TryDraw<kFastPath>(words, 0);
      F64 central = factor * GetWideCube(trial);
      if (gamma.boosted) {
        const F64 root = Cast<double>(Exp(gamma.Boost(words, kBoostWord) * 0.5));
        central = central * root * root;
      }
      return {Cast<T>(bounds(central + shifted.Draw(words, Standard::kTrialWords, kArrivalWord))), trial.accepted};
    }

    static constexpr int kModeCount = 2;
    VARIATE_INLINE int GetMode() const { return shifted.any_mixture ? kUncommonMode : gamma.boosted ? 1 : 0; }
    VARIATE_INLINE void SetMode(int mode) {
      shifted.any_mixture = false;
      gamma.boosted = mode == 1;
    }

    ShiftedChiSquare<T> shifted;
    Standard gamma;
    F64 factor;
    Bounds<double> bounds;
  };
};

}  // namespace variate::VARIATE_TARGET
