#include "core/backends/cuda/kernels/affine.h"
#include "core/backends/cuda/kernels/brownian.h"
#include "core/backends/cuda/kernels/count_tree.h"
#include "core/backends/cuda/kernels/derive_keys.h"
#include "core/backends/cuda/kernels/inversion.h"
#include "core/backends/cuda/kernels/normalize.h"
#include "core/backends/cuda/kernels/permutation.h"
#include "core/backends/cuda/kernels/race.h"
#include "core/backends/cuda/kernels/sequential_cdf.h"
#include "core/backends/cuda/kernels/token_sampling.h"
#include "core/backends/cuda/kernels/transform.h"
#include "core/distributions/multinomial_counts.h"
#include "core/distributions/multivariate_hypergeometric.h"

namespace variate::VARIATE_TARGET {

template <class UploadArguments>
struct Upload {
  using Args = UploadArguments;
  using Shared = NoSharedMemory;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kMinBlocks = 1;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/) {
    struct alignas(kAlignment) [[gnu::may_alias]] Packet {
      uint32_t words[kAlignment / 4];
    };
    const int i = GetBlockIndex() * kThreads + GetThreadIndex();
    if (i * kAlignment < args.size)
      reinterpret_cast<Packet*>(args.to)[i] = reinterpret_cast<const Packet*>(args.bytes)[i];
  }
};

std::span<const TransformKernel> GetTransformKernels() {
  static const auto kernels = []<class... Transforms>(TypeList<Transforms...>) {
    return std::array{
        TransformKernel{MakeKernel<ApplyTransform<Transforms>>(), ApplyTransform<Transforms>::Prepare}...};
  }(TransformList());
  return kernels;
}

RowKernels GetRowKernels() {
  return {.normalize = MakeKernel<Mergeable<NormalizeRows>>(),
          .validate_affine = MakeKernel<Mergeable<ValidateAffine>>(),
          .affine = MakeKernel<Mergeable<ApplyAffine>>(),
          .shuffle = MakeKernel<Mergeable<ShuffleRows>>(),
          .bijection = MakeKernel<Mergeable<ApplyBijection, 4>>(),
          .filter = MakeKernel<Mergeable<FilterTables>>(),
          .inversion = MakeKernel<Mergeable<InvertCumulativeSums, 4>>(),
          .race = MakeKernel<Mergeable<RaceCategories>>(),
          .sum_logits = MakeKernel<Mergeable<SumLogits>>(),
          .search_sums = MakeKernel<Mergeable<SearchSums>>(),
          .derive_keys = MakeKernel<Mergeable<DeriveKeys>>(),
          .factor_covariance = MakeKernel<Mergeable<FactorCovariance>>(),
          .split_with_replacement = MakeKernel<Mergeable<SplitCounts<MultinomialCounts>>>(),
          .split_without_replacement = MakeKernel<Mergeable<SplitCounts<MultivariateHypergeometric>>>(),
          .validate_times = MakeKernel<Mergeable<ValidateTimes>>(),
          .brownian = MakeKernel<Mergeable<BisectPaths>>(),
          .cipher_bijection = MakeKernel<Mergeable<ApplyCipherBijection>>(),
          .summarize_segments = MakeKernel<SummarizeSegments>(),
          .sample_tokens = MakeKernel<SampleTokens>(),
          .upload_small = MakeKernel<Upload<SmallUploadArgs>>(),
          .upload_large = MakeKernel<Upload<LargeUploadArgs>>()};
}

}  // namespace variate::VARIATE_TARGET
