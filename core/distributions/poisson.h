#pragma once

#include "core/distributions/parts/counts.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

template <class T>
struct PoissonSampler : CountSampler<PoissonSampler<T>, T> {
  using Base = CountSampler<PoissonSampler, T>;
  using Base::hat;

  // The rate must be below 2^63.
  VARIATE_INLINE PoissonSampler(F64 rate, const Format& format, bool single_use = false)
      : Base(rate, single_use), mean(Max(rate, kMinRejectionMean)) {
    this->largest = format.max_integer;
    if (this->any_small) this->PrepareSearch(Exp(-rate), {rate, 0});
    if (this->all_small) return;
    integer_part = Floor(mean);
    hat.base = ToBits(Cast<int64_t>(integer_part));
    hat.center = (mean - integer_part) + 0.43;
    const F64 deviation = Sqrt(mean);
    hat.b = MulAdd(deviation, 2.53, 0.931);
    hat.a = MulAdd(hat.b, 0.02483, -0.059);
    // The paper's hat is 0.6% below the mass function near a rate of 14, which the last factor corrects.
    hat.height = (1.1328 / (hat.b - 3.4) + 1.1239) * 1.007;
    hat.PrepareApproximateTest(Cast<float>(deviation) * 2.5066283F);
    inverse_mean = 1 / Cast<float>(mean);
  }

  VARIATE_INLINE F32 ApproximateExponent(F64 offset) const {
    return ApproximatePoissonExponent(Cast<float>(integer_part + offset), inverse_mean,
                                      Cast<float>(offset - (mean - integer_part)));
  }

  VARIATE_INLINE CountDensity GetDensity(F64 offset) const {
    const F64 k = integer_part + offset;
    const PoissonMass mass(Max(k, 0), mean, offset - (mean - integer_part));
    return {mass.exponent, mass.radicand, k >= 0};
  }

  F64 mean, integer_part;
  F32 inverse_mean;
};

struct Poisson {
  enum { kRate };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "rate", .help = "the mean, from 0 to 2^62", .required = true},
  };
  static constexpr DistributionInfo kInfo = {
      "poisson", "The Poisson distribution", Support::kIntegers, ValueRange::kNonNegative, kParameters, "rate=4"};
  static constexpr double kNanoseconds = 1.2;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 rate = validator.CheckNonNegative(args, kRate);
    validator.CheckCondition(rate <= kMaxCount, kRate, "must be at most 2^62");
    const F64 limit = args.format().max_value + 1;
    if (All(MulAdd(rate, 2, 60) < limit)) return;
    validator.CheckFitsDType(IsBelowLimit(rate, limit, Deviance(limit, rate, limit - rate)), kRate);
  }

  template <class T>
  struct Sampler : PoissonSampler<T> {
    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : PoissonSampler<T>(args.GetReal(kRate), args.format(), args.is_single_use) {}
  };
};

}  // namespace variate::VARIATE_TARGET
