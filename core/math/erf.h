#pragma once

#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// For any x but NaN. Within 2 ulp, and within 0.55 ulp above 2, where a tail's mass depends on it.
VARIATE_OUTLINE F64 Erf(F64 x) {
  constexpr double kTwoOverRootPi = 1.1283791670955126;
  constexpr double kPi = 3.141592653589793;
  const F64 magnitude = Min(Abs(x), 6);
  const F64 square = magnitude * magnitude;

  // Below 1, Taylor's series.
  F64 series = 0;
  VARIATE_UNROLL
  for (int n = 18; n >= 1; --n) series = NegMulAdd(square * ((2.0 * n + 1) / (n + 1) / (2 * n + 3)), series, 1);
  const F64 near = MulAdd(magnitude, NegMulAdd(square * (kTwoOverRootPi / 3), series, 0.12837916709551256), magnitude);

  // From 1 on, the trapezoidal rule for erfc in steps of 1/2, with the term for its pole (Matta and
  // Reichel 1971, "Uniform computation of the error function and other related functions").
  constexpr double kDecay = 0.7788007830714049;  // exp(-1/4)
  double weight = 1;
  double ratio = kDecay;
  F64 sum = 0;
  VARIATE_UNROLL
  for (int n = 1; n <= 12; ++n) {
    weight *= ratio;
    ratio *= kDecay * kDecay;
    sum = sum + weight / (square + n * n / 4.0);
  }
  const F64 complement =
      MulAdd(MulAdd(sum, magnitude, 0.5 / magnitude), Exp(-square) / kPi, 2 / (1 - Exp(4 * kPi * magnitude)));
  return FlipSign(Select(magnitude < 1, near, 1 - complement), x);
}

}  // namespace variate::VARIATE_TARGET
