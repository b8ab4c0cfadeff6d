#pragma once

#include "core/distributions/parts/sampler.h"

// Conversion of parameters, which are doubles, to a sampler's precision and to the output's dtype.
namespace variate::VARIATE_TARGET {

// The distance between the dtype's values in x's binade.
template <class T>
VARIATE_INLINE Vec<T> GetSpacing(Vec<T> x, const Format& format) {
  return Max(GetBinade(x) * static_cast<T>(format.epsilon), static_cast<T>(format.denorm_min));
}

// The dtype's value at or below x, which must be within its range.
template <class T>
VARIATE_INLINE Vec<T> RoundDown(Vec<T> x, const Format& format) {
  const Vec<T> spacing = GetSpacing(x, format);
  if constexpr (kIsDouble<T>) {
    // A narrower dtype's spacing is a normal double, whose reciprocal needs no division.
    return format.dtype == DType::kFloat64 ? x
                                           : Floor(x * BitCast<T>(ToBits(F64(0x1p1023)) - ToBits(spacing))) * spacing;
  }
  return Floor(x / spacing) * spacing;
}
template <class T>
VARIATE_INLINE Vec<T> RoundUp(Vec<T> x, const Format& format) {
  return 0 - RoundDown(-x, format);
}

// The dtype's value nearest to x, with ties to even, after clamping to the dtype's range.
VARIATE_INLINE F64 RoundToNearest(F64 x, const Format& format) {
  x = Clamp(x, -format.max_value, format.max_value);
  if (format.dtype == DType::kFloat64) return x;
  // The spacing of doubles at `shift` is the dtype's spacing at x.
  const F64 shift = GetSpacing(x, format) * 0x1.8p52;
  return (x + shift) - shift;
}

// Saturates at T's largest finite values, so that a later product is never 0 times infinity.
template <class T>
VARIATE_INLINE Vec<T> SaturateCast(F64 x) {
  return Cast<T>(Clamp(x, -kMaxValue<T>, kMaxValue<T>));
}

// A double as the sum of two Ts. Rounding a location to T would shift a narrow distribution by up to half an ulp.
template <class T>
struct SplitFloat {
  SplitFloat() = default;
  VARIATE_INLINE explicit SplitFloat(F64 x) : high(SaturateCast<T>(x)), low(SaturateCast<T>(x - Cast<double>(high))) {}

  // this + a * b
  VARIATE_INLINE Vec<T> PlusProduct(Vec<T> a, SameVec<T> b) const {
    if constexpr (kIsDouble<T>) return MulAdd(a, b, high);
    return high + MulAdd(a, b, low);
  }

  Vec<T> high;
  Vec<T> low;
};

// Values of the dtype to which draws are clamped. Rounding to the dtype cannot cross them.
template <class T>
struct Bounds {
  VARIATE_INLINE static Bounds Finite(const Format& format) {
    return {static_cast<T>(-format.max_value), static_cast<T>(format.max_value)};
  }
  VARIATE_INLINE static Bounds Positive(const Format& format) {
    return {static_cast<T>(format.denorm_min), static_cast<T>(format.max_value)};
  }
  // A scale of 0 gives 0.
  VARIATE_INLINE static Bounds PositiveIf(F64 scale, const Format& format) {
    return {Cast<T>(Select(scale > 0, F64(format.denorm_min), 0)), static_cast<T>(format.max_value)};
  }

  VARIATE_INLINE Vec<T> operator()(Vec<T> x) const { return Clamp(x, low, high); }

  Vec<T> low;
  Vec<T> high;
};

}  // namespace variate::VARIATE_TARGET
