#pragma once

#include <bit>
#include <cstdint>

// The 16-bit float dtypes. Each holds the bits and converts to float exactly. std::float16_t would
// serve on the host, but not in CUDA device code.
namespace variate {

struct BFloat16 {
  constexpr explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
  constexpr explicit operator double() const { return static_cast<float>(*this); }
  bool operator==(const BFloat16&) const = default;

  uint16_t bits;
};

struct Float16 {
  // Branch-free, so that a conversion loop vectorizes.
  constexpr explicit operator float() const {
    const int32_t magnitude = bits & 0x7FFF;
    const int32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 224 << 23 : 112 << 23);
    const auto subnormal = std::bit_cast<int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    const int32_t is_subnormal = magnitude < 0x400 ? -1 : 0;
    return std::bit_cast<float>((subnormal & is_subnormal) | (normal & ~is_subnormal) | (bits & 0x8000) << 16);
  }
  constexpr explicit operator double() const { return static_cast<float>(*this); }
  bool operator==(const Float16&) const = default;

  uint16_t bits;
};

}  // namespace variate
