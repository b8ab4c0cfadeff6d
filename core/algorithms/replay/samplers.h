#pragma once

#include "core/algorithms/positional_sampler.h"
#include "core/algorithms/replay/arithmetic.h"
#include "core/algorithms/replay/box_muller.h"
#include "core/algorithms/replay/divisor.h"
#include "core/distributions/normal.h"
#include "core/distributions/uniform.h"

// The streams that both algorithms have. Where they differ, a StreamLayout says how:
//
//   Unit(bits)                a uniform in [0, 1), in float32 or float64
//   NarrowUnit(word, math)    the same in a 16-bit dtype
//   Normals(u, v)             two normals from two uniforms
//   Narrow(z, math)           converts a standard draw from float32 to a 16-bit dtype
//   kFused                    as in Affine
namespace variate::VARIATE_TARGET {

// `fraction` as the bits after the point.
template <class T>
VARIATE_INLINE Vec<T> UnitFromFraction(Vec<Unsigned<T>> fraction) {
  return BitCast<T>(fraction | ToBits(Vec<T>(1))) - 1;
}

// The same from the low `kBits` of a word.
template <int kBits>
VARIATE_INLINE F32 UnitFromLowBits(U32 word) {
  return UnitFromFraction<float>(ShiftLeft<kFractionBits<float> - kBits>(word) & kFractionMask<float>);
}

// low + bits mod (high - low), which is biased towards low values, or the bits themselves for the dtype's
// full range. The bounds are scalars.
struct ReplayIntegers {
  static constexpr double kNanoseconds = 0.3;
  static constexpr const DistributionInfo& kInfo = Integers::kInfo;
  static constexpr bool kIsPositional = true;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    Integers::Validate(args, validator);
    const Format& format = args.format();
    const auto from_start = args.bits[Integers::kLow] == static_cast<uint64_t>(format.min_integer);
    const auto to_end = args.bits[Integers::kHigh] == format.max_integer + 1;
    validator.CheckJointCondition((from_start & to_end) | FromBitMask<uint64_t>(format.min_integer < 0 ? ~0U : 0),
                                  Integers::kHigh, "TensorFlow draws an unsigned dtype only over its full range");
    validator.CheckJointCondition(from_start | !to_end, Integers::kHigh,
                                  "must fit the dtype in TensorFlow, unless the bounds span its full range");
  }

  template <class U>
  struct Sampler {
    using Source = BitsSource<U>;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : low(static_cast<U>(GetFirstLane(args.bits[Integers::kLow]))),
          range(static_cast<U>(GetFirstLane(args.bits[Integers::kHigh])) - low),
          divisor(range == 0 ? 1 : range) {}

    VARIATE_INLINE Vec<U> Draw(Vec<U> bits) const { return range == 0 ? bits : divisor.Divide(bits).remainder + low; }

    U low, range;
    Divisor<U> divisor;
  };
};

// u * (high - low) + low, which can round up to high.
template <class StreamLayout>
struct ReplayUniform {
  static constexpr double kNanoseconds = 0.25;
  static constexpr const DistributionInfo& kInfo = Uniform::kInfo;
  static constexpr bool kIsPositional = true;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const F64 low = CheckFiniteInDType(args, Uniform::kLow, validator);
    const F64 high = CheckFiniteInDType(args, Uniform::kHigh, validator);
    validator.CheckJointCondition(IsFinite(AsDType(args, high - low)), Uniform::kHigh,
                                  "is so far from low that TensorFlow's high - low overflows");
  }

  template <class T>
  struct Sampler {
    using Source = BitsSource<Unsigned<T>>;

    VARIATE_INLINE explicit Sampler(const Arguments& args) : scaled{Arithmetic<T>(args), 0, 0} {
      scaled.offset = scaled.math.From(args.GetReal(Uniform::kLow));
      scaled.factor = scaled.math.Round(scaled.math.From(args.GetReal(Uniform::kHigh)) - scaled.offset);
    }

    VARIATE_INLINE Vec<T> Draw(Vec<Unsigned<T>> bits) const {
      if constexpr (!kIsDouble<T>) {
        if (scaled.math.narrow()) [[unlikely]] {
          return scaled(StreamLayout::NarrowUnit(bits, scaled.math));
        }
      }
      return scaled(StreamLayout::Unit(bits));
    }

    Affine<T, StreamLayout::kFused> scaled;
  };
};

// Adjacent uniforms give adjacent normals.
template <class StreamLayout, class T>
struct NormalSource {
  using Value = T;
  static constexpr uint64_t kBlocksPerCell = 1;

  VARIATE_INLINE static SineAndCosine<T> GetPair(const Cell<Unsigned<T>>& bits, int k) {
    return StreamLayout::Normals(StreamLayout::Unit(bits.value[k]), StreamLayout::Unit(bits.value[k + 1]));
  }

  VARIATE_INLINE static Cell<T> MakeCell(const StreamKey& /*key*/, U64 /*number*/, const Block& block) {
    const Cell<Unsigned<T>> bits = BitsSource<Unsigned<T>>::SplitBlock(block);
    Cell<T> cell;
    VARIATE_UNROLL
    for (int k = 0; k < Cell<T>::kSize; k += 2) {
      const SineAndCosine<T> pair = GetPair(bits, k);
      cell.value[k] = pair.sine;
      cell.value[k + 1] = pair.cosine;
    }
    return cell;
  }
};

// Common to the normal and the truncated normal: z * scale + loc, for a scale of either sign.
template <class StreamLayout>
struct ReplayLocationScale {
  static constexpr const DistributionInfo& kInfo = Normal::kInfo;
  static constexpr bool kIsPositional = true;

  static constexpr bool kValidBetweenCorners = true;
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    CheckFiniteInDType(args, Normal::kLoc, validator);
    CheckFiniteInDType(args, Normal::kScale, validator);
  }

  template <class T>
  struct Scaling {
    VARIATE_INLINE explicit Scaling(const Arguments& args) : scaled{Arithmetic<T>(args), 0, 0} {
      scaled.factor = scaled.math.From(args.GetReal(Normal::kScale));
      scaled.offset = scaled.math.From(args.GetReal(Normal::kLoc));
    }

    VARIATE_INLINE Vec<T> Draw(Vec<T> z) const {
      if constexpr (!kIsDouble<T>) {
        if (scaled.math.narrow()) [[unlikely]] {
          return scaled(StreamLayout::Narrow(z, scaled.math));
        }
      }
      return scaled(z);
    }

    Affine<T, StreamLayout::kFused> scaled;
  };

  template <class Standard>
  struct Scaled : Scaling<typename Standard::Value> {
    using Source = Standard;
    VARIATE_INLINE explicit Scaled(const Arguments& args) : Scaling<typename Standard::Value>(args) {}
  };
};

}  // namespace variate::VARIATE_TARGET
