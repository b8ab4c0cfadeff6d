#pragma once

#include "core/backends/cuda/kernels/ranking.h"
#include "core/distributions/multinomial.h"

// A multinomial's filters, and the cumulative weights for draws with replacement.
namespace variate::VARIATE_TARGET {

VARIATE_DEVICE bool IsKept(const CategoryCut& cut, double value, uint32_t index) {
  return All(cut.Keeps(value, index));
}

// One table's filters. Invalid ones are replaced by the defaults.
VARIATE_DEVICE CategoryFilters ReadFilters(const CategoryArgs& categories, int64_t table, bool& is_valid) {
  Arguments arguments(categories.settings);
  arguments.bits[Multinomial::kRowIds] = 0;
  VARIATE_UNROLL
  for (int i = 0; i < 4; ++i) {
    const OperandValue value = ReadOperand(categories.filters[i], table);
    arguments.bits[Multinomial::kTemperature + i] = value.bits;
    is_valid &= value.is_exact;
  }
  if (categories.invalid_flag != nullptr) {
    Validator validator;
    Multinomial::Validate(arguments, validator);
    is_valid &= validator.is_valid;
  }
  if (!is_valid) return {categories.replacement, 1, 0, 1, 0};
  return {categories.replacement, GetFirstLane(arguments.GetReal(Multinomial::kTemperature)),
          GetFirstLane(arguments.bits[Multinomial::kTopK]), GetFirstLane(arguments.GetReal(Multinomial::kTopP)),
          GetFirstLane(arguments.GetReal(Multinomial::kMinP))};
}

// The selections of ApplyFilters.
struct GroupSelections {
  VARIATE_DEVICE auto GetKeptCategories(CategoryCut cut) const {
    return [this, cut](uint32_t i) {
      const double value = values[i];
      return Category{value, IsKept(cut, value, i) ? i : kNoIndex};
    };
  }

  VARIATE_DEVICE CategoryCut SelectTopK(uint64_t top_k, CategoryCut cut) const {
    const Category last = FindNth(group, count, salt, GetKeptCategories(cut), std::less<Category>(), top_k);
    return last.index != kNoIndex ? CategoryCut::Through(last) : cut;
  }

  VARIATE_DEVICE CategoryCut SelectTopP(double top_p, CategoryCut cut) const {
    const Category last = FindFirstToReach(
        group, count, salt, GetKeptCategories(cut), std::less<Category>(),
        [&](const Category& category) { return GetFirstLane(ToFixedPoint(scale.Weight(category.value))); },
        [&](FixedPointSum sum, FixedPointSum total) { return FromFixedPoint(sum) >= top_p * FromFixedPoint(total); });
    return last.index != kNoIndex ? CategoryCut::Through(last) : cut;
  }

  VARIATE_DEVICE double SelectMinP(double min_p) const {
    const F64 min_weight = scale.Weight(max_value) * min_p;
    double min_value = max_value;
    for (uint32_t i = group.rank; i < count; i += group.size) {
      const double value = values[i];
      if (value > Multinomial::GetAbsentValue(scale.logits) && value < min_value &&
          All(scale.Weight(value) >= min_weight))
        min_value = value;
    }
    return -group.Reduce(-min_value, Maximum());
  }

  const ThreadGroup& group;
  RealRow values;
  uint32_t count;
  uint32_t salt;
  CategoryScale scale;
  double max_value;
};

// Converts weights to their cumulative sums, in the order that Multinomial::kRunLength specifies.
VARIATE_DEVICE void AccumulateWeights(const ThreadGroup& group, double* sums, uint32_t count) {
  constexpr uint32_t kRun = Multinomial::kRunLength;
  const auto get_run_last = [&](uint32_t i) { return MinOf(i / kRun * kRun + kRun, count) - 1; };
  for (uint32_t first = group.rank * kRun; first < count; first += group.size * kRun) {
    double in_run = 0;
    for (uint32_t i = first; i <= get_run_last(first); ++i) sums[i] = in_run += sums[i];
  }
  if (count <= kRun) return;
  group.Sync();
  if (group.rank == 0) {
    double total = 0;
    for (uint32_t first = 0; first < count; first += kRun)
      sums[get_run_last(first)] = total += sums[get_run_last(first)];
  }
  group.Sync();
  for (uint32_t i = kRun + group.rank; i < count; i += group.size) {
    if (i != get_run_last(i)) sums[i] += sums[i / kRun * kRun - 1];
  }
}

// A thread group takes a table.
struct FilterTables {
  using Args = FilterArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const CategoryArgs& categories = args.categories;
    const ThreadGroup group(block, categories.count);
    if (group.row >= args.tables.count) return;
    TableSummary& summary = args.summaries[group.row];
    const RealRow values(categories.values, args.tables.first + group.row);
    bool is_valid = true;
    const CategoryFilters filters = ReadFilters(categories, args.tables.first + group.row, is_valid);

    const double absent_value = Multinomial::GetAbsentValue(categories.logits);
    double max_value = absent_value;
    for (uint32_t i = group.rank; i < categories.count; i += group.size) {
      const double value = values[i];
      max_value = All(Multinomial::IsValidValue(F64(value), absent_value)) ? MaxOf(value, max_value) : kInfinity;
    }
    max_value = group.Reduce(max_value, Maximum());
    if (!is_valid || max_value == absent_value || max_value == kInfinity) {
      if (group.rank == 0) summary = {};
      return;
    }

    GroupSelections selections = {group,
                                  values,
                                  categories.count,
                                  args.pivot_salt,
                                  {categories.logits, max_value, filters.inverse_temperature},
                                  max_value};
    const CategoryCut cut = ApplyFilters(selections, filters, categories.logits, categories.count);
    if (categories.invalid_flag != nullptr && args.min_kept_count > 1) {
      uint32_t kept_count = 0;
      for (uint32_t i = group.rank; i < categories.count; i += group.size)
        kept_count += IsKept(cut, values[i], i) ? 1 : 0;
      is_valid = group.Reduce(kept_count, Sum()) >= args.min_kept_count;
    }
    if (group.rank == 0) summary = {filters.inverse_temperature, cut.value, cut.end, filters.greedy, is_valid};
    if (!categories.replacement) return;

    double* sums = args.cumulative_sums + group.row * categories.count;
    for (uint32_t i = group.rank; i < categories.count; i += group.size) {
      const double value = values[i];
      sums[i] = IsKept(cut, value, i) ? GetFirstLane(selections.scale.Weight(value)) : 0;
    }
    group.Sync();
    AccumulateWeights(group, sums, categories.count);
  }
};

}  // namespace variate::VARIATE_TARGET
