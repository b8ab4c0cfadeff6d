#pragma once

#include "core/backends/cuda/packing.h"

// Executes a KernelGraph on a GPU.
namespace variate::cuda {

// Adds the range's first elements to the batch, and returns their number. An empty batch takes as many as fit, and
// any other takes all or none.
int64_t AddElements(LaunchBatch& batch, const KernelGraph& graph, ElementRange range);

// The smallest workspace with which FillOnStream computes any of the graph's elements.
int64_t GetMinWorkspaceBytes(const KernelTable& kernels, const KernelGraph& graph, bool merges);
// A workspace that computes the range in one batch, unless that takes more than a few hundred MiB.
int64_t GetPreferredWorkspaceBytes(const KernelTable& kernels, const KernelGraph& graph, const ElementRange& range);

// Only launches kernels: it neither allocates device memory nor waits, and keeps no pointer to host memory.
absl::Status FillOnStream(Stream& stream, const KernelGraph& graph, ElementRange range, std::span<std::byte> workspace);

}  // namespace variate::cuda
