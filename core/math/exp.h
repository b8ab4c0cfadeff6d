#pragma once

#include "core/math/log.h"

namespace variate::VARIATE_TARGET {

// exp(x) - 1 for |x| up to log(2) / 2.
template <class T>
VARIATE_INLINE Vec<T> Expm1NearZero(Vec<T> x) {
  return MulAdd(x * x, ExpRest(x), x);
}

// For any x but NaN, with gradual underflow. Within 1.5 ulp. Reduces as Cody and Waite (1980) do.
template <class T>
VARIATE_INLINE Vec<T> Exp(Vec<T> x) {
  constexpr T kBeyondRange = kIsDouble<T> ? 800 : 120;
  constexpr T kRounder = kIsDouble<T> ? 0x1.8p52 : 0x1.8p23;
  constexpr auto kLn2High = static_cast<T>(kLn2);
  constexpr auto kLn2Low = static_cast<T>((kLn2 - kLn2High) + 2.3190468138462996e-17);

  x = Clamp(x, -kBeyondRange, kBeyondRange);
  const Vec<T> rounded = MulAdd(x, static_cast<T>(1 / kLn2), kRounder);
  const Vec<T> n = rounded - kRounder;
  const Vec<T> mantissa = Expm1NearZero(NegMulAdd(n, kLn2Low, NegMulAdd(n, kLn2High, x))) + 1;

  // 2^n may lie outside the normal range, so it is applied in two halves.
  const auto exponents = ToBits(rounded) - (ToBits(Vec<T>(kRounder)) - 2 * kExponentBias<T>);
  const auto first = ShiftRight<1>(exponents);
  return mantissa * BitCast<T>(ShiftLeft<kFractionBits<T>>(first)) *
         BitCast<T>(ShiftLeft<kFractionBits<T>>(exponents - first));
}

// exp(x) - 1. Within 5 ulp.
template <class T>
VARIATE_INLINE Vec<T> Expm1(Vec<T> x) {
  return Select(Abs(x) < static_cast<T>(0.3465), Expm1NearZero(x), Exp(x) - 1);
}

}  // namespace variate::VARIATE_TARGET
