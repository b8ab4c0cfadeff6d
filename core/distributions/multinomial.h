#pragma once

#include <cmath>

#include "core/distributions/parts/category_order.h"
#include "core/distributions/parts/rows.h"
#include "core/distributions/parts/variates.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// A row's weights or logits, here called values, are first filtered. With
// replacement, each draw then inverts the cumulative weights. Without, each category gets an
// exponential key in log space, and the smallest keys are the draws in order (Efraimidis and
// Spirakis 2006, "Weighted random sampling with a reservoir"). All arithmetic is in double.
struct Multinomial {
  enum { kWeights, kLogits, kReplacement, kTemperature, kTopK, kTopP, kMinP, kRowIds };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "weights",
       .help = "finite and non-negative, of shape [..., categories]",
       .default_value = kNaN,
       .row_axes = 1},
      {.name = "logits",
       .help = "log weights, instead of weights; -inf masks a category",
       .default_value = kNaN,
       .row_axes = 1},
      {.name = "replacement", .kind = ParameterKind::kFlag, .help = "let a row draw a category more than once"},
      {.name = "temperature", .help = "divides the logits; 0 is greedy", .default_value = 1},
      {.name = "top_k",
       .kind = ParameterKind::kInteger,
       .help = "keep the k most probable categories; by default, and for 0 or -1, all",
       .default_value = kNaN},
      {.name = "top_p",
       .help = "keep the fewest most probable categories whose total probability reaches this",
       .default_value = 1},
      {.name = "min_p", .help = "keep categories at least this fraction as probable as the most probable"},
      kRowIdsInfo,
  };
  static constexpr DistributionInfo kInfo = {"multinomial",
                                             "Category indices; the last axis is the number of draws",
                                             Support::kIntegers,
                                             ValueRange::kIndices,
                                             kParameters,
                                             "weights=4,3,2,1 replacement=1",
                                             true};

  // Cumulative weights restart every so many categories and are then offset by the total so far.
  // That fixed order lets a GPU sum the runs in parallel.
  static constexpr int kRunLength = 256;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 temperature = validator.CheckNonNegative(args, kTemperature);
    validator.CheckCondition((temperature == 0) | ((temperature >= 1e-300) & (temperature <= 1e300)), kTemperature,
                             "must be 0, or from 1e-300 to 1e300");
    validator.CheckCornerCondition(temperature > 0);
    if (args.IsGiven(kTopK)) {
      const Int128 top_k = args.GetInteger(kTopK);
      validator.CheckCondition((Int128::From(-2) < top_k) & (top_k.upper < 1), kTopK, "must be from -1 to 2^64 - 1");
    }
    validator.CheckCondition(validator.CheckProbability(args, kTopP) > 0, kTopP, "must be positive");
    validator.CheckProbability(args, kMinP);
    CheckRowIds(args, kRowIds, validator);
  }

  // The value of a category that is never drawn. Every value lies from there to below infinity.
  VARIATE_INLINE static double GetAbsentValue(bool logits) { return logits ? -kInfinity : 0; }
  template <class T>
  VARIATE_INLINE static Mask<T> IsValidValue(Vec<T> values, double absent_value) {
    return (values >= static_cast<T>(absent_value)) & (values <= kMaxValue<T>);
  }
};

// The categories that pass the filters: values above `value`, and values equal to it at indices below `end`.
struct CategoryCut {
  VARIATE_INLINE static CategoryCut Through(const Category& last) { return {last.value, last.index + 1}; }
  VARIATE_INLINE Mask<double> Keeps(F64 values, U32 indices) const {
    return (values > value) | ((values == value) & (indices < end));
  }

  double value;
  uint32_t end;
};

// Applies the filters in their specified order. A back end's `row` implements each selection:
//
//   SelectTopK(k, cut)       the cut after the k-th category, or `cut` if there are fewer
//   SelectTopP(top_p, cut)   the cut after the first category at which the mass reaches top_p of that of `cut`
//   SelectMinP(min_p)        the smallest value whose weight is at least min_p times the largest
template <class Row>
VARIATE_INLINE CategoryCut ApplyFilters(Row& row, const CategoryFilters& filters, bool logits, int64_t category_count) {
  CategoryCut cut = {Multinomial::GetAbsentValue(logits), 0};
  if (filters.top_k < static_cast<uint64_t>(category_count)) cut = row.SelectTopK(filters.top_k, cut);
  if (filters.top_p < 1) cut = row.SelectTopP(filters.top_p, cut);
  if (filters.min_p > 0) {
    if (const double min_value = row.SelectMinP(filters.min_p); min_value > cut.value) cut = {min_value, ~0U};
  }
  return cut;
}

// The log of a value's weight at temperature 1.
VARIATE_INLINE F64 CategoryScore(bool logits, F64 values) { return logits ? values : LogFullRange(values); }

// At least the score, at a fraction of its cost: a double's bits are within 0.06 of its log.
VARIATE_INLINE F64 CategoryScoreBound(bool logits, F64 values) {
  if (logits) return values;
  const F64 leading_bits = BitCast<double>(ShiftRight<32>(ToBits(values)) | ToBits(F64(0x1p52))) - 0x1p52;
  return MulAdd(leading_bits, kLn2 * 0x1p-20, 0.06 - 1023 * kLn2);
}

// Turns values into weights relative to the row's `max_value`, which may differ from lane to lane.
struct CategoryScale {
  VARIATE_INLINE CategoryScale(bool are_logits, F64 max_value, F64 inverse_temperature)
      : logits(are_logits),
        plain(!logits && All(inverse_temperature == 1)),
        top(plain ? F64(0) : CategoryScore(logits, max_value)),
        factor(inverse_temperature) {
    // Powers of two keep ratios exact. Two of them reach from any largest value to [1/2, 1).
    shift[0] = Select(max_value < 1, F64(0x1p64), 0x1p-64);
    shift[1] = 0.5 / GetBinade(max_value * shift[0]);
  }

  // From 0 to about 1, for values other than the absent value.
  VARIATE_INLINE F64 Weight(F64 values) const {
    return plain ? values * shift[0] * shift[1] : Exp((CategoryScore(logits, values) - top) * factor);
  }

  bool logits, plain;
  F64 top, factor, shift[2];
};

// A key is noise * temperature - score, halved so that it cannot overflow. With its rounding error
// it is exact, so categories keep their relative probabilities at any distance from 0 or the maximum.
struct CategoryRace {
  VARIATE_INLINE explicit CategoryRace(F64 inverse_temperature) : spread(0.5 / inverse_temperature) {}

  VARIATE_INLINE F64 GetKey(F64 noise, F64 score) const { return noise * spread + score * -0.5; }
  VARIATE_INLINE F64 GetError(F64 noise, F64 score) const {
    return SumError(noise * spread, score * -0.5, GetKey(noise, score));
  }

  F64 spread;
};

// The words of the draw, or without replacement the category, at a position in a row.
VARIATE_INLINE AttemptWords<1> GenerateCategoryWords(const StreamKey& key, const ElementIndex& element) {
  AttemptWords<1> words(key, element);
  words.word[0] = GenerateFirstWord(key, element, 0);
  return words;
}

// The log of an exponential. `words` are those of the category's index as a position in the row.
template <class Words>
VARIATE_INLINE F64 CategoryNoise(const Words& words) {
  return Log(ToExponential(ReadRefinedBits(words, 0) ^ ~uint64_t{0}));
}

// At most the noise, from the first word alone: an exponential is at least its uniform.
VARIATE_INLINE F32 CategoryNoiseBound(U32 word) {
  const F32 bits = Cast<float>(BitCast<int32_t>(Cast<float>(BitCast<int32_t>(ShiftRight<1>(word)))));
  return MulAdd(bits, static_cast<float>(kLn2 * 0x1p-23), static_cast<float>(-158 * kLn2 - 0.001));
}

// A lower bound on twice a key, in float32. The noise's bound has more slack than the roundings before the last
// one use, and the last one preserves order.
struct FloatKeyBound {
  VARIATE_INLINE static bool IsApplicable(double temperature) { return temperature > 1e-20 && temperature < 1e20; }

  VARIATE_INLINE static F32 Compute(U32 word, F32 score, float temperature) {
    return MulAdd(CategoryNoiseBound(word), temperature, -score);
  }

  // A category whose bound exceeds this has a key above `key`.
  VARIATE_INLINE static float GetLimit(double key) {
    const double twice = 2 * key + std::fabs(key) * 0x1p-21 + 1e-37;
    if (twice > kMaxValue<float>) return static_cast<float>(kInfinity);
    return twice < -kMaxValue<float> ? -kMaxValue<float> : static_cast<float>(twice);
  }
};

// A draw with replacement is the first category whose cumulative weight exceeds this. The fraction
// is below 1, so the product stays below the total and a category of weight 0 is never drawn.
VARIATE_INLINE F64 CategoryTarget(U64 bits, F64 total) { return Fraction(bits) * total; }

}  // namespace variate::VARIATE_TARGET
