#include "core/algorithms/samplers.h"
#include "core/backends/cuda/kernels/dense_draw.h"

namespace variate::VARIATE_TARGET {
namespace {

template <class Distribution, int kBits>
DenseKernels MakeDenseKernels() {
  DenseKernels kernels;
  if constexpr (!Distribution::kInfo.by_rows && !Positional<Distribution>) {
    using T = ValueType<Distribution, kBits>;
    using Draw = DenseDraw<Distribution, T>;
    if constexpr (constexpr int kCount = kModeCount<typename Distribution::template Sampler<T>>; kCount > 0) {
      kernels.prepare = Draw::Prepare;
      [&]<int... kModes>(std::integer_sequence<int, kModes...>) {
        kernels.modes = {MakeKernel<typename Draw::template Body<kModes>>()...};
        kernels.blocks_per_thread = {Draw::template Body<kModes>::kBlocksPerThread...};
      }(std::make_integer_sequence<int, kCount>());
    }
  }
  return kernels;
}

template <class... Types>
std::span<const std::array<DenseKernels, 2>> ListKernels(TypeList<Types...> /*types*/) {
  static const std::array<DenseKernels, 2> kernels[] = {
      {MakeDenseKernels<Types, 32>(), MakeDenseKernels<Types, 64>()}...};
  return kernels;
}

}  // namespace

std::span<const std::array<DenseKernels, 2>> GetDenseKernels() { return ListKernels(SamplerList()); }

}  // namespace variate::VARIATE_TARGET
