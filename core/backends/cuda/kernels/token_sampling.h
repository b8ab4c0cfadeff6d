#pragma once

#include "core/backends/cuda/kernels/token_search.h"

// Token sampling's second kernel: a thread block draws one row's token.
namespace variate::VARIATE_TARGET {

class TokenSampler {
 public:
  static constexpr int kSegmentGroups = 128;

  struct Shared {
    RowSearch::Shared search;
    uint64_t group_keys[kSegmentGroups];
    uint64_t group_threshold;
    uint32_t candidate_count;
    uint64_t candidates[kMaxListedCategories];
    uint64_t sorted[kMaxListedCategories];
  };

  VARIATE_DEVICE TokenSampler(const TokenRow& row, Shared& shared)
      : row_(row),
        shared_(shared),
        search_(row, shared.search),
        key_(row.GetKey()),
        filters_(row.GetFilters(is_valid_)) {}

  // Returns the token on every thread, or kNoIndex if the row is invalid.
  VARIATE_DEVICE uint32_t Sample() {
    FindMaxLogit();
    if (!is_valid_ || !All(IsFinite(F32(max_logit_)))) return kNoIndex;
    uint64_t threshold = ToThreshold(ApplyFilters(*this, filters_, true, row_.args.categories.count));
    if (listed_count_ > 0) return RaceListed(threshold);
    // Race keys do not depend on the filters, so the token is the first category in race order that top_p keeps.
    while (true) {
      const uint64_t winner = Race(threshold);
      if (filters_.top_p == 1 || IsWithinTopP(winner)) return GetRankIndex(winner);
      threshold = winner + 1;
    }
  }

  // The selections of ApplyFilters.

  VARIATE_DEVICE CategoryCut SelectTopK(uint64_t top_k, CategoryCut cut) {
    const auto count = static_cast<uint32_t>(top_k);
    const bool is_listed = count <= kMaxListedCategories;
    uint64_t threshold = MaxOf(BoundThresholdBySegments(count), ToThreshold(cut));
    VARIATE_NO_UNROLL
    for (bool is_exact = false; !is_listed || !TryListCategories(count, threshold, is_exact); is_exact = true) {
      threshold = search_.SelectThreshold(count, threshold, [&](uint64_t min_key, auto visit) VARIATE_INLINE_LAMBDA {
        search_.ForEachCategory(min_key, [&](uint64_t key, float) VARIATE_INLINE_LAMBDA { visit(key); });
      });
      if (!is_listed) return ToCut(top_k_threshold_ = threshold);
    }
    return ToCut(shared_.sorted[listed_count_ - 1]);
  }

  // Without a list, the cut is left as it is, and Sample tests each winner instead.
  VARIATE_DEVICE CategoryCut SelectTopP(double top_p, CategoryCut cut) {
    if (listed_count_ == 0) return cut;
    const uint32_t rank = GetThreadIndex();
    const MassTotal mass = {rank < listed_count_ ? GetMass(GetRankValue(shared_.sorted[rank])) : 0, 0};
    MassTotal total;
    const MassTotal mass_before = BlockExclusiveSum<kTokenThreads>(mass, total);
    is_dropped_by_top_p_ = FromFixedPoint(mass_before.get()) >= top_p * FromFixedPoint(total.get());
    return cut;
  }

  VARIATE_DEVICE double SelectMinP(double min_p) {
    // Only a value this close to the boundary needs its weight. A tiny min_p compares rounded subnormals.
    const double margin = min_p > 1e-290 ? 1e-9 : 1e3;
    const double boundary = GetFirstLane(LogFullRange(min_p));
    const auto get_depth = [&](float value) VARIATE_INLINE_LAMBDA {
      return (static_cast<double>(value) - max_logit_) * filters_.inverse_temperature;
    };
    float min_value = max_logit_;
    search_.ForEachSegment(
        [&](uint32_t segment) VARIATE_INLINE_LAMBDA {
          return get_depth(GetRankValue(search_.GetSegmentKey(segment))) >= boundary - margin;
        },
        [&](uint32_t, const float (&values)[4]) VARIATE_INLINE_LAMBDA {
          VARIATE_UNROLL
          for (const float value : values) {
            const double depth = get_depth(value);
            if (depth > boundary + margin ||
                (depth >= boundary - margin && GetWeight(value, max_logit_, filters_.inverse_temperature) >= min_p))
              min_value = MinOf(value, min_value);
          }
        });
    return -BlockReduce<kTokenThreads>(-min_value, Maximum());
  }

 private:
  // An exact race key, and its category.
  struct Entrant {
    VARIATE_DEVICE CategoryKey GetKey() const { return {key, error, GetRankIndex(rank_key)}; }

    double key = kInfinity;
    double error = 0;
    uint64_t rank_key = 0;
  };
  struct Earlier {
    VARIATE_DEVICE Entrant operator()(const Entrant& a, const Entrant& b) const {
      return b.GetKey() < a.GetKey() ? b : a;
    }
  };

  template <class T>
  struct MassPair {
    VARIATE_DEVICE MassPair operator+(const MassPair& other) const {
      return {before + other.before, total + other.total};
    }

    T before;
    T total;
  };

  VARIATE_DEVICE_OUTLINE static double GetWeight(float value, float max_logit, double inverse_temperature) {
    return GetFirstLane(CategoryScale(true, max_logit, inverse_temperature).Weight(value));
  }
  VARIATE_DEVICE uint64_t GetMass(float value) const {
    return GetFirstLane(ToFixedPoint(GetWeight(value, max_logit_, filters_.inverse_temperature)));
  }

  VARIATE_DEVICE_OUTLINE static Entrant MakeEntrant(const StreamKey key, double inverse_temperature,
                                                    uint64_t rank_key) {
    const CategoryRace race(inverse_temperature);
    const F64 noise = CategoryNoise(GenerateCategoryWords(key, {0, GetRankIndex(rank_key)}));
    const double logit = GetRankValue(rank_key);
    return {GetFirstLane(race.GetKey(noise, logit)), GetFirstLane(race.GetError(noise, logit)), rank_key};
  }
  VARIATE_DEVICE Entrant MakeEntrant(uint64_t rank_key) const {
    return MakeEntrant(key_, filters_.inverse_temperature, rank_key);
  }

  // Also finds the largest key in each group of segments.
  VARIATE_DEVICE void FindMaxLogit() {
    constexpr int kGroupThreads = kTokenThreads / kSegmentGroups;
    const int group = GetThreadIndex() / kGroupThreads;
    if (GetThreadIndex() == 0) shared_.search.segment_total = shared_.candidate_count = shared_.group_threshold = 0;
    for (uint32_t segment = group + GetThreadIndex() % kGroupThreads * kSegmentGroups;
         segment < search_.segment_count(); segment += kTokenThreads) {
      group_key_ = MaxOf(search_.GetSegmentKey(segment), group_key_);
    }
    VARIATE_UNROLL
    for (int mask = 1; mask < kGroupThreads; mask *= 2) group_key_ = MaxOf(ShuffleXor(group_key_, mask), group_key_);
    if (GetThreadIndex() % kGroupThreads == 0) shared_.group_keys[group] = group_key_;
    SyncBlock();
    uint32_t max_bits = 0;
    VARIATE_UNROLL
    for (int i = 0; i < kSegmentGroups; i += kWarpSize)
      max_bits = MaxOf(static_cast<uint32_t>(shared_.group_keys[i + GetLaneIndex()] >> 32), max_bits);
    max_logit_ = FromOrderedBits(WarpMax(max_bits));
  }

  // A threshold that at least `count` categories reach: one in each of the segments with the largest keys.
  VARIATE_DEVICE uint64_t BoundThresholdBySegments(uint32_t count) {
    constexpr int kGroupThreads = kTokenThreads / kSegmentGroups;
    uint64_t threshold = 0;
    if (count <= kSegmentGroups * 3 / 4) {
      // The key of the count-th group is nearly as tight, and takes one barrier.
      uint32_t larger_count = 0;
      VARIATE_UNROLL
      for (int i = 0; i < kSegmentGroups; i += kGroupThreads)
        larger_count += shared_.group_keys[i + GetThreadIndex() % kGroupThreads] > group_key_ ? 1 : 0;
      VARIATE_UNROLL
      for (int mask = 1; mask < kGroupThreads; mask *= 2) larger_count += ShuffleXor(larger_count, mask);
      if (larger_count == count - 1 && GetThreadIndex() % kGroupThreads == 0 && group_key_ != 0)
        shared_.group_threshold = group_key_;
      SyncBlock();
      threshold = shared_.group_threshold;
    } else if (count < search_.segment_count()) {
      threshold = search_.SelectThreshold(count, 0, [&](uint64_t min_key, auto visit) VARIATE_INLINE_LAMBDA {
        for (uint32_t segment = GetThreadIndex(); segment < search_.segment_count(); segment += kTokenThreads) {
          if (const uint64_t key = search_.GetSegmentKey(segment); key >= min_key) visit(key);
        }
      });
    }
    return threshold & ~uint64_t{kSegmentSize - 1};
  }

  // Lists the first `count` categories in rank order, unless too many reach the threshold.
  VARIATE_DEVICE bool TryListCategories(uint32_t count, uint64_t threshold, bool is_second_try) {
    constexpr int kThreadsPerCandidate = kTokenThreads / kMaxListedCategories;
    if (is_second_try && GetThreadIndex() == 0) shared_.candidate_count = 0;
    search_.ForEachCategory(threshold, [&](uint64_t key, float) VARIATE_INLINE_LAMBDA {
      if (const uint32_t slot = AtomicAdd(&shared_.candidate_count, 1U); slot < kMaxListedCategories)
        shared_.candidates[slot] = key;
    });
    const uint32_t candidate_count = shared_.candidate_count;
    if (candidate_count > kMaxListedCategories) return false;
    const uint32_t candidate = GetThreadIndex() / kThreadsPerCandidate;
    if (GetWarpIndex() * (kWarpSize / kThreadsPerCandidate) < static_cast<int>(candidate_count)) {
      const uint64_t key = shared_.candidates[MinOf(candidate, candidate_count - 1)];
      uint32_t rank = 0;
      for (uint32_t i = GetThreadIndex() % kThreadsPerCandidate; i < candidate_count; i += kThreadsPerCandidate)
        rank += shared_.candidates[i] > key ? 1 : 0;
      VARIATE_UNROLL
      for (int mask = 1; mask < kThreadsPerCandidate; mask *= 2) rank += ShuffleXor(rank, mask);
      if (candidate < candidate_count && GetThreadIndex() % kThreadsPerCandidate == 0) shared_.sorted[rank] = key;
    }
    SyncBlock();
    listed_count_ = MinOf(count, candidate_count);
    return true;
  }

  VARIATE_DEVICE uint32_t RaceListed(uint64_t threshold) const {
    if (listed_count_ == 1) return GetRankIndex(shared_.sorted[0]);
    const uint32_t rank = GetThreadIndex();
    const bool is_kept = rank < listed_count_ && shared_.sorted[rank] >= threshold && !is_dropped_by_top_p_;
    return GetRankIndex(
        BlockReduce<kTokenThreads>(is_kept ? MakeEntrant(shared_.sorted[rank]) : Entrant(), Earlier()).rank_key);
  }

  // Returns the rank key of the first in race order of the categories that reach the threshold. Each warp's most
  // promising segment gives a key, whose limit then rules out nearly every other category.
  VARIATE_DEVICE uint64_t Race(uint64_t threshold) {
    const bool has_bounds = FloatKeyBound::IsApplicable(temperature());
    const float* segment_bounds = row_.args.min_key_bounds + row_.first_segment;
    Entrant first;
    // Enters each lane's category with the smallest bound within the limit, and then any others if `enters_all`.
    const auto enter = [&](uint32_t segment, const float (&values)[4], float limit,
                           bool enters_all) VARIATE_INLINE_LAMBDA {
      float bounds[4] = {};
      if (has_bounds) row_.GetKeyBounds(key_, static_cast<float>(temperature()), segment, values, bounds);
      uint32_t pending = 0;
      int best = 0;
      VARIATE_UNROLL
      for (int j = 0; j < 4; ++j) {
        if (MakeRankKey(ToOrderedBits(values[j]), TokenRow::GetIndex(segment, j)) < threshold || bounds[j] > limit)
          continue;
        if (pending == 0 || bounds[j] < SelectOfFour(bounds, best)) best = j;
        pending |= 1U << j;
      }
      for (pending &= enters_all ? ~0U : 1U << best; pending != 0; pending &= pending - 1) {
        const int j = std::countr_zero(pending);
        first = Earlier()(
            first, MakeEntrant(MakeRankKey(ToOrderedBits(SelectOfFour(values, j)), TokenRow::GetIndex(segment, j))));
      }
    };

    auto limit = static_cast<float>(kInfinity);
    if (has_bounds) {
      uint64_t best = 0;  // The complement of (bound, segment).
      for (uint32_t segment = GetThreadIndex(); segment < search_.segment_count(); segment += kTokenThreads) {
        if (search_.GetSegmentKey(segment) >= threshold)
          best = MaxOf(MakeRankKey(~ToOrderedBits(segment_bounds[segment]), segment), best);
      }
      VARIATE_UNROLL
      for (int mask = 1; mask < kWarpSize; mask *= 2) best = MaxOf(ShuffleXor(best, mask), best);
      if (best != 0) {
        const uint32_t segments[] = {GetRankIndex(best)};
        float values[1][4];
        row_.LoadSegments(segments, values);
        enter(segments[0], values[0], limit, false);
      }
      limit = -BlockReduce<kTokenThreads>(-FloatKeyBound::GetLimit(first.key), Maximum());
    }
    search_.ForEachSegment(
        [&](uint32_t segment) VARIATE_INLINE_LAMBDA {
          return search_.GetSegmentKey(segment) >= threshold && (!has_bounds || segment_bounds[segment] <= limit);
        },
        [&](uint32_t segment, const float (&values)[4]) VARIATE_INLINE_LAMBDA { enter(segment, values, limit, true); });
    return BlockReduce<kTokenThreads>(first, Earlier()).rank_key;
  }

  // Whether the mass ranked before the category is less than top_p of what top_k keeps. Sums in float32 decide all
  // but the closest cases.
  VARIATE_DEVICE bool IsWithinTopP(uint64_t rank_key) {
    constexpr double kTolerance = 3e-5;
    const uint64_t min_key = MaxOf(top_k_threshold_, ToThreshold({-kInfinity, 0}));
    if (FloatKeyBound::IsApplicable(temperature())) {
      const auto factor = static_cast<float>(filters_.inverse_temperature);
      const bool has_top_k = top_k_threshold_ != 0;
      MassPair<double> sums = {};
      search_.ForEachCategory(has_top_k ? min_key : rank_key + 1, [&](uint64_t key, float value) VARIATE_INLINE_LAMBDA {
        const double weight = ApproximateWeight(value, max_logit_, factor);
        sums = sums + MassPair<double>{key > rank_key ? weight : 0, has_top_k ? weight : 0};
      });
      for (uint32_t segment = GetThreadIndex(); !has_top_k && segment < search_.segment_count();
           segment += kTokenThreads) {
        sums.total += row_.args.masses[row_.first_segment + segment] *
                      ApproximateWeight(GetRankValue(search_.GetSegmentKey(segment)), max_logit_, factor);
      }
      sums = BlockReduce<kTokenThreads>(sums, Sum());
      const double limit = filters_.top_p * sums.total;
      if (std::fabs(sums.before - limit) > kTolerance * limit) return sums.before < limit;
    }
    MassPair<MassTotal> sums = {};
    search_.ForEachCategory(min_key, [&](uint64_t key, float value) VARIATE_INLINE_LAMBDA {
      const uint64_t mass = GetMass(value);
      sums = sums + MassPair<MassTotal>{{key > rank_key ? mass : 0, 0}, {mass, 0}};
    });
    sums = BlockReduce<kTokenThreads>(sums, Sum());
    return FromFixedPoint(sums.before.get()) < filters_.top_p * FromFixedPoint(sums.total.get());
  }

  // As the first kernel reads it.
  VARIATE_DEVICE double temperature() const {
    return std::bit_cast<double>(ReadOperand(row_.args.categories.filters[0], row_.table).bits);
  }

  const TokenRow& row_;
  Shared& shared_;
  RowSearch search_;
  StreamKey key_;
  bool is_valid_ = true;
  CategoryFilters filters_;
  uint64_t group_key_ = 0;
  float max_logit_ = 0;
  uint32_t listed_count_ = 0;         // In Shared::sorted.
  bool is_dropped_by_top_p_ = false;  // Of the listed category whose rank is this thread's index.
  uint64_t top_k_threshold_ = 0;      // If top_k applies, but its categories are not listed.
};

struct SampleTokens {
  using Args = TokenArgs;
  using Shared = TokenSampler::Shared;
  static constexpr int kThreads = kTokenThreads;
  static constexpr int kMinBlocks = 1;

  VARIATE_DEVICE static void Run(const Args& args, Shared& shared) {
    const TokenRow row(args, GetBlockIndex());
    const uint32_t token = TokenSampler(row, shared).Sample();
    if (GetThreadIndex() != 0) return;
    token == kNoIndex ? WriteInvalid(args.rows.out, row.row, args.categories.invalid_flag)
                      : WriteIndex(args.rows.out, row.row, token);
  }
};

}  // namespace variate::VARIATE_TARGET
