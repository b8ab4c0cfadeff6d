#pragma once

#include "core/backends/cpu/row_executor.h"
#include "core/base/view.h"
#include "core/generators/prefetcher.h"
#include "core/simd/vector.h"
#include "variate/dtype.h"

// Writing lane values in the output's dtype. They must lie in its range, and are rounded to nearest.
namespace variate::VARIATE_TARGET {

// `values` are floats for a float dtype and otherwise integers, of 64 bits for a 64-bit dtype and otherwise
// of 32. They are padded to a whole vector, and are overwritten.
void WriteAs(DType dtype, void* values, int count, std::byte* out);

// These write the values at `positions`.
void WriteValues(DType dtype, const double* values, const Range& positions, std::byte* out);
void WriteValues(DType dtype, const uint32_t* values, const Range& positions, std::byte* out);
void WriteValues(DType dtype, const uint64_t* values, const Range& positions, std::byte* out);

// A Prefetcher that counts elements.
class OutputPrefetcher {
 public:
  OutputPrefetcher(const std::byte* out, DType dtype) : prefetcher_(out), element_bytes_(SizeOf(dtype)) {}

  VARIATE_INLINE void Advance(int64_t count) { prefetcher_.Advance(count * element_bytes_); }

 private:
  Prefetcher prefetcher_;
  int element_bytes_;
};

// Writes the batch's positions from rows of `row_length` values.
template <class T>
void WriteRows(DType dtype, const T* values, int64_t row_length, const RowBatch& batch, std::byte* out,
               Progress& progress) {
  const bool is_contiguous = batch.positions.size == row_length;
  const Range positions = is_contiguous ? Range{0, batch.count * row_length} : batch.positions;
  for (int64_t row = 0; row < (is_contiguous ? 1 : batch.count); ++row) {
    progress.ForEachSlice(0, positions.size, 2, [&](int64_t first, int64_t last) {
      WriteValues(dtype, values + row * row_length, {positions.at(first), last - first, positions.step},
                  out + (row * positions.size + first) * SizeOf(dtype));
    });
  }
}

// An uninitialized array, except for one vector of zeros after its `size` values. Initializing a long row would
// be a step that cannot be cancelled.
template <class T>
std::unique_ptr<T[]> AllocatePadded(int64_t size) {
  auto values = std::make_unique_for_overwrite<T[]>(size + kLanes);
  Store(Vec<T>(0), &values[size]);
  return values;
}

}  // namespace variate::VARIATE_TARGET
