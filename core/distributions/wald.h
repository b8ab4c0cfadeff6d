#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// Michael, Schucany and Haas (1976), "Generating random variates using transformations with multiple roots". A squared
// normal determines two roots, mean / r and mean r, of which a uniform selects one. The paper's smaller root cancels at
// a large mean / scale. Here r = 1 + excess / weight has only positive terms, and the weight, min(scale / mean, 1),
// keeps them finite.
struct Wald {
  enum { kMean, kScale };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "mean", .help = "the mean, at least 0; inf gives a Levy distribution", .required = true},
      {.name = "scale", .help = "the shape, at least 0; the variance is mean^3 / scale", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"wald",           "The Wald (inverse Gaussian) distribution",
                                             Support::kFloats, ValueRange::kPositive,
                                             kParameters,      "mean=3 scale=2"};
  static constexpr double kNanoseconds = 0.7;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 mean = args.GetReal(kMean);
    const F64 scale = args.GetReal(kScale);
    validator.CheckCondition(mean >= 0, kMean, "must be at least 0");
    validator.CheckCondition(scale >= 0, kScale, "must be at least 0");
    const double max_value = args.format().max_value;
    if (All((mean <= max_value * 0x1p-30) & (mean <= scale * 0x1p23))) return;
    const F64 w = mean / scale * (kNormalTailBound * kNormalTailBound / 2);
    const auto fits = mean * (w + 1 + Sqrt(w) * Sqrt(w + 2)) <= max_value;
    // At any mean, a draw exceeds m with probability below sqrt(scale / m).
    validator.CheckFitsDType(fits | (scale <= max_value * 0x1p-80), kMean);
    validator.CheckCornerCondition(fits);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = 2 * kWordCount<T>;
    static constexpr uint32_t kNormalWords = 1;

    VARIATE_INLINE explicit Sampler(const Arguments& args) : mean(args.GetReal(kMean)) {
      const F64 smaller = Min(args.GetReal(kMean), args.GetReal(kScale));
      const F64 ratio = Select(smaller > 0, smaller / Max(args.GetReal(kMean), args.GetReal(kScale)), 1);
      const auto is_skewed = args.GetReal(kMean) > args.GetReal(kScale);
      weight = Cast<T>(Select(is_skewed, ratio, 1));
      spread = Cast<T>(Select(is_skewed, 1, ratio) * 0.5);
      min_parameter = Cast<T>(smaller);
      bounds = Bounds<T>::PositiveIf(smaller, args.format());
      bounds.high = Select(smaller > 0, bounds.high, 0);
    }

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      const Vec<T> z = StandardNormal<T>(words, 0);
      const Vec<T> w = z * z * spread;
      const Vec<T> excess = w + Sqrt(w * MulAdd(weight, 2, w));
      const Vec<T> sum = weight + excess;
      const auto is_larger = Midpoint(ReadBits<T>(words, kWordCount<T>)) * (weight + sum) < weight;
      // Near the mean, r would round most of its excess away.
      const auto is_near = excess * 4 < weight;
      const Vec<T> numerator = Select(is_larger, excess, Select(is_near, -excess, min_parameter));
      const Vec<T> quotient = numerator / Select(is_larger, weight, sum);
      return bounds(Select(is_larger | is_near, mean.PlusProduct(mean.high, quotient), quotient));
    }

    SplitFloat<T> mean;
    Vec<T> weight, spread, min_parameter;
    Bounds<T> bounds;
  };
};

}  // namespace variate::VARIATE_TARGET
