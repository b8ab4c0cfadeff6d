#pragma once

#include "core/base/type_list.h"
#include "core/distributions/bernoulli.h"
#include "core/math/narrowing.h"

// Random functions of an array's elements. A transform has the element types Input and Output, the type Value in
// which it computes, and Apply(words, value), which returns the output's bits.
namespace variate::VARIATE_TARGET {

VARIATE_INLINE Bernoulli::Sampler<uint32_t> MakeBernoulli(F64 p) {
  const Settings settings = {};
  Arguments arguments(settings);
  arguments.bits[Bernoulli::kP] = ToBits(p);
  return Bernoulli::Sampler<uint32_t>(arguments);
}

// Processors differ in the NaN that an operation returns.
template <class T>
VARIATE_INLINE Vec<T> CanonicalizeNan(Vec<T> x) {
  return Select(x == x, x, std::numeric_limits<T>::quiet_NaN());  // NOLINT(misc-redundant-expression)
}

// Rounds any float32, including a canonical NaN, to nearest even.
template <class Element>
VARIATE_INLINE U32 RoundToElement(F32 x) {
  if constexpr (std::is_same_v<Element, float>) return ToBits(x);
  if constexpr (std::is_same_v<Element, BFloat16>) return NarrowBits(DType::kBFloat16, ToBits(x));
  // 2^16 has the bits of infinity.
  return Select(x == x, NarrowBits(DType::kFloat16, ToBits(Clamp(x, -0x1p16, 0x1p16))),
                0x7E00);  // NOLINT(misc-redundant-expression)
}

// x * bernoulli(1 - p) / (1 - p).
template <class Element>
struct Dropout {
  using Input = Element;
  using Value = std::conditional_t<std::is_same_v<Element, double>, double, float>;
  using Output = std::conditional_t<sizeof(Element) == 2, uint16_t, Unsigned<Value>>;

  VARIATE_INLINE explicit Dropout(double p)
      : mask(MakeBernoulli(1 - p)), divisor(static_cast<Value>(p < 1 ? 1 - p : 1)), reciprocal(1 / divisor) {}

  template <class Words>
  VARIATE_INLINE Vec<Unsigned<Value>> Apply(const Words& words, Vec<Value> x) const {
    const Vec<Value> masked = x * Select(mask.Draw(words) == 0, Vec<Value>(0), 1);
    // The correctly rounded quotient without a division, unless it may overflow or underflow (Brisebarre, Muller and
    // Raina 2004, "Accelerating correctly rounded floating-point division when the divisor is known in advance").
    const Vec<Value> estimate = masked * reciprocal;
    Vec<Value> quotient = NegMulAdd(MulAdd(estimate, divisor, -masked), reciprocal, estimate);
    const bool is_in_range = All((Abs(masked) < 0x1p60) & ((Abs(masked) > 0x1p-100) | (masked == 0)));
    if constexpr (DefersSlowPaths<Words>) {
      *words.needs_retry |= !is_in_range;
    } else if (!is_in_range) [[unlikely]] {
      quotient = CanonicalizeNan(masked / divisor);
    }
    if constexpr (kIsDouble<Value>) {
      return ToBits(quotient);
    } else {
      return RoundToElement<Element>(quotient);
    }
  }

  Bernoulli::Sampler<uint32_t> mask;
  Vec<Value> divisor;
  Vec<Value> reciprocal;
};

// Rounds a float32 away from zero with the probability that leaves its mean unchanged, by Bernoulli's comparison.
// Infinity counts as the value after the largest.
template <class Element>
struct StochasticRounding {
  using Input = float;
  using Value = float;
  using Output = uint16_t;

  VARIATE_INLINE explicit StochasticRounding(double /*parameter*/) {}

  template <class Words>
  VARIATE_INLINE U32 Apply(const Words& words, F32 x) const {
    constexpr int kDroppedBits = std::is_same_v<Element, BFloat16> ? 16 : 13;
    const U32 bits = ToBits(CanonicalizeNan(x));
    // The sum carries if and only if the word, as a fraction, is below the dropped bits.
    const U32 sum = bits + ShiftRight<32 - kDroppedBits>(words.Word(0) ^ ~0U);
    if constexpr (std::is_same_v<Element, BFloat16>) {
      return ShiftRight<16>(sum);
    } else {
      U32 rounded = RoundToElement<Float16>(BitCast<float>(sum & ~0U << kDroppedBits));
      if (const auto is_subnormal = Abs(x) < 0x1p-14; Any(is_subnormal)) {
        const F32 scaled = Select(is_subnormal, Abs(x) * 0x1p24, 0);
        const U32 magnitude =
            BitCast<uint32_t>(Cast<int32_t>(scaled)) + MakeBernoulli(Cast<double>(scaled - Floor(scaled))).Draw(words);
        rounded = Select(is_subnormal, magnitude | (ShiftRight<16>(bits) & 0x8000), rounded);
      }
      return rounded;
    }
  }
};

using TransformList = TypeList<Dropout<Float16>, Dropout<BFloat16>, Dropout<float>, Dropout<double>,
                               StochasticRounding<Float16>, StochasticRounding<BFloat16>>;

}  // namespace variate::VARIATE_TARGET
