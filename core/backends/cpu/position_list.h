#pragma once

#include <cstring>

#include "core/request/argument_tile.h"

namespace variate::VARIATE_TARGET {

// The positions in a tile whose elements are not done.
struct PositionList {
  VARIATE_INLINE void Append(Mask<uint32_t> mask, U32 positions) {
    size += StoreCompressed(mask, positions, at + size);
  }

  // Writes the Attempt<T> of try_draw(positions) for each vector of a non-empty list, and keeps those that are not
  // done.
  template <class T, class TryDraw>
  VARIATE_INLINE void RunAttempts(std::byte* values, TryDraw try_draw) {
    const int count = size;
    int kept_count = 0;
    // The padding repeats a position of the last vector, whose lanes then write the same value.
    Store(U32(at[count - 1]), at + count);
    for (int i = 0; i < count; i += kLanes) {
      const U32 positions = Load<uint32_t>(at + i);
      const auto result = try_draw(positions);
      const LaneValues<T> drawn(result.value);
      VARIATE_UNROLL
      for (int j = 0; j < kLanes; ++j) std::memcpy(values + at[i + j] * sizeof(T), &drawn.at[j], sizeof(T));
      kept_count += StoreCompressed((Iota(0U) < count - i) & !result.done, positions, at + kept_count);
    }
    size = kept_count;
  }

  int size = 0;
  uint32_t at[kTileSize + kLanes];
};

}  // namespace variate::VARIATE_TARGET
