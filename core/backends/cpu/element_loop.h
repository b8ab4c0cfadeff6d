#pragma once

#include <array>
#include <variant>

#include "core/backends/cpu/count_tables.h"
#include "core/backends/cpu/poisson_mixture.h"
#include "core/backends/cpu/position_list.h"
#include "core/backends/cpu/tile.h"
#include "core/backends/cpu/tile_driver.h"

namespace variate::VARIATE_TARGET {

// Every element gets one branch-free attempt. The rejected positions are then compacted and retried, so a
// rejection never delays the other lanes.
template <class Distribution, class T>
class ElementLoop : public TileDriver<ElementLoop<Distribution, T>, Distribution, T> {
  using Driver = TileDriver<ElementLoop, Distribution, T>;
  using Sampler = Driver::Sampler;
  using Driver::arguments_, Driver::is_constant_, Driver::layout_, Driver::PrepareSampler, Driver::sampler_;
  friend Driver;

 public:
  ElementLoop(const DrawStage& stage, int64_t offset, int64_t count)
      : Driver(stage, offset, count), period_(is_constant_ ? kLanes : arguments_.GetPeriod()) {
    if constexpr (kHasTables) {
      if (is_constant_ && Tree::IsUseful(sampler_, count)) table_.template emplace<Tree>(sampler_);
      if (is_constant_ && Table::IsUseful(sampler_, count)) table_.template emplace<Table>(sampler_);
    }
  }

 private:
  // The first pass over a tile of negative binomials draws only their rates.
  static constexpr bool kIsMixture = std::is_same_v<Distribution, NegativeBinomial>;
  using FirstSampler = std::conditional_t<kIsMixture, ScaledGamma<double>, Sampler>;
  using FirstValue = std::conditional_t<kIsMixture, double, T>;
  static constexpr uint32_t kNormalWords = kNormalWordMask<FirstSampler>;
  using Words = TileNormals<FirstValue, kNormalWords>;

  static constexpr bool kHasTables = IsCountSampler<Sampler> && kLanes > 1;
  using Tree = ThresholdTree<Sampler, T>;
  using Table = DensityTable<Sampler, T>;

  VARIATE_INLINE static const FirstSampler& GetFirstSampler(const Sampler& sampler) {
    if constexpr (kIsMixture) {
      return sampler.gamma;
    } else {
      return sampler;
    }
  }

  void FillTile(int64_t offset, int size, std::byte* values) {
    const Tile tile(layout_, offset, size);
    plane_count_ = 0;
    output_ = {values, size * sizeof(T)};
    if constexpr (kHasTables) {
      if (table_.index() > 0) return FillFromTable(tile, size, values);
    }
    GeneratePlanes(tile, CountWordsRead(sampler_));
    if constexpr (kNormalWords != 0) GenerateNormals(tile);
    if constexpr (kIsMixture) {
      alignas(64) double rates[kTileSize];
      RunFirstPass(tile, offset, size, reinterpret_cast<std::byte*>(rates));
      DrawPoissonCounts<T>(tile, rates, size, sampler_.format, values);
    } else {
      RunFirstPass(tile, offset, size, values);
    }
    if constexpr (RejectionSampler<Sampler>) {
      for (uint32_t attempt = HasFastPath<FirstSampler> ? 0 : 1; pending_.size > 0 && attempt < kMaxAttempts;
           ++attempt) {
        RetryPending(tile, attempt, sampler_, values);
      }
    }
  }

  void FillFromTable(const Tile& tile, int size, std::byte* values) {
    GeneratePlanes(tile, 1);
    if (const Tree* tree = std::get_if<Tree>(&table_)) return RunSharedSampler(tile, {0, size, kLanes}, *tree, values);
    const Table& table = std::get<Table>(table_);
    tile.Generate(planes_, 2);
    RunSharedSampler(tile, {0, size, kLanes}, table, values);
    for (uint32_t attempt = 1; pending_.size > 0 && attempt < kMaxAttempts; ++attempt) {
      RetryPending(tile, attempt, table, values);
    }
  }

  __attribute__((noinline)) void GeneratePlanes(const Tile& tile, int count) {
    tile.Generate({planes_, planes_ + count}, std::exchange(plane_count_, count), output_);
  }

  VARIATE_INLINE void GenerateMissingPlanes(const Tile& tile, const Sampler& sampler) {
    if (CountWordsRead(sampler) > plane_count_) [[unlikely]] {
      GeneratePlanes(tile, CountWordsRead(sampler));
    }
  }

  void GenerateNormals(const Tile& tile) {
    if constexpr (requires { sampler_.any_normal; }) {
      if (is_constant_ && !sampler_.any_normal) return;
    }
    for (int k = 0; k < Sampler::kWords; ++k) {
      if ((kNormalWords >> k & 1) != 0)
        tile.GenerateNormals(planes_, k, normals_.data() + Words::GetSlot(k) * kTileSize,
                             sizeof(T) == 8 ? output_.data() : nullptr);
    }
  }

  // The vectors at the positions first, first + step, ... below `end`.
  struct Vectors {
    int first;
    int end;
    int step;
  };

  void RunFirstPass(const Tile& tile, int64_t offset, int size, std::byte* values) {
    constexpr int kMinRepeatCount = 4;
    if (!is_constant_ && period_ * kMinRepeatCount > size) {
      arguments_.Read(offset, size);
      return RunVaryingSampler(tile, size, values);
    }
    // The vectors that are a period apart have the same parameters.
    if (!is_constant_) arguments_.Read(offset, period_);
    for (int first = 0; first < period_; first += kLanes) {
      if (!is_constant_) {
        PrepareSampler(arguments_.LoadArguments(first));
        GenerateMissingPlanes(tile, sampler_);
      }
      RunSharedSampler(tile, {first, size, period_}, GetFirstSampler(sampler_), values);
    }
    if (!is_constant_ && pending_.size > 0) arguments_.Read(offset, size);
  }

  template <class AnySampler>
  __attribute__((noinline)) void RunSharedSampler(const Tile& tile, Vectors vectors, const AnySampler& sampler,
                                                  std::byte* __restrict values) {
    // Testing its flags would be much of a cheap sampler's loop, so the most common mode has a loop of its own.
    if constexpr (kLanes > 1 && Distribution::kNanoseconds <= 0.35 && requires { sampler.GetMode(); }) {
      if (sampler.GetMode() == 0) {
        AnySampler copy = sampler;
        copy.SetMode(0);
        return RunFirstAttempts(tile, vectors, values,
                                [&](int /*position*/, auto run) VARIATE_INLINE_LAMBDA { run(copy); });
      }
    }
    RunFirstAttempts(tile, vectors, values, [&](int /*position*/, auto run) VARIATE_INLINE_LAMBDA { run(sampler); });
  }

  __attribute__((noinline)) void RunVaryingSampler(const Tile& tile, int size, std::byte* __restrict values) {
    RunFirstAttempts(tile, {0, size, kLanes}, values, [&](int position, auto run) VARIATE_INLINE_LAMBDA {
      const Sampler sampler(arguments_.LoadArguments(position, /*is_single_use=*/true));
      GenerateMissingPlanes(tile, sampler);
      run(GetFirstSampler(sampler));
    });
  }

  // with_sampler(position, run) calls run(sampler). The positions that are not done are appended to pending_.
  template <class WithSampler>
  VARIATE_INLINE void RunFirstAttempts(const Tile& tile, Vectors vectors, std::byte* __restrict values,
                                       WithSampler with_sampler) {
    const uint32_t* first = planes_[0].word + tile.skew();
    const uint32_t end = vectors.end;
    uint32_t* __restrict pending = pending_.at + pending_.size;
    const bool is_prefetched =
        (tile.is_one_run() && plane_count_ >= kWordCount<T>) || (kNormalWords != 0 && kIsDouble<T>);
    [[maybe_unused]] const bool rejections_are_rare = rejections_are_rare_;
    for (uint32_t position = vectors.first; position < end; position += vectors.step) {
      const Words words = {{first, &tile, position}, normals_.data()};
      std::byte* out = values + position * sizeof(FirstValue);
      if (!is_prefetched) PrefetchNextTile<FirstValue>(out);
      with_sampler(position, [&]<class AnySampler>(const AnySampler& sampler) VARIATE_INLINE_LAMBDA {
        if constexpr (RejectionSampler<AnySampler>) {
          Attempt<FirstValue> attempt;
          if constexpr (HasFastPath<AnySampler>) {
            attempt = sampler.TryFastPath(words);
          } else {
            attempt = sampler.TryDraw(words);
          }
          Store(attempt.value, out);
          if (rejections_are_rare && All(attempt.done)) return;
          pending += StoreCompressed(ConvertMask<uint32_t>(!attempt.done), Iota(position), pending);
        } else {
          Store(sampler.Draw(words), out);
        }
      });
    }
    if constexpr (RejectionSampler<Sampler>) {
      while (pending > pending_.at && pending[-1] >= end) --pending;
      pending_.size = static_cast<int>(pending - pending_.at);
      rejections_are_rare_ = pending_.size == 0;
    }
  }

  // `sampler` is sampler_, unless is_constant_.
  template <class AnySampler>
  __attribute__((noinline)) void RetryPending(const Tile& tile, uint32_t attempt, const AnySampler& sampler,
                                              std::byte* values) {
    pending_.template RunAttempts<T>(values, [&](U32 positions) VARIATE_INLINE_LAMBDA {
      if (!is_constant_) PrepareSampler(arguments_.GatherArguments(positions));
      AttemptWords<Sampler::kWords> words(layout_.key, tile.GetElementIndex(positions));
      if (attempt > 0) {
        words.Retry(attempt, CountWordsRead(sampler_));
      } else {
        for (int k = 0; k < CountWordsRead(sampler_); ++k)
          words.word[k] = Gather(planes_[k].word + tile.skew(), positions);
      }
      return sampler.TryDraw(words);
    });
  }

  int period_;
  WordPlane planes_[Sampler::kWords];
  int plane_count_ = 0;
  std::span<const std::byte> output_;  // Of the tile.
  alignas(64) std::array<FirstValue, std::popcount(kNormalWords) * kTileSize> normals_;
  PositionList pending_;
  bool rejections_are_rare_ = false;  // If so, a branch predicts well and costs less than compaction.
  std::conditional_t<kHasTables, std::variant<std::monostate, Tree, Table>, std::monostate> table_;
};

}  // namespace variate::VARIATE_TARGET
