#pragma once

#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// Compares p with a uniform of 85 bits, of which the first word nearly always decides.
struct Bernoulli {
  enum { kP };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "p", .help = "the probability of true, from 0 to 1", .required = true},
  };
  static constexpr DistributionInfo kInfo = {
      "bernoulli", "True with probability p", Support::kBooleans, ValueRange::kBinary, kParameters, "p=0.3"};
  static constexpr double kNanoseconds = 0.2;
  static constexpr bool kIsMonotone = true;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckProbability(args, kP);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = 1;

    VARIATE_INLINE explicit Sampler(const Arguments& args) {
      const F64 scaled = args.GetReal(kP) * 0x1p32;
      const F64 integer_part = Min(Floor(scaled), 0xFFFFFFFF);
      threshold_word = Cast<uint32_t>(Cast<int64_t>(integer_part));
      threshold_fraction = scaled - integer_part;
    }

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      auto success = words.Word(0) < threshold_word;
      const auto is_tie = words.Word(0) == threshold_word;
      if constexpr (DefersSlowPaths<Words>) {
        *words.needs_retry |= Any(is_tie);
      } else if (Any(is_tie)) [[unlikely]] {
        const Block refinement = words.Refinement(0);
        success =
            success | (is_tie & (Fraction(JoinWords(refinement.word[0], refinement.word[1])) < threshold_fraction));
      }
      return Select(success, Vec<T>(1), 0);
    }

    U32 threshold_word;
    F64 threshold_fraction;
  };
};

}  // namespace variate::VARIATE_TARGET
