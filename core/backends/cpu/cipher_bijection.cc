#include "core/backends/cpu/output.h"
#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/table_cache.h"
#include "core/distributions/permutation.h"

namespace variate::VARIATE_TARGET {
namespace {

// A round function has only about sqrt(n) values, so a window of that many positions looks them up in a table.
class CipherBijectionExecutor final : public RowExecutor {
 public:
  CipherBijectionExecutor(const KernelGraph& graph, const BijectionStage& stage)
      : RowExecutor(graph, kGroupElements),
        key_(stage.key),
        bijection_(stage.item_count),
        table_stride_(DivideRoundingUp(std::max(bijection_.high_size, 1U << bijection_.low_bits), kGroupElements) *
                      kGroupElements),
        uses_tables_(table_stride_ <= std::min(8 * rows().positions.size, kMaxTableStride)),
        tables_(MakePerRowLayout(rows().count), 4 * kRounds * table_stride_, 0) {
    if (uses_tables_) {
      SetCost(6, static_cast<double>(kRounds * table_stride_), tables_.max_bytes());
    } else {
      SetCost(70, 0, 0);
    }
  }

 private:
  using Table = std::unique_ptr<uint32_t[]>;
  static constexpr int kRounds = CipherBijection::kRounds;
  // A larger table would miss the cache.
  static constexpr int64_t kMaxTableStride = 1 << 17;

  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const override {
    for (int64_t row = batch.first; row < batch.first + batch.count; ++row) {
      const StreamKey key = ApplyRowId(ApplyRowId(key_, rows().keys.GetId(row)), {rows().ids.Read(row), 0});
      if (uses_tables_) {
        const auto table = tables_.Get(row, batch.is_partial, progress, [&] { return BuildTable(key, progress); });
        const auto look_up = [words = table->get(), stride = table_stride_](U32 half, int round)
                                 VARIATE_INLINE_LAMBDA { return Gather(words + round * stride, half); };
        FillPositions<4>(batch.positions, out, progress,
                         [&](auto& points) { bijection_.Permute(points, kRounds, look_up); });
      } else {
        FillPositions<1>(batch.positions, out, progress, [&](auto& points) { bijection_.Apply(points, key); });
      }
      out += batch.positions.size * SizeOf(dtype());
    }
  }

  Table BuildTable(const StreamKey& key, Progress& progress) const {
    auto table = std::make_unique_for_overwrite<uint32_t[]>(kRounds * table_stride_);
    for (int round = 0; round < kRounds; ++round) {
      AesSource::GroupGenerator(key, round, {})
          .Generate(0, static_cast<int>(table_stride_), &table[round * table_stride_]);
      progress.Advance(table_stride_);
    }
    return table;
  }

  template <int kCount, class Permute>
  void FillPositions(const Range& positions, std::byte* out, Progress& progress, Permute permute) const {
    constexpr int64_t kSize = int64_t{kCount} * kLanes;
    for (int64_t done = 0; done < positions.size; done += kSize) {
      U64 points[kCount];
      VARIATE_UNROLL
      for (int i = 0; i < kCount; ++i)
        points[i] = Min(Iota<uint64_t>(done + i * kLanes), positions.size - 1) * positions.step + positions.start;
      permute(points);
      uint64_t items[kSize + kLanes];
      VARIATE_UNROLL
      for (int i = 0; i < kCount; ++i) Store(points[i], items + i * kLanes);
      WriteValues(dtype(), items, {0, std::min(kSize, positions.size - done)}, out + done * SizeOf(dtype()));
      progress.Advance(1000);
    }
  }

  StreamKey key_;
  CipherBijection bijection_;
  int64_t table_stride_;
  bool uses_tables_;
  mutable TableCache<Table> tables_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const CipherBijectionStage& stage) {
  return std::make_unique<const CipherBijectionExecutor>(graph, stage);
}

}  // namespace variate::VARIATE_TARGET
