#include <utility>

#include "core/backends/cpu/stages.h"

namespace variate::VARIATE_TARGET {

ExecutorPointer CreateCpuExecutor(const KernelGraph& graph) {
  return std::visit(
      [&]<class Last>(const Last& stage) -> ExecutorPointer {
        if constexpr (std::is_same_v<Last, FilterStage>) {
          std::unreachable();
        } else {
          return CreateExecutor(graph, stage);
        }
      },
      graph.stages.back());
}

}  // namespace variate::VARIATE_TARGET
