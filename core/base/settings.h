#pragma once

#include <cstdint>

#include "variate/dtype.h"

namespace variate {

inline constexpr int kMaxParameters = 8;

// The range and precision of a dtype.
struct Format {
  DType dtype;
  double max_value = 0;   // Rounded down, for the 64-bit integers.
  double denorm_min = 0;  // The smallest positive float.
  double epsilon = 0;     // The spacing of floats above 1.
  uint64_t max_integer = 0;
  int64_t min_integer = 0;
};

constexpr Format GetFormat(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return {dtype, 65504, 0x1p-24, 0x1p-10};
    case DType::kBFloat16:
      return {dtype, 0x1.FEp127, 0x1p-133, 0x1p-7};
    case DType::kFloat32:
      return {dtype, 0x1.FFFFFEp127, 0x1p-149, 0x1p-23};
    case DType::kFloat64:
      return {dtype, 0x1.FFFFFFFFFFFFFp1023, 0x1p-1074, 0x1p-52};
    default:
      const int bits = dtype == DType::kBool ? 1 : 8 * SizeOf(dtype) - (IsSignedInteger(dtype) ? 1 : 0);
      const uint64_t max_integer = ~uint64_t{0} >> (64 - bits);
      const uint64_t rounded_down = max_integer - (max_integer >> 53);
      return {dtype,       static_cast<double>(rounded_down),
              0,           0,
              max_integer, IsSignedInteger(dtype) ? static_cast<int64_t>(~max_integer) : 0};
  }
}

// How the 64 bits of an integer parameter extend to its value.
enum class Extension : uint8_t { kUnsigned, kSigned, kPlusTwoTo64 };

// The properties of a request that a sampler reads besides its parameter values. Trivially copyable.
struct Settings {
  Format format;
  bool given[kMaxParameters] = {};
  Extension extension[kMaxParameters] = {};
};

}  // namespace variate
