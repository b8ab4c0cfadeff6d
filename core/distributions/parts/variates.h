#pragma once

#include "core/distributions/parts/sampler.h"
#include "core/math/inverse_normal.h"

// The standard variates that samplers build on. Each reads kWordCount<T> words from word `k` on.
namespace variate::VARIATE_TARGET {

template <class T>
inline constexpr int kWordCount = sizeof(T) / 4;

// The standard normal exceeds this with probability below 2^-40.
inline constexpr double kNormalTailBound = 7.2;

// No standard variate reaches this, and no exponential falls to its reciprocal.
inline constexpr double kStandardVariateBound = 1e20;

VARIATE_INLINE U64 JoinWords(U32 upper, U32 lower) {
  return ShiftLeft<32>(Cast<uint64_t>(upper)) | Cast<uint64_t>(lower);
}

template <class T, class Words>
VARIATE_INLINE Vec<Unsigned<T>> ReadBits(const Words& words, int k) {
  if constexpr (sizeof(T) == 8) {
    return JoinWords(words.Word(k), words.Word(k + 1));
  } else {
    return words.Word(k);
  }
}

// Word k and its refinement, for a comparison that the word alone does not decide.
template <class Words>
VARIATE_INLINE U64 ReadRefinedBits(const Words& words, int k) {
  return JoinWords(words.Word(k), words.Refinement(k).word[0]);
}

template <class U>
using FloatType = std::conditional_t<sizeof(U) == 4, float, double>;
template <class U>
inline constexpr FloatType<U> kLastBit = sizeof(U) == 4 ? 0x1p-32 : 0x1p-64;

// In [0, 1): the top 24 or 53 bits as a fraction.
template <class U, class T = FloatType<U>>
VARIATE_INLINE Vec<T> Fraction(Vec<U> bits) {
  constexpr int kDropped = 8 * sizeof(U) - kFractionBits<T> - 1;
  return Cast<T>(BitCast<Signed<T>>(ShiftRight<kDropped>(bits))) * (kLastBit<U> * (1 << kDropped));
}

// In (0, 1]: the rounded midpoint of the interval that the bits select.
template <class U, class T = FloatType<U>>
VARIATE_INLINE Vec<T> Midpoint(Vec<U> bits) {
  return MulAdd(Cast<T>(bits), kLastBit<U>, kLastBit<U> / 2);
}

// Twice the midpoint minus 1, with full precision at the center and at both ends.
template <class U, class T = FloatType<U>>
VARIATE_INLINE Centered<T> ToCentered(Vec<U> bits) {
  return {MulAdd(Cast<T>(BitCast<Signed<T>>(bits ^ kSignBit<T>)), 2 * kLastBit<U>, kLastBit<U>),
          MulAdd(Cast<T>(BitCast<Signed<T>>(bits)), 2 * kLastBit<U>, kLastBit<U>)};
}

// With full precision near 0 too.
template <class U, class T = FloatType<U>>
VARIATE_INLINE Vec<T> LogOfMidpoint(Vec<U> bits) {
  return Log(Midpoint(bits), MulAdd(Cast<T>(BitCast<Signed<T>>(bits)), kLastBit<U>, kLastBit<U> / 2));
}

// At most 22.9, or 45.1 in double.
template <class U, class T = FloatType<U>>
VARIATE_INLINE Vec<T> ToExponential(Vec<U> bits) {
  return -LogOfMidpoint(bits);
}

template <class T, class Words>
VARIATE_INLINE Vec<T> StandardExponential(const Words& words, int k) {
  return ToExponential(ReadBits<T>(words, k));
}

// One word would end float32's tails at 6.3 in coarse steps, so the outermost 2^-16 are refined.
template <class T, class Words>
VARIATE_OUTLINE Vec<T> NormalWithTails(const Words words, int k) {
  Centered<T> point = ToCentered(ReadBits<T>(words, k));
  if constexpr (!kIsDouble<T>) {
    const auto coarse = point.tail() < 0x1p-16;
    if (Any(coarse))
      point.to_edge = Select(coarse, Cast<T>(ToCentered(ReadRefinedBits(words, k)).to_edge), point.to_edge);
  }
  return InverseNormal(point);
}

template <class T, class Words>
VARIATE_INLINE Vec<T> NormalDepth(const Words& words, int k) {
  return NormalBody<T>::GetDepth(ToCentered(ReadBits<T>(words, k)));
}

template <class T, class Words>
VARIATE_INLINE Vec<T> NormalInBody(const Words& words, int k, const NormalBody<T>& body) {
  if (Any(body.outside())) [[unlikely]] {
    return NormalWithTails<T>(words, k);
  }
  return body.Quantile();
}

// By inversion, which takes one word and keeps adjacent elements independent. The magnitude is at most 9.15.
template <class T, class Words>
VARIATE_INLINE Vec<T> StandardNormal(const Words& words, int k) {
  if constexpr (requires { words.Normal(k); }) {
    return words.Normal(k);
  } else {
    return NormalInBody<T>(words, k, {ToCentered(ReadBits<T>(words, k)).x, NormalDepth<T>(words, k)});
  }
}

// The same, from words that only some parameters need, which are therefore not in kNormalWords.
template <class T, class Words>
VARIATE_INLINE Vec<T> ComputeStandardNormal(const Words& words, int k) {
  if constexpr (DefersSlowPaths<Words>) {
    return words.Normal(k);
  } else {
    return NormalInBody<T>(words, k, {ToCentered(ReadBits<T>(words, k)).x, NormalDepth<T>(words, k)});
  }
}

}  // namespace variate::VARIATE_TARGET
