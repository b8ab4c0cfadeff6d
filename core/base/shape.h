#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "variate/limits.h"
#include "variate/spec.h"

namespace variate {

constexpr int64_t DivideRoundingUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

// The product of `sizes`, or nothing if one is negative or the positive ones exceed kMaxElements.
constexpr std::optional<int64_t> CountElements(std::span<const int64_t> sizes) {
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : sizes) {
    empty |= size == 0;
    if (size < 0 || __builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product)) return std::nullopt;
  }
  if (product > kMaxElements) return std::nullopt;
  return empty ? 0 : product;
}

// The strides of a row-major array, in elements.
Shape GetStrides(std::span<const int64_t> shape);

// The coordinates of the element at a row-major `address`.
Shape GetCoordinates(int64_t address, const Shape& shape);

}  // namespace variate
