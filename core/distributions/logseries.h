#pragma once

#include "core/distributions/parts/large_count.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// A geometric count whose probability of success is (1 - p)^u for a uniform u: Kemp (1981), "Efficient generation of
// logarithmically distributed pseudo-random variables".
struct Logseries {
  enum { kP };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "p", .help = "the shape, in [0, 1); 0 gives 1", .required = true},
  };
  static constexpr DistributionInfo kInfo = {
      "logseries",        "Integers k from 1, with probability proportional to p^k / k",
      Support::kIntegers, ValueRange::kPositive,
      kParameters,        "p=0.6"};
  static constexpr double kNanoseconds = 2.5;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 p = args.GetReal(kP);
    validator.CheckCondition((p >= 0) & (p < 1), kP, "must be at least 0 and less than 1");
    // A draw exceeds m with probability below p^m.
    if (All((1 - p) * args.format().max_value >= kOverflowExponent)) return;
    validator.CheckFitsDType(-LogFullRange(p) * args.format().max_value >= kOverflowExponent, kP);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = 4;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : log_complement(Log1p(-args.GetReal(kP))), max_failures(args.format().max_integer - 1) {}

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      const F64 success = Exp(Midpoint(ReadBits<double>(words, 2)) * log_complement);
      const F64 failures = LogOfMidpoint(ReadBits<double>(words, 0)) / Log(Max(1 - success, 0x1p-100), -success);
      return Cast<T>(Min(ToLargeCount(failures, words), max_failures) + 1);
    }

    F64 log_complement;
    U64 max_failures;
  };
};

}  // namespace variate::VARIATE_TARGET
