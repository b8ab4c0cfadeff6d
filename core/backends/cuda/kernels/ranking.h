#pragma once

#include "core/backends/cuda/kernels/thread_group.h"

// Selection and sorting by a thread group. `less` must be a total order on items with distinct indices. CUB's block
// sorts hold their items in registers, so they cannot take a row of any length.
namespace variate::VARIATE_TARGET {

inline constexpr uint32_t kNoIndex = ~0U;

// Of the items get_item(0) to get_item(count - 1) whose index is not kNoIndex, the first in order at which
// is_reached(the sum of get_amount up to and including it, the sum over all) holds, if there is one.
//
// This is quickselect (Hoare 1961) without moving items: a pass sums the items up to the pivot, and picks a next
// pivot on each side.
template <class GetItem, class Less, class GetAmount, class IsReached>
VARIATE_DEVICE auto FindFirstToReach(const ThreadGroup& group, uint32_t count, uint32_t salt, GetItem get_item,
                                     Less less, GetAmount get_amount, IsReached is_reached) {
  using Item = decltype(get_item(0U));
  struct PassResult {
    MassTotal sum;
    uint64_t pivot_before;  // The minimum of (a hash of the index, the index).
    uint64_t pivot_after;
  };
  constexpr uint64_t kNoPivot = ~uint64_t{0};
  Item low = {0, kNoIndex};
  Item high = low;
  Item pivot = low;
  FixedPointSum sum_through_low = 0;
  FixedPointSum total = 0;
  while (true) {
    PassResult pass = {{}, kNoPivot, kNoPivot};
    for (uint32_t i = group.rank; i < count; i += group.size) {
      const Item item = get_item(i);
      if (item.index == kNoIndex || (high.index != kNoIndex && !less(item, high))) continue;
      if (low.index != kNoIndex && !less(low, item)) continue;
      const uint32_t hash = (i ^ salt) * 0x9E3779B1;
      const uint64_t priority = uint64_t{(hash ^ hash >> 15) * 0x85EBCA6B} << 32 | i;
      if (pivot.index != kNoIndex && less(pivot, item)) {
        pass.pivot_after = MinOf(pass.pivot_after, priority);
      } else {
        pass.sum = pass.sum + MassTotal{get_amount(item), 0};
        if (i != pivot.index) pass.pivot_before = MinOf(pass.pivot_before, priority);
      }
    }
    pass = group.Reduce(pass, [](const PassResult& a, const PassResult& b) {
      return PassResult{a.sum + b.sum, MinOf(a.pivot_before, b.pivot_before), MinOf(a.pivot_after, b.pivot_after)};
    });
    uint64_t next = pass.pivot_before;
    if (pivot.index == kNoIndex) {
      total = pass.sum.get();
    } else if (is_reached(sum_through_low + pass.sum.get(), total)) {
      high = pivot;
    } else {
      low = pivot;
      sum_through_low += pass.sum.get();
      next = pass.pivot_after;
    }
    if (next == kNoPivot) return high;
    pivot = get_item(static_cast<uint32_t>(next));
  }
}

// The n-th item in order, counting from 1.
template <class GetItem, class Less>
VARIATE_DEVICE auto FindNth(const ThreadGroup& group, uint32_t count, uint32_t salt, GetItem get_item, Less less,
                            uint64_t n) {
  return FindFirstToReach(
      group, count, salt, get_item, less, [](const auto& /*item*/) { return uint64_t{1}; },
      [&](FixedPointSum sum, FixedPointSum /*total*/) { return sum >= n; });
}

// A bitonic network (Batcher 1968) whose comparators all have one direction, so `count` can be any number.
template <class Item, class Less>
VARIATE_DEVICE void SortItems(const ThreadGroup& group, Item* items, uint32_t count, Less less) {
  for (uint32_t half = 1; half < count; half *= 2) {
    for (uint32_t gap = half; gap > 0; gap /= 2) {
      for (uint32_t pair = group.rank;; pair += group.size) {
        const uint32_t i = 2 * pair - (pair & (gap - 1));
        const uint32_t j = gap == half ? i ^ (2 * gap - 1) : i + gap;
        if (i >= count) break;
        if (j >= count) continue;
        const Item a = items[i];
        const Item b = items[j];
        if (less(b, a)) {
          items[i] = b;
          items[j] = a;
        }
      }
      group.Sync();
    }
  }
}

}  // namespace variate::VARIATE_TARGET
