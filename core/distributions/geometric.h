#pragma once

#include "core/distributions/parts/variates.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// An exponential divided by -log(1 - p), rounded up. At tiny p a double cannot hold the count, so the
// exponential gives only its quotient by 2^30. The remainder is independent of the quotient,
// and is drawn by inverting its own truncated distribution.
struct Geometric {
  enum { kP };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "p", .help = "the probability of success, in (0, 1]", .required = true},
  };
  static constexpr DistributionInfo kInfo = {
      "geometric",        "The number of trials up to and including the first success",
      Support::kIntegers, ValueRange::kPositive,
      kParameters,        "p=0.2"};
  static constexpr double kNanoseconds = 0.4;
  static constexpr bool kIsMonotone = true;

  VARIATE_INLINE static F64 GetRate(F64 p) { return Select(p == 1, kInfinity, -Log1p(-p)); }

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 p = validator.CheckProbability(args, kP);
    validator.CheckCondition(p > 0, kP, "must be positive");
    if (All(p * args.format().max_value >= 30)) return;
    validator.CheckFitsDType(GetRate(p) * args.format().max_value >= kOverflowExponent, kP);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = 4;
    static constexpr double kBatch = 0x1p30;

    VARIATE_INLINE explicit Sampler(const Arguments& args) : max_failures(args.format().max_integer - 1) {
      const F64 rate = GetRate(args.GetReal(kP));
      batched = rate < 1 / kBatch;
      any_batched = Any(batched);
      mean = 1 / rate;
      first_batch_probability = any_batched ? -Expm1(rate * -kBatch) : F64(0);
    }

    VARIATE_INLINE int words() const { return any_batched ? 4 : 2; }

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      const F64 real = StandardExponential<double>(words, 0) * mean;
      U64 failures = ToBits(Cast<int64_t>(Min(real, 0x1p62)));
      if (any_batched) {
        const U64 batches = ToBits(Cast<int64_t>(Min(real * (1 / kBatch), 0x1p34 - 1)));
        const F64 remainder = -Log1p(-Fraction(ReadBits<double>(words, 2)) * first_batch_probability) * mean;
        failures =
            Select(batched, ShiftLeft<30>(batches) | ToBits(Cast<int64_t>(Clamp(remainder, 0, kBatch - 1))), failures);
      }
      return Cast<T>(Min(failures, max_failures) + 1);
    }

    static constexpr int kModeCount = 1;
    VARIATE_INLINE int GetMode() const { return any_batched ? kUncommonMode : 0; }
    VARIATE_INLINE void SetMode(int /*mode*/) { any_batched = false; }

    U64 max_failures;
    F64 mean, first_batch_probability;
    Mask<double> batched;
    bool any_batched;
  };
};

}  // namespace variate::VARIATE_TARGET
