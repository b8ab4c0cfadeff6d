#pragma once

#include "core/distributions/binomial.h"
#include "core/distributions/parts/count_tree.h"

namespace variate::VARIATE_TARGET {

// Each node of a count tree draws a binomial for its lighter side, whose probability keeps full relative precision.
struct MultinomialCounts {
  enum { kN, kWeights, kRowIds, kCount = kN, kValues = kWeights };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "n", .kind = ParameterKind::kInteger, .help = "the number of trials, from 0 to 2^62", .required = true},
      {.name = "weights",
       .help = "finite, non-negative and not all 0, of shape [..., k]",
       .required = true,
       .row_axes = 1},
      kRowIdsInfo,
  };
  static constexpr DistributionInfo kInfo = {"multinomial_counts",
                                             "Rows of the counts of k categories in n trials",
                                             Support::kIntegers,
                                             ValueRange::kZeroToN,
                                             kParameters,
                                             "n=100 weights=4,3,2,1",
                                             true};

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const Int128 n = args.GetInteger(kN);
    validator.CheckCondition((n.upper == 0) & (n.lower <= uint64_t{1} << 62), kN, "must be from 0 to 2^62");
    CheckRowIds(args, kRowIds, validator);
  }

  static constexpr bool kHasReplacement = true;
  static constexpr uint64_t kMaxValueBits = std::bit_cast<uint64_t>(kMaxValue<double>);
  static constexpr char kValueCondition[] = "must be finite and not negative";
  static constexpr char kTotalCondition[] = "has no positive value";
  VARIATE_INLINE static double ToReal(uint64_t value) { return std::bit_cast<double>(value); }
  VARIATE_INLINE static uint64_t Canonicalize(uint64_t value) { return value == kSignBit<double> ? 0 : value; }
  VARIATE_INLINE static bool IsValidTotal(const CountRowSummary& summary) { return summary.max_value > 0; }

  // A sum that would overflow is stored times -2^-32, which suffices for kMaxCategories weights.
  static constexpr double kOverflowScale = 0x1p-32;

  VARIATE_INLINE static uint64_t AddValues(uint64_t left_bits, uint64_t right_bits) {
    const double left = ToReal(left_bits);
    const double right = ToReal(right_bits);
    if (left >= 0 && right >= 0 && left + right < kInfinity) [[likely]] {
      return std::bit_cast<uint64_t>(left + right);
    }
    return std::bit_cast<uint64_t>(-GetFirstLane(ScaleDown(left) + ScaleDown(right)));
  }

  VARIATE_INLINE static F64 ScaleDown(F64 sum) { return Select(sum < 0, -sum, sum * kOverflowScale); }

  struct Split {
    using Sampler = Binomial::Sampler<uint64_t, Binomial::HatHeight::kBounded>;
    static constexpr int kWords = Sampler::kWords;

    struct Sides {
      VARIATE_INLINE Sides(F64 left, F64 right) {
        const auto overflows = (Min(left, right) < 0) | (left + right == kInfinity);
        if (Any(overflows)) [[unlikely]] {
          left = Select(overflows, ScaleDown(left), left);
          right = Select(overflows, ScaleDown(right), right);
        }
        is_left_lighter = left <= right;
        min_share = Min(left, right) / (left + right);
      }

      Mask<double> is_left_lighter;
      F64 min_share;
    };

    VARIATE_INLINE Split(U64 left, U64 right, U64 count)
        : sides(BitCast<double>(left), BitCast<double>(right)), lighter_side(MakeSampler(count, sides.min_share)) {}

    VARIATE_INLINE static Sampler MakeSampler(U64 n, F64 p) {
      constexpr Settings kSettings = {GetFormat(DType::kInt64)};
      Arguments args(kSettings);
      args.bits[Binomial::kN] = n;
      args.bits[Binomial::kP] = ToBits(p);
      args.is_single_use = true;
      return Sampler(args);
    }

    VARIATE_INLINE int words() const { return lighter_side.words(); }

    template <class Words>
    VARIATE_INLINE Attempt<uint64_t> TryDraw(const Words& words) const {
      const Attempt<uint64_t> count = lighter_side.TryDraw(words);
      return {Select(sides.is_left_lighter, count.value, lighter_side.trials - count.value), count.done};
    }

    Sides sides;
    Sampler lighter_side;
  };
  VARIATE_INLINE static F64 GetSplitMean(U64 left, U64 right, U64 count) {
    return Cast<double>(count) * Split::Sides(BitCast<double>(left), BitCast<double>(right)).min_share;
  }
};

}  // namespace variate::VARIATE_TARGET
