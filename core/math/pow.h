#pragma once

#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// x^y for a normal x in (0, 1] and y from 0 to 2^1000. Within 2 + |y log x| / 16 ulp. Exp multiplies
// its argument's error by the argument, so the log is carried in two doubles.
VARIATE_INLINE F64 Pow(F64 x, F64 y) {
  const LogArgument<double> argument(x);
  const F64 f = argument.offset;

  // log(1 + f) = 2 atanh(s) for s = f / (2 + f).
  const F64 inverse = 1 / (f + 2);
  const F64 s = f * inverse;
  const F64 s_low = NegMulAdd(s, f, NegMulAdd(s, 2, f)) * inverse;
  const F64 square = s * s;
  const F64 correction = MulAdd(s * square, AtanhRest(square), s_low * MulAdd(square, 2, 2));

  // This part of log(2) ends in enough zeros that its product with an exponent is exact.
  const F64 exponent_term = argument.exponent * 0x1.62E42FEFA38p-1;
  const F64 leading = MulAdd(s, 2, exponent_term);
  const F64 trailing =
      MulAdd(argument.exponent, 0x1.EF35793C7673p-45, correction + SumError(exponent_term, s + s, leading));
  const F64 log = leading + trailing;

  const F64 product = y * log;
  const F64 product_low = MulAdd(y, SumError(leading, trailing, log), MulAdd(y, log, -product));
  const F64 power = Exp(product);
  return MulAdd(power, product_low, power);
}

}  // namespace variate::VARIATE_TARGET
