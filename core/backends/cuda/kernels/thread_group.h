#pragma once

#include "core/backends/cuda/kernels/memory.h"
#include "core/distributions/parts/rows.h"

namespace variate::VARIATE_TARGET {

// A FixedPointSum as a struct, which warp shuffles and CUB handle on every architecture.
struct MassTotal {
  VARIATE_DEVICE FixedPointSum get() const { return FixedPointSum{upper} << 64 | lower; }
  VARIATE_DEVICE MassTotal operator+(const MassTotal& other) const {
    const FixedPointSum sum = get() + other.get();
    return {static_cast<uint64_t>(sum), static_cast<uint64_t>(sum >> 64)};
  }

  uint64_t lower;
  uint64_t upper;
};

struct Sum {
  template <class T>
  VARIATE_DEVICE T operator()(const T& a, const T& b) const {
    return a + b;
  }
};
struct Maximum {
  template <class T>
  VARIATE_DEVICE T operator()(T a, T b) const {
    return MaxOf(a, b);
  }
};

// The threads that share a row: a whole block, or a single thread if rows are short. All of them must make the
// same calls.
struct ThreadGroup {
  VARIATE_DEVICE ThreadGroup(int64_t block, int64_t row_length)
      : size(row_length <= kMaxSingleThreadRow ? 1 : kBlockThreads),
        rank(size == 1 ? 0 : GetThreadIndex()),
        row(size == 1 ? block * kBlockThreads + GetThreadIndex() : block) {}

  // Makes each member's writes visible to the others.
  VARIATE_DEVICE void Sync() const {
    if (size > 1) SyncBlock();
  }

  template <class T, class Combine>
  VARIATE_DEVICE T Reduce(T value, Combine combine) const {
    return size == 1 ? value : BlockReduce<kBlockThreads>(value, combine);
  }

  VARIATE_DEVICE uint32_t ExclusiveSum(uint32_t value) const {
    uint32_t total = 0;
    return size == 1 ? 0 : BlockExclusiveSum<kBlockThreads>(value, total);
  }

  int size;
  int rank;
  int64_t row;  // Among the launch's. A single thread's may lie past the last.
};

// Calls visit(element, position) for the group's share of the range's elements in one of its rows.
template <class Visit>
VARIATE_DEVICE void ForEachPosition(const ThreadGroup& group, const RowArgs& rows, Visit visit) {
  const int64_t row_start = (rows.first_row + group.row) * rows.positions.size;
  const int64_t end = MinOf(row_start + rows.positions.size, rows.offset + rows.count);
  for (int64_t element = MaxOf(row_start, rows.offset) + group.rank; element < end; element += group.size) {
    visit(element, rows.positions.at(element - row_start));
  }
}

}  // namespace variate::VARIATE_TARGET
