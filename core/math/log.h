#pragma once

#include "core/math/float_bits.h"
#include "core/math/polynomials.h"

namespace variate::VARIATE_TARGET {

inline constexpr double kLn2 = 0.6931471805599453;

// x = 2^exponent * (1 + offset), with 1 + offset in [sqrt(1/2), sqrt(2)).
template <class T>
struct LogArgument {
  VARIATE_INLINE explicit LogArgument(Vec<T> x) {
    constexpr auto kSqrtHalf = static_cast<Unsigned<T>>(kIsDouble<T> ? 0x3FE6A09E667F3BCD : 0x3F3504F3);
    const auto shifted = ToBits(x) - kSqrtHalf;
    exponent = Cast<T>(ShiftRight<kFractionBits<T>>(BitCast<Signed<T>>(shifted)));
    offset = BitCast<T>((shifted & kFractionMask<T>)+kSqrtHalf) - 1;
  }

  VARIATE_INLINE Vec<T> Log() const {
    if constexpr (kIsDouble<T>) {
      // log(1 + f) = 2 atanh(s) for s = f / (2 + f), and 2 s = f - s f.
      const F64 s = offset / (offset + 2);
      const F64 square = s * s;
      return MulAdd(exponent, kLn2, NegMulAdd(s, NegMulAdd(square, AtanhRest(square), offset), offset));
    } else {
      return MulAdd(exponent, static_cast<T>(kLn2), MulAdd(offset * offset, LogRest(offset), offset));
    }
  }

  Vec<T> exponent;
  Vec<T> offset;
};

// For a positive, normal x. Within 2 ulp.
template <class T>
VARIATE_INLINE Vec<T> Log(Vec<T> x) {
  return LogArgument<T>(x).Log();
}

// The same, for an x that was rounded and whose distance from 1 is known better. Within 3 ulp.
template <class T>
VARIATE_INLINE Vec<T> Log(Vec<T> x, Vec<T> x_minus_one) {
  LogArgument<T> argument(x);
  argument.offset = Select(argument.exponent == 0, x_minus_one, argument.offset);
  return argument.Log();
}

// log(1 + x) for x above -1. Within 3 ulp.
template <class T>
VARIATE_INLINE Vec<T> Log1p(Vec<T> x) {
  return Log(x + 1, x);
}

// For any positive x, subnormals included. Within 2 ulp. 0 gives a finite value below the others.
VARIATE_OUTLINE F64 LogFullRange(F64 x) {
  const auto tiny = x < 0x1p-1022;
  LogArgument<double> argument(Select(tiny, x * 0x1p64, x));
  argument.exponent = Select(tiny, argument.exponent - 64, argument.exponent);
  return argument.Log();
}

}  // namespace variate::VARIATE_TARGET
