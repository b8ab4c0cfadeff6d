#include "core/algorithms/replay/lowering.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace variate {
namespace {

absl::Status LowerNormal(const LoweringContext& context, const StreamKey& key) {
  const Request& request = context.request;
  DrawStage& stage = context.AddDrawStage(scalar::kSamplerIndex<scalar::XlaNormal>, key);
  int64_t distance = 1;
  if (Shape padded = request.spec.shape; !padded.empty()) {
    // Pairs lie along the first even axis, or else the first of the longest.
    auto paired = std::ranges::find_if(padded, [](int64_t size) { return size % 2 == 0; });
    if (paired == padded.end()) paired = std::ranges::max_element(padded);
    *paired += *paired % 2;
    const Shape strides = GetStrides(padded);
    stage.words.index = request.GetAddresses(strides);
    distance = strides[paired - padded.begin()];
  }
  stage.parameters.push_back(Operand::FromInteger(distance));
  if (distance == 1 && request.settings.format.dtype != DType::kFloat16) {
    stage.sampler = scalar::kSamplerIndex<scalar::XlaAdjacentNormal>;
  }
  return context.ValidateElements(stage.sampler);
}

absl::Status LowerTruncatedNormal(const LoweringContext& context, const StreamKey& key, int64_t first_seed,
                                  int64_t second_seed) {
  const Request& request = context.request;
  using scalar::TruncatedNormal;
  if (request.settings.given[TruncatedNormal::kLow] || request.settings.given[TruncatedNormal::kHigh]) {
    VARIATE_RETURN_IF_ERROR(ValidateDType(request, {DType::kFloat32, DType::kFloat64}));
    if (!std::in_range<int32_t>(first_seed) || !std::in_range<int32_t>(second_seed)) {
      return absl::InvalidArgumentError(
          "seed: algorithm xla requires a pair that fits int32 here, as stateless_parameterized_truncated_normal does");
    }
  }
  VARIATE_RETURN_IF_ERROR(ValidateDType(request, {DType::kBFloat16, DType::kFloat32, DType::kFloat64}));
  return LowerElements<scalar::XlaTruncatedNormal>(context, key);
}

}  // namespace

absl::Status LowerXla(const LoweringContext& context) {
  const Request& request = context.request;
  const auto seeds = GetReplaySeeds(request);
  if (!seeds.ok()) return seeds.status();
  const StreamKey key = MixSeeds(static_cast<uint32_t>(seeds->first), static_cast<uint32_t>(seeds->second));

  const std::string_view name = request.info->name;
  if (name == "uniform") return LowerElements<scalar::XlaUniform>(context, key);
  if (name == "integers") return LowerReplayIntegers(context, key);
  if (name == "normal") return LowerNormal(context, key);
  if (name == "truncated_normal") {
    return LowerTruncatedNormal(context, key, static_cast<int64_t>(seeds->first), static_cast<int64_t>(seeds->second));
  }
  return InvalidReplayError(request, "distribution", name,
                            "replays only uniform, integers, normal and truncated_normal");
}

}  // namespace variate
