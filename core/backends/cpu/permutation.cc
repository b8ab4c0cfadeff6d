#include "core/distributions/permutation.h"

#include <cstring>
#include <utility>

#include "core/backends/cpu/output.h"
#include "core/backends/cpu/position_list.h"
#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/tile.h"

namespace variate::VARIATE_TARGET {
namespace {

class ShuffleExecutor final : public RowExecutor {
 public:
  ShuffleExecutor(const KernelGraph& graph, const ShuffleStage& stage)
      : RowExecutor(graph, stage.input_length), partners_(graph.GetInputStage<DrawStage>()), stage_(stage) {
    SetCost(0.2, static_cast<double>(stage.input_length) * 2, 0);
  }

 private:
  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const override {
    const int64_t steps = batch.positions.end();
    uint32_t partners[Permutation::kMaxShuffleSize];
    FillDraws(partners_, batch.first * stage_.input_length, batch.count * steps, reinterpret_cast<std::byte*>(partners),
              progress);

    alignas(64) uint32_t items[Permutation::kMaxShuffleSize];
    uint32_t drawn[Permutation::kMaxShuffleSize];
    // Restoring only the swapped items keeps a few draws from many items cheap.
    const bool restores_all = steps * kLanes >= stage_.item_count;
    const auto item_count = static_cast<uint32_t>(stage_.item_count);
    OutputPrefetcher prefetcher(out, dtype());
    for (int64_t first = 0; first < batch.count * steps; first += steps) {
      prefetcher.Advance(batch.positions.size);
      for (uint32_t i = 0; (first == 0 || restores_all) && i < item_count; i += kLanes) Store(Iota(i), items + i);
      const uint32_t* partner = partners + first;
#pragma GCC unroll 4
      for (int64_t i = 0; i < steps; ++i) drawn[first + i] = std::exchange(items[partner[i]], uint32_t{items[i]});
      for (int64_t i = 0; !restores_all && i < steps; ++i) items[partner[i]] = partner[i];
    }
    WriteRows(dtype(), drawn, steps, batch, out, progress);
  }

  const DrawStage& partners_;
  const ShuffleStage& stage_;
};

class BijectionExecutor final : public RowExecutor {
 public:
  BijectionExecutor(const KernelGraph& graph, const BijectionStage& stage)
      : RowExecutor(graph, kGroupElements), key_(stage.key), unkeyed_(stage.item_count) {
    SetCost(20.0 / kLanes, 300, 0);
  }

 private:
  static constexpr int kInFlight = 6;
  static constexpr int kGroupSize = kInFlight * kLanes;
  static constexpr int kChunkSize = kTileSize / kGroupSize * kGroupSize;

  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const override {
    RowIds ids;
    ids.Read(rows().ids, rows().keys, batch.first, batch.count);
    Bijection bijection = unkeyed_;
    for (int64_t r = 0; r < batch.count; ++r) {
      uint32_t words[kGroupElements];
      PhiloxSource::GroupGenerator(key_, 0, ids[r]).Generate(0, kGroupElements, words);
      std::memcpy(bijection.keys, words, sizeof bijection.keys);
      for (int64_t done = 0; done < batch.positions.size; done += kChunkSize) {
        const int count = static_cast<int>(std::min<int64_t>(kChunkSize, batch.positions.size - done));
        FillPositions(bijection, {batch.positions.at(done), count, batch.positions.step}, out);
        out += static_cast<ptrdiff_t>(count) * SizeOf(dtype());
        progress.Advance(300 + 20 * count / kLanes);
      }
    }
  }

  // As Bijection::Apply, but the points that lie outside the items are compacted, and permuted again together.
  void FillPositions(const Bijection& bijection, const Range& positions, std::byte* out) const {
    alignas(64) uint64_t staged[kChunkSize];
    const bool is_direct = positions.size % kGroupSize == 0 && SizeOf(dtype()) == 8;
    std::byte* items = is_direct ? out : reinterpret_cast<std::byte*>(staged);
    const auto size = static_cast<uint32_t>(positions.size);
    PositionList outside;
    for (uint32_t first = 0; first < size; first += kGroupSize) {
      U64 points[kInFlight];
      VARIATE_UNROLL
      for (int i = 0; i < kInFlight; ++i) {
        const U64 numbers = Min(Iota<uint64_t>(first + i * kLanes), size - 1);
        points[i] = (positions.step == 1 ? numbers : numbers * positions.step) + positions.start;
      }
      bijection.ApplyOnce(points);
      VARIATE_UNROLL
      for (int i = 0; i < kInFlight; ++i) {
        const uint32_t position = first + i * kLanes;
        Store(points[i], items + position * sizeof(uint64_t));
        outside.Append((Iota(position) < size) & (points[i] >= bijection.n), Iota(position));
      }
    }
    while (outside.size > 0) {
      outside.RunAttempts<uint64_t>(items, [&](U32 indices) VARIATE_INLINE_LAMBDA {
        U64 points[] = {Gather(reinterpret_cast<const uint64_t*>(items), indices)};
        bijection.ApplyOnce(points);
        return Attempt<uint64_t>{points[0], points[0] < bijection.n};
      });
    }
    if (!is_direct) WriteValues(dtype(), staged, {0, positions.size}, out);
  }

  StreamKey key_;
  Bijection unkeyed_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const ShuffleStage& stage) {
  return std::make_unique<const ShuffleExecutor>(graph, stage);
}

ExecutorPointer CreateExecutor(const KernelGraph& graph, const BijectionStage& stage) {
  return std::make_unique<const BijectionExecutor>(graph, stage);
}

}  // namespace variate::VARIATE_TARGET
