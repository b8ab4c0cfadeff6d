#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"
#include "core/math/exp.h"

namespace variate::VARIATE_TARGET {

struct Lognormal {
  enum { kLoc, kScale };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "loc", .help = "the mean of the log"},
      {.name = "scale", .help = "the standard deviation of the log, at least 0", .default_value = 1},
  };
  static constexpr DistributionInfo kInfo = {"lognormal",      "The exponential of a normal draw",
                                             Support::kFloats, ValueRange::kPositive,
                                             kParameters,      "loc=0 scale=0.5"};
  static constexpr double kNanoseconds = 0.5;
  static constexpr bool kIsMonotone = true;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 loc = validator.CheckFinite(args, kLoc);
    const F64 scale = validator.CheckNonNegative(args, kScale);
    validator.CheckCondition(loc >= -1e30, kLoc, "must be at least -1e30");
    const F64 limit = Log(F64(args.format().max_value));
    validator.CheckFitsDType(loc <= limit, kLoc);
    validator.CheckFitsDType(MulAdd(scale, kNormalTailBound, loc) <= limit, kScale);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T>;
    static constexpr uint32_t kNormalWords = 1;
    // Below this, the distribution spans so few float32 values that Exp's own error would shift it.
    static constexpr T kNarrowScale = 0x1p-9;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : loc(args.GetReal(kLoc)),
          scale(Cast<T>(args.GetReal(kScale))),
          bounds(Bounds<T>::Positive(args.format())),
          any_narrow(!kIsDouble<T> && Any(scale < kNarrowScale)),
          median(any_narrow ? Exp(args.GetReal(kLoc)) : F64(0)) {}

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      const Vec<T> z = StandardNormal<T>(words, 0);
      // Exp amplifies the rounding error of a large log, so that error is compensated.
      const Vec<T> offset = MulAdd(scale, z, loc.low);
      const Vec<T> log = loc.high + offset;
      Vec<T> value = Exp(log);
      value = MulAdd(value, SumError(loc.high, offset, log), value);
      if (any_narrow) [[unlikely]] {
        value = Select(scale < kNarrowScale, median.PlusProduct(median.high, Expm1NearZero(scale * z)), value);
      }
      return bounds(value);
    }

    static constexpr int kModeCount = 1;
    VARIATE_INLINE int GetMode() const { return any_narrow ? kUncommonMode : 0; }
    VARIATE_INLINE void SetMode(int /*mode*/) { any_narrow = false; }

    SplitFloat<T> loc;
    Vec<T> scale;
    Bounds<T> bounds;
    bool any_narrow;
    SplitFloat<T> median;
  };
};

}  // namespace variate::VARIATE_TARGET
