#pragma once

#include "core/distributions/parts/large_count.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

// Rejection-inversion: Hörmann and Derflinger (1996), "Rejection-inversion to generate variates from monotone discrete
// distributions". The hat is x^-a from 1.5 to 2^63, with an interval of area 1 for the count 1. Like NumPy's, the
// distribution ends at 2^63 - 1, beyond which most of its mass would lie when a is near 1.
struct Zipf {
  enum { kA };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "a", .help = "the exponent, above 1; inf gives 1", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"zipf",
                                             "Integers k from 1 to 2^63 - 1, with probability proportional to k^-a",
                                             Support::kIntegers,
                                             ValueRange::kPositive,
                                             kParameters,
                                             "a=3"};
  static constexpr double kNanoseconds = 2.5;

  // From this exponent on, every word gives 1.
  static constexpr double kMaxExponent = 200;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckCondition(args.GetReal(kA) > 1, kA, "must be greater than 1");
    if (SizeOf(args.format().dtype) == 8) return;
    // A draw exceeds m with probability below m^-b / b.
    const F64 b = Min(args.GetReal(kA), kMaxExponent) - 1;
    validator.CheckFitsDType(MulAdd(b, Log(F64(args.format().max_value)), Log(b)) >= kOverflowExponent, kA);
  }

  // Whether the hat's area from x to k + 1/2 is at most k^-a, for b = a - 1. This form does not cancel at a large k.
  VARIATE_OUTLINE static Mask<double> Accepts(F64 x, F64 k, F64 b) {
    return k * Exp(-b * Log1p(0.5 / k)) * Expm1(b * Log1p(((k - x) + 0.5) / x)) <= b;
  }

  template <class T>
  struct Sampler : FastPathSampler<Sampler<T>, T> {
    static constexpr int kWords = 2;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : b(Min(args.GetReal(kA), kMaxExponent) - 1),
          minus_inverse_b(-1 / b),
          squeeze((b + 1) * (b + 2) * (1.0 / 16)),
          max_value(args.format().max_integer) {
      const F64 log_floor = b * -43.26280726716839;  // log(1.5 / 2^63)
      floor = Exp(log_floor);
      depth = Select(log_floor > -0.3465, -Expm1NearZero(log_floor), 1 - floor);
      slope = MulAdd(b, Exp(b * 0.4054651081081644), depth);  // log(1.5)
    }

    template <bool kFastPath, class Words>
    VARIATE_INLINE Attempt<T> Run(const Words& words) const {
      const F64 u = Midpoint(ReadBits<double>(words, 0));
      const F64 x = Exp(Log(MulAdd(u, slope, floor), MulAdd(u, slope, -depth)) * minus_inverse_b) * 1.5;
      const F64 k = Max(Floor(x + 0.5), 1);
      // The hat's curvature bounds the rejected part of k's interval by a (a + 1) / (16 (k - 1/2)^2). From 2^28 on,
      // that is below x's resolution.
      auto accepted = (k == 1) | (k >= 0x1p28) | (((x - k) + 0.5) * ((k - 0.5) * (k - 0.5)) >= squeeze);
      if (!kFastPath && !All(accepted)) accepted = accepted | Accepts(x, k, b);
      return {Cast<T>(Min(ToLargeCount(Min(k, 0x1p63 - 1024), words), max_value)), ConvertMask<T>(accepted)};
    }

    F64 b, minus_inverse_b, squeeze;
    // (x / 1.5)^-b is floor + slope u, and depth is 1 - floor.
    F64 floor, depth, slope;
    U64 max_value;
  };
};

}  // namespace variate::VARIATE_TARGET
