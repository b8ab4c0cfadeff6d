#pragma once

#include <array>
#include <span>

#include "core/backends/cuda/kernel_args.h"

namespace variate::cuda {

struct Kernel {
  const void* entry = nullptr;  // For cudaLaunchKernel.
  int thread_count = 0;
  int args_bytes = 0;
};

// The specialized kernels of one sampler and precision.
struct DenseKernels {
  static constexpr int kMaxModes = 4;

  // Constructs the sampler in `args`, and returns its mode or kUncommonMode. Null if there are no modes.
  int (*prepare)(const Settings& settings, const uint64_t* parameters, DenseDrawArgs& args) = nullptr;
  std::array<int, kMaxModes> blocks_per_thread = {};  // Adjacent Philox blocks.
  std::array<Kernel, kMaxModes> modes = {};
};

struct GeneralKernel {
  Kernel kernel;  // Mergeable.
  bool is_positional = false;
  Kernel points = {};  // Only for the samplers that quasi-Monte Carlo uses most.
};

struct TransformKernel {
  Kernel kernel;
  void (*prepare)(double parameter, TransformArgs& args);
};

struct RowKernels {
  // Mergeable.
  Kernel normalize, validate_affine, affine, shuffle, bijection, filter, inversion, race, sum_logits, search_sums,
      derive_keys;
  Kernel factor_covariance, split_with_replacement, split_without_replacement, validate_times, brownian,
      cipher_bijection;
  // Not mergeable.
  Kernel summarize_segments, sample_tokens, upload_small, upload_large;
};

// `dense` and `general` have an entry for each of SamplerList, at 32 and at 64 bits.
struct KernelTable {
  std::span<const std::array<DenseKernels, 2>> dense;
  std::span<const std::array<GeneralKernel, 2>> general;
  RowKernels rows;
  std::span<const TransformKernel> transforms;  // For each of TransformList.
};

}  // namespace variate::cuda

// The kernel sources define these, in the namespace gpu for a real GPU.
#define VARIATE_DECLARE_KERNELS(target)                                                              \
  namespace variate::target {                                                                        \
  std::span<const std::array<cuda::DenseKernels, 2>> GetDenseKernels();                              \
  std::span<const std::array<cuda::GeneralKernel, 2>> GetGeneralKernels();                           \
  std::span<const cuda::TransformKernel> GetTransformKernels();                                      \
  cuda::RowKernels GetRowKernels();                                                                  \
  inline const cuda::KernelTable& GetKernelTable() {                                                 \
    static const cuda::KernelTable table = {GetDenseKernels(), GetGeneralKernels(), GetRowKernels(), \
                                            GetTransformKernels()};                                  \
    return table;                                                                                    \
  }                                                                                                  \
  }
