#pragma once

#include <cstdint>
#include <memory>

#include "core/base/progress.h"
#include "core/graph/kernel_graph.h"
#include "core/simd/dispatch.h"

namespace variate {

// Executes a KernelGraph, which must outlive it, on the calling thread. Thread-safe.
class CpuExecutor {
 public:
  struct Cost {
    double nanoseconds_per_element = 1;
    double longest_step_nanoseconds = 0;
    int64_t row_elements = 1;  // Work splits best between rows.
    int64_t working_bytes = 0;
  };

  virtual ~CpuExecutor() = default;

  // As Plan::Fill, for a count above 0.
  virtual void Fill(int64_t offset, int64_t count, std::byte* out, Progress& progress) const = 0;

  const Cost& cost() const { return cost_; }

 protected:
  Cost cost_;
};

using ExecutorPointer = std::unique_ptr<const CpuExecutor>;

// The graph must have stages, and all its operands must be in host memory.
VARIATE_DECLARE_DISPATCHED(CreateCpuExecutor, ExecutorPointer(const KernelGraph& graph))

}  // namespace variate
