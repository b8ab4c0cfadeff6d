#pragma once

#include "core/generators/key.h"

namespace variate {

// Gives the key the direction numbers of the first `dimension_count` dimensions: a row for each bit of a point's Gray
// code, with each number's first digit in its lowest bit. A vector of any width may start at any dimension.
void AttachSobolTable(int dimension_count, StreamKey& key);

// What all points of a stream share in each dimension: rows of the scramble's four seeds, and then of the unscrambled
// point 0. A CPU otherwise computes them for each tile, which has few points if they are wide.
struct SobolColumns {
  static constexpr int kRowCount = 5;
  // With space for a vector of any width after the last column.
  static constexpr int64_t GetStride(int width) { return (width / 16 + 2) * int64_t{16}; }

  const uint32_t* words = nullptr;
  int64_t stride = 0;
  int64_t first_dimension = 0;
};

}  // namespace variate
