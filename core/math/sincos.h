#pragma once

#include "core/math/float_bits.h"
#include "core/math/polynomial.h"

namespace variate::VARIATE_TARGET {

template <class T>
struct SineAndCosine {
  Vec<T> sine;
  Vec<T> cosine;
};

// For |x| up to 2^20 radians. Within 1.5 ulp. Subtracts quarter turns as Cody and Waite (1980) do,
// then sums Taylor's series.
VARIATE_INLINE SineAndCosine<double> SinCos(F64 x) {
  constexpr double kRounder = 0x1.8p52;
  const F64 rounded = MulAdd(x, 0.6366197723675814, kRounder);
  const F64 n = rounded - kRounder;
  const F64 r =
      NegMulAdd(n, -1.4973849048591698e-33, NegMulAdd(n, 6.123233995736766e-17, NegMulAdd(n, 1.5707963267948966, x)));

  const F64 square = r * r;
  const F64 sine = MulAdd(r * square,
                          Polynomial(square, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                                     1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000),
                          r);
  const F64 cosine = MulAdd(square,
                            Polynomial(square, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800,
                                       1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000),
                            1);

  const U64 quarters = ToBits(rounded);
  const auto even = (quarters & 1) == 0;
  return {FlipSign(Select(even, sine, cosine), BitCast<double>(ShiftLeft<62>(quarters))),
          FlipSign(Select(even, cosine, sine), BitCast<double>(ShiftLeft<62>(quarters + 1)))};
}

// Within 0.501 ulp.
VARIATE_INLINE SineAndCosine<float> SinCos(F32 x) {
  const SineAndCosine<double> wide = SinCos(Cast<double>(x));
  return {Cast<float>(wide.sine), Cast<float>(wide.cosine)};
}

}  // namespace variate::VARIATE_TARGET
