#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// low + (high - low) * u rounded down, after rounding both bounds up to the dtype. So `high` never appears, and
// equal intervals have equal probabilities. Equal bounds give the nearest value of the dtype.
struct Uniform {
  enum { kLow, kHigh };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "low", .help = "the lower bound"},
      {.name = "high", .help = "the upper bound, excluded unless it equals low", .default_value = 1},
  };
  static constexpr DistributionInfo kInfo = {"uniform",        "Floats in [low, high)",
                                             Support::kFloats, ValueRange::kHalfOpenInterval,
                                             kParameters,      "low=-1 high=1"};
  static constexpr double kNanoseconds = 0.2;
  static constexpr bool kIsMonotone = true;

  VARIATE_INLINE static F64 RoundBound(const Arguments& args, int p) {
    return RoundUp(Clamp(args.GetReal(p), -args.format().max_value, args.format().max_value), args.format());
  }

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 magnitude = Max(Abs(args.GetReal(kLow)), Abs(args.GetReal(kHigh)));
    // Arithmetic on the subnormal would be slow.
    const F64 max_spacing = Max(magnitude * (2 * args.format().epsilon), args.format().denorm_min);
    if (All((args.GetReal(kHigh) - args.GetReal(kLow) > max_spacing) & (magnitude <= args.format().max_value))) return;
    // The largest value is often written as a decimal that is slightly above it.
    const double limit = args.format().max_value * (1 + args.format().epsilon / 4);
    validator.CheckFitsDType(Abs(validator.CheckFinite(args, kLow)) <= limit, kLow);
    validator.CheckFitsDType(Abs(validator.CheckFinite(args, kHigh)) <= limit, kHigh);
    validator.CheckJointCondition(args.GetReal(kLow) <= args.GetReal(kHigh), kLow, "must be at most high");
    const auto has_value = RoundBound(args, kLow) < RoundBound(args, kHigh);
    validator.CheckJointCondition(has_value | (args.GetReal(kLow) == args.GetReal(kHigh)), kLow,
                                  "requires a value of the dtype in [low, high)");
    // Equal bounds are valid where almost equal ones are not.
    validator.CheckCornerCondition(has_value);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T>;

    VARIATE_INLINE explicit Sampler(const Arguments& args) : format(args.format()) {
      Vec<T> high = Cast<T>(RoundBound(args, kHigh));
      low = Cast<T>(RoundBound(args, kLow));
      upper_limit = NextDown(Select(high == 0, -high, high));
      if (const auto is_point = args.GetReal(kLow) == args.GetReal(kHigh); Any(is_point)) [[unlikely]] {
        low = Select(is_point, Cast<T>(RoundToNearest(args.GetReal(kLow), format)), low);
        high = Select(is_point, low, high);
        upper_limit = Select(is_point, low, upper_limit);
      }

      // Extreme bounds are scaled, so that the width cannot overflow nor a rounding error underflow.
      const Vec<T> magnitude = Max(Abs(low), Abs(high));
      const auto is_tiny = magnitude < (kIsDouble<T> ? 0x1p-800 : 0x1p-60);
      prescale =
          Select(magnitude > kMaxValue<T> / 4, 0.25, Select(is_tiny, Vec<T>(kIsDouble<T> ? 0x1p400 : 0x1p100), 1));
      origin = low * prescale;
      width = high * prescale - origin;

      is_prescaled = !All(prescale == 1);
      narrow = format.dtype == DType::kFloat16 || format.dtype == DType::kBFloat16;
      exact = !is_prescaled && All((low == 0) & (width == GetBinade(width)));
    }

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      const Vec<T> u = Fraction(ReadBits<T>(words, 0));
      const Vec<T> x = exact ? width * u : InterpolateDown(u);
      return narrow ? RoundDown(x, format) : x;
    }

    VARIATE_INLINE Vec<T> InterpolateDown(Vec<T> u) const {
      const Vec<T> nearest = MulAdd(width, u, origin);
      const Vec<T> offset = nearest - origin;
      const auto rounded_up = MulAdd(width, u, -offset) < SumError(nearest, -origin, offset);
      Vec<T> x = Select(rounded_up, NextDown(nearest), nearest);
      if (is_prescaled) [[unlikely]] {
        const Vec<T> unscaled = x / prescale;
        x = Max(Select(unscaled * prescale > x, NextDown(unscaled), unscaled), low);
      }
      return Min(x, upper_limit);
    }

    static constexpr int kModeCount = kIsDouble<T> ? 2 : 4;
    VARIATE_INLINE int GetMode() const { return is_prescaled ? kUncommonMode : (exact ? 0 : 1) + (narrow ? 2 : 0); }
    VARIATE_INLINE void SetMode(int mode) {
      is_prescaled = false;
      exact = mode % 2 == 0;
      narrow = mode >= 2;
    }

    Vec<T> low, upper_limit, prescale, origin, width;
    Format format;
    bool is_prescaled, narrow, exact;
  };
};

}  // namespace variate::VARIATE_TARGET
