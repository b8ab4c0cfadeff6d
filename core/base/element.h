#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "variate/dtype.h"
#include "variate/float16.h"

// Reading one element of an array of any dtype.
namespace variate {

struct Bool {
  constexpr explicit operator double() const { return byte != 0 ? 1 : 0; }
  constexpr explicit operator uint64_t() const { return byte != 0 ? 1 : 0; }
  uint8_t byte;
};

template <class T>
T ReadElement(const void* data, int64_t index) {
  T element;
  std::memcpy(&element, static_cast<const std::byte*>(data) + index * int64_t{sizeof(T)}, sizeof(T));
  return element;
}

// Returns visit(T{}) for the type T that holds one element.
template <class Visit>
constexpr decltype(auto) VisitElementType(DType dtype, Visit visit) {
  // clang-format off
  switch (dtype) {
    case DType::kBool: return visit(Bool{});
    case DType::kInt8: return visit(int8_t{});
    case DType::kInt16: return visit(int16_t{});
    case DType::kInt32: return visit(int32_t{});
    case DType::kInt64: return visit(int64_t{});
    case DType::kUint8: return visit(uint8_t{});
    case DType::kUint16: return visit(uint16_t{});
    case DType::kUint32: return visit(uint32_t{});
    case DType::kUint64: return visit(uint64_t{});
    case DType::kFloat16: return visit(Float16{});
    case DType::kBFloat16: return visit(BFloat16{});
    case DType::kFloat32: return visit(float{});
    default: return visit(double{});
  }
  // clang-format on
}

// Whether `value` is an integer that int64 holds.
constexpr bool IsInt64(double value) {
  return value >= -0x1p63 && value < 0x1p63 && static_cast<double>(static_cast<int64_t>(value)) == value;
}

template <class T>
inline constexpr bool kIsIntegerElement = std::is_integral_v<T> || std::is_same_v<T, Bool>;

// Converts an element to double, or to uint64_t, in which negative integers wrap. A float that is not an
// integer becomes 0; validation rejects it.
template <class To, class From>
constexpr To ConvertElement(From element) {
  if constexpr (std::is_integral_v<To> && !kIsIntegerElement<From>) {
    const auto value = static_cast<double>(element);
    return IsInt64(value) ? static_cast<int64_t>(value) : 0;
  } else {
    return static_cast<To>(element);
  }
}

// The bits of the element as a double if `is_real`, otherwise as an integer.
template <class T>
constexpr uint64_t WidenElement(T element, bool is_real) {
  return is_real ? std::bit_cast<uint64_t>(ConvertElement<double>(element)) : ConvertElement<uint64_t>(element);
}

}  // namespace variate
