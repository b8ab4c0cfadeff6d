#pragma once

#include "core/distributions/parts/variates.h"
#include "core/math/poisson_mass.h"

// Common to the Poisson, binomial and hypergeometric samplers: inversion below a mean of 10, rejection from there.
namespace variate::VARIATE_TARGET {

inline constexpr double kMinRejectionMean = 10;
inline constexpr double kMaxCount = 0x1p62;

// Whether a count exceeds `limit` with probability below 2^-40, given Chernoff's exponent for that.
VARIATE_INLINE Mask<double> IsBelowLimit(F64 mean, F64 limit, F64 exponent) {
  return (mean < 1e-13) | ((mean < limit) & (exponent >= kOverflowExponent));
}

// The same for a binomial count, with any n from the dtype's limit on.
VARIATE_INLINE Mask<double> IsBinomialBelowLimit(F64 n, F64 p, const Format& format) {
  const F64 limit = format.max_value + 1;
  const F64 excess = limit - n * p;
  return IsBelowLimit(n * p, limit, Deviance(limit, n * p, excess) + Deviance(n - limit, n * (1 - p), -excess));
}

// The first steps of a CDF, in units of 2^-32.
struct CountInversion {
  static constexpr int kMaxThresholds = 22;

  // Decides every word except those whose interval contains a step of the CDF or is above the tabulated steps.
  VARIATE_INLINE Attempt<uint32_t> TryFastPath(U32 word) const {
    U32 count = 0;
    U32 next = threshold[0];
    for (int k = 0; k < thresholds; ++k) {
      const auto exceeds = word > threshold[k];
      count = Select(exceeds, count + 1, count);
      next = Select(exceeds, threshold[k + 1], next);
    }
    return {count, word < next};
  }

  U32 threshold[kMaxThresholds + 1];
  int thresholds;
};

// P(k + 1) / P(k) of a Poisson or binomial distribution.
template <class T>
struct LinearMassRatio {
  VARIATE_INLINE Vec<T> operator()(int k) const {
    return NegMulAdd(slope, static_cast<T>(k), start) * static_cast<T>(1.0 / (k + 1));
  }
  VARIATE_INLINE LinearMassRatio ZeroUnless(Mask<T> active) const {
    return {Select(active, start, 0), Select(active, slope, 0)};
  }
  VARIATE_INLINE LinearMassRatio<float> ToFloat() const { return {Cast<float>(start), Cast<float>(slope)}; }

  Vec<T> start, slope;
};

// Sequential search in float32, whose CDF is within 2^-17 for a mean below 10. Decides every word except those
// near a step.
template <class MassRatio>
VARIATE_OUTLINE Attempt<uint32_t> SearchApproximately(F32 mass, const MassRatio ratio, U32 word) {
  constexpr int kMaxSteps = 24;
  constexpr int kStepsPerTest = 4;
  constexpr float kMargin = 0x1p-16F;
  F32 excess = (Midpoint(word) + kMargin) - mass;
  U32 min_excess = ToBits(excess);  // The bits of a negative float exceed those of any other.
  U32 count = 0;
  VARIATE_UNROLL
  for (int k = 0; k < kMaxSteps; ++k) {
    if (k % kStepsPerTest == 0) {
      if (All(excess < 0)) break;
      mass = Select(excess < 0, 0, mass);  // It could become a slow subnormal.
    }
    count = Select(excess < 0, count, count + 1);
    mass = mass * ratio(k);
    excess = excess - mass;
    min_excess = Min(min_excess, ToBits(excess));
  }
  return {count, (excess < 0) & (min_excess > ToBits(F32(2 * kMargin)))};
}

// Sequential search of a distribution from P(0) and the ratios of its masses.
template <class MassRatio>
struct CountSearch : CountInversion {
  // Lanes that are not `active` give 0.
  VARIATE_INLINE void Prepare(Mask<double> active, F64 mass_at_zero, const MassRatio& mass_ratio) {
    first_mass = Select(active, mass_at_zero, 1);
    ratio = mass_ratio.ZeroUnless(active);
  }

  VARIATE_INLINE void ComputeThresholds() {
    F64 mass = first_mass;
    F64 total = mass;
    for (thresholds = 0; thresholds < kMaxThresholds;) {
      // Adding 2^52 leaves the integer in the low bits.
      threshold[thresholds] = Cast<uint32_t>(ToBits(Min(Floor(total * 0x1p32), 0xFFFFFFFF) + 0x1p52));
      mass = mass * ratio(thresholds++);
      if (All(total > 0.999)) break;
      total = total + mass;
    }
    threshold[thresholds] = 0;
  }

  VARIATE_INLINE U64 Search(F64 u) const {
    U64 count = 0;
    F64 mass = first_mass;
    F64 total = mass;
    auto continues = u >= total;
    for (int k = 0; Any(continues); ++k) {
      // Rounding can leave the total just short of 1, so the search ends when the mass is negligible.
      mass = mass * ratio(k);
      continues = continues & (mass > 0x1p-60);
      count = Select(continues, count + 1, count);
      total = total + mass;
      continues = continues & (u >= total);
    }
    return count;
  }

  F64 first_mass;
  MassRatio ratio;
};

// Proportional to a count's probability: exp(-exponent) / sqrt(radicand) where `is_possible`, and otherwise 0.
struct CountDensity {
  F64 exponent;
  F64 radicand;
  Mask<double> is_possible;
};

// Transformed rejection: Hörmann (1993), "The transformed rejection method for generating Poisson
// random variables" and "The generation of binomial random variates". A count is an integer `base`
// near the mean plus an offset, so counts above 2^53 keep their low bits. The papers' squeeze would
// rarely decide every lane of a vector, so a float32 test replaces it.
struct CountHat {
  struct Proposal {
    F64 offset;
    F64 to_edge;
  };

  // `root` is the square root of the distribution's radicand at its mean.
  VARIATE_INLINE void PrepareApproximateTest(F32 root) {
    const F32 inverse_b = 1 / Cast<float>(b);
    approximate_a = Cast<float>(a) * inverse_b;
    approximate_height = Cast<float>(height) * root * inverse_b;
  }

  VARIATE_INLINE Proposal Propose(U64 bits) const {
    const Centered<double> point = ToCentered(bits);
    const F64 to_edge = point.tail() * 0.5;
    const F64 offset = Floor(MulAdd(2 * a / to_edge + b, point.x * 0.5, center));
    return {Clamp(offset, -0x1p60, 0x1p60), to_edge};
  }

  VARIATE_INLINE U64 GetCount(const Proposal& proposal) const { return base + ToBits(Cast<int64_t>(proposal.offset)); }

  // Whether v times the hat's height is below the density.
  VARIATE_INLINE Mask<double> IsUnderDensity(const Proposal& proposal, F64 v, const CountDensity& density) const {
    const F64 square = proposal.to_edge * proposal.to_edge;
    const F64 level = v * height * square / MulAdd(b, square, a);
    return density.is_possible & (Log(level * level * density.radicand) * -0.5 >= density.exponent);
  }

  // IsUnderDensity's result from v's first word and an ApproximatePoissonExponent, valid where `is_certain`.
  struct TestResult {
    Mask<float> is_under;
    Mask<float> is_certain;
  };
  VARIATE_INLINE TestResult TestApproximately(const Proposal& proposal, U32 word, F32 exponent) const {
    const F32 to_edge = Cast<float>(proposal.to_edge);
    const F32 square = to_edge * to_edge;
    const F32 v = Midpoint(word);
    const F32 excess = Log(v * approximate_height * square / (square + approximate_a)) + exponent;
    return {excess < 0, (Abs(excess) > MulAdd(Abs(exponent), 0x1p-11, 0x1p-11)) & (v > 0x1p-16)};
  }

  U64 base;
  F64 a, b, center, height;
  F32 approximate_a, approximate_height;
};

// `Distribution` sets the members, and has ApproximateExponent(offset) and GetDensity(offset).
template <class Distribution, class T, class MassRatio = LinearMassRatio<double>>
struct CountSampler {
  using Count = T;
  static constexpr int kWords = 3;

  VARIATE_INLINE CountSampler(F64 mean, bool single_use)
      : small(mean < kMinRejectionMean), any_small(Any(small)), all_small(All(small)), is_single_use(single_use) {}

  VARIATE_INLINE void PrepareSearch(F64 mass_at_zero, const MassRatio& ratio) {
    inversion.Prepare(small, mass_at_zero, ratio);
    if (!is_single_use) inversion.ComputeThresholds();
  }

  VARIATE_INLINE int words() const { return all_small ? 1 : kWords; }

  template <class Words>
  VARIATE_INLINE Attempt<uint32_t> LookUpCount(const Words& words) const {
    if constexpr (requires { words.LookUpCount(); }) return words.LookUpCount();
    if (!is_single_use) return inversion.TryFastPath(words.Word(0));
    return SearchApproximately(Cast<float>(inversion.first_mass), inversion.ratio.ToFloat(), words.Word(0));
  }

  VARIATE_INLINE Mask<double> Accepts(const CountHat::Proposal& proposal, F64 v) const {
    return hat.IsUnderDensity(proposal, v, static_cast<const Distribution&>(*this).GetDensity(proposal.offset));
  }

  // The result for a count. A distribution that draws some other count than its result hides this.
  VARIATE_INLINE Vec<T> ToValue(Vec<T> count) const { return count; }

  template <class Words>
  VARIATE_INLINE Attempt<T> TryDraw(const Words& words) const {
    Attempt<T> result = {0, ConvertMask<T>(small)};
    if (any_small) {
      const Attempt<uint32_t> count = LookUpCount(words);
      result.value = Cast<T>(count.value);
      if constexpr (DefersSlowPaths<Words>) {
        result.done = ConvertMask<T>(count.done);
      } else if (!All(count.done)) [[unlikely]] {
        result.value = Cast<T>(Min(inversion.Search(Fraction(ReadRefinedBits(words, 0))), largest));
      }
    }
    if (all_small) return result;
    const Distribution& distribution = static_cast<const Distribution&>(*this);
    const auto proposal = hat.Propose(ReadBits<double>(words, 0));
    const auto approximate =
        hat.TestApproximately(proposal, words.Word(2), distribution.ApproximateExponent(proposal.offset));
    auto accepted = ConvertMask<T>(approximate.is_under);
    if constexpr (DefersSlowPaths<Words>) {
      accepted = accepted & approximate.is_certain;
    } else if (!All(approximate.is_certain)) [[unlikely]] {
      accepted = ConvertMask<T>(distribution.Accepts(proposal, Midpoint(ReadRefinedBits(words, 2))));
    }
    const Vec<T> count = Cast<T>(Min(hat.GetCount(proposal), largest));
    if (!any_small) return {count, accepted};
    return {Select(small, result.value, count), result.done | accepted};
  }

  static constexpr int kModeCount = 2;
  VARIATE_INLINE int GetMode() const { return all_small ? 0 : 1; }
  VARIATE_INLINE void SetMode(int mode) {
    any_small = all_small = mode == 0;
    is_single_use = false;
  }

  CountSearch<MassRatio> inversion;
  CountHat hat;
  U64 largest;  // Of the dtype, or the number of trials, above which rounding can leave residual mass.
  Mask<double> small;
  bool any_small, all_small, is_single_use;
};

}  // namespace variate::VARIATE_TARGET
