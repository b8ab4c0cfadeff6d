#pragma once

#include "core/backends/cuda/launch_batch.h"
#include "core/graph/kernel_graph.h"

// Converting a graph's views and operands to kernel arguments.
namespace variate::cuda {

// Some of a stage's elements, and where they go.
struct ElementRange {
  int64_t offset = 0;
  int64_t count = 0;
  std::byte* out = nullptr;  // Where the view's address 0 is or would be.
  View out_view = {};        // Over all of the stage's elements.
  uint32_t* invalid_flag = nullptr;

  // For the row-major elements [offset, offset + count) at `out`.
  static ElementRange MakeContiguous(int64_t offset, int64_t count, void* out) {
    return {offset, count, static_cast<std::byte*>(out), {-offset, {{offset + count, 1}}}};
  }
};

Layout PackView(LaunchBatch& batch, const View& view);

// An operand's values for the elements [offset, offset + count). Of an array in host memory, only the part that
// they use is uploaded. A parameter with row axes has `row_values` from each address on.
DeviceOperand PackOperand(LaunchBatch& batch, const Operand& operand, int64_t offset, int64_t count,
                          int64_t row_values = 0);

// The keys of the items [offset, offset + count). Those in device memory are derived by a launch below every stage's.
DeviceKeys PackKeys(LaunchBatch& batch, const StreamKey& host_key, const RowKeys& keys, int64_t offset, int64_t count);

// Without its runs.
ElementArgs PackElements(LaunchBatch& batch, const WordLayout& words, const ElementRange& range, DType dtype);

Output PackOutput(LaunchBatch& batch, const ElementRange& range, DType dtype);

// Splits a range into runs in which `index` is consecutive and the other views are evenly spaced.
absl::InlinedVector<Runs, 3> SplitIntoRuns(const ElementRange& range, const View& index,
                                           std::span<const View* const> others);
// The same range as scattered elements.
absl::InlinedVector<Runs, 3> SplitIntoElements(const ElementRange& range);

constexpr int64_t CountThreadBlocks(const Runs& runs) {
  return DivideRoundingUp(runs.item_count, runs.items_per_thread_block);
}

}  // namespace variate::cuda
