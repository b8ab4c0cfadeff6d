#pragma once

#include <bit>

#include "core/distributions/binomial.h"
#include "core/distributions/parts/rows.h"

// Distributes a count over a row's categories by recursive bisection (Devroye 1986, "Non-uniform random variate
// generation", XI.1, with a binary tree in place of the chain). The splits of one level are independent, so they fill
// vectors and thread blocks, and no probability is a difference of rounded sums.
//
// Node m, from 1 to the number of categories less 1, splits a count between the categories [m - h, m) and
// [m, m + h), where h is the lowest set bit of m. It reads the words of position m. A distribution has:
//
//   kCount, kValues             its parameters; a value is the 64 bits of an Operand
//   AddValues(left, right)      the value of the union of two sets of categories
//   Split(left, right, count)   a rejection sampler of the left set's count
//   GetSplitMean(left, right, count)   the mean by which Split chooses its method
//   kHasReplacement             false if a value also limits its category's count
//   Canonicalize(value)         bits in which valid values are ordered, up to kMaxValueBits, and precede the others
//   ToReal(value), IsValidTotal(summary), kValueCondition and kTotalCondition
namespace variate::VARIATE_TARGET {

template <class Distribution>
concept HasCountTree = requires { typename Distribution::Split; };

// The h of the root, or 0 for a single category.
constexpr int64_t GetRootHalfWidth(int64_t category_count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(category_count)) / 2);
}

// Sets the sums on both sides of a node, once those of the lower levels are set. `right_sums` starts as the values.
template <class Distribution>
VARIATE_INLINE void SumNode(uint64_t* left_sums, uint64_t* right_sums, int64_t m, int64_t h) {
  const uint64_t left = left_sums[m] = right_sums[m - h];
  right_sums[m - h] = Distribution::AddValues(left, right_sums[m]);
}

// Attempts count from 1, since scattered elements get all words of a later attempt from one block.
template <class Split>
VARIATE_INLINE Attempt<uint64_t> TrySplitCount(const Split& split, const StreamKey& key, const ElementIndex& node,
                                               uint32_t attempt) {
  AttemptWords<Split::kWords> words(key, node);
  words.Retry(attempt, CountWordsRead(split));
  return split.TryDraw(words);
}

// The left count of a node that all lanes share. If every attempt fails, it is the whole count.
template <class Distribution>
VARIATE_OUTLINE uint64_t SplitCount(ByValueIfScalar<StreamKey> key, ByValueIfScalar<ElementIndex> node, uint64_t left,
                                    uint64_t right, uint64_t count) {
  if (count == 0) return 0;
  const typename Distribution::Split split(left, right, count);
  for (uint32_t attempt = 1; attempt <= kMaxAttempts; ++attempt) {
    const Attempt<uint64_t> result = TrySplitCount(split, key, node, attempt);
    if (All(result.done)) return GetFirstLane(result.value);
  }
  return count;
}

// What validation needs of a row's values. It is independent of their order.
struct CountRowSummary {
  uint64_t max_value;
  uint64_t total;        // Of integer values. It saturates.
  double max_share = 1;  // At least the largest category's probability.
};

// `read(i)` is the value of category i.
template <class Distribution, class Group, class Read>
VARIATE_INLINE CountRowSummary SummarizeCountRow(const Group& group, int64_t category_count, const Format& format,
                                                 Read read) {
  const auto merge = [](const CountRowSummary& a, const CountRowSummary& b) {
    const uint64_t total = a.total + b.total;
    return CountRowSummary{a.max_value < b.max_value ? b.max_value : a.max_value,
                           total < a.total ? ~uint64_t{0} : total};
  };
  CountRowSummary summary = {0, 0};
  for (int64_t i = group.rank; i < category_count; i += group.size) {
    const uint64_t value = Distribution::Canonicalize(read(i));
    summary = merge(summary, {value, value});
  }
  summary = group.Reduce(summary, merge);
  if (SizeOf(format.dtype) == 8 || summary.max_value == 0 || summary.max_value > Distribution::kMaxValueBits) {
    return summary;
  }
  uint64_t mass = 0;
  for (int64_t i = group.rank; i < category_count; i += group.size) {
    mass += static_cast<int64_t>(Distribution::ToReal(read(i)) / Distribution::ToReal(summary.max_value) * 0x1p32);
  }
  summary.max_share = 0x1p32 / static_cast<double>(group.Reduce(mass, [](uint64_t a, uint64_t b) { return a + b; }));
  return summary;
}

enum class CountViolation : uint8_t { kNone, kValue, kTotal, kCount, kDType };

template <class Distribution>
VARIATE_INLINE CountViolation FindCountViolation(const CountRowSummary& summary, uint64_t count, const Format& format) {
  if (summary.max_value > Distribution::kMaxValueBits) return CountViolation::kValue;
  if (!Distribution::IsValidTotal(summary)) return CountViolation::kTotal;
  if (!Distribution::kHasReplacement && count > summary.total) return CountViolation::kCount;
  // A binomial's Chernoff bound holds without replacement too (Hoeffding 1963).
  const bool fits = count <= format.max_integer ||
                    (!Distribution::kHasReplacement && summary.max_value <= format.max_integer) ||
                    All(IsBinomialBelowLimit(static_cast<double>(count), summary.max_share, format));
  return fits ? CountViolation::kNone : CountViolation::kDType;
}

}  // namespace variate::VARIATE_TARGET
