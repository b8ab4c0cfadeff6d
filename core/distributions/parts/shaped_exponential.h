#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// Draws Distribution::Transform(e, 1 / a), a positive and monotone function of a standard exponential e. The one
// parameter is the shape a, which may be infinite. At Distribution::kDegenerateShape every draw is 0.
template <class Distribution>
struct ShapedExponential {
  enum { kA };
  static constexpr bool kIsMonotone = true;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 shape = args.GetReal(kA);
    const auto is_degenerate = shape == Distribution::kDegenerateShape;
    validator.CheckCondition((shape > 0) | is_degenerate, kA,
                             Distribution::kDegenerateShape == 0 ? "must be at least 0" : "must be positive");
    const F64 tail_bound = Distribution::Transform(F64(kOverflowExponent), 1 / shape);
    validator.CheckFitsDType((tail_bound <= args.format().max_value) | is_degenerate, kA);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T>;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : inverse_shape(Cast<T>(1 / args.GetReal(kA))), bounds(Bounds<T>::Positive(args.format())) {
      if (const auto is_degenerate = args.GetReal(kA) == Distribution::kDegenerateShape; Any(is_degenerate))
          [[unlikely]] {
        bounds = {Select(is_degenerate, 0, bounds.low), Select(is_degenerate, 0, bounds.high)};
      }
    }

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      return bounds(Distribution::Transform(StandardExponential<T>(words, 0), inverse_shape));
    }

    Vec<T> inverse_shape;
    Bounds<T> bounds;
  };
};

}  // namespace variate::VARIATE_TARGET
