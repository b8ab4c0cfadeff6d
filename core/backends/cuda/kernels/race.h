#pragma once

#include "core/backends/cuda/kernels/filter.h"

// Multinomial draws without replacement, from any row.
namespace variate::VARIATE_TARGET {

// The order in which one row's categories are drawn. Those that the filters dropped have an infinite key.
class DrawOrder {
 public:
  VARIATE_DEVICE DrawOrder(const RaceArgs& args, int64_t row, int64_t table, const TableSummary& summary)
      : values_(args.categories.values, table),
        count_(args.categories.count),
        logits_(args.categories.logits),
        key_(GetStreamKey(args.stream_keys, args.row_ids, row)),
        race_(summary.inverse_temperature),
        cut_{summary.cut_value, summary.cut_end},
        greedy_(summary.greedy) {}

  // Calls visit(RankedCategory) for this thread's share. A key above `key_limit` may be given as infinite.
  template <class Visit>
  VARIATE_DEVICE void ForEach(const ThreadGroup& group, const double& key_limit, Visit visit) const {
    for (uint32_t i = group.rank; i < count_; i += group.size) visit(RankedCategory{GetKey(i, key_limit), i});
  }

  VARIATE_DEVICE bool operator()(const RankedCategory& a, const RankedCategory& b) const {
    if (a.key != b.key) return a.key < b.key;
    return greedy_ || a.index == b.index || a.key == kInfinity ? a.index < b.index : BreakTie(*this, a, b);
  }

 private:
  VARIATE_DEVICE double GetKey(uint32_t i, double key_limit) const {
    const double value = values_[i];
    if (!IsKept(cut_, value, i)) return kInfinity;
    if (greedy_) return -value;
    const AttemptWords<1> words = GenerateCategoryWords(key_, {0, i});
    const F64 min_noise = Cast<double>(CategoryNoiseBound(words.Word(0)));
    if (All(race_.GetKey(min_noise, CategoryScoreBound(logits_, value)) > key_limit)) return kInfinity;
    return GetFirstLane(race_.GetKey(CategoryNoise(words), CategoryScore(logits_, value)));
  }

  VARIATE_DEVICE_OUTLINE static bool BreakTie(const DrawOrder order, const RankedCategory a, const RankedCategory b) {
    const auto get_exact_key = [&](const RankedCategory& item) {
      const F64 noise = CategoryNoise(GenerateCategoryWords(order.key_, {0, item.index}));
      const F64 error = order.race_.GetError(noise, CategoryScore(order.logits_, order.values_[item.index]));
      return CategoryKey{item.key, GetFirstLane(error), item.index};
    };
    return get_exact_key(a) < get_exact_key(b);
  }

  RealRow values_;
  uint32_t count_;
  bool logits_;
  StreamKey key_;
  CategoryRace race_;
  CategoryCut cut_;
  bool greedy_;
};

// A thread group takes a row.
struct RaceCategories {
  using Args = RaceArgs;
  using Shared = NoSharedMemory;

  // One draw needs no memory, and few of the keys.
  VARIATE_DEVICE static uint32_t DrawFirst(const ThreadGroup& group, const DrawOrder& order) {
    const auto get_earlier = [&](const RankedCategory& a, const RankedCategory& b) { return order(b, a) ? b : a; };
    RankedCategory first = {kInfinity, 0};
    order.ForEach(group, first.key, [&](const RankedCategory& item) { first = get_earlier(first, item); });
    return group.Reduce(first, get_earlier).index;
  }

  // Leaves the first `draw_count` draws in `winners`, in order.
  VARIATE_DEVICE static void DrawSeveral(const ThreadGroup& group, const DrawOrder& order, double* keys, uint32_t count,
                                         uint32_t salt, RankedCategory* winners, uint32_t draw_count) {
    const double no_limit = kInfinity;
    order.ForEach(group, no_limit, [&](const RankedCategory& item) { keys[item.index] = MinOf(item.key, kInfinity); });
    group.Sync();
    const auto get_item = [&](uint32_t i) { return RankedCategory{keys[i], i}; };
    const bool draws_all = draw_count == count;
    const RankedCategory last = draws_all ? RankedCategory{} : FindNth(group, count, salt, get_item, order, draw_count);
    const auto is_winner = [&](uint32_t i) { return draws_all || !order(last, get_item(i)); };

    uint32_t winner_count = 0;
    for (uint32_t i = group.rank; i < count; i += group.size) winner_count += is_winner(i) ? 1 : 0;
    uint32_t next = group.ExclusiveSum(winner_count);
    for (uint32_t i = group.rank; i < count; i += group.size) {
      if (is_winner(i)) winners[next++] = get_item(i);
    }
    group.Sync();
    SortItems(group, winners, draw_count, order);
  }

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const uint32_t count = args.categories.count;
    const ThreadGroup group(block, count);
    if (group.row >= args.rows.row_count) return;
    const int64_t row = args.rows.first_row + group.row;
    const int64_t table = GetAddress(args.tables.table_of_row, row);
    const TableSummary summary = args.summaries[table - args.tables.first];
    if (!summary.is_valid) {
      return ForEachPosition(group, args.rows, [&](int64_t element, int64_t) {
        WriteInvalid(args.rows.out, element, args.categories.invalid_flag);
      });
    }
    const DrawOrder order(args, row, table, summary);
    const auto draw_count = static_cast<uint32_t>(args.rows.positions.end());
    if (draw_count == 1) {
      const uint32_t category = DrawFirst(group, order);
      if (group.rank == 0) WriteIndex(args.rows.out, row, category);
      return;
    }
    RankedCategory* winners = args.winners + group.row * draw_count;
    DrawSeveral(group, order, args.keys + group.row * count, count, args.pivot_salt, winners, draw_count);
    ForEachPosition(group, args.rows, [&](int64_t element, int64_t position) {
      WriteIndex(args.rows.out, element, winners[position].index);
    });
  }
};

}  // namespace variate::VARIATE_TARGET
