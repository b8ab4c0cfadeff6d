#pragma once

#include <random>

#include "tests/core/requests.h"

namespace variate {

// Random bit patterns, which include NaNs, subnormals and huge values, mixed with zeros and moderate values.
inline Array MakeTransformInput(DType dtype, int64_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  const size_t size = SizeOf(dtype);
  std::vector<uint8_t> bytes = Draw({"normal", {}, {count}, dtype, Integer(seed)});
  for (int64_t i = count / 2; i < count; ++i) {
    const uint64_t bits = i % 16 == 0 ? (random() % 2) << (8 * size - 1) : random();
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return Array::Of(dtype, std::move(bytes), Shape{count});
}

}  // namespace variate
