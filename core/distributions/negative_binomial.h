#pragma once

#include "core/distributions/parts/standard_gamma.h"
#include "core/distributions/poisson.h"

namespace variate::VARIATE_TARGET {

// A Poisson draw whose rate is a gamma draw.
struct NegativeBinomial {
  enum { kN, kP };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "n", .help = "the number of successes, at least 0; need not be an integer", .required = true},
      {.name = "p", .help = "the probability of success, in (0, 1]", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"negative_binomial", "The number of failures before the n-th success",
                                             Support::kIntegers,  ValueRange::kNonNegative,
                                             kParameters,         "n=5 p=0.4"};
  static constexpr double kNanoseconds = 8;
  static constexpr double kMaxRate = 0x1p63 - 1024;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 n = validator.CheckNonNegative(args, kN);
    const F64 p = validator.CheckProbability(args, kP);
    validator.CheckCondition(p > 0, kP, "must be positive");
    // Reaching `limit` means at most n successes in n + limit trials.
    const F64 limit = Min(F64(args.format().max_value + 1), kMaxRate);
    if (All(MulAdd(n, 4, 120) < limit * p)) return;
    const F64 excess = limit * p - n * (1 - p);
    const F64 exponent = Deviance(n, (n + limit) * p, -excess) + Deviance(limit, (n + limit) * (1 - p), excess);
    validator.CheckFitsDType(IsBelowLimit(n * (1 - p) / p, limit, exponent), kP);
  }

  // The Poisson's attempts must all use the same rate, so they take their words from the refinements of
  // the gamma's accepted attempt, two for each.
  template <class Outer>
  struct InnerWords {
    VARIATE_INLINE explicit InnerWords(const Outer& words, uint32_t attempt = 0) : outer(words) { Retry(attempt, 0); }
    VARIATE_INLINE U32 Word(int k) const { return block.word[k]; }
    VARIATE_INLINE Block Refinement(uint32_t /*a lane refines only one word*/) const {
      return outer.Refinement(first + 1);
    }
    VARIATE_INLINE void Retry(uint32_t attempt, int /*count*/) {
      first = ScaledGamma<double>::kWords + 2 * attempt;
      block = outer.Refinement(first);
    }

    const Outer& outer;
    uint32_t first;
    Block block;
  };

  template <class T>
  struct Sampler {
    static constexpr int kWords = ScaledGamma<double>::kWords;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : gamma(args.GetReal(kN), Min((1 - args.GetReal(kP)) / args.GetReal(kP), 1e300), false,
                {DType::kFloat64, kMaxRate}),
          format(args.format()) {}

    VARIATE_INLINE int words() const { return gamma.words(); }

    template <class Words>
    VARIATE_OUTLINE Attempt<T> TryDraw(const Words& words) const {
      const Attempt<double> rate = gamma.TryDraw(words);
      InnerWords<Words> inner(words);
      return {DrawWithRetries(PoissonSampler<T>(rate.value, format, /*single_use=*/true), inner),
              ConvertMask<T>(rate.done)};
    }

    static constexpr int kModeCount = 0;  // Every draw reads refinements.

    ScaledGamma<double> gamma;
    Format format;
  };
};

}  // namespace variate::VARIATE_TARGET
