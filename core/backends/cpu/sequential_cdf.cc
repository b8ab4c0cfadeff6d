#include "core/distributions/parts/sequential_cdf.h"

#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/table_executor.h"
#include "core/simd/array_scan.h"

namespace variate::VARIATE_TARGET {
namespace {

using CumulativeSums = std::unique_ptr<double[]>;

class SequentialCdfExecutor final : public TableExecutor<SequentialCdfExecutor, CumulativeSums> {
 public:
  SequentialCdfExecutor(const KernelGraph& graph, const SequentialCdfStage& stage)
      : TableExecutor(graph, stage.tables, 8 * stage.category_count, 0),
        uniforms_(graph.GetInputStage<DrawStage>()),
        stage_(stage) {
    SetTableCost(stage.category_count < (1 << 15) ? 5 : 30, 150 + 3 * static_cast<double>(stage.category_count), 0);
  }

  template <class ForEachRun>
  void ForTile(int64_t first_element, int size, Progress& progress, ForEachRun for_each_run) const {
    double uniforms[kTileSize + kLanes];
    FillDraws(uniforms_, first_element, size, reinterpret_cast<std::byte*>(uniforms), progress);
    Store(F64(0), uniforms + size);
    for_each_run([&](const CumulativeSums& sums, int position, int count, uint32_t* out,
                     OutputPrefetcher /*prefetcher*/) {
      for (int i = 0; i < count; i += kLanes) {
        Store(SearchCumulativeSums(Load<double>(uniforms + position + i), sums.get(), stage_.category_count), out + i);
      }
    });
  }

  CumulativeSums BuildTable(int64_t table, Progress& progress) const {
    const ArraySpan logits = {&stage_.logits, stage_.logits.view.GetAddress(table), stage_.category_count, -kInfinity,
                              &progress};
    F64 max_logit = -kMaxValue<double>;
    logits.Scan([&](F64 values, uint32_t /*first*/) { max_logit = FoldMaxLogit(max_logit, values); });
    max_logit = ReduceMax(max_logit);
    CumulativeSums sums = AllocatePadded<double>(logits.size);
    logits.Scan([&](F64 values, uint32_t first) { Store(GetLogitWeight(values, max_logit), &sums[first]); });
    double total = 0;
    progress.ForEachSlice(0, logits.size, 2, [&](int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) sums[i] = total += sums[i];
    });
    return sums;
  }

 private:
  const DrawStage& uniforms_;
  const SequentialCdfStage& stage_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const SequentialCdfStage& stage) {
  return std::make_unique<const SequentialCdfExecutor>(graph, stage);
}

}  // namespace variate::VARIATE_TARGET
