#pragma once

#include <algorithm>

#include "core/backends/cpu/row_executor.h"
#include "core/base/shape.h"
#include "core/simd/vector.h"

namespace variate::VARIATE_TARGET {

// A batch of short rows by columns, so that each lane takes a row. Scalar copies are faster than gathers on many
// processors.
template <class T>
class Columns {
 public:
  static constexpr int kMaxCount = 32;

  // It holds up to RowBatch::kMaxElements values.
  explicit Columns(int row_count)
      : row_count_(row_count), stride_(static_cast<int>(DivideRoundingUp(row_count, kLanes)) * kLanes) {}

  VARIATE_INLINE Vec<T> Get(int column, int first_row) const { return Load<T>(values_ + column * stride_ + first_row); }
  VARIATE_INLINE void Set(int column, int first_row, Vec<T> x) { Store(x, values_ + column * stride_ + first_row); }

  // Lanes past the last row repeat it.
  void CopyFromRows(const T* rows, int64_t width) {
    for (int64_t c = 0, row_count = row_count_; c < width; ++c) {
      T* column = values_ + c * stride_;
#pragma GCC unroll 8
      for (int64_t r = 0; r < row_count; ++r) column[r] = rows[r * width + c];
      std::fill(column + row_count, column + stride_, column[row_count - 1]);
    }
  }

  // Each row consists of the columns at `positions`.
  void CopyToRows(const Range positions, T* rows) const {
    for (int64_t i = 0, row_count = row_count_; i < positions.size; ++i) {
      const T* column = values_ + positions.at(i) * stride_;
#pragma GCC unroll 8
      for (int64_t r = 0; r < row_count; ++r) rows[r * positions.size + i] = column[r];
    }
  }

 private:
  int row_count_;
  int stride_;
  alignas(64) T values_[RowBatch::kMaxElements + kMaxCount * kLanes];
};

}  // namespace variate::VARIATE_TARGET
