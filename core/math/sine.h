#pragma once

#include "core/math/polynomials.h"

namespace variate::VARIATE_TARGET {

// sin(pi x / 2) for |x| up to 1; at 1 - |x| it is the cosine. Within 3 ulp.
template <class T>
VARIATE_INLINE Vec<T> SinQuarterTurns(Vec<T> x) {
  return x * SineRatio(x * x);
}

}  // namespace variate::VARIATE_TARGET
