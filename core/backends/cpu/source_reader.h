#pragma once

#include <cstring>

#include "core/algorithms/positional_sampler.h"
#include "core/request/argument_tile.h"

namespace variate::VARIATE_TARGET {

// Enough for a tile of 64-bit values that starts inside a cell, in whole rounds of GenerateBlocks.
inline constexpr int kBlockVectors = kTileSize / 2 / kLanes + kCountersInFlight;

template <int kCount>
VARIATE_INLINE void GenerateBlockVectors(const StreamKey& key, U64& numbers, uint64_t step, Block* out) {
  PhiloxCounter counters[kCount];
  VARIATE_UNROLL
  for (PhiloxCounter& counter : counters) {
    counter = MakeCounter(key, numbers, 0, 0);
    numbers = numbers + step * kLanes;
  }
  Philox(counters, DeriveRowKey(key, uint64_t{0}));
  VARIATE_UNROLL
  for (int i = 0; i < kCount; ++i) out[i] = ToBlock(counters[i]);
}

// Vectors of the blocks first, first + step, ...
VARIATE_OUTLINE void GenerateBlocks(const StreamKey key, uint64_t first, uint64_t step, int vectors, Block* out) {
  U64 numbers = Iota<uint64_t>(0) * step + first;
  int done = 0;
  for (; done + kCountersInFlight <= vectors; done += kCountersInFlight) {
    GenerateBlockVectors<kCountersInFlight>(key, numbers, step, out + done);
  }
  for (; done < vectors; ++done) GenerateBlockVectors<1>(key, numbers, step, out + done);
}

// Reads a Source's values for a tile. They are padded to a whole vector, and are valid until the next read.
template <class Source>
class SourceReader {
 public:
  using Value = typename Source::Value;

  __attribute__((noinline)) const Value* ReadRun(const StreamKey& key, uint64_t first, int size) {
    constexpr int kPerVector = kCellSize * kLanes;
    constexpr uint64_t kStep = Source::kBlocksPerCell;
    const int skew = static_cast<int>(first % kCellSize);
    const int vectors = (skew + size + kPerVector - 1) / kPerVector;
    Block blocks[kBlockVectors];
    GenerateBlocks(key, first / kCellSize * kStep, kStep, vectors, blocks);
    for (int i = 0; i < vectors; ++i) {
      const U64 numbers = Iota(first / kCellSize + i * kLanes) * kStep;
      StoreInterleaved(Source::MakeCell(key, numbers, blocks[i]).value, run_ + i * kPerVector);
    }
    Store(Vec<Value>(0), run_ + vectors * kPerVector);
    return run_ + skew;
  }

  // Finds the runs among `positions`, which are padded to a whole vector.
  __attribute__((noinline)) const Value* Read(const StreamKey& key, const uint64_t* positions, int size) {
    for (int begin = 0, end = 0; begin < size; begin = end) {
      while (end < size && All(Load<uint64_t>(positions + end) == Iota(positions[begin] + (end - begin)))) {
        end += kLanes;
      }
      if (end - begin > kLanes) {
        std::memcpy(values_ + begin, ReadRun(key, positions[begin], end - begin), (end - begin) * sizeof(Value));
      } else {
        Store(GenerateSourceValue<Source>(key, Load<uint64_t>(positions + begin)), values_ + begin);
        end = begin + kLanes;
      }
    }
    return values_;
  }

 private:
  static constexpr int kCellSize = Cell<Value>::kSize;

  alignas(64) Value run_[kTileSize + (kCellSize + 1) * kLanes];
  alignas(64) Value values_[kTileSize];
};

}  // namespace variate::VARIATE_TARGET
