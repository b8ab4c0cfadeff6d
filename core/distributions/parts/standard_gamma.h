#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// From this shape on, the log of a float64 gamma draw cannot overflow.
inline constexpr double kMinLogGammaShape = 1e-305;

// Marsaglia and Tsang (2000), "A simple method for generating gamma variables". A draw is
// d (1 + t)^3 exp(boost), where t is a scaled normal. The boost is 0 for shape >= 1. Otherwise it
// scales down a draw of shape + 1, and is kept as a log so that callers can avoid its underflow. It can be -inf.
template <class T>
struct StandardGamma {
  static constexpr int kTrialWords = kWordCount<T> + 1;
  static constexpr int kBoostWords = kWordCount<T>;

  struct Trial {
    VARIATE_INLINE Vec<T> Cube() const { return (t + 1) * (t + 1) * (t + 1); }
    VARIATE_INLINE Vec<T> CubeLessOne() const { return t * MulAdd(t, t + 3, 3); }
    // Multiplies by the cube. At a large shape, 1 + t would round most of t away.
    VARIATE_INLINE Vec<T> Times(const SplitFloat<T>& factor) const {
      return Select(t > -0.25, factor.PlusProduct(factor.high, CubeLessOne()), factor.high * Cube());
    }

    Vec<T> t;
    Mask<T> accepted;
  };

  VARIATE_INLINE static F64 D(F64 shape) { return shape + Select(shape < 1, F64(2.0 / 3), -1.0 / 3); }

  // A draw exceeds this with probability below 2^-40, by the sub-gamma tail bound.
  VARIATE_INLINE static F64 GetTailBound(F64 shape) {
    return shape + (Sqrt(shape) * Sqrt(F64(2 * kOverflowExponent)) + kOverflowExponent);
  }

  VARIATE_INLINE explicit StandardGamma(F64 shape)
      : c(Cast<T>(1 / (3 * Sqrt(D(shape))))),
        boost_rate(Cast<T>(Select(shape < 1, -1 / shape, 0))),
        boosted(Any(shape < 1)) {}

  // A normal x is accepted with probability exp(x^2 R(t) / (3 t^2)), where R(t) is log(1 + t) minus
  // the first three terms of its series. Unlike the paper's form, this does not cancel at large
  // shapes. R(t) >= -t^4 / (4 min(1, 1 + t)) gives a squeeze that accepts almost every acceptable trial.
  template <bool kFastPath, class Words>
  VARIATE_INLINE Trial TryDraw(const Words& words, int k) const {
    const Vec<T> x = StandardNormal<T>(words, k);
    const Vec<T> t = c * x;
    const int test_word = k + kWordCount<T>;
    const Vec<T> xt = x * t;
    const F32 lower_bound = Cast<float>(BitCast<int32_t>(ShiftRight<8>(words.Word(test_word))));
    const auto squeezed = Cast<T>(lower_bound) * Min(t + 1, 1) > xt * xt * static_cast<T>(0x1p24 / 12);
    if (kFastPath || All(squeezed)) return {t, squeezed};

    // The word counts down from certain acceptance, so that the squeeze reads its leading bits.
    Vec<Unsigned<T>> bits;
    if constexpr (kIsDouble<T>) {
      bits = ReadRefinedBits(words, test_word);
    } else {
      bits = words.Word(test_word);
    }
    return {t, squeezed | ((t > -1) & (LogOfMidpoint(bits ^ ~Unsigned<T>{0}) < x * x * LogAcceptanceRatio(t)))};
  }

  // R(t) / (3 t^2)
  VARIATE_INLINE static Vec<T> LogAcceptanceRatio(Vec<T> t) {
    const Vec<T> square = t * t;
    const Vec<T> series = square * Polynomial(t, -1.0 / 4, 1.0 / 5, -1.0 / 6, 1.0 / 7, -1.0 / 8, 1.0 / 9, -1.0 / 10,
                                              1.0 / 11, -1.0 / 12, 1.0 / 13, -1.0 / 14, 1.0 / 15);
    const Vec<T> direct = (Log1p(t) - t * Polynomial(t, 1, -0.5, 1.0 / 3)) / square;
    return Select(Abs(t) < static_cast<T>(kIsDouble<T> ? 0.05 : 0.25), series, direct) * static_cast<T>(1.0 / 3);
  }

  template <class Words>
  VARIATE_INLINE Vec<T> Boost(const Words& words, int k) const {
    return StandardExponential<T>(words, k) * boost_rate;
  }

  Vec<T> c;
  Vec<T> boost_rate;
  bool boosted;
};

// A gamma draw times a scale, or the log of that.
template <class T>
struct ScaledGamma : FastPathSampler<ScaledGamma<T>, T> {
  using Standard = StandardGamma<T>;
  static constexpr int kWords = Standard::kTrialWords + Standard::kBoostWords;
  static constexpr uint32_t kNormalWords = 1;

  VARIATE_INLINE ScaledGamma(F64 shape, F64 scale, bool as_log, const Format& format)
      : gamma(shape),
        factor(as_log ? Log(Standard::D(shape)) + (All(scale == 1) ? F64(0) : LogFullRange(scale))
                      : Standard::D(shape) * scale),
        bounds(as_log ? Bounds<T>::Finite(format) : Bounds<T>::PositiveIf(scale, format)),
        log(as_log),
        alpha(shape) {}

  VARIATE_INLINE int words() const { return gamma.boosted ? kWords : Standard::kTrialWords; }

  template <bool kFastPath, class Words>
  VARIATE_INLINE Attempt<T> Run(const Words& words) const {
    const auto trial = gamma.template TryDraw<kFastPath>(words, 0);
    Vec<T> value = log ? factor.PlusProduct(Log1p(trial.t), 3) : trial.Times(factor);
    if (gamma.boosted) {
      const Vec<T> boost = gamma.Boost(words, Standard::kTrialWords);
      // In two halves, since a large scale can bring an underflowing boost back into range.
      const Vec<T> root = Exp(boost * 0.5);
      value = log ? AddLogBoost(value, boost, words) : value * root * root;
    }
    return {bounds(value), trial.accepted};
  }

  // Only dirichlet takes the log at a positive shape below kMinLogGammaShape, and the differences between such logs are
  // so large that only their order matters. So those below -2^1020 are compressed monotonically, to stay finite.
  template <class Words>
  VARIATE_INLINE Vec<T> AddLogBoost(Vec<T> value, Vec<T> boost, const Words& words) const {
    if constexpr (kIsDouble<T>) {
      if (const auto is_tiny = (alpha > 0) & (alpha < kMinLogGammaShape); Any(is_tiny)) [[unlikely]] {
        const F64 exponential = StandardExponential<T>(words, Standard::kTrialWords);
        const F64 magnitude = exponential / alpha;
        const F64 excess = Log(exponential) - LogFullRange(alpha) - 1020 * kLn2;
        boost = Select(is_tiny, -Select(magnitude < 0x1p1020, magnitude, MulAdd(excess, 0x1p1017, 0x1p1020)), boost);
      }
    }
    return value + boost;
  }

  static constexpr int kModeCount = 2;
  VARIATE_INLINE int GetMode() const { return log ? kUncommonMode : gamma.boosted ? 1 : 0; }
  VARIATE_INLINE void SetMode(int mode) {
    log = false;
    gamma.boosted = mode == 1;
  }

  Standard gamma;
  SplitFloat<T> factor;
  Bounds<T> bounds;
  bool log;
  F64 alpha;
};

}  // namespace variate::VARIATE_TARGET
