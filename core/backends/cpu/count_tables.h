#pragma once

#include <algorithm>
#include <bit>

#include "core/backends/cpu/tile.h"
#include "core/distributions/parts/counts.h"
#include "core/math/exp.h"

// Faster forms of a CountSampler whose lanes have the same parameters. Each decides almost every attempt from a
// table, and passes a vector with any other to the sampler, so the results are the sampler's.
namespace variate::VARIATE_TARGET {

template <class Sampler>
concept IsCountSampler = requires { typename Sampler::Count; };

// For a small mean: a binary search of the sampler's thresholds, in registers.
template <class Sampler, class T>
class ThresholdTree {
 public:
  static bool IsUseful(const Sampler& sampler, int64_t draw_count) { return sampler.all_small && draw_count >= 256; }

  explicit ThresholdTree(const Sampler& sampler)
      : sampler_(sampler), level_count_(std::bit_width<uint32_t>(sampler.inversion.thresholds)) {
    const CountInversion& inversion = sampler.inversion;
    const auto get_threshold = [&](int k) { return GetFirstLane(ToSigned(inversion.threshold[k])); };
    for (int level = 0; level < level_count_; ++level) {
      for (int node = 0; node < 1 << level; ++node) {
        const int k = ((2 * node + 1) << (level_count_ - 1 - level)) - 1;
        levels_[level][node] = std::bit_cast<float>(get_threshold(std::min(k, inversion.thresholds - 1)));
      }
    }
  }

  template <class Words>
  VARIATE_INLINE Vec<T> Draw(const Words& words) const {
    const Vec<int32_t> word = ToSigned(words.Word(0));
    Vec<int32_t> next = word;  // The smallest threshold that the word does not exceed, if there is one.
    U32 count = 0;
    VARIATE_UNROLL
    for (int level = 0; level < kMaxLevels; ++level) {
      if (level == level_count_) break;
      const auto threshold =
          BitCast<int32_t>(kLanes == 8 && level <= 3 ? Lookup<kLanes == 8 ? 8 : 16>(levels_[level], count)
                                                     : Lookup<16>(levels_[level], count));
      const auto exceeds = word > threshold;
      next = Select(exceeds, next, threshold);
      count = count + count;
      count = Select(exceeds, count + 1, count);
    }
    if (Any(word == next)) [[unlikely]] {
      return DrawExactly(words);
    }
    return sampler_.ToValue(Cast<typename Sampler::Count>(count));
  }

 private:
  static constexpr int kMaxLevels = std::bit_width<uint32_t>(CountInversion::kMaxThresholds);

  // Preserves order. AVX2 compares only signed integers.
  VARIATE_INLINE static Vec<int32_t> ToSigned(U32 word) { return BitCast<int32_t>(word ^ kSignBit<float>); }

  template <class Words>
  VARIATE_OUTLINE Vec<T> DrawExactly(const Words words) const {
    return sampler_.TryDraw(words).value;
  }

  const Sampler& sampler_;
  int level_count_;
  alignas(64) float levels_[kMaxLevels][16] = {};  // The bits of signed thresholds.
};

// For a moderate mean: transformed rejection in float32, against a table of the density. It reads words 0 and 2.
template <class Sampler, class T>
class DensityTable {
 public:
  static bool IsUseful(const Sampler& sampler, int64_t draw_count) {
    return !sampler.any_small && CountEntries(sampler) <= std::min<int64_t>(kMaxEntries, draw_count / 2);
  }

  explicit DensityTable(const Sampler& sampler) : sampler_(sampler) {
    const CountHat& hat = sampler.hat;
    const auto size = static_cast<int>(CountEntries(sampler));
    const int half = size / 2;
    for (int i = 0; i < size; i += kLanes) {
      const CountDensity density = sampler.GetDensity(Iota<double>(i - half));
      const F64 entry = Exp(-density.exponent) / Sqrt(density.radicand) * (hat.b / hat.height);
      Store(Cast<float>(Select(density.is_possible & (entry > 0x1p-40), entry, 0)), entries_ + i);
    }
    // The density falls beyond the table's ends, which stand for all those counts and can only reject.
    min_gap_ = 0x1p-29F + 2 * std::max(std::exchange(entries_[0], 0), std::exchange(entries_[size - 1], 0));
    twice_a_ = Cast<float>(2 * hat.a);
    half_b_ = Cast<float>(hat.b * 0.5);
    a_over_b_ = Cast<float>(4 * hat.a / hat.b);
    center_ = Cast<float>(hat.center + (half - 0.5));
    last_index_ = static_cast<float>(size - 1);
    // The proposal's error is below 2^-21 of the size.
    max_distance_ = 0.5F - static_cast<float>(size) * 0x1p-20F;
    first_count_ = Cast<uint32_t>(hat.base) - half;
    max_count_ = Cast<uint32_t>(Min(sampler.largest, 0xFFFFFFFF));
  }

  template <class Words>
  VARIATE_INLINE Attempt<T> TryDraw(const Words& words) const {
    // CountHat::Propose, shifted so that the nearest integer is the index. Adding 2^23 leaves that in the low bits.
    const Centered<float> point = ToCentered(words.Word(0));
    const F32 proposal = Clamp(MulAdd(twice_a_ / point.tail() + half_b_, point.x, center_), 0, last_index_);
    const F32 rounded = proposal + 0x1p23F;
    const U32 index = ToBits(rounded) & kFractionMask<float>;

    // CountHat::IsUnderDensity, without its division and its log.
    const F32 square = point.to_edge * point.to_edge;
    const F32 level = Cast<float>(BitCast<int32_t>(ShiftRight<1>(words.Word(2)))) * 0x1p-31F * square;
    const F32 gap = Gather(entries_, index) * (square + a_over_b_) - level;
    if (!All((Abs(gap) > MulAdd(level, 0x1p-18F, min_gap_)) & (Abs(proposal - (rounded - 0x1p23F)) < max_distance_)))
        [[unlikely]] {
      return TryDrawExactly(words);
    }
    const auto count = Cast<typename Sampler::Count>(Min(first_count_ + index, max_count_));
    return {sampler_.ToValue(count), ConvertMask<T>(gap > 0)};
  }

 private:
  static constexpr int kMaxEntries = 2048;

  // More than 7 standard deviations on each side.
  static int64_t CountEntries(const Sampler& sampler) {
    return (static_cast<int64_t>(6 * GetFirstLane(sampler.hat.b)) + 32) / 16 * 16;
  }

  VARIATE_OUTLINE Attempt<T> TryDrawExactly(const AttemptWords<Sampler::kWords>& words) const {
    return sampler_.TryDraw(words);
  }
  // A tile lacks word 1.
  VARIATE_OUTLINE Attempt<T> TryDrawExactly(const TileWords first) const {
    AttemptWords<Sampler::kWords> words(first.tile->key(), first.tile->GetElementIndex(Iota(first.position)));
    words.word[0] = first.Word(0);
    words.word[1] = GenerateFirstWord(words.key, words.element, 1);
    words.word[2] = first.Word(2);
    return TryDrawExactly(words);
  }

  const Sampler& sampler_;
  F32 twice_a_, half_b_, a_over_b_, center_, last_index_, max_distance_, min_gap_;
  U32 first_count_, max_count_;
  alignas(64) float entries_[kMaxEntries];
};

}  // namespace variate::VARIATE_TARGET
