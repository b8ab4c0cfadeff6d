#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// Inversion, measured from the end on the draw's side of the mode.
struct Triangular {
  enum { kLeft, kMode, kRight };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "left", .help = "the lower bound", .required = true},
      {.name = "mode", .help = "the peak, from left to right", .required = true},
      {.name = "right", .help = "the upper bound", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"triangular",     "The triangular distribution on [left, right]",
                                             Support::kFloats, ValueRange::kLeftToRight,
                                             kParameters,      "left=-1 mode=0 right=3"};
  static constexpr double kNanoseconds = 0.4;
  static constexpr bool kIsMonotone = true;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 left = args.GetReal(kLeft);
    const F64 mode = args.GetReal(kMode);
    const F64 right = args.GetReal(kRight);
    const Format& format = args.format();
    const F64 magnitude = Max(Abs(left), Abs(right));
    if (All((left <= mode) & (mode <= right) & (magnitude <= format.max_value) &
            (right - left > Max(magnitude * (2 * format.epsilon), format.denorm_min)))) {
      return;
    }
    validator.CheckFitsDType(Abs(validator.CheckFinite(args, kLeft)) <= format.max_value, kLeft);
    validator.CheckFinite(args, kMode);
    validator.CheckFitsDType(Abs(validator.CheckFinite(args, kRight)) <= format.max_value, kRight);
    validator.CheckJointCondition(left <= mode, kLeft, "must be at most mode");
    validator.CheckJointCondition(mode <= right, kMode, "must be at most right");
    const auto has_value = RoundUp(left, format) <= RoundDown(right, format);
    validator.CheckJointCondition(has_value | (left == right), kLeft, "requires a value of the dtype in [left, right]");
    // Equal bounds are valid where almost equal ones are not.
    validator.CheckCornerCondition(has_value);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T>;

    VARIATE_INLINE explicit Sampler(const Arguments& args) : mode(Cast<T>(args.GetReal(kMode))) {
      const F64 low = args.GetReal(kLeft);
      const F64 high = args.GetReal(kRight);
      // The unit keeps the width finite.
      const auto is_huge = Max(-low, high) > kMaxValue<T> / 4;
      const F64 zoom = Select(is_huge, F64(0.25), 1);
      unit = Cast<T>(Select(is_huge, F64(4), 1));
      left = SplitFloat<T>(low * zoom);
      right = SplitFloat<T>(high * zoom);
      const F64 full_width = high * zoom - low * zoom;
      width = Cast<T>(full_width);
      const F64 share = (args.GetReal(kMode) * zoom - low * zoom) / Select(low == high, 1, full_width);
      left_share = Cast<T>(share);
      right_share = Cast<T>(1 - share);
      bounds = {Cast<T>(RoundUp(low, args.format())), Cast<T>(RoundDown(high, args.format()))};
      if (Any(low == high)) [[unlikely]] {
        bounds.low = Select(low == high, Cast<T>(RoundToNearest(low, args.format())), bounds.low);
        bounds.high = Select(low == high, bounds.low, bounds.high);
      }
    }

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      const auto bits = ReadBits<T>(words, 0);
      const Vec<T> u = Midpoint(bits);
      const auto is_left = u <= left_share;
      const Vec<T> root = Sqrt(Select(is_left, u * left_share, Midpoint(bits ^ ~Unsigned<T>{0}) * right_share));
      // Rounding must not carry either side across the mode, or the draw would not be monotone in its bits.
      return bounds(Select(is_left, Min(left.PlusProduct(width, root) * unit, mode),
                           Max(right.PlusProduct(-width, root) * unit, mode)));
    }

    SplitFloat<T> left, right;
    Vec<T> mode, width, unit, left_share, right_share;
    Bounds<T> bounds;
  };
};

}  // namespace variate::VARIATE_TARGET
