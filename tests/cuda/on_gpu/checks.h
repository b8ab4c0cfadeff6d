#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "tests/cuda/fill_checker.h"
#include "variate/device.h"

// Each check prints its results, and throws on a failure. The current GPU must be `gpu` and `device`.
namespace variate::cuda {

// `scale` multiplies the number of requests. At 1, the largest are omitted, which suits compute-sanitizer.
void CompareBatches(Device& device, int scale);
void CompareFills(Gpu& gpu, int scale);
void CompareGraphReplays(Gpu& gpu, int scale);
void CompareServer(const std::string& address);

// Prints lines of case, library, value and unit, as peers.py does. Runs the cases whose names contain `filter`.
void RunBenchmarks(Device& device, std::string_view filter);

inline void ThrowIfError(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

using StreamHandle = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;
using GraphHandle = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

inline StreamHandle CreateStream() {
  cudaStream_t stream = nullptr;
  ThrowIfError(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

// In the global mode, any allocation or synchronization fails the capture.
template <class Enqueue>
GraphHandle CaptureGraph(cudaStream_t stream, Enqueue enqueue) {
  ThrowIfError(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue();
  cudaGraph_t graph = nullptr;
  ThrowIfError(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  ThrowIfError(cudaGraphInstantiate(&executable, graph));
  ThrowIfError(cudaGraphDestroy(graph));
  return {executable, cudaGraphExecDestroy};
}

}  // namespace variate::cuda
