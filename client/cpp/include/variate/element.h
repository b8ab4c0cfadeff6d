#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "variate/dtype.h"
#include "variate/float16.h"

// The C++ type of each dtype's elements.
namespace variate {

template <class T>
concept Element = (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double> ||
                  std::same_as<T, Float16> || std::same_as<T, BFloat16>;

// A result is read as its elements or, whatever its dtype, as bytes.
template <class T>
concept ElementOrByte = Element<T> || std::same_as<T, std::byte>;

template <Element T>
constexpr DType DTypeOf() {
  if constexpr (std::same_as<T, bool>) {
    return DType::kBool;
  } else if constexpr (std::integral<T>) {
    constexpr DType kNarrowest = std::is_signed_v<T> ? DType::kInt8 : DType::kUint8;
    return static_cast<DType>(std::to_underlying(kNarrowest) + std::countr_zero(sizeof(T)));
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64;
  } else {
    return std::same_as<T, Float16> ? DType::kFloat16 : DType::kBFloat16;
  }
}

// The storage type of T. Booleans are bytes of 0 or 1, since std::vector<bool> is not contiguous.
template <ElementOrByte T>
using Stored = std::conditional_t<std::same_as<T, bool>, uint8_t, T>;

}  // namespace variate
