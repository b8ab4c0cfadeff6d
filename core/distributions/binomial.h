#pragma once

#include "core/distributions/parts/counts.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// Counts the rarer of successes and failures.
struct Binomial {
  enum { kN, kP };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "n", .kind = ParameterKind::kInteger, .help = "the number of trials, from 0 to 2^62", .required = true},
      {.name = "p", .help = "the probability of success, from 0 to 1", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"binomial",         "The number of successes in n trials",
                                             Support::kIntegers, ValueRange::kZeroToN,
                                             kParameters,        "n=100 p=0.3"};
  static constexpr double kNanoseconds = 2;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const Int128 trials = args.GetInteger(kN);
    validator.CheckCondition((trials.upper == 0) & (trials.lower <= uint64_t{1} << 62), kN, "must be from 0 to 2^62");
    const F64 p = validator.CheckProbability(args, kP);
    const auto all_fit = trials.lower <= args.format().max_integer;
    if (All(all_fit)) return;
    validator.CheckFitsDType(all_fit | IsBinomialBelowLimit(Cast<double>(trials.lower), p, args.format()), kN);
  }

  // The hat's height comes from the mass at the mode, or from a bound on it, which halves the cost of a new sampler.
  enum class HatHeight : uint8_t { kExact, kBounded };

  template <class T, HatHeight kHatHeight = HatHeight::kExact>
  struct Sampler : CountSampler<Sampler<T, kHatHeight>, T> {
    using Base = CountSampler<Sampler, T>;
    using Base::hat;

    VARIATE_INLINE static F64 GetMinProbability(const Arguments& args) {
      return Min(args.GetReal(kP), 1 - args.GetReal(kP));
    }

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : Base(Cast<double>(args.bits[kN]) * GetMinProbability(args), args.is_single_use),
          trials(Cast<T>(args.bits[kN])),
          max_value(static_cast<T>(args.format().max_integer)),
          flipped(ConvertMask<T>(args.GetReal(kP) > 0.5)) {
      const F64 p = GetMinProbability(args);
      const F64 n = Cast<double>(args.bits[kN]);
      this->largest = Min(args.bits[kN], ~T{0});
      if (this->any_small) this->PrepareSearch(Exp(n * Log1p(-p)), {n * p / (1 - p), p / (1 - p)});
      if (!this->all_small) PrepareHat(Select(this->small, 100, args.bits[kN]), Select(this->small, 0.5, p));
    }

    VARIATE_INLINE void PrepareHat(U64 count, F64 p) {
      // Above 2^53 neither n nor n p fits a double, so their rounding errors are carried.
      const F64 n = Cast<double>(count);
      const F64 n_error = Cast<double>(BitCast<int64_t>(count) - Cast<int64_t>(n));
      mean = n * p;
      const F64 remainder = (mean - Floor(mean)) + MulAdd(n_error, p, MulAdd(n, p, -mean));
      fraction = remainder - Floor(remainder);
      hat.base = ToBits(Cast<int64_t>(Floor(mean)) + Cast<int64_t>(Floor(remainder)));
      base_successes = Cast<double>(hat.base);
      base_failures = Cast<double>(count - hat.base);

      deviation = Sqrt(mean * (1 - p));
      mode_offset = Floor(fraction + p);
      hat.center = fraction + 0.5;
      hat.b = MulAdd(deviation, 2.53, 1.15);
      hat.a = MulAdd(hat.b, 0.0248, MulAdd(p, 0.01, -0.0873));

      const F32 successes = Cast<float>(mean);
      const F32 failures = Cast<float>(base_failures - fraction);
      inverse_mean = 1 / successes;
      inverse_failures = 1 / failures;
      if (defers_height()) {
        // At the mode, the approximate exponent is within 1e-5.
        hat.height = Cast<double>((5.1F / Cast<float>(hat.b) + 2.83F) * Cast<float>(deviation));
        hat.PrepareApproximateTest(Exp(-ApproximateExponent(mode_offset)));
      } else {
        hat.height = kHatHeight == HatHeight::kExact ? ComputeExactHeight()
                                                     : MulAdd(deviation, 0.4505, 0.321) / (deviation * Sqrt(n));
        hat.PrepareApproximateTest(Sqrt(successes * failures) * 6.2831853F);
      }
    }

    // If so, `hat` serves only the approximate test, which decides almost every attempt.
    VARIATE_INLINE bool defers_height() const { return kHatHeight == HatHeight::kExact && this->is_single_use; }

    VARIATE_INLINE F64 ComputeExactHeight() const {
      const CountDensity mode = GetDensity(mode_offset);
      return (5.1 / hat.b + 2.83) * deviation * Exp(-mode.exponent) / Sqrt(mode.radicand);
    }

    VARIATE_INLINE F32 ApproximateExponent(F64 offset) const {
      const F32 excess = Cast<float>(offset - fraction);
      return ApproximatePoissonExponent(Cast<float>(base_successes + offset), inverse_mean, excess) +
             ApproximatePoissonExponent(Cast<float>(base_failures - offset), inverse_failures, -excess);
    }

    VARIATE_INLINE CountDensity GetDensity(F64 any_offset) const {
      const F64 offset = Clamp(any_offset, -base_successes, base_failures);
      const PoissonMass successes(base_successes + offset, mean, offset - fraction);
      const PoissonMass failures(base_failures - offset, base_failures - fraction, fraction - offset);
      return {successes.exponent + failures.exponent, successes.radicand * failures.radicand, offset == any_offset};
    }

    VARIATE_INLINE Mask<double> Accepts(const CountHat::Proposal& proposal, F64 v) const {
      CountHat exact_hat = hat;
      if (defers_height()) exact_hat.height = ComputeExactHeight();
      return exact_hat.IsUnderDensity(proposal, v, GetDensity(proposal.offset));
    }

    VARIATE_INLINE Vec<T> ToValue(Vec<T> rarer_count) const {
      return Min(Select(flipped, trials - rarer_count, rarer_count), max_value);
    }

    template <class Words>
    VARIATE_INLINE Attempt<T> TryDraw(const Words& words) const {
      const Attempt<T> rarer_count = Base::TryDraw(words);
      return {ToValue(rarer_count.value), rarer_count.done};
    }

    Vec<T> trials, max_value;
    Mask<T> flipped;
    F64 mean, fraction, base_successes, base_failures, deviation, mode_offset;
    F32 inverse_mean, inverse_failures;
  };
};

}  // namespace variate::VARIATE_TARGET
