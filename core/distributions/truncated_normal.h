#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// Rejection from the proposal that suits the interval (Robert 1995, "Simulation of truncated normal
// variables"): the normal itself around the mode, a uniform on a narrow interval, an exponential in
// a tail. The last two measure from the bound nearer the mode, so no CDF saturates and a far
// interval keeps all its digits. Each accepts more than half its attempts.
struct TruncatedNormal {
  enum { kLoc, kScale, kLow, kHigh };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "loc", .help = "the mean before truncation"},
      {.name = "scale", .help = "the standard deviation before truncation, at least 0", .default_value = 1},
      {.name = "low",
       .help = "an absolute bound, which may be -inf; by default loc - 2 * scale",
       .default_value = kNaN},
      {.name = "high",
       .help = "an absolute bound, which may be inf; by default loc + 2 * scale",
       .default_value = kNaN},
  };
  static constexpr DistributionInfo kInfo = {"truncated_normal", "A normal distribution restricted to [low, high]",
                                             Support::kFloats,   ValueRange::kClosedInterval,
                                             kParameters,        "low=-1 high=3"};
  static constexpr double kNanoseconds = 0.5;

  struct Interval {
    VARIATE_INLINE explicit Interval(const Arguments& args) : loc(args.GetReal(kLoc)), scale(args.GetReal(kScale)) {
      // At scale 0, a default bound would require that loc be a value of the dtype.
      const F64 half_width = Select(scale == 0, kInfinity, 2 * scale);
      low = args.IsGiven(kLow) ? args.GetReal(kLow) : loc - half_width;
      high = args.IsGiven(kHigh) ? args.GetReal(kHigh) : loc + half_width;
      const double max_value = args.format().max_value;
      first = RoundUp(Clamp(low, -max_value, max_value), args.format());
      last = RoundDown(Clamp(high, -max_value, max_value), args.format());
      if (const auto is_point = low == high; Any(is_point)) [[unlikely]] {
        first = Select(is_point, RoundToNearest(low, args.format()), first);
        last = Select(is_point, first, last);
      }
    }

    // (to - from) / scale, even where the difference would overflow.
    VARIATE_INLINE F64 ToSigmas(F64 from, F64 to) const {
      const F64 distance = to - from;
      const F64 sigmas = Select(IsFinite(distance), distance / scale, (to * 0.5 - from * 0.5) / scale * 2);
      return Select(distance == 0, 0, Clamp(sigmas, -kMaxValue<double>, kMaxValue<double>));
    }

    // A draw exceeds max(mode, a bound `sigmas` above the mode) by this with probability below 2^-40.
    VARIATE_INLINE F64 GetMaxOvershoot(F64 sigmas) const {
      const F64 a = Max(sigmas, 0);
      return scale * (2 * kOverflowExponent / (Sqrt(MulAdd(a, a, 2 * kOverflowExponent)) + a));
    }

    F64 loc, scale, low, high;
    F64 first, last;  // The dtype's outermost values in [low, high], or its nearest value to equal bounds.
  };

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckFinite(args, kLoc);
    validator.CheckNonNegative(args, kScale);
    // Unless default bounds are far apart, their validity depends on where loc lies between values of the dtype.
    if (!args.IsGiven(kLow) || !args.IsGiven(kHigh)) {
      const F64 ulp = MulAdd(Abs(args.GetReal(kLoc)), args.format().epsilon, args.format().denorm_min);
      validator.CheckCornerCondition(args.GetReal(kScale) >= ulp);
    }
    const Interval interval(args);
    const int bound = args.IsGiven(kLow) ? kLow : args.IsGiven(kHigh) ? kHigh : kScale;
    validator.CheckCondition(interval.low < kInfinity, kLow, "must be finite or -inf");
    validator.CheckCondition(interval.high > -kInfinity, kHigh, "must be finite or inf");
    validator.CheckJointCondition(interval.low <= interval.high, bound,
                                  "requires low <= high (a missing bound is loc -/+ 2 * scale)");
    validator.CheckJointCondition(
        (interval.scale > 0) | ((interval.low <= interval.loc) & (interval.loc <= interval.high)), kScale,
        "requires low <= loc <= high");
    const F64 max_draw =
        Min(Max(interval.loc, interval.low) + interval.GetMaxOvershoot(interval.ToSigmas(interval.loc, interval.low)),
            interval.high);
    const F64 min_draw =
        Max(Min(interval.loc, interval.high) - interval.GetMaxOvershoot(interval.ToSigmas(interval.high, interval.loc)),
            interval.low);
    validator.CheckFitsDType((max_draw <= args.format().max_value) & (min_draw >= -args.format().max_value), bound);
    validator.CheckJointCondition(interval.first <= interval.last, bound,
                                  "requires a value of the dtype in [low, high]");
    // Equal bounds are valid where almost equal ones are not.
    validator.CheckCornerCondition((interval.low < interval.high) | (interval.first == interval.low));
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = 2 * kWordCount<T>;
    static constexpr uint32_t kNormalWords = 1;

    VARIATE_INLINE explicit Sampler(const Arguments& args) {
      const Interval interval(args);
      const F64 below = interval.ToSigmas(interval.loc, interval.low);
      const F64 above = interval.ToSigmas(interval.loc, interval.high);
      const F64 width = interval.ToSigmas(interval.low, interval.high);
      const auto mirrored = above < -below;
      const F64 a = Select(mirrored, -above, below);  // The nearer bound; the other is a + width.
      const F64 rate = Select(a > 1e100, a, (a + Sqrt(MulAdd(a, a, 4))) * 0.5);

      const auto central = a <= -0.3;
      const auto by_normal = (central & (width >= 2)) | (interval.scale == 0);
      const auto by_uniform = central | (width * rate < 1.5);

      // A proposal s becomes (origin + step * s) * unit. The unit keeps huge terms finite.
      const F64 start = Select(by_normal, interval.loc, Select(mirrored, interval.high, interval.low));
      const F64 prescale = Select(Max(Abs(start), interval.scale) > kMaxValue<T> / 64, F64(1.0 / 64), 1);
      const F64 stride =
          Select(by_uniform, interval.high * prescale - interval.low * prescale, interval.scale * prescale / rate);
      origin = SplitFloat<T>(start * prescale);
      step = SaturateCast<T>(Select(by_normal, interval.scale * prescale, Select(mirrored, -stride, stride)));
      unit = Cast<T>(1 / prescale);
      bounds = {Cast<T>(interval.first), Cast<T>(interval.last)};
      min_proposal = SaturateCast<T>(Select(interval.scale == 0, -kInfinity, Select(by_normal, below, 0)));
      max_proposal = SaturateCast<T>(
          Select(interval.scale == 0, kInfinity, Select(by_normal, above, Select(by_uniform, 1, width * rate))));

      // A proposal is accepted if an exponential is at least c2 s^2 + c1 s + c0.
      const F64 curvature = 0.5 / rate / rate;
      c2 = SaturateCast<T>(Select(by_uniform, width * width * 0.5, curvature));
      c1 = SaturateCast<T>(Select(by_uniform, a * width, -2 * curvature));
      c0 = SaturateCast<T>(Select(by_uniform, Min(a, 0) * a * 0.5, curvature));

      normal = ConvertMask<T>(by_normal);
      uniform = ConvertMask<T>(by_uniform);
      any_normal = Any(by_normal);
      all_normal = All(by_normal);
    }

    VARIATE_INLINE int words() const { return all_normal ? kWordCount<T> : kWords; }

    template <class Words>
    VARIATE_INLINE Attempt<T> TryDraw(const Words& words) const {
      Vec<T> s = any_normal ? StandardNormal<T>(words, 0) : Vec<T>(0);
      Mask<T> done = normal;
      if (!all_normal) {
        const auto bits = ReadBits<T>(words, 0);
        s = Select(normal, s, Select(uniform, Midpoint(bits), ToExponential(bits)));
        done = done | (StandardExponential<T>(words, kWordCount<T>) >= MulAdd(MulAdd(c2, s, c1), s, c0));
      }
      return {bounds(origin.PlusProduct(step, s) * unit), done & (s >= min_proposal) & (s <= max_proposal)};
    }

    static constexpr int kModeCount = 2;
    VARIATE_INLINE int GetMode() const { return all_normal ? 0 : 1; }
    VARIATE_INLINE void SetMode(int mode) {
      any_normal = all_normal = mode == 0;
      normal = FromBitMask<T>(mode == 0 ? ~0U : 0);
    }

    SplitFloat<T> origin;
    Vec<T> step, unit, min_proposal, max_proposal, c2, c1, c0;
    Bounds<T> bounds;
    Mask<T> normal, uniform;
    bool any_normal, all_normal;
  };
};

}  // namespace variate::VARIATE_TARGET
