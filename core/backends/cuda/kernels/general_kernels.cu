#include "core/algorithms/samplers.h"
#include "core/backends/cuda/kernels/general_draw.h"
#include "core/backends/cuda/kernels/point_draw.h"

namespace variate::VARIATE_TARGET {
namespace {

template <class Distribution, int kBits>
GeneralKernel MakeGeneralKernel() {
  using T = ValueType<Distribution, kBits>;
  if constexpr (Distribution::kInfo.by_rows) {
    return {};
  } else if constexpr (Positional<Distribution>) {
    return {MakeKernel<Mergeable<PositionalDraw<Distribution, T>>>(), true};
  } else {
    GeneralKernel kernels = {MakeKernel<Mergeable<GeneralDraw<Distribution, T>, sizeof(T) == 4 ? 3 : 2>>(), false};
    if constexpr (std::is_same_v<Distribution, Uniform> || std::is_same_v<Distribution, Normal>)
      kernels.points = MakeKernel<Mergeable<PointDraw<Distribution, T>>>();
    return kernels;
  }
}

template <class... Types>
std::span<const std::array<GeneralKernel, 2>> ListKernels(TypeList<Types...> /*types*/) {
  static const std::array<GeneralKernel, 2> kernels[] = {
      {MakeGeneralKernel<Types, 32>(), MakeGeneralKernel<Types, 64>()}...};
  return kernels;
}

}  // namespace

std::span<const std::array<GeneralKernel, 2>> GetGeneralKernels() { return ListKernels(SamplerList()); }

}  // namespace variate::VARIATE_TARGET
