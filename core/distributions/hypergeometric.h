#pragma once

#include "core/distributions/parts/counts.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// The items form a 2 x 2 table: good or bad, and sampled or not. These are the totals of its smaller row and its
// smaller column. Their shared cell has the smallest mean, and determines the others.
struct HypergeometricTable {
  VARIATE_INLINE HypergeometricTable(U64 good, U64 bad, U64 sample)
      : total(good + bad),
        min_margin(Min(Min(good, bad), Min(sample, total - sample))),
        max_margin(Max(Min(good, bad), Min(sample, total - sample))),
        inverse_total(1 / Max(Cast<double>(total), 1)),
        share(Cast<double>(max_margin) * inverse_total),
        mean(Cast<double>(min_margin) * share) {}

  U64 total, min_margin, max_margin;
  F64 inverse_total, share, mean;
};

// P(k + 1) / P(k). `opposite` is the count in the opposite cell at k = 0.
template <class T>
struct HypergeometricMassRatio {
  VARIATE_INLINE Vec<T> operator()(int count) const {
    const auto k = static_cast<T>(count);
    return (min_margin - k) * (max_margin - k) / ((opposite + (k + 1)) * (k + 1));
  }
  VARIATE_INLINE HypergeometricMassRatio ZeroUnless(Mask<T> active) const {
    return {Select(active, min_margin, 0), max_margin, opposite};
  }
  VARIATE_INLINE HypergeometricMassRatio<float> ToFloat() const {
    return {Cast<float>(min_margin), Cast<float>(max_margin), Cast<float>(opposite)};
  }

  Vec<T> min_margin, max_margin, opposite;
};

// Counts the cell with the smallest mean. Its probability is proportional to the product of four Poisson probabilities,
// one for each cell, so Loader's form applies and no log-factorials cancel. The hat has the shape of Hörmann's BTRS.
struct HypergeometricSampler : CountSampler<HypergeometricSampler, uint64_t, HypergeometricMassRatio<double>> {
  using MassRatio = HypergeometricMassRatio<double>;

  // Up to this min_margin, P(0) is a product of that many quotients.
  static constexpr int kMaxFactorCount = 19;
  // Cells 0 and 3 rise with the count, and cells 1 and 2 fall.
  static constexpr int kCellCount = 4;

  // Requires good + bad <= 2^63 and sample <= good + bad.
  VARIATE_INLINE HypergeometricSampler(U64 good, U64 bad, U64 sample, bool single_use = true)
      : HypergeometricSampler(HypergeometricTable(good, bad, sample), single_use) {
    const auto counts_bad = good > bad;
    const auto counts_unsampled = sample > good + bad - sample;
    origin = Select(counts_unsampled, Select(counts_bad, sample - bad, good), Select(counts_bad, sample, 0));
    is_reversed = (counts_bad | counts_unsampled) & !(counts_bad & counts_unsampled);
  }

  VARIATE_INLINE HypergeometricSampler(const HypergeometricTable& table, bool single_use)
      : CountSampler(table.mean, single_use) {
    largest = table.min_margin;
    if (any_small) PrepareInversion(table);
    if (!all_small) PrepareHat(table);
  }

  VARIATE_OUTLINE void PrepareInversion(const HypergeometricTable& table) {
    const MassRatio ratio = {Cast<double>(table.min_margin), Cast<double>(table.max_margin),
                             Cast<double>(table.total - table.min_margin - table.max_margin)};
    const auto is_product = ratio.min_margin <= kMaxFactorCount;
    const F64 factor_count = Select(small & is_product, ratio.min_margin, 0);
    // The power of two keeps the products finite.
    constexpr double kUnit = 0x1p-20;
    const F64 outside = Cast<double>(table.total - table.max_margin) * kUnit;
    const F64 total = Cast<double>(table.total) * kUnit;
    F64 numerator = 1;
    F64 denominator = 1;
    for (int i = 0; Any(factor_count > i); ++i) {
      numerator = Select(factor_count > i, numerator * (outside - i * kUnit), numerator);
      denominator = Select(factor_count > i, denominator * (total - i * kUnit), denominator);
    }
    F64 mass = numerator / denominator;
    if (Any(small & !is_product)) mass = Select(is_product, mass, Exp(GetLogMassAtZero(table, ratio)));
    PrepareSearch(mass, ratio);
  }

  // Stirling's form of four factorials. A mean below 10 and margins above kMaxFactorCount make `opposite` positive.
  VARIATE_INLINE static F64 GetLogMassAtZero(const HypergeometricTable& table, const MassRatio& ratio) {
    const F64 opposite = Max(ratio.opposite, 1);
    return (opposite + 0.5) * Log1p(table.mean / opposite) + ratio.min_margin * Log1p(-table.share) +
           ratio.max_margin * Log1p(-ratio.min_margin * table.inverse_total) +
           ((StirlingError(opposite + ratio.min_margin) - StirlingError(opposite)) +
            (StirlingError(opposite + ratio.max_margin) - StirlingError(Cast<double>(table.total))));
  }

  // x minus its nearest double.
  VARIATE_INLINE static F64 GetRoundingError(U64 x) {
    return (Cast<double>(x & ~uint64_t{0x7FF}) - Cast<double>(x)) + Cast<double>(x & 0x7FF);
  }

  VARIATE_OUTLINE void PrepareHat(HypergeometricTable table) {
    // A lane of the other method takes any valid table.
    if (any_small) {
      table.total = Select(small, 128, table.total);
      table.min_margin = Select(small, 64, table.min_margin);
      table.max_margin = Select(small, 64, table.max_margin);
      table.inverse_total = Select(small, 1.0 / 128, table.inverse_total);
      table.share = Select(small, 0.5, table.share);
      table.mean = Select(small, 32, table.mean);
    }
    // Above 2^53 neither the margins nor the mean fit a double, so their rounding errors are carried.
    const F64 n = Cast<double>(table.min_margin);
    const F64 p = table.share;
    const F64 p_error = (NegMulAdd(p, Cast<double>(table.total), Cast<double>(table.max_margin)) +
                         NegMulAdd(p, GetRoundingError(table.total), GetRoundingError(table.max_margin))) *
                        table.inverse_total;
    const F64 remainder = (table.mean - Floor(table.mean)) +
                          MulAdd(n, p_error, MulAdd(GetRoundingError(table.min_margin), p, MulAdd(n, p, -table.mean)));
    fraction = remainder - Floor(remainder);
    hat.base = ToBits(Cast<int64_t>(Floor(table.mean)) + Cast<int64_t>(Floor(remainder)));
    base_counts[0] = Cast<double>(hat.base);
    base_counts[1] = Cast<double>(table.min_margin - hat.base);
    base_counts[2] = Cast<double>(table.max_margin - hat.base);
    base_counts[3] = Cast<double>(table.total - table.min_margin - table.max_margin + hat.base);
    VARIATE_UNROLL
    for (int cell = 0; cell < kCellCount; ++cell)
      inverse_means[cell] = 1 / Cast<float>(base_counts[cell] + GetDirection(cell) * fraction);

    const F64 deviation = Sqrt(table.mean * (1 - p) * NegMulAdd(n, table.inverse_total, 1));
    hat.center = fraction + 0.5;
    hat.b = MulAdd(deviation, 2.53, 1.15);
    hat.a = MulAdd(hat.b, 0.0248, -0.07);
    hat.height = MulAdd(deviation, 2.83, 1.5);
    hat.PrepareApproximateTest(1);
  }

  VARIATE_INLINE static double GetDirection(int cell) { return cell == 0 || cell == 3 ? 1 : -1; }

  VARIATE_INLINE F32 ApproximateExponent(F64 offset) const {
    // Adding 1 removes the rounding error of an integer mean, whose powers would be slow subnormals.
    const F32 excess = (Cast<float>(offset - fraction) + 1) - 1;
    F32 exponent = 0;
    VARIATE_UNROLL
    for (int cell = 0; cell < kCellCount; ++cell) {
      const bool rises = GetDirection(cell) > 0;
      exponent = exponent + ApproximatePoissonExponent(
                                Cast<float>(rises ? base_counts[cell] + offset : base_counts[cell] - offset),
                                inverse_means[cell], rises ? excess : -excess);
    }
    return exponent;
  }

  // Each Poisson probability is scaled by sqrt(2 pi mean), so that the product's maximum is near 1.
  VARIATE_OUTLINE CountDensity GetDensity(F64 any_offset) const {
    const F64 offset = Clamp(any_offset, -base_counts[0], base_counts[1]);
    F64 exponent = 0;
    F64 radicand = 1;
    F64 radicand_at_mean = 1;
    VARIATE_NO_UNROLL
    for (int cell = 0; cell < kCellCount; ++cell) {
      const double direction = GetDirection(cell);
      const F64 mean = base_counts[cell] + direction * fraction;
      const PoissonMass mass(base_counts[cell] + direction * offset, mean, direction * (offset - fraction));
      exponent = exponent + mass.exponent;
      radicand = radicand * mass.radicand;
      radicand_at_mean = radicand_at_mean * (mean * 6.283185307179586);
    }
    return {exponent, radicand / radicand_at_mean, offset == any_offset};
  }

  // The number of good items in the sample.
  VARIATE_INLINE U64 ToValue(U64 count) const { return Select(is_reversed, origin - count, origin + count); }

  template <class Words>
  VARIATE_INLINE Attempt<uint64_t> TryDraw(const Words& words) const {
    const Attempt<uint64_t> count = CountSampler::TryDraw(words);
    return {ToValue(count.value), count.done};
  }

  U64 origin;  // The result when the counted cell is empty.
  Mask<uint64_t> is_reversed;
  F64 fraction;
  F64 base_counts[kCellCount];
  F32 inverse_means[kCellCount];
};

struct Hypergeometric {
  enum { kGood, kBad, kSample };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "ngood",
       .kind = ParameterKind::kInteger,
       .help = "the number of good items, from 0 to 2^62",
       .required = true},
      {.name = "nbad",
       .kind = ParameterKind::kInteger,
       .help = "the number of bad items, from 0 to 2^62",
       .required = true},
      {.name = "nsample",
       .kind = ParameterKind::kInteger,
       .help = "the number of items drawn, from 0 to ngood + nbad",
       .required = true},
  };
  static constexpr DistributionInfo kInfo = {
      "hypergeometric",   "The number of good items in a sample without replacement",
      Support::kIntegers, ValueRange::kGoodCounts,
      kParameters,        "ngood=300 nbad=700 nsample=100"};
  static constexpr double kNanoseconds = 4;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    VARIATE_UNROLL
    for (int p = kGood; p <= kBad; ++p) {
      const Int128 count = args.GetInteger(p);
      validator.CheckCondition((count.upper == 0) & (count.lower <= uint64_t{1} << 62), p, "must be from 0 to 2^62");
    }
    const U64 good = args.bits[kGood];
    const U64 total = good + args.bits[kBad];
    const Int128 sample = args.GetInteger(kSample);
    validator.CheckJointCondition((sample.upper == 0) & (sample.lower <= total), kSample,
                                  "must be from 0 to ngood + nbad");
    const auto all_fit = Min(good, sample.lower) <= args.format().max_integer;
    if (All(all_fit)) return;
    // Sampling with replacement has the heavier tail (Hoeffding 1963).
    const F64 p = Cast<double>(Max(good, sample.lower)) / Cast<double>(total);
    validator.CheckFitsDType(all_fit | IsBinomialBelowLimit(Cast<double>(Min(good, sample.lower)), p, args.format()),
                             kSample);
  }

  template <class T>
  struct Sampler : HypergeometricSampler {
    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : HypergeometricSampler(args.bits[kGood], args.bits[kBad], args.bits[kSample], args.is_single_use),
          max_value(args.format().max_integer) {}

    VARIATE_INLINE Vec<T> ToValue(U64 count) const {
      return Cast<T>(Min(HypergeometricSampler::ToValue(count), max_value));
    }

    template <class Words>
    VARIATE_INLINE Attempt<T> TryDraw(const Words& words) const {
      const Attempt<uint64_t> count = CountSampler::TryDraw(words);
      return {ToValue(count.value), ConvertMask<T>(count.done)};
    }

    U64 max_value;
  };
};

}  // namespace variate::VARIATE_TARGET
