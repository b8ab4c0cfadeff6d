#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/backends/cuda/gpu.h"

struct CUstream_st;

// Real GPUs, by their CUDA ordinals. Nothing here creates a context on a GPU other than the one given.
namespace variate::cuda {

// The error says why there is none, such as a missing driver.
absl::StatusOr<int> CountGpus();

absl::StatusOr<std::string> DescribeGpu(int ordinal);
std::shared_ptr<Gpu> OpenGpu(int ordinal);

// The GPU that holds all of `bytes`, if one does. CountGpus must have succeeded.
std::optional<int> FindOwningGpu(std::span<const std::byte> bytes);

// Calls use(stream, is_capturing) for a stream of the caller's, while its GPU is current.
absl::Status WithStream(int ordinal, CUstream_st* stream, absl::FunctionRef<absl::Status(Stream&, bool)> use);

}  // namespace variate::cuda
