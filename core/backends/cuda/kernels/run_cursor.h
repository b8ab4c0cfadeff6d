#pragma once

#include "core/backends/cuda/kernels/first_attempts.h"

namespace variate::VARIATE_TARGET {

// Calls visit(item) on every lane for each of its warp's items; `item` may lie past the last. A warp takes adjacent
// items, so that it changes runs rarely.
template <class Visit>
VARIATE_DEVICE void ForEachItem(const Runs& runs, int64_t block, Visit visit) {
  const uint32_t warp_items = runs.items_per_thread_block / (kBlockThreads / kWarpSize);
  const uint32_t first = static_cast<uint32_t>(block) * runs.items_per_thread_block + GetWarpIndex() * warp_items;
  const uint32_t end = MinOf(first + warp_items, runs.item_count);
  VARIATE_NO_UNROLL
  for (uint32_t item = first; item < end; item += kWarpSize) visit(item + GetLaneIndex());
}

// The run that a thread is in.
struct RunCursor {
  // Returns whether the run has changed.
  VARIATE_DEVICE bool Seek(const ElementArgs& args, uint32_t item) {
    const Runs& runs = args.runs;
    if (item - first_item < runs.blocks_per_run.divisor) [[likely]] {
      return false;
    }
    const uint32_t run = runs.blocks_per_run.Divide(item);
    first_item = run * runs.blocks_per_run.divisor;
    first_offset = run * runs.length;
    const int64_t element = runs.first_element + first_offset;
    first_index = GetAddress(args.index, element);
    key = GetStreamKey(args.keys, args.row, element);
    out = args.out.data + GetAddress(args.out.layout, element) * args.out.element_bytes;
    return true;
  }

  VARIATE_DEVICE RunBlock GetBlock(uint32_t item) const { return {first_index, item - first_item}; }

  VARIATE_DEVICE void GenerateWords(const RunBlock& block, uint32_t k, uint32_t (&words)[4]) const {
    PhiloxCounter counters[] = {MakeCounter(key, block.number, k, 0)};
    Philox(counters, DeriveRowKey(key, uint64_t{0}));
    VARIATE_UNROLL
    for (int j = 0; j < 4; ++j) words[j] = GetFirstLane(counters[0][j]);
  }

  uint32_t first_item = 1U << 31;
  uint32_t first_offset = 0;  // From Runs::first_element.
  int64_t first_index = 0;
  StreamKey key = {};
  std::byte* out = nullptr;
};

VARIATE_DEVICE StreamKey GetStreamKey(const ElementArgs& args, int64_t element) {
  return GetStreamKey(args.keys, args.row, element);
}

// Within that stream.
VARIATE_DEVICE ElementIndex GetElementIndex(const ElementArgs& args, int64_t element) {
  return {0, static_cast<uint64_t>(GetAddress(args.index, element))};
}

}  // namespace variate::VARIATE_TARGET
