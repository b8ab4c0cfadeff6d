#include "core/algorithms/replay/lowering.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_format.h"

namespace variate {
namespace {

using scalar::Gamma, scalar::Multinomial, scalar::TruncatedNormal;

// Past 2^`bits` elements, the numbers of the blocks reserved for them would wrap around.
absl::Status ValidateReservedBlocks(const Request& request, int bits) {
  if (*CountElements(request.spec.shape) <= int64_t{1} << bits) return {};
  return InvalidReplayError(request, "shape", ToString(request.spec.shape),
                            absl::StrFormat("has blocks for 2^%d elements of %s", bits, request.info->name));
}

absl::Status LowerTruncatedNormal(const LoweringContext& context, const StreamKey& key) {
  const Request& request = context.request;
  VARIATE_RETURN_IF_ERROR(RejectParameters(
      request, {TruncatedNormal::kLow, TruncatedNormal::kHigh},
      "truncates only at loc -/+ 2 * scale; algorithm xla replays stateless_parameterized_truncated_normal"));
  VARIATE_RETURN_IF_ERROR(ValidateReservedBlocks(request, 58));
  return LowerElements<scalar::TensorFlowTruncatedNormal>(context, key);
}

// How many last axes alpha and scale span. In TensorFlow the shape must end with their broadcast shape.
absl::StatusOr<size_t> CountGammaBatchAxes(const Request& request) {
  const Shape& shape = request.spec.shape;
  for (size_t axes = 0;; ++axes) {
    int spanning = -1;
    bool filled = false;
    for (const int p : {Gamma::kAlpha, Gamma::kScale}) {
      const Array* array = request.parameters[p].array;
      if (array == nullptr || array->shape.size() <= axes) continue;
      spanning = p;
      const int64_t size = array->shape.rbegin()[axes];
      filled |= size == shape.rbegin()[axes] || size == request.shape.rbegin()[axes];
    }
    if (spanning < 0) return axes;
    if (!filled) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "%s: algorithm tensorflow requires shape %s to end with the broadcast shape of alpha and scale, as "
          "stateless_gamma does",
          request.DescribeShape(spanning), ToString(shape)));
    }
  }
}

absl::Status LowerGamma(const LoweringContext& context, const StreamKey& key) {
  const Request& request = context.request;
  VARIATE_RETURN_IF_ERROR(ValidateDType(request, {DType::kFloat16, DType::kFloat32, DType::kFloat64}));
  if (request.parameters[Gamma::kLog].scalar != 0) {
    return RejectParameters(request, {Gamma::kLog}, "has no log of gamma, because TensorFlow has none");
  }
  VARIATE_RETURN_IF_ERROR(ValidateReservedBlocks(request, 56));
  const absl::StatusOr<size_t> batch_axes = CountGammaBatchAxes(request);
  if (!batch_axes.ok()) return batch_axes.status();

  // All of one alpha's draws come before the next one's, as if its axes were the first.
  const auto batch = static_cast<ptrdiff_t>(*batch_axes);
  Shape transposed = request.spec.shape;
  std::rotate(transposed.begin(), transposed.end() - batch, transposed.end());
  Shape strides = GetStrides(transposed);
  std::rotate(strides.begin(), strides.begin() + batch, strides.end());
  constexpr int kSampler = scalar::kSamplerIndex<scalar::TensorFlowGamma>;
  context.AddDrawStage(kSampler, key).words.index = request.GetAddresses(strides);
  return context.ValidateElements(kSampler);
}

absl::Status LowerCategorical(const LoweringContext& context, const StreamKey& key) {
  const Request& request = context.request;
  VARIATE_RETURN_IF_ERROR(ValidateDType(request, {DType::kInt32, DType::kInt64}));
  VARIATE_RETURN_IF_ERROR(RejectParameters(request,
                                           {Multinomial::kWeights, Multinomial::kTemperature, Multinomial::kTopK,
                                            Multinomial::kTopP, Multinomial::kMinP, Multinomial::kRowIds},
                                           "does not take it, because stateless_categorical takes only logits"));
  if (!request.settings.given[Multinomial::kLogits]) {
    return absl::InvalidArgumentError("logits is missing: algorithm tensorflow requires them for multinomial");
  }
  if (request.parameters[Multinomial::kReplacement].scalar == 0) {
    return InvalidReplayError(request, "replacement", "false",
                              "requires true, because stateless_categorical draws with replacement");
  }
  if (request.spec.shape.size() != 2) {
    return InvalidReplayError(request, "shape", ToString(request.spec.shape),
                              "requires [rows, draws], as stateless_categorical does");
  }
  VARIATE_RETURN_IF_ERROR(ValidateCategoryCount(request, Multinomial::kLogits));

  context.graph.stages.emplace_back(DrawStage{scalar::kSamplerIndex<scalar::TensorFlowUniform>,
                                              {key, request.GetAddresses(GetStrides(request.spec.shape))},
                                              {GetFormat(DType::kFloat64)},
                                              {Operand::FromReal(0), Operand::FromReal(1)}});
  const Binding& logits = request.parameters[Multinomial::kLogits];
  const TableLayout tables = TableLayout::Create(request, 1U << Multinomial::kLogits);
  context.graph.stages.emplace_back(
      SequentialCdfStage{logits.MakeOperand(tables.sizes), tables, logits.array->shape.back()});
  return {};
}

}  // namespace

absl::Status LowerTensorFlow(const LoweringContext& context) {
  const Request& request = context.request;
  const auto seeds = GetReplaySeeds(request);
  if (!seeds.ok()) return seeds.status();
  const StreamKey key = MixSeeds(seeds->first, seeds->second);

  const std::string_view name = request.info->name;
  if (name == "uniform") return LowerElements<scalar::TensorFlowUniform>(context, key);
  if (name == "integers") return LowerReplayIntegers(context, key);
  if (name == "normal") return LowerElements<scalar::TensorFlowNormal>(context, key);
  if (name == "truncated_normal") return LowerTruncatedNormal(context, key);
  if (name == "gamma") return LowerGamma(context, key);
  if (name == "multinomial") return LowerCategorical(context, key);
  return InvalidReplayError(request, "distribution", name,
                            "replays only uniform, integers, normal, truncated_normal, gamma and multinomial");
}

}  // namespace variate
