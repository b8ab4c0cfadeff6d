#pragma once

#include "core/math/log.h"

namespace variate::VARIATE_TARGET {

// A point x of (-1, 1), and 1 - |x| to full relative precision with the sign of -x.
template <class T>
struct Centered {
  VARIATE_INLINE Vec<T> tail() const { return Abs(to_edge); }
  VARIATE_INLINE Vec<T> OneMinusSquare() const { return NegMulAdd(to_edge, x, tail()); }

  Vec<T> x;
  Vec<T> to_edge;
};

// sqrt(2) erfinv(x), the normal quantile at (1 + x) / 2, is x times a polynomial in the body. A float
// has one for each octave of 1 - |x|. A double has one in log(1 - x^2), and both have one in the
// square root of that log's negative for the tails (Giles 2011, "Approximating the erfinv function").
//
// Most vectors never need the tails. kOctaves narrows a float's body to what one permute looks up.
template <class T, int kOctaves = kLanes == 8 ? 8 : 16>
struct NormalBody {
  // The first half of the work.
  VARIATE_INLINE static Vec<T> GetDepth(const Centered<T>& point) {
    return kIsDouble<T> ? ToDepth(point.OneMinusSquare()) : point.tail();
  }
  VARIATE_INLINE static Vec<T> ToDepth(Vec<T> one_minus_square) { return Log(one_minus_square) + 3; }

  VARIATE_INLINE Mask<T> outside() const {
    return kIsDouble<T> ? depth < -3.25 : depth <= static_cast<T>(1.0 / (1 << kOctaves));
  }

  VARIATE_INLINE Vec<T> Quantile() const {
    return Quantile([](F32 offset, U32 octave) VARIATE_INLINE_LAMBDA {
      return PiecewisePolynomial<kOctaves>(offset, octave, GetNormalOctaveTable());
    });
  }

  // `evaluate_octave` applies Horner's rule to a column of GetNormalOctaveTable.
  template <class EvaluateOctave>
  VARIATE_INLINE Vec<T> Quantile([[maybe_unused]] EvaluateOctave evaluate_octave) const {
    if constexpr (kIsDouble<T>) {
      return x * NormalBodyRatio(depth);
    } else {
      const U32 below_one = ToBits(F32(1)) - ToBits(depth);
      const F32 offset = BitCast<float>((below_one & kFractionMask<T>) | ToBits(F32(1))) - 1.5;
      return x * evaluate_octave(offset, ShiftRight<23>(below_one));
    }
  }

  Vec<T> x;
  Vec<T> depth;
};

// For 1 - |x| down to 2^-64, at 9.15 standard deviations. Within 5 ulp.
template <class T>
VARIATE_INLINE Vec<T> InverseNormal(const Centered<T>& point) {
  const NormalBody<T, 16> body = {point.x, NormalBody<T>::GetDepth(point)};
  if (!Any(body.outside())) return body.Quantile();
  const Vec<T> in_tail = NormalTail(Sqrt(Abs(Log(point.OneMinusSquare()))));
  return Select(body.outside(), FlipSign(in_tail, point.x), body.Quantile());
}

}  // namespace variate::VARIATE_TARGET
