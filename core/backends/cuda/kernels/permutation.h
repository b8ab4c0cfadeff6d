#pragma once

#include <new>

#include "core/backends/cuda/kernels/memory.h"
#include "core/distributions/permutation.h"

namespace variate::VARIATE_TARGET {

// The swaps of one row are sequential, so a thread takes a row, in shared memory.
struct ShuffleRows {
  using Args = ShuffleArgs;
  static_assert(Permutation::kMaxShuffleSize <= kShuffleSharedItems);

  struct Shared {
    uint16_t items[kShuffleSharedItems];
  };

  VARIATE_DEVICE static void Run(const Args& args, Shared& shared, int64_t block) {
    const RowArgs& rows = args.rows;
    const int n = args.item_count;
    const int64_t first_row = block * args.rows_per_block;
    const auto row_count = static_cast<int>(MinOf<int64_t>(rows.row_count - first_row, args.rows_per_block));
    for (int i = GetThreadIndex(); i < row_count * n; i += kBlockThreads)
      shared.items[i] = static_cast<uint16_t>(i % n);
    SyncBlock();
    if (GetThreadIndex() < row_count) {
      const uint32_t* partners = args.partners + (first_row + GetThreadIndex()) * args.step_count;
      uint16_t* items = shared.items + GetThreadIndex() * n;
      for (int i = 0; i < args.step_count; ++i) std::swap(items[i], items[partners[i]]);
    }
    SyncBlock();
    const auto width = static_cast<int>(rows.positions.size);
    for (int i = GetThreadIndex(); i < row_count * width; i += kBlockThreads) {
      const int64_t element = (rows.first_row + first_row) * width + i;
      if (element < rows.offset || element >= rows.offset + rows.count) continue;
      WriteIndex(rows.out, element, shared.items[i / width * n + rows.positions.at(i % width)]);
    }
  }
};

// The block first generates the keys of the rows that its elements lie in.
struct ApplyBijection {
  using Args = BijectionArgs;

  struct Shared {
    Bijection bijections[kMaxBijectionsPerBlock + 1];
  };

  VARIATE_DEVICE static void Run(const Args& args, Shared& shared, int64_t block) {
    const Range positions = args.rows.positions;
    const int64_t first = args.rows.offset + block * args.elements_per_block;
    const int64_t end = MinOf(first + args.elements_per_block, args.rows.offset + args.rows.count);
    const int64_t first_row = first / positions.size;
    const auto row_count = static_cast<int>((end - 1) / positions.size - first_row + 1);
    if (GetThreadIndex() < row_count) new (&shared.bijections[GetThreadIndex()]) Bijection(args.item_count);
    SyncBlock();
    for (int i = GetThreadIndex(); i < row_count * Bijection::kRounds; i += kBlockThreads) {
      const int row = i / Bijection::kRounds;
      const int round = i % Bijection::kRounds;
      const StreamKey key = GetStreamKey(args.keys, args.row_ids, first_row + row);
      shared.bijections[row].keys[round] = GetFirstLane(GenerateFirstWord(key, {0, static_cast<uint64_t>(round)}, 0));
    }
    SyncBlock();
    for (int64_t element = first + GetThreadIndex(); element < end; element += kBlockThreads) {
      const int64_t row = row_count == 1 ? first_row : element / positions.size;
      U64 points[] = {static_cast<uint64_t>(positions.at(element - row * positions.size))};
      shared.bijections[row - first_row].Apply(points);
      WriteIndex(args.rows.out, element, GetFirstLane(points[0]));
    }
  }
};

// A thread takes an element.
struct ApplyCipherBijection {
  using Args = BijectionArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const RowArgs& rows = args.rows;
    const int64_t element = rows.offset + block * kBlockThreads + GetThreadIndex();
    if (element >= rows.offset + rows.count) return;
    const int64_t row = element / rows.positions.size;
    U64 points[] = {static_cast<uint64_t>(rows.positions.at(element - row * rows.positions.size))};
    CipherBijection(args.item_count).Apply(points, GetStreamKey(args.keys, args.row_ids, row));
    WriteIndex(rows.out, element, GetFirstLane(points[0]));
  }
};

}  // namespace variate::VARIATE_TARGET
