#pragma once

#include "core/math/float_bits.h"
#include "variate/dtype.h"
#include "variate/float16.h"

namespace variate::VARIATE_TARGET {

VARIATE_INLINE F32 WidenFloat16(U32 bits) {
  const U32 magnitude = bits & 0x7FFF;
  const U32 normal = ShiftLeft<13>(magnitude) + Select(magnitude < 0x7C00, U32(112 << 23), 224 << 23);
  const U32 subnormal = ToBits(Cast<float>(BitCast<int32_t>(magnitude)) * 0x1p-24);
  return BitCast<float>(Select(magnitude < 0x400, subnormal, normal) | ShiftLeft<16>(bits & 0x8000));
}

// A vector of elements of any floating-point type, as float32 unless they are float64.
template <class Element>
VARIATE_INLINE auto LoadFloats(const void* from) {
  if constexpr (sizeof(Element) > 2) {
    return Load<Element>(from);
  } else if constexpr (std::is_same_v<Element, BFloat16>) {
    return BitCast<float>(ShiftLeft<16>(LoadHalves(from)));
  } else {
    return WidenFloat16(LoadHalves(from));
  }
}

// Moves a 32-bit value within the dtype's range to the low bits, rounding a float to nearest even.
VARIATE_INLINE U32 NarrowBits(DType dtype, U32 bits) {
  if (dtype == DType::kBFloat16) return ShiftRight<16>(bits + (ShiftRight<16>(bits) & 1) + 0x7FFF);
  if (dtype != DType::kFloat16) return bits;
  const F32 magnitude = Abs(BitCast<float>(bits));
  const U32 normal = ShiftRight<13>(ToBits(magnitude) + (ShiftRight<13>(bits) & 1) + (0xFFFU - (112U << 23)));
  // At 0.5, float32's spacing is that of float16's subnormals.
  const U32 subnormal = ToBits(magnitude + 0.5) - ToBits(F32(0.5));
  return Select(magnitude < 0x1p-14, subnormal, normal) | (ShiftRight<16>(bits) & 0x8000);
}

}  // namespace variate::VARIATE_TARGET
