#pragma once

#include "core/distributions/parts/rounding.h"
#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// The distribution of loc + scale * z. `Standard` has a monotone Draw<T>(words) for z, and kTailBound, which |z|
// exceeds with probability below 2^-40.
template <class Standard>
struct LocationScale {
  enum { kLoc, kScale };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "loc", .help = "the location"},
      {.name = "scale", .help = "the scale, at least 0", .default_value = 1},
  };

  template <class T>
  static constexpr uint32_t kNormalWords = 0;

  static constexpr bool kIsMonotone = true;
  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 loc = validator.CheckFinite(args, kLoc);
    const F64 scale = validator.CheckNonNegative(args, kScale);
    validator.CheckFitsDType(Abs(loc) <= args.format().max_value, kLoc);
    validator.CheckFitsDType(MulAdd(scale, Standard::kTailBound, Abs(loc)) <= args.format().max_value, kScale);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T>;
    static constexpr uint32_t kNormalWords = Standard::template kNormalWords<T>;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : loc(args.GetReal(kLoc)),
          scale(Cast<T>(args.GetReal(kScale))),
          bounds(Bounds<T>::Finite(args.format())),
          near_limits(!All(MulAdd(args.GetReal(kScale), kStandardVariateBound, Abs(args.GetReal(kLoc))) <
                           args.format().max_value)) {}

    template <class Words>
    VARIATE_INLINE Vec<T> Draw(const Words& words) const {
      const Vec<T> value = loc.PlusProduct(scale, Standard::template Draw<T>(words));
      if (near_limits) [[unlikely]] {
        return bounds(value);
      }
      return value;
    }

    static constexpr int kModeCount = 1;
    VARIATE_INLINE int GetMode() const { return near_limits ? kUncommonMode : 0; }
    VARIATE_INLINE void SetMode(int /*mode*/) { near_limits = false; }

    SplitFloat<T> loc;
    Vec<T> scale;
    Bounds<T> bounds;
    bool near_limits;
  };
};

}  // namespace variate::VARIATE_TARGET
