#pragma once

#include <bit>
#include <cmath>

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/rows.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// Levy's construction: the end of the path first, and then the middle of each interval given its ends, level by
// level. The first normals therefore carry most of the variance, which suits quasi-random points (Moskowitz and
// Caflisch 1996, "Smoothness and dimension reduction in quasi-Monte Carlo methods"), and a value depends on only
// log2(steps) of them. Step 0 is time 0, and step i + 1 is the row's position i.
struct Brownian {
  enum { kTimes, kRowIds };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "times",
       .help = "positive and increasing times, of shape [..., steps]; by default 1, 2, ...",
       .default_value = kNaN,
       .row_axes = 1},
      kRowIdsInfo,
  };
  static constexpr DistributionInfo kInfo = {"brownian",
                                             "Each row is standard Brownian motion at the given times",
                                             Support::kFloats,
                                             ValueRange::kFinite,
                                             kParameters,
                                             "times=0.25,0.5,1,2,5",
                                             true};
  static constexpr bool kIsMonotone = true;
  // Beyond this, default times are not distinct doubles.
  static constexpr int64_t kMaxSteps = int64_t{1} << 53;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    CheckRowIds(args, kRowIds, validator);
  }
  VARIATE_INLINE static bool IsValidTime(double time, double previous) { return time > previous && time < kInfinity; }
  VARIATE_INLINE static bool FitsDType(double last_time, const Format& format) {
    return kNormalTailBound * std::sqrt(last_time) <= format.max_value;
  }

  // The steps between two whose values are known.
  struct Interval {
    VARIATE_INLINE int64_t middle() const { return (left + right) / 2; }
    VARIATE_INLINE Interval GetLeftHalf() const { return {left, middle(), 2 * node}; }
    VARIATE_INLINE Interval GetRightHalf() const { return {middle(), right, 2 * node + 1}; }

    // The index of the middle's normal: its rank in breadth-first order. Only the last level has intervals without a
    // middle. Their length is 1 and the others' is 2, so `left` counts the middles before this one.
    VARIATE_INLINE int64_t GetDimension(int64_t step_count) const {
      const auto level_start = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(node)));
      return 2 * level_start <= step_count ? node : level_start + left - (node - level_start);
    }

    int64_t left;
    int64_t right;
    int64_t node = 1;  // 2^level, plus the interval's index in its level.
  };

  VARIATE_INLINE static double GetRoot(double x) { return std::sqrt(x); }
  VARIATE_INLINE static F64 GetRoot(F64 x) { return Sqrt(x); }
  VARIATE_INLINE static double AddProduct(double a, double b, double c) { return std::fma(a, b, c); }
  VARIATE_INLINE static F64 AddProduct(F64 a, F64 b, F64 c) { return MulAdd(a, b, c); }

  // The distribution of a value, given those on both sides. Real is double or F64.
  template <class Real>
  struct Bridge {
    // The end of a path is a bridge from 0 to 0.
    VARIATE_INLINE static Bridge ToEnd(Real time) { return {0, GetRoot(time)}; }
    VARIATE_INLINE static Bridge Between(Real left_time, Real time, Real right_time) {
      const Real share = (time - left_time) / (right_time - left_time);
      return {share, GetRoot(share * (right_time - time))};
    }

    VARIATE_INLINE Real Draw(Real left, Real right, Real normal) const {
      return AddProduct(deviation, normal, AddProduct(share, right - left, left));
    }

    Real share;
    Real deviation;
  };
};

}  // namespace variate::VARIATE_TARGET
