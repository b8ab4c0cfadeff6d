#pragma once

#include "core/backends/cuda/kernels/token_segments.h"

// A thread block's searches over one row of logits, which skip segments by their summaries.
namespace variate::VARIATE_TARGET {

inline constexpr int kTokenThreads = 1024;

// Larger keys rank first: by value, and then by lower index.
VARIATE_DEVICE uint64_t MakeRankKey(uint32_t ordered_bits, uint32_t index) {
  return uint64_t{ordered_bits} << 32 | ~index;
}
VARIATE_DEVICE float GetRankValue(uint64_t key) { return FromOrderedBits(static_cast<uint32_t>(key >> 32)); }
VARIATE_DEVICE uint32_t GetRankIndex(uint64_t key) { return ~static_cast<uint32_t>(key); }

// A cut keeps the categories whose rank keys are at least its threshold.
VARIATE_DEVICE uint64_t ToThreshold(const CategoryCut& cut) {
  return ((uint64_t{ToOrderedBits(static_cast<float>(cut.value))} + 1) << 32) - cut.end;
}
VARIATE_DEVICE CategoryCut ToCut(uint64_t threshold) {
  const uint32_t last_index = GetRankIndex(threshold);
  return {GetRankValue(threshold), last_index == ~0U ? last_index : last_index + 1};
}

class RowSearch {
 public:
  struct Shared {
    uint32_t segments[kTokenThreads];
    uint32_t segment_total;  // Must start at 0.
    uint32_t histogram[kTokenThreads];
    uint64_t selected_prefix;
    uint32_t selected_remaining;
  };

  VARIATE_DEVICE RowSearch(const TokenRow& row, Shared& shared) : row_(row), shared_(shared) {}

  VARIATE_DEVICE uint32_t segment_count() const { return row_.args.segment_count; }

  // At least the rank key of each of the segment's categories, and less than kSegmentSize above the largest.
  VARIATE_DEVICE uint64_t GetSegmentKey(uint32_t segment) const {
    return MakeRankKey(row_.args.max_logits[row_.first_segment + segment], segment * kSegmentSize);
  }

  // Calls visit(segment, values) on every lane of one warp for each segment for which is_selected(segment) holds.
  template <class IsSelected, class Visit>
  VARIATE_DEVICE void ForEachSegment(IsSelected is_selected, Visit visit) {
    constexpr int kWarps = kTokenThreads / kWarpSize;
    constexpr int kInFlight = 3;
    for (uint32_t first = 0; first < segment_count(); first += kTokenThreads) {
      const uint32_t own = first + GetThreadIndex();
      if (own < segment_count() && is_selected(own))
        shared_.segments[AtomicAdd(&shared_.segment_total, 1U) - segment_total_] = own;
      SyncBlock();
      const uint32_t count = shared_.segment_total - segment_total_;
      segment_total_ += count;
      for (uint32_t i = GetWarpIndex(); i < count; i += kWarps * kInFlight) {
        uint32_t segments[kInFlight];
        float values[kInFlight][4];
        VARIATE_UNROLL
        for (int s = 0; s < kInFlight; ++s)
          segments[s] = i + s * kWarps < count ? shared_.segments[i + s * kWarps] : segment_count();
        row_.LoadSegments(segments, values);
        VARIATE_UNROLL
        for (int s = 0; s < kInFlight; ++s) {
          if (segments[s] < segment_count()) visit(segments[s], values[s]);
        }
      }
      SyncBlock();
    }
  }

  // Calls visit(rank_key, value) for each category whose key is at least `threshold`.
  template <class Visit>
  VARIATE_DEVICE void ForEachCategory(uint64_t threshold, Visit visit) {
    ForEachSegment([&](uint32_t segment) VARIATE_INLINE_LAMBDA { return GetSegmentKey(segment) >= threshold; },
                   [&](uint32_t segment, const float (&values)[4]) VARIATE_INLINE_LAMBDA {
                     VARIATE_UNROLL
                     for (int j = 0; j < 4; ++j) {
                       const uint64_t key = MakeRankKey(ToOrderedBits(values[j]), TokenRow::GetIndex(segment, j));
                       if (key >= threshold) visit(key, values[j]);
                     }
                   });
  }

  // A threshold that exactly `count` keys reach, or `min_threshold` if no more reach that, by radix selection.
  // for_each_key(threshold, visit) calls visit(key) for each key that reaches the threshold.
  template <class ForEachKey>
  VARIATE_DEVICE uint64_t SelectThreshold(uint32_t count, uint64_t min_threshold, ForEachKey for_each_key) {
    constexpr int kDigitBits = 10;
    static_assert(1 << kDigitBits == kTokenThreads);
    uint64_t prefix = 0;
    VARIATE_NO_UNROLL
    for (int width = 64; count > 0;) {
      const int shift = MaxOf(width - kDigitBits, 0);
      const uint64_t max_offset = ~uint64_t{0} >> (64 - width);
      shared_.histogram[GetThreadIndex()] = 0;
      SyncBlock();
      for_each_key(MaxOf(prefix, min_threshold), [&](uint64_t key) VARIATE_INLINE_LAMBDA {
        if (key - prefix <= max_offset) AtomicAdd(&shared_.histogram[(key - prefix) >> shift], 1U);
      });
      SyncBlock();
      const uint32_t digit = kTokenThreads - 1 - GetThreadIndex();
      const uint32_t own_count = shared_.histogram[digit];
      uint32_t total = 0;
      const uint32_t count_above = BlockExclusiveSum<kTokenThreads>(own_count, total);
      if (total <= count) break;
      if (count_above < count && count <= count_above + own_count) {
        shared_.selected_prefix = prefix + (uint64_t{digit} << shift);
        shared_.selected_remaining = count == count_above + own_count ? 0 : count - count_above;
      }
      SyncBlock();
      prefix = shared_.selected_prefix;
      count = shared_.selected_remaining;
      width = shift;
    }
    return MaxOf(prefix, min_threshold);
  }

 private:
  const TokenRow& row_;
  Shared& shared_;
  uint32_t segment_total_ = 0;
};

}  // namespace variate::VARIATE_TARGET
