// Multinomial draws from many rows of few categories, such as a policy's actions: each lane takes a row.

#include <bit>

#include "core/backends/cpu/columns.h"
#include "core/backends/cpu/output.h"
#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/tile.h"
#include "core/distributions/multinomial.h"
#include "core/simd/operand_reader.h"

namespace variate::VARIATE_TARGET {
namespace {

constexpr int kMaxCategoryCount = Columns<double>::kMaxCount;
constexpr int kMaxDrawCount = Columns<uint32_t>::kMaxCount;

double GetTemperature(const CategoryOperands& categories) {
  return std::bit_cast<double>(categories.parameters[Multinomial::kTemperature].scalar);
}

class ShortRowExecutor final : public RowExecutor {
 public:
  ShortRowExecutor(const KernelGraph& graph, const FilterStage& stage, const StreamKey& key)
      : RowExecutor(graph, stage.categories.category_count),
        values_(stage.row_values),
        key_(key),
        category_count_(static_cast<int>(stage.categories.category_count)),
        logits_(stage.categories.logits),
        replacement_(stage.categories.replacement),
        inverse_temperature_(1 / GetTemperature(stage.categories)) {
    SetCost(50.0 / kLanes, category_count_ * (replacement_ ? 30.0 : 100.0) / kLanes, 0);
  }

 private:
  // The cumulative weights of each lane's row, and in float32 their shares of the total.
  struct CumulativeWeights {
    F64 sums[kMaxCategoryCount];
    F32 shares[kMaxCategoryCount];
  };

  void FillRows(const RowBatch& batch, std::byte* out, Progress& /*progress*/) const override {
    const int distinct_count = values_.view.is_constant() ? 1 : batch.count;
    double by_row[RowBatch::kMaxElements + kLanes];
    ReadRows(values_, batch.first, distinct_count, category_count_, by_row);
    Columns<double> columns(distinct_count);
    columns.CopyFromRows(by_row, category_count_);
    RowIds ids;
    ids.Read(rows().ids, rows().keys, batch.first, batch.count);
    Columns<uint32_t> draws(batch.count);
    F64 values[kMaxCategoryCount];
    CumulativeWeights weights;
    for (int first = 0; first < batch.count; first += kLanes) {
      if (first < distinct_count) {
        for (int c = 0; c < category_count_; ++c) values[c] = columns.Get(c, first);
        if (replacement_) SumWeights(values, weights);
      }
      if (replacement_) {
        DrawByInversion(ids.LoadElements(first, 0), weights, batch.positions, first, draws);
      } else {
        DrawByRace(ids.LoadElements(first, 0), values, batch.positions, first, draws);
      }
    }
    uint32_t drawn[RowBatch::kMaxElements];
    draws.CopyToRows({0, batch.positions.size}, drawn);
    WriteValues(dtype(), drawn, {0, batch.count * batch.positions.size}, out);
  }

  void SumWeights(const F64* values, CumulativeWeights& weights) const {
    static_assert(kMaxCategoryCount <= Multinomial::kRunLength);
    const double absent = Multinomial::GetAbsentValue(logits_);
    F64 max_value = absent;
    for (int c = 0; c < category_count_; ++c) max_value = Max(values[c], max_value);
    const CategoryScale scale(logits_, max_value, inverse_temperature_);
    F64 total = 0;
    for (int c = 0; c < category_count_; ++c) {
      weights.sums[c] = total = total + Select(values[c] > absent, scale.Weight(values[c]), 0);
    }
    const F64 inverse_total = 1 / total;
    for (int c = 0; c + 1 < category_count_; ++c) weights.shares[c] = Cast<float>(weights.sums[c] * inverse_total);
  }

  void DrawByInversion(ElementIndex element, const CumulativeWeights& weights, const Range& positions, int first_row,
                       Columns<uint32_t>& draws) const {
    // Above the rounding errors of a share and a word's fraction together.
    constexpr float kMargin = 0x1p-22F;
    const int last = category_count_ - 1;
    for (int i = 0; i < positions.size; ++i) {
      element.index = static_cast<uint64_t>(positions.at(i));
      const AttemptWords<1> words = GenerateCategoryWords(key_, element);
      const F32 upper_bound = Midpoint(words.Word(0)) + kMargin;
      U32 category = last;
      U32 min_distance = ~0U;  // The bits of a negative float exceed those of any other.
      for (int c = 0; c < last; ++c) {
        const U32 distance = ToBits(upper_bound - weights.shares[c]);
        category = category - ShiftRight<31>(distance);
        min_distance = Min(min_distance, distance);
      }
      if (Any(min_distance < ToBits(F32(2 * kMargin)))) [[unlikely]] {
        const F64 target = CategoryTarget(ReadRefinedBits(words, 0), weights.sums[last]);
        category = 0;
        for (int c = 0; c < last; ++c) category = Select(weights.sums[c] <= target, category + 1, category);
      }
      draws.Set(i, first_row, category);
    }
  }

  void DrawByRace(ElementIndex element, const F64* values, const Range& positions, int first_row,
                  Columns<uint32_t>& draws) const {
    const CategoryRace race(inverse_temperature_);
    F64 keys[kMaxCategoryCount];
    F64 errors[kMaxCategoryCount];
    for (int c = 0; c < category_count_; ++c) {
      const F64 value = values[c];
      element.index = static_cast<uint64_t>(c);
      const F64 noise = CategoryNoise(GenerateCategoryWords(key_, element));
      const F64 score = CategoryScore(logits_, value);
      keys[c] = Select(value > Multinomial::GetAbsentValue(logits_), race.GetKey(noise, score), kInfinity);
      errors[c] = race.GetError(noise, score);
    }
    for (int position = 0, i = 0; i < positions.size; ++position) {
      F64 key = kInfinity;
      F64 error = 0;
      U64 winner = 0;
      for (int c = 0; c < category_count_; ++c) {
        const auto wins = (keys[c] < key) | ((keys[c] == key) & (errors[c] < error));
        key = Select(wins, keys[c], key);
        error = Select(wins, errors[c], error);
        winner = Select(wins, c, winner);
      }
      if (position == positions.at(i)) draws.Set(i++, first_row, Cast<uint32_t>(winner));
      for (int c = 0; c < category_count_; ++c) keys[c] = Select(winner == c, kInfinity, keys[c]);
    }
  }

  const Operand& values_;
  StreamKey key_;
  int category_count_;
  bool logits_;
  bool replacement_;
  double inverse_temperature_;
};

}  // namespace

ExecutorPointer CreateShortRowExecutor(const KernelGraph& graph, const StreamKey& key) {
  const auto& stage = graph.GetInputStage<FilterStage>();
  const CategoryOperands& categories = stage.categories;
  const bool is_plain = !categories.has_filters &&
                        categories.parameters[Multinomial::kTemperature].source == Operand::Source::kScalar &&
                        GetTemperature(categories) != 0;
  const bool is_short = categories.category_count <= kMaxCategoryCount && graph.rows.positions.end() <= kMaxDrawCount;
  return is_plain && is_short && graph.rows.count >= 4 ? std::make_unique<const ShortRowExecutor>(graph, stage, key)
                                                       : nullptr;
}

}  // namespace variate::VARIATE_TARGET
