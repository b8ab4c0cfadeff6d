#pragma once

#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// Multiplies random bits by the range and rejects the few products that would bias the upper
// half (Lemire 2019, "Fast random integer generation in an interval"). A range of up to 2^32
// takes one word, whatever the dtype.
struct Integers {
  enum { kLow, kHigh };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "low", .kind = ParameterKind::kInteger, .help = "the lower bound"},
      {.name = "high", .kind = ParameterKind::kInteger, .help = "the upper bound, excluded", .required = true},
  };
  static constexpr DistributionInfo kInfo = {"integers",
                                             "Exactly uniform integers in [low, high)",
                                             Support::kIntegers,
                                             ValueRange::kHalfOpenInterval,
                                             kParameters,
                                             "low=1 high=7",
                                             false,
                                             true};
  static constexpr double kNanoseconds = 0.25;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const Int128 low = args.GetInteger(kLow);
    const Int128 high = args.GetInteger(kHigh);
    const uint64_t max_high = args.format().max_integer + 1;
    validator.CheckJointCondition(low < high, kLow, "must be below high");
    validator.CheckJointCondition(!(low < Int128::From(args.format().min_integer)), kLow,
                                  "must be at least the dtype's minimum");
    validator.CheckJointCondition(!(Int128{max_high == 0 ? 1 : 0, max_high} < high), kHigh,
                                  "must be at most the dtype's maximum + 1");
  }

  // The upper half of a 128-bit product.
  VARIATE_INLINE static U64 MulHigh64(U64 a, U64 b, U64& lower) {
    const U64 a1 = ShiftRight<32>(a);
    const U64 b1 = ShiftRight<32>(b);
    const U64 bottom = MulLowHalves(a, b);
    const U64 middle = MulLowHalves(a1, b) + ShiftRight<32>(bottom);
    const U64 carried = MulLowHalves(a, b1) + (middle & 0xFFFFFFFF);
    lower = ShiftLeft<32>(carried) | (bottom & 0xFFFFFFFF);
    return MulLowHalves(a1, b1) + ShiftRight<32>(middle) + ShiftRight<32>(carried);
  }

  template <class T>
  struct Sampler {
    static constexpr int kWords = kWordCount<T>;

    // A range of 2^32 or 2^64 is held as 0, and uses the bits unchanged.
    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : low(Cast<T>(args.bits[kLow])),
          range(args.bits[kHigh] - args.bits[kLow]),
          range32(Cast<uint32_t>(range)),
          is_single_use(args.is_single_use) {
      wide = range - 1 > 0xFFFFFFFF;
      any_wide = Any(wide);
      threshold32 = is_single_use ? range32 : ComputeThreshold32();
      threshold = is_single_use || !any_wide ? range : ComputeThreshold64();
    }

    // 2^32 mod the range.
    VARIATE_INLINE U32 ComputeThreshold32() const {
      const F64 size = Cast<double>(Cast<uint64_t>(range32 - 1)) + 1;
      return Cast<uint32_t>(Cast<int64_t>(NegMulAdd(Floor(0x1p32 / size), size, 0x1p32)));
    }
    // 2^64 mod the range.
    VARIATE_INLINE U64 ComputeThreshold64() const {
      LaneValues<uint64_t> lanes(range);
      for (uint64_t& lane : lanes.at) lane = lane == 0 ? 0 : (0 - lane) % lane;
      return Load<uint64_t>(lanes.at);
    }

    VARIATE_INLINE int words() const { return any_wide ? kWords : 1; }

    template <class Words>
    VARIATE_INLINE Attempt<T> TryDraw(const Words& words) const {
      const U32 word = words.Word(0);
      Vec<T> offset = Cast<T>(Select(range32 == 0, word, MulHigh(word, range32)));
      Mask<T> done = ConvertMask<T>(word * range32 >= threshold32);
      if (is_single_use && !All(done)) done = ConvertMask<T>(word * range32 >= ComputeThreshold32());
      if constexpr (sizeof(T) == 8) {
        if (any_wide) {
          const U64 bits = ReadBits<T>(words, 0);
          U64 lower;
          offset = Select(wide, Select(range == 0, bits, MulHigh64(bits, range, lower)), offset);
          auto is_unbiased = lower >= threshold;
          if (is_single_use && !All(is_unbiased)) is_unbiased = lower >= ComputeThreshold64();
          done = (wide & is_unbiased) | (done & !wide);
        }
      }
      return {low + offset, done};
    }

    static constexpr int kModeCount = sizeof(T) / 4;
    VARIATE_INLINE int GetMode() const { return any_wide ? 1 : 0; }
    VARIATE_INLINE void SetMode(int mode) {
      any_wide = mode == 1;
      is_single_use = false;
    }

    Vec<T> low;
    // If is_single_use, each threshold is only its upper bound, the range, which most products reach.
    U64 range, threshold;
    U32 range32, threshold32;
    Mask<uint64_t> wide;
    bool any_wide, is_single_use;
  };
};

}  // namespace variate::VARIATE_TARGET
