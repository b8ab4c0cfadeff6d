#pragma once

#include "core/backends/cpu/executor.h"
#include "core/simd/target.h"

namespace variate::VARIATE_TARGET {

// Writes a DrawStage's elements [offset, offset + count).
void FillDraws(const DrawStage& stage, int64_t offset, int64_t count, std::byte* out, Progress& progress);
double EstimateNanosecondsPerElement(const DrawStage& stage);

// The executor of a graph that ends with `stage`.
ExecutorPointer CreateExecutor(const KernelGraph& graph, const DrawStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const NormalizeStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const AffineStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const ShuffleStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const BrownianStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const BijectionStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const CipherBijectionStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const InversionStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const RaceStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const CountTreeStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const SequentialCdfStage& stage);
ExecutorPointer CreateExecutor(const KernelGraph& graph, const TransformStage& stage);

// For a FilterStage and its draws, if they have many short rows. Otherwise null.
ExecutorPointer CreateShortRowExecutor(const KernelGraph& graph, const StreamKey& key);

}  // namespace variate::VARIATE_TARGET
