#pragma once

#include "absl/functional/function_ref.h"
#include "core/backends/cpu/executor.h"
#include "core/graph/kernel_graph.h"
#include "core/request/request.h"
#include "variate/plan.h"

namespace variate {

// Each member refers to the one before.
struct Plan::State {
  // Creates the CPU's executor, once the graph is complete.
  void PrepareExecutor(InstructionSet instruction_set);

  Request request;
  // Allocated separately, so that both blocks fit the thread cache of malloc.
  std::unique_ptr<KernelGraph> graph = std::make_unique_for_overwrite<KernelGraph>();
  ExecutorPointer cpu_executor;  // Null if the window is empty, or an array is in device memory.
  CpuExecutor::Cost cost;
};

// Calls visit(name, array) for each array that a fill reads, until one call fails.
absl::Status ForEachArray(const Plan& plan, absl::FunctionRef<absl::Status(std::string_view, const Array&)> visit);

// Rejects a range outside the plan's elements.
absl::Status ValidateRange(const Plan& plan, int64_t offset, int64_t count);

}  // namespace variate
