#pragma once

#include "core/distributions/parts/sampler.h"
#include "core/math/narrowing.h"

namespace variate::VARIATE_TARGET {

template <class T>
inline constexpr T kSmallestNormal = std::numeric_limits<T>::min();

// TensorFlow runs with the processor set to flush subnormals to zero.
template <class T>
VARIATE_INLINE Vec<T> FlushSubnormal(Vec<T> x) {
  return Select(Abs(x) < kSmallestNormal<T>, FlipSign(Vec<T>(0), x), x);
}

// TensorFlow's arithmetic in a dtype, on values held as T. It computes a 16-bit operation in
// float32 and then rounds.
template <class T>
class Arithmetic {
 public:
  VARIATE_INLINE explicit Arithmetic(const Arguments& args) : dtype_(args.format().dtype) {}

  VARIATE_INLINE DType dtype() const { return dtype_; }
  VARIATE_INLINE bool narrow() const { return !kIsDouble<T> && dtype_ != DType::kFloat32; }
  VARIATE_INLINE T smallest_normal() const { return dtype_ == DType::kFloat16 ? 0x1p-14 : kSmallestNormal<T>; }

  // An operation's result.
  VARIATE_INLINE Vec<T> Round(Vec<T> x) const {
    x = FlushSubnormal(x);
    if constexpr (!kIsDouble<T>) {
      if (narrow()) [[unlikely]] {
        return dtype_ == DType::kFloat16 ? RoundToFloat16(x) : RoundToBFloat16(x);
      }
    }
    return x;
  }

  // Converts a double to the dtype, through float32 for 16 bits.
  VARIATE_INLINE Vec<T> From(F64 x) const { return Round(Cast<T>(x)); }

  // NarrowBits makes float16's infinity from 2^16.
  VARIATE_INLINE Vec<T> Output(Vec<T> x) const {
    return !kIsDouble<T> && dtype_ == DType::kFloat16 ? Clamp(x, -0x1p16, 0x1p16) : x;
  }

 private:
  VARIATE_INLINE static F32 RoundToBFloat16(F32 x) {
    return BitCast<float>(ShiftLeft<16>(NarrowBits(DType::kBFloat16, ToBits(x))));
  }
  VARIATE_INLINE static F32 RoundToFloat16(F32 x) {
    const F32 magnitude = Min(Abs(x), 0x1p16);
    const F32 rounder = Max(GetBinade(magnitude), 0x1p-14) * 0x1p13;  // Its spacing is float16's at `magnitude`.
    const F32 rounded = (magnitude + rounder) - rounder;
    return FlipSign(Select(rounded < 0x1p16, rounded, static_cast<float>(kInfinity)), x);
  }

  DType dtype_;
};

// x * factor + offset. XLA fuses the two, except in 16 bits.
template <class T, bool kFused>
struct Affine {
  VARIATE_INLINE Vec<T> operator()(Vec<T> x) const {
    const bool fused = kFused && !math.narrow();
    return math.Output(math.Round(fused ? MulAdd(x, factor, offset) : math.Round(x * factor) + offset));
  }

  Arithmetic<T> math;
  Vec<T> factor;
  Vec<T> offset;
};

// For validation: x rounded to the request's dtype.
VARIATE_INLINE F64 AsDType(const Arguments& args, F64 x) {
  if (args.format().dtype == DType::kFloat64) return Arithmetic<double>(args).From(x);
  return Cast<double>(Arithmetic<float>(args).From(x));
}

// Returns the parameter rounded to the dtype. For an infinite one TensorFlow gives NaNs, whose bits
// differ between devices.
VARIATE_INLINE F64 CheckFiniteInDType(const Arguments& args, int p, Validator& validator) {
  const F64 value = AsDType(args, validator.CheckFinite(args, p));
  validator.CheckJointCondition(IsFinite(value), p, "is too large for the dtype");
  return value;
}

}  // namespace variate::VARIATE_TARGET
