#pragma once

#include "core/algorithms/tensorflow/gamma.h"
#include "core/algorithms/xla/truncated_normal.h"
#include "core/distributions/all.h"

namespace variate::VARIATE_TARGET {

// The distributions, in the order of the catalogue, and the samplers that algorithms add. Each back end
// instantiates its elementwise kernels from this list.
using SamplerList =
    DistributionList::Append<ReplayIntegers, TensorFlowUniform, TensorFlowNormal, TensorFlowTruncatedNormal,
                             TensorFlowGamma, XlaUniform, XlaAdjacentNormal, XlaNormal, XlaTruncatedNormal>;

template <class Distribution>
inline constexpr int kSamplerIndex = SamplerList::kIndexOf<Distribution>;

}  // namespace variate::VARIATE_TARGET
