#pragma once

#include "core/algorithms/replay/samplers.h"

// TensorFlow's stateless ops as XLA compiles them for a CPU with fused multiply-add.
namespace variate::VARIATE_TARGET {

struct XlaStreamLayout {
  static constexpr bool kFused = true;
  static constexpr float kSmallestUniform = 1e-7F;

  template <class U, class T = FloatType<U>>
  VARIATE_INLINE static Vec<T> Unit(Vec<U> bits) {
    return UnitFromFraction<T>(ShiftRight<8 * sizeof(T) - kFractionBits<T>>(bits));
  }
  VARIATE_INLINE static F32 NarrowUnit(U32 word, const Arithmetic<float>& math) {
    return math.dtype() == DType::kFloat16 ? UnitFromLowBits<10>(word) : Narrow(Unit(word), math);
  }

  template <class T>
  VARIATE_INLINE static SineAndCosine<T> Normals(Vec<T> u, Vec<T> v) {
    return BoxMuller(Max(u, kSmallestUniform), v * static_cast<T>(kTwoPi));
  }
  // bfloat16 drops the low bits. float16 is drawn in its own precision, and has none to drop.
  VARIATE_INLINE static F32 Narrow(F32 z, const Arithmetic<float>& math) {
    return BitCast<float>(ToBits(z) & (math.dtype() == DType::kFloat16 ? 0xFFFFFFFF : 0xFFFF0000));
  }
};

struct XlaUniform : ReplayUniform<XlaStreamLayout> {
  // With constant bounds XLA scales the width by epsilon first, and flushes that.
  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    ReplayUniform::Validate(args, validator);
    if (SizeOf(args.format().dtype) == 2) return;
    const F64 width = AsDType(args, args.GetReal(Uniform::kHigh)) - AsDType(args, args.GetReal(Uniform::kLow));
    validator.CheckJointCondition((width == 0) | (Abs(AsDType(args, width * args.format().epsilon)) > 0),
                                  Uniform::kHigh,
                                  "is so near low that XLA's result depends on which constants it folds");
  }
};

// Uniforms fill the shape with one axis padded to an even size, and the two at 2k and 2k + 1 on that
// axis give the normals there. Positions count through the padded shape.
struct XlaNormal : ReplayLocationScale<XlaStreamLayout> {
  static constexpr double kNanoseconds = 1.8;
  static constexpr int kDistance = 2;  // The argument that holds that axis's stride.

  template <class T>
  struct Sampler : Scaling<T> {
    using Source = BitsSource<Unsigned<T>>;
    using Bits = Vec<Unsigned<T>>;

    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : Scaling<T>(args), distance(GetFirstLane(args.bits[kDistance])), divisor(distance) {}

    VARIATE_INLINE U64 Partner(U64 position) const {
      return Select((divisor.Divide(position).quotient & 1) == 0, position + distance, position - distance);
    }

    VARIATE_INLINE Vec<T> Draw(Bits own, Bits partner, Mask<uint64_t> comes_first) const {
      const Mask<T> first = ConvertMask<T>(comes_first);
      const Bits u = Select(first, own, partner);
      const Bits v = Select(first, partner, own);
      if constexpr (!kIsDouble<T>) {
        if (this->scaled.math.dtype() == DType::kFloat16) return this->scaled(InFloat16(u, v, first));
      }
      const SineAndCosine<T> pair = XlaStreamLayout::Normals(XlaStreamLayout::Unit(u), XlaStreamLayout::Unit(v));
      return Scaling<T>::Draw(Select(first, pair.sine, pair.cosine));
    }

    // Box and Muller's transform with every step rounded.
    VARIATE_INLINE F32 InFloat16(U32 u_bits, U32 v_bits, Mask<float> first) const {
      const Arithmetic<T>& math = this->scaled.math;
      const F32 u = Max(XlaStreamLayout::NarrowUnit(u_bits, math), math.Round(XlaStreamLayout::kSmallestUniform));
      const F32 radius = math.Round(Sqrt(math.From(Log(Cast<double>(u))) * -2));
      const auto direction = SinCos(math.Round(XlaStreamLayout::NarrowUnit(v_bits, math) * math.From(kTwoPi)));
      return math.Round(radius * math.Round(Select(first, direction.sine, direction.cosine)));
    }

    uint64_t distance;
    Divisor<uint64_t> divisor;
  };
};

// The same values where the axis's stride is 1, so that a pair shares its block and its work.
struct XlaAdjacentNormal : ReplayLocationScale<XlaStreamLayout> {
  static constexpr double kNanoseconds = 0.7;

  template <class T>
  using Sampler = Scaled<NormalSource<XlaStreamLayout, T>>;
};

}  // namespace variate::VARIATE_TARGET
