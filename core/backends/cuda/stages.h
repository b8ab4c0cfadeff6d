#pragma once

#include "core/backends/cuda/packing.h"

namespace variate::cuda {

// Adds the launches that compute a range of a DrawStage. It validates the parameters if the range has a flag.
void AddDraws(LaunchBatch& batch, int level, const DrawStage& stage, const ElementRange& range);

void AddTransform(LaunchBatch& batch, const TransformStage& stage, const ElementRange& range, DType dtype);

// The same for a graph of a row sampler.
void AddRows(LaunchBatch& batch, const KernelGraph& graph, const ElementRange& range);

}  // namespace variate::cuda
