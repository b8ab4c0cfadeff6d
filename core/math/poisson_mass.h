#pragma once

#include "core/math/log.h"

// Poisson probabilities in the form of Loader (2000), "Fast and accurate computation of binomial
// probabilities", in which no large terms cancel. A binomial's are a product of two of them.
namespace variate::VARIATE_TARGET {

// log(k!) - log(sqrt(2 pi k) (k / e)^k) for integer k; 0 for k = 0.
VARIATE_INLINE F64 StirlingError(F64 k) {
  const F64 inverse = 1 / k;
  F64 error = inverse * Polynomial(inverse * inverse, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188,
                                   -691.0 / 360360, 1.0 / 156, -3617.0 / 122400);
  if (Any(k < 8)) {
    const double small[] = {0,
                            0.08106146679532726,
                            0.0413406959554093,
                            0.02767792568499834,
                            0.020790672103765093,
                            0.016644691189821193,
                            0.013876128823070748,
                            0.01189670994589177};
    VARIATE_UNROLL
    for (int i = 0; i < 8; ++i) error = Select(k == i, small[i], error);
  }
  return error;
}

// k log(k / mean) - (k - mean), given `excess` = k - mean, which k itself may be too large to represent.
VARIATE_OUTLINE F64 Deviance(F64 k, F64 mean, F64 excess) {
  const F64 s = excess / (k + mean);
  const F64 square = s * s;
  const F64 near = s * MulAdd(k * square, AtanhRest(square), excess);
  const auto is_near = square < 0.0294;
  if (All(is_near)) return near;
  return Select(is_near, near, MulAdd(k, Log(k / mean), -excess));
}

// The probability of k is exp(-exponent) / sqrt(radicand).
struct PoissonMass {
  VARIATE_INLINE PoissonMass(F64 k, F64 mean, F64 excess)
      : exponent(StirlingError(k) + Deviance(k, mean, excess)), radicand(Max(k * 6.283185307179586, 1)) {}

  F64 exponent;
  F64 radicand;
};

// exponent + log(radicand / (2 pi mean)) / 2, within 1e-4 (1 + itself), for a mean of at least 10.
// It is huge below k = 0, and NaN at 0.
VARIATE_INLINE F32 ApproximatePoissonExponent(F32 k, F32 inverse_mean, F32 excess) {
  const F32 x = excess * inverse_mean;
  const F32 log = Log1p(x);
  const F32 deviance =
      Select(Abs(x) < 1.0 / 32, excess * x * Polynomial(x, 0.5, -1.0 / 6, 1.0 / 12), MulAdd(k, log, -excess));
  const F32 stirling = k / MulAdd(k * k, 12, 0.336);
  return Select(k > 0, MulAdd(log, 0.5, stirling) + deviance, Select(k < 0, F32(1e30), static_cast<float>(kNaN)));
}

}  // namespace variate::VARIATE_TARGET
