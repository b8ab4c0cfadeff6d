#pragma once

#include "core/distributions/hypergeometric.h"
#include "core/distributions/parts/count_tree.h"

namespace variate::VARIATE_TARGET {

// Each node of a count tree draws a hypergeometric, whose good items are those on its left.
struct MultivariateHypergeometric {
  enum { kColors, kSample, kRowIds, kCount = kSample, kValues = kColors };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "colors",
       .kind = ParameterKind::kInteger,
       .help = "the number of items of each color, from 0 to 2^62, of shape [..., k]",
       .required = true,
       .row_axes = 1},
      {.name = "nsample",
       .kind = ParameterKind::kInteger,
       .help = "the number of items drawn, from 0 to the sum of colors",
       .required = true},
      kRowIdsInfo,
  };
  static constexpr DistributionInfo kInfo = {"multivariate_hypergeometric",
                                             "Rows of the counts of k colors in a sample without replacement",
                                             Support::kIntegers,
                                             ValueRange::kNonNegative,
                                             kParameters,
                                             "colors=160,80,40,20 nsample=60",
                                             true};

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckCondition(args.GetInteger(kSample).upper == 0, kSample, "must be from 0 to the sum of colors");
    CheckRowIds(args, kRowIds, validator);
  }

  static constexpr bool kHasReplacement = false;
  static constexpr uint64_t kMaxValueBits = uint64_t{1} << 62;
  static constexpr char kValueCondition[] = "must be from 0 to 2^62";
  static constexpr char kTotalCondition[] = "must sum to at most 2^63";
  VARIATE_INLINE static double ToReal(uint64_t value) { return static_cast<double>(value); }
  VARIATE_INLINE static uint64_t Canonicalize(uint64_t value) { return value; }
  VARIATE_INLINE static bool IsValidTotal(const CountRowSummary& summary) { return summary.total <= uint64_t{1} << 63; }

  VARIATE_INLINE static uint64_t AddValues(uint64_t left, uint64_t right) { return left + right; }

  using Split = HypergeometricSampler;
  VARIATE_INLINE static F64 GetSplitMean(U64 left, U64 right, U64 count) {
    return HypergeometricTable(left, right, count).mean;
  }
};

}  // namespace variate::VARIATE_TARGET
