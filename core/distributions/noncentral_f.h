#pragma once

#include "core/distributions/noncentral_chi_square.h"
#include "core/distributions/parts/variance_ratio.h"

namespace variate::VARIATE_TARGET {

// A noncentral chi-square over dfnum, divided by a central one over dfden. Their gammas are accepted together.
struct NoncentralF {
  enum { kDfnum, kDfden, kNonc };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "dfnum", .help = "the numerator's degrees of freedom, positive", .required = true},
      {.name = "dfden", .help = "the denominator's degrees of freedom, positive; may be inf", .required = true},
      {.name = "nonc", .help = "the numerator's noncentrality, at least 0", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"noncentral_f",   "The noncentral F distribution",
                                             Support::kFloats, ValueRange::kPositive,
                                             kParameters,      "dfnum=5 dfden=20 nonc=3"};
  static constexpr double kNanoseconds = 2.2;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 dfnum = validator.CheckFinite(args, kDfnum);
    validator.CheckCondition(dfnum > 0, kDfnum, "must be positive");
    validator.CheckCondition(dfnum <= 1e300, kDfnum, "must be at most 1e300");
    validator.CheckCondition(args.GetReal(kDfden) > 0, kDfden, "must be positive");
    const F64 nonc = validator.CheckNonNegative(args, kNonc);
    validator.CheckCondition(nonc <= 1e300, kNonc, "must be at most 1e300");
    CheckRatioFitsDType(dfnum + nonc, dfnum, args.GetReal(kDfden), kDfden, kNonc, args.format(), validator);
  }

  template <class T>
  struct Sampler : FastPathSampler<Sampler<T>, T> {
    using Standard = StandardGamma<T>;
    static constexpr int kShiftedWord = 2 * Standard::kTrialWords;
    static constexpr int kBoostWord = kShiftedWord + kWordCount<T>;
    static constexpr int kArrivalWord = kBoostWord + 2 * Standard::kBoostWords;
    static constexpr int kWords = kArrivalWord + ShiftedChiSquare<T>::kArrivalWords;
    static constexpr uint32_t kNormalWords = 1 | 1 << Standard::kTrialWords | 1 << kShiftedWord;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : Sampler(args, ShiftedChiSquare<T>::GetCentralShape(args.GetReal(kDfnum)),
                  Min(args.GetReal(kDfden), kMaxDegreesOfFreedom) * 0.5) {}
    VARIATE_INLINE Sampler(const Arguments& args, F64 a, F64 b)
        : shifted(args.GetReal(kDfnum), args.GetReal(kNonc)),
          numerator(a),
          denominator(b),
          central_factor(2 * Standard::D(a)),
          factor(Min(b / Standard::D(b) / args.GetReal(kDfnum), kMaxValue<double>)),
          bounds(Bounds<double>::Positive(args.format())),
          boosted(numerator.boosted || denominator.boosted) {}

    VARIATE_INLINE int words() const { return shifted.any_mixture ? kWords : boosted ? kArrivalWord : kBoostWord; }

    template <bool kFastPath, class Words>
    VARIATE_INLINE Attempt<T> Run(const Words& words) const {
      const auto x = numerator.template TryDraw<kFastPath>(words, 0);
      const auto y = denominator.template TryDraw<kFastPath>(words, Standard::kTrialWords);
      const F64 scale = Min(factor / GetWideCube(y), kMaxValue<double>);
      F64 central = central_factor * GetWideCube(x) * scale;
      F64 shifted_part = shifted.Draw(words, kShiftedWord, kArrivalWord) * scale;
      if (boosted) {
        // Each term takes its net boost in two halves. The terms and roots stay finite, so no product is 0 times inf.
        const Vec<T> boost = denominator.Boost(words, kBoostWord + Standard::kBoostWords);
        const F64 central_root = Cast<double>(Exp((numerator.Boost(words, kBoostWord) - boost) * 0.5));
        const F64 shifted_root = Min(Cast<double>(Exp(boost * -0.5)), kMaxValue<double>);
        central = Min(central, kMaxValue<double>) * central_root * central_root;
        shifted_part = shifted_part * shifted_root * shifted_root;
      }
      return {Cast<T>(bounds(central + shifted_part)), x.accepted & y.accepted};
    }

    static constexpr int kModeCount = 2;
    VARIATE_INLINE int GetMode() const { return shifted.any_mixture ? kUncommonMode : boosted ? 1 : 0; }
    VARIATE_INLINE void SetMode(int mode) {
      shifted.any_mixture = false;
      boosted = mode == 1;
    }

    ShiftedChiSquare<T> shifted;
    Standard numerator, denominator;
    F64 central_factor, factor;
    Bounds<double> bounds;
    bool boosted;
  };
};

}  // namespace variate::VARIATE_TARGET
