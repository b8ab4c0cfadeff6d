#pragma once

#include "core/simd/vector.h"

namespace variate::VARIATE_TARGET {

template <class T>
inline constexpr bool kIsDouble = std::is_same_v<T, double>;
template <class T>
inline constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr int kExponentBias = std::numeric_limits<T>::max_exponent - 1;
template <class T>
inline constexpr Unsigned<T> kSignBit = Unsigned<T>{1} << (8 * sizeof(T) - 1);
template <class T>
inline constexpr Unsigned<T> kFractionMask = (Unsigned<T>{1} << kFractionBits<T>)-1;
template <class T>
inline constexpr T kMaxValue = std::numeric_limits<T>::max();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

template <class T>
VARIATE_INLINE Vec<Unsigned<T>> ToBits(Vec<T> x) {
  return BitCast<Unsigned<T>>(x);
}

template <class T>
VARIATE_INLINE Mask<T> IsFinite(Vec<T> x) {
  return Abs(x) <= kMaxValue<T>;
}

// x, negated where `sign` is negative.
template <class T>
VARIATE_INLINE Vec<T> FlipSign(Vec<T> x, Vec<T> sign) {
  return BitCast<T>(ToBits(x) ^ (ToBits(sign) & kSignBit<T>));
}

// The largest power of two in |x|, or 0 for a subnormal x.
template <class T>
VARIATE_INLINE Vec<T> GetBinade(Vec<T> x) {
  return BitCast<T>(ToBits(x) & ~(kSignBit<T> | kFractionMask<T>));
}

// The next value below a finite x other than +0.
template <class T>
VARIATE_INLINE Vec<T> NextDown(Vec<T> x) {
  const auto sign = ToBits(ShiftRight<8 * sizeof(T) - 1>(BitCast<Signed<T>>(x)));
  return BitCast<T>(ToBits(x) - (sign | 1));
}

template <class T>
VARIATE_INLINE Vec<T> Ceil(Vec<T> x) {
  return 0 - Floor(-x);
}

// The exact rounding error of `sum`, which is a + b (Knuth's TwoSum).
template <class T>
VARIATE_INLINE Vec<T> SumError(Vec<T> a, Vec<T> b, Vec<T> sum) {
  const Vec<T> b_rounded = sum - a;
  return (a - (sum - b_rounded)) + (b - b_rounded);
}

}  // namespace variate::VARIATE_TARGET
