#pragma once

#include "core/simd/vector.h"

namespace variate::VARIATE_TARGET {

// The coefficients come lowest power first. A long polynomial runs as two or four Horner chains
// in x^2 or x^4, which overlap in the pipeline (Dorn 1962); its first term is added last.
template <class T, class... Coefficients>
VARIATE_INLINE Vec<T> Polynomial(Vec<T> x, Coefficients... coefficients) {
  constexpr int kTerms = sizeof...(coefficients);
  constexpr int kChains = kTerms > 16 ? 4 : kTerms > 6 ? 2 : 1;
  const T c[] = {static_cast<T>(coefficients)...};

  Vec<T> power = x;
  if constexpr (kChains >= 2) power = power * power;
  if constexpr (kChains == 4) power = power * power;

  Vec<T> chain[kChains];
  VARIATE_UNROLL
  for (int k = kTerms - 1; k >= 1; --k) {
    Vec<T>& sum = chain[(k - 1) % kChains];
    sum = k + kChains >= kTerms ? Vec<T>(c[k]) : MulAdd(sum, power, c[k]);
  }
  Vec<T> sum = chain[kChains - 1];
  VARIATE_UNROLL
  for (int k = kChains - 2; k >= 0; --k) sum = MulAdd(sum, x, chain[k]);
  return MulAdd(sum, x, c[0]);
}

// Horner's rule, with each lane's coefficients from its own column. The result is unspecified for piece >= kPieces.
template <int kPieces, int kTerms>
VARIATE_INLINE F32 PiecewisePolynomial(F32 x, U32 piece, const float (&table)[kTerms][16]) {
  F32 sum = Lookup<kPieces>(table[kTerms - 1], piece);
  VARIATE_UNROLL
  for (int k = kTerms - 2; k >= 0; --k) sum = MulAdd(sum, x, Lookup<kPieces>(table[k], piece));
  return sum;
}

}  // namespace variate::VARIATE_TARGET
