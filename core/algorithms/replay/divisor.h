#pragma once

#include "core/distributions/integers.h"

namespace variate::VARIATE_TARGET {

// Exact unsigned division by one number above 0. The product with its reciprocal falls short of the
// quotient by at most 1 (Barrett 1986).
template <class U>
class Divisor {
 public:
  struct Result {
    Vec<U> quotient;
    Vec<U> remainder;
  };

  VARIATE_INLINE explicit Divisor(U divisor) : divisor_(divisor), reciprocal_(~U{0} / divisor) {}

  VARIATE_INLINE Result Divide(Vec<U> x) const {
    Vec<U> quotient;
    if constexpr (sizeof(U) == 4) {
      quotient = MulHigh(x, reciprocal_);
    } else {
      U64 lower;
      quotient = Integers::MulHigh64(x, reciprocal_, lower);
    }
    const Vec<U> remainder = x - quotient * divisor_;
    const auto exact = remainder < divisor_;
    return {Select(exact, quotient, quotient + 1), Select(exact, remainder, remainder - divisor_)};
  }

 private:
  U divisor_;
  U reciprocal_;
};

}  // namespace variate::VARIATE_TARGET
