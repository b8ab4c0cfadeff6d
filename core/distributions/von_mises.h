#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// Rejection from a logistic distribution, truncated to [-pi, pi]. The hat sech^2(g x) lies above the density,
// exp(-2 kappa sin^2(x / 2)), if g^2 is kappa times GetHatFactor(kappa). Unlike the wrapped Cauchy hat of Best and
// Fisher (1979), it needs no arc cosine, which cancels at a large kappa, and it accepts at least 80% of attempts, not
// 66%.
struct VonMises {
  enum { kMu, kKappa };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "mu", .help = "the mode in radians, from -1e15 to 1e15", .required = true},
      {.name = "kappa",
       .help = "the concentration, at least 0; 0 gives a uniform angle, and inf gives mu",
       .required = true},
  };
  static constexpr DistributionInfo kInfo = {"von_mises",      "The von Mises distribution of angles in [-pi, pi]",
                                             Support::kFloats, ValueRange::kAngle,
                                             kParameters,      "mu=1 kappa=4"};
  static constexpr double kNanoseconds = 1.3;

  static constexpr double kPi = 3.141592653589793;
  static constexpr double kPiError = 1.2246467991473532e-16;
  // Below this, the density is constant to a double's precision.
  static constexpr double kMinKappa = 1e-20;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckCondition(Abs(args.GetReal(kMu)) <= 1e15, kMu, "must be from -1e15 to 1e15");
    validator.CheckCondition(args.GetReal(kKappa) >= 0, kKappa, "must be at least 0");
  }

  VARIATE_INLINE static F64 GetHatFactor(F64 kappa) { return Min(MulAdd(kappa, 0.075, 0.2), 0.5); }

  // Into [-pi, pi].
  VARIATE_INLINE static F64 ReduceAngle(F64 x) {
    if (All(Abs(x) <= kPi)) return x;
    const F64 turns = Select(Abs(x) <= kPi, 0, MulAdd(x, 0.5 / kPi, 0x1.8p52) - 0x1.8p52);
    const F64 reduced = NegMulAdd(turns, 2 * kPiError, NegMulAdd(turns, 2 * kPi, x));
    // The rounding of 1 / (2 pi) can miscount the turns by one.
    return Select(Abs(reduced) <= kPi, reduced, reduced - FlipSign(F64(2 * kPi), reduced));
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T> + 1;

    VARIATE_INLINE explicit Sampler(const Arguments& args) {
      const F64 kappa = Clamp(args.GetReal(kKappa), kMinKappa, kMaxValue<double>);
      const F64 g = Sqrt(kappa * GetHatFactor(kappa));
      const F64 hat_scale = 0.5 / g;
      scale = Cast<T>(Select(args.GetReal(kKappa) == kInfinity, 0, hat_scale));
      // From g = 14 on, it is below half an ulp of the smallest tail.
      truncation = Any(g < 14) ? Cast<T>(Select(g < 14, 2 / Expm1(g * (2 * kPi)), 0)) : Vec<T>(0);
      curvature = Cast<T>(kappa * hat_scale * hat_scale * (-2 / (kPi * kPi)));

      const F64 mu = ReduceAngle(args.GetReal(kMu));
      mode = SplitFloat<T>(mu);
      wrapped_mode = SplitFloat<T>(FlipSign((Abs(mu) - 2 * kPi) - 2 * kPiError, mu));
      distance_to_end = Cast<T>((kPi - Abs(mu)) + kPiError);
      const Vec<T> end = Cast<T>(RoundDown(F64(kPi), args.format()));
      bounds = {-end, end};
    }

    // The density over the hat, which is (1 + q) / (1 + q / 2)^2, times 1 + q.
    template <class U>
    VARIATE_INLINE Vec<U> GetScaledRatio(Vec<U> half_q, Vec<U> log, Vec<U> offset) const {
      // The sine in units of scale / pi, so that a huge kappa never meets a tiny sine.
      const Vec<U> sine = log * SineRatio(offset * offset * static_cast<U>(1 / (kPi * kPi)));
      return (half_q + 1) * (half_q + 1) * Exp(sine * sine * Cast<U>(curvature));
    }

    template <class Words>
    VARIATE_INLINE Mask<T> Accepts(const Words& words, Vec<T> half_q, Vec<T> log, Vec<T> offset) const {
      const F32 v = Midpoint(words.Word(kWordCount<T>));
      const F32 level = v * MulAdd(Cast<float>(half_q), 2, 1);
      const F32 ratio = GetScaledRatio(Cast<float>(half_q), Cast<float>(log), Cast<float>(offset));
      if constexpr (kIsDouble<T>) {
        // Only near ties need float64.
        if (!All((Abs(level - ratio) > ratio * 0x1p-11) & (v > 0x1p-16))) [[unlikely]] {
          const F64 refined = Midpoint(ReadRefinedBits(words, kWordCount<T>));
          if constexpr (!DefersSlowPaths<Words>)
            return refined * MulAdd(half_q, 2, 1) <= GetScaledRatio(half_q, log, offset);
        }
      }
      return ConvertMask<T>(level <= ratio);
    }

    template <class Words>
    VARIATE_INLINE Attempt<T> TryDraw(const Words& words) const {
      // The proposal's magnitude is scale log(1 + q).
      const Centered<T> point = ToCentered(ReadBits<T>(words, 0));
      const Vec<T> half_q = Abs(point.x) / (point.tail() + truncation);
      const Vec<T> log = FlipSign(Log1p(2 * half_q), point.x);
      const Vec<T> offset = scale * log;
      const auto wraps = FlipSign(offset, mode.high) > distance_to_end;
      return {bounds(Select(wraps, wrapped_mode.PlusProduct(scale, log), mode.PlusProduct(scale, log))),
              Accepts(words, half_q, log, offset)};
    }

    Vec<T> scale, truncation, curvature, distance_to_end;
    SplitFloat<T> mode, wrapped_mode;
    Bounds<T> bounds;
  };
};

}  // namespace variate::VARIATE_TARGET
