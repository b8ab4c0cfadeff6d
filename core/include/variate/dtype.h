#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

namespace variate {

// The type of a tensor's elements. The numbers are those of variate.v1.Dtype.
enum class DType : uint8_t {
  kBool = 1,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};

constexpr bool IsFloat(DType dtype) { return dtype >= DType::kFloat16; }
constexpr bool IsSignedInteger(DType dtype) { return dtype >= DType::kInt8 && dtype <= DType::kInt64; }
constexpr bool IsUnsignedInteger(DType dtype) { return dtype >= DType::kUint8 && dtype <= DType::kUint64; }

// Bytes in one element.
constexpr int SizeOf(DType dtype) {
  switch (dtype) {
    case DType::kBool:
    case DType::kInt8:
    case DType::kUint8:
      return 1;
    case DType::kInt16:
    case DType::kUint16:
    case DType::kFloat16:
    case DType::kBFloat16:
      return 2;
    case DType::kInt32:
    case DType::kUint32:
    case DType::kFloat32:
      return 4;
    default:
      return 8;
  }
}

std::span<const DType> AllDTypes();

// NumPy's name, such as "float32".
std::string_view NameOf(DType dtype);

// Ignores letter case and surrounding white space.
absl::StatusOr<DType> ParseDType(std::string_view name);

// The element at `index` of an array of `dtype`, which need not be aligned. Exact, except that
// integers above 2^53 round to nearest.
double ElementAsDouble(DType dtype, const void* data, int64_t index);

}  // namespace variate
