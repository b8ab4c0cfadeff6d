// Applies top_k, top_p and min_p in constant memory, without sorting the row.

#include "core/request/category_row.h"

#include <bit>

#include "core/base/partial_sort.h"

namespace variate::VARIATE_TARGET {
namespace {

constexpr int kBinCount = 2048;
constexpr int64_t kMaxCandidates = 1 << 13;

CategoryFilters ReadFilters(const CategoryOperands& operands, int64_t table) {
  const auto read_real = [&](int p) { return std::bit_cast<double>(operands.parameters[p].Read(table)); };
  return {operands.replacement, read_real(Multinomial::kTemperature),
          operands.parameters[Multinomial::kTopK].Read(table), read_real(Multinomial::kTopP),
          read_real(Multinomial::kMinP)};
}

// Integers that order as the doubles do, with -0 equal to 0.
uint64_t ToOrderedBits(double value) {
  const auto bits = std::bit_cast<int64_t>(value + 0);
  return bits ^ (bits >> 63 | kSignBit<double>);
}
double FromOrderedBits(uint64_t bits) {
  return std::bit_cast<double>(bits ^ (static_cast<int64_t>(~bits) >> 63 | kSignBit<double>));
}

// Finds the first category in rank order at which a running sum reaches a target: of masses for top_p, and
// of ones for top_k. Histograms narrow the search down to few enough candidates to sort.
class RankSearch {
 public:
  // The target is `top_k`, or `top_p` times the total mass if `top_k` is 0.
  RankSearch(const CategoryRow& row, CategoryCut cut, uint64_t top_k, double top_p)
      : row_(row), scale_(row.GetScale()), cut_(cut), top_k_(top_k), top_p_(top_p) {}

  CategoryCut Search() {
    const double max_value = row_.GetMaxValue();
    // Never decreases as the value does, so bins preserve rank order.
    const auto get_bin = [&](F64 values) VARIATE_INLINE_LAMBDA {
      const F64 depth = row_.logits ? (max_value - values) * scale_.factor
                                    : Cast<double>(BitCast<int64_t>(F64(max_value)) - BitCast<int64_t>(Abs(values))) *
                                          0x1p-52 * scale_.factor;
      return Cast<uint32_t>(ToBits(Floor(Clamp(depth * 64, 0, kBinCount - 1)) + 0x1p52));
    };
    std::vector<FixedPointSum> histogram(kBinCount);
    row_.values.Scan([&](F64 values, uint32_t first) {
      const LaneValues<uint64_t> amounts(Select(cut_.Keeps(values, Iota(first)), GetAmounts(values), 0));
      const LaneValues<uint32_t> bins(get_bin(values));
      for (int j = 0; j < kLanes; ++j) histogram[bins.at[j]] += amounts.at[j];
    });
    total_ = std::ranges::fold_left(histogram, FixedPointSum{0}, std::plus());
    if (!IsReached(total_)) return cut_;
    const uint32_t bin = SelectBin(histogram);
    Gather([&](F64 values) VARIATE_INLINE_LAMBDA { return get_bin(values) == bin; });
    while (std::ssize(candidates_) > kMaxCandidates) {
      if (min_value_ == max_value_) return SearchTies();
      NarrowRange();
      Gather([&, low = min_value_, high = max_value_](F64 values)
                 VARIATE_INLINE_LAMBDA { return (values >= low) & (values <= high); });
    }
    return SearchCandidates();
  }

  // For candidates that are all the categories kept so far.
  CategoryCut SearchAmong(std::vector<Category> candidates) {
    candidates_ = std::move(candidates);
    return SearchCandidates();
  }

 private:
  VARIATE_INLINE U64 GetAmounts(F64 values) const { return top_k_ > 0 ? U64(1) : ToFixedPoint(scale_.Weight(values)); }

  bool IsReached(FixedPointSum sum) const {
    return top_k_ > 0 ? sum >= top_k_ : FromFixedPoint(sum) >= top_p_ * FromFixedPoint(total_);
  }

  uint32_t SelectBin(const std::vector<FixedPointSum>& histogram) {
    uint32_t bin = 0;
    while (bin + 1 < kBinCount && !IsReached(sum_before_ + histogram[bin])) sum_before_ += histogram[bin++];
    return bin;
  }

  // Collects the categories whose values satisfy `is_inside`, up to just past the limit, and finds their range.
  template <class IsInside>
  VARIATE_INLINE void Gather(IsInside is_inside) {
    candidates_.clear();
    F64 min_values = kInfinity;
    F64 max_values = -kInfinity;
    row_.values.Scan([&](F64 values, uint32_t first) {
      const auto inside = cut_.Keeps(values, Iota(first)) & is_inside(values);
      if (!Any(inside)) return;
      min_values = Select(inside, Min(values, min_values), min_values);
      max_values = Select(inside, Max(values, max_values), max_values);
      if (std::ssize(candidates_) > kMaxCandidates) return;
      const LaneValues<double> lanes(values);
      ForEachLane(ToBitMask(inside), [&](int j) { candidates_.push_back({lanes.at[j], first + j}); });
    });
    min_value_ = -ReduceMax(-min_values);
    max_value_ = ReduceMax(max_values);
  }

  // Shrinks [min_value_, max_value_] by a factor of at least kBinCount / 2, measured in doubles.
  void NarrowRange() {
    const uint64_t high = ToOrderedBits(max_value_);
    const uint64_t width = high - ToOrderedBits(min_value_);
    const int shift = std::bit_width(width / kBinCount);
    std::vector<FixedPointSum> histogram(kBinCount);
    row_.values.Scan([&](F64 values, uint32_t first) {
      const auto inside = cut_.Keeps(values, Iota(first)) & (values >= min_value_) & (values <= max_value_);
      if (!Any(inside)) return;
      const LaneValues<double> lanes(values);
      const LaneValues<uint64_t> amounts(GetAmounts(values));
      ForEachLane(ToBitMask(inside),
                  [&](int j) { histogram[(high - ToOrderedBits(lanes.at[j])) >> shift] += amounts.at[j]; });
    });
    const uint64_t depth = std::min(uint64_t{SelectBin(histogram)} << shift, width);
    max_value_ = FromOrderedBits(high - depth);
    min_value_ = FromOrderedBits(high - std::min(depth | ((uint64_t{1} << shift) - 1), width));
  }

  // The candidates have equal values, so they rank by index.
  CategoryCut SearchTies() const {
    const uint64_t amount = GetFirstLane(GetAmounts(max_value_));
    uint32_t remaining = 0;  // The most ties that do not reach the target.
    for (uint32_t bit = 1U << 31; bit != 0; bit >>= 1) {
      if (!IsReached(sum_before_ + FixedPointSum{amount} * (remaining | bit))) remaining |= bit;
    }
    CategoryCut cut = {max_value_, 0};
    row_.values.Scan([&](F64 values, uint32_t first) {
      if (cut.end != 0) return;
      uint32_t ties = ToBitMask(values == max_value_);
      for (; ties != 0 && remaining > 0; ties &= ties - 1) --remaining;
      if (ties != 0) cut.end = first + std::countr_zero(ties) + 1;
    });
    return cut;
  }

  CategoryCut SearchCandidates() {
    if (candidates_.empty()) return cut_;
    std::sort(candidates_.begin(), candidates_.end());
    const size_t count = candidates_.size();
    std::vector<uint64_t> amounts(count + kLanes, std::bit_cast<uint64_t>(row_.GetMaxValue()));
    for (size_t i = 0; i < count; ++i) amounts[i] = std::bit_cast<uint64_t>(candidates_[i].value);
    for (size_t i = 0; i < count; i += kLanes) Store(GetAmounts(Load<double>(&amounts[i])), &amounts[i]);
    if (total_ == 0) total_ = std::ranges::fold_left(std::span(amounts).first(count), FixedPointSum{0}, std::plus());
    size_t last = 0;
    while (last + 1 < count && !IsReached(sum_before_ += amounts[last])) ++last;
    return CategoryCut::Through(candidates_[last]);
  }

  const CategoryRow& row_;
  CategoryScale scale_;
  CategoryCut cut_;
  uint64_t top_k_;
  double top_p_;
  FixedPointSum total_ = 0;
  FixedPointSum sum_before_ = 0;  // Of the categories that rank before all candidates.
  std::vector<Category> candidates_;
  double min_value_ = 0;
  double max_value_ = 0;
};

// The selections of ApplyFilters.
class FilterSelections {
 public:
  explicit FilterSelections(const CategoryRow& row) : row_(row) {}

  CategoryCut SelectTopK(uint64_t top_k, CategoryCut cut) {
    if (top_k > kMaxCandidates) return RankSearch(row_, cut, top_k, 0).Search();
    kept_ = row_.SelectFirst(static_cast<int64_t>(top_k));
    return kept_.size() == top_k ? CategoryCut::Through(kept_.back()) : cut;
  }

  CategoryCut SelectTopP(double top_p, CategoryCut cut) {
    if (kept_.empty() && row_.values.size <= kBinCount / 8) kept_ = row_.SelectFirst(row_.values.size);
    RankSearch search(row_, cut, 0, top_p);
    return kept_.empty() ? search.Search() : search.SearchAmong(std::move(kept_));
  }

  double SelectMinP(double min_p) const {
    const CategoryScale scale = row_.GetScale();
    F64 min_values = row_.GetMaxValue();
    const F64 min_weight = scale.Weight(min_values) * min_p;
    row_.values.Scan([&](F64 values, uint32_t /*first*/) {
      const auto kept = (values > row_.values.padding) & (scale.Weight(values) >= min_weight);
      min_values = Select(kept, Min(values, min_values), min_values);
    });
    return -ReduceMax(-min_values);
  }

 private:
  const CategoryRow& row_;
  std::vector<Category> kept_;  // All the categories kept so far, if they are few.
};

}  // namespace

CategoryRow::CategoryRow(const CategoryOperands& operands, int64_t table, Progress& progress,
                         const CategoryCut* known_cut)
    : logits(operands.logits),
      values{&operands.values(), operands.values().view.GetAddress(table), operands.category_count,
             Multinomial::GetAbsentValue(logits), &progress},
      filters(ReadFilters(operands, table)) {
  FilterSelections selections(*this);
  cut = known_cut != nullptr ? *known_cut : ApplyFilters(selections, filters, logits, values.size);
}

double CategoryRow::GetMaxValue() const {
  if (!max_value_) {
    F64 max_values = values.padding;
    values.Scan([&](F64 next, uint32_t /*first*/) { max_values = Max(next, max_values); });
    max_value_ = ReduceMax(max_values);
  }
  return *max_value_;
}

std::vector<Category> CategoryRow::SelectFirst(int64_t count) const {
  SmallestItems<Category> selected(count, values.size, *values.progress);
  double threshold = values.padding;
  values.Scan([&](F64 next, uint32_t first) {
    const auto above = next > threshold;
    if (!Any(above)) return;
    const LaneValues<double> lanes(next);
    ForEachLane(ToBitMask(above), [&](int j) { selected.Add({lanes.at[j], first + j}); });
    if (const Category* last = selected.Prune()) threshold = last->value;
  });
  return std::move(selected).Take();
}

int64_t CategoryRow::CountKept() const {
  int64_t count = 0;
  values.Scan([&](F64 next, uint32_t first) { count += std::popcount(ToBitMask(cut.Keeps(next, Iota(first)))); });
  return count;
}

}  // namespace variate::VARIATE_TARGET
