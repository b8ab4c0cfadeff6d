#include "core/algorithms/algorithm.h"

#include "core/base/error.h"

namespace variate {

VARIATE_DECLARE_DISPATCHED(GetElementValidator, const ElementValidator&(int sampler))

namespace {

template <Generator kGenerator>
absl::Status LowerV1Over(const LoweringContext& context) {
  return LowerV1(context, kGenerator);
}

}  // namespace

absl::Status LoweringContext::ValidateElements(int sampler) const {
  return variate::ValidateElements(request, GetElementValidatorFor(instruction_set)(sampler), progress);
}

DrawStage& LoweringContext::AddDrawStage(int sampler, const StreamKey& key) const {
  auto& stage = std::get<DrawStage>(graph.stages.emplace_back());
  stage.sampler = sampler;
  stage.words.key = key;
  stage.words.index = request.GetIndices();
  if (graph.key_table != nullptr) stage.words.row_keys = {graph.key_table.get(), request.size / request.shape[0]};
  stage.settings = request.settings;
  for (const Binding& binding : request.parameters)
    binding.InitializeOperand(request.shape, stage.parameters.emplace_back());
  return stage;
}

std::span<const Algorithm> ListAlgorithms() {
  static constexpr Algorithm kAlgorithms[] = {{"v1", LowerV1Over<Generator::kPhilox>, true},
                                              {"tensorflow", LowerTensorFlow},
                                              {"xla", LowerXla},
                                              {"aes", LowerV1Over<Generator::kAes>, true},
                                              {"sobol", LowerV1Over<Generator::kSobol>, true},
                                              {"antithetic", LowerV1Over<Generator::kAntithetic>, true}};
  return kAlgorithms;
}

absl::Status Lower(const Algorithm& algorithm, const LoweringContext& context) {
  const Request& request = context.request;
  KernelGraph& graph = context.graph;
  if (request.spec.keys != nullptr && !algorithm.supports_keys) {
    return InvalidArgumentError("algorithm", Quote(algorithm.name), "does not support keys");
  }
  graph.settings = request.settings;
  graph.size = request.size;
  graph.needs_validation = request.has_device_arrays();
  if (request.info->by_rows) {
    // row_ids is every row sampler's last parameter.
    const Shape leading_sizes = request.GetBroadcastSizes();
    graph.rows = {*CountElements(leading_sizes), request.window.back(),
                  request.settings.given[request.parameters.size() - 1]
                      ? request.parameters.back().MakeOperand(leading_sizes)
                      : Operand::FromAddresses(request.GetIndices())};
  }
  VARIATE_RETURN_IF_ERROR(algorithm.lower(context));
  if (graph.size == 0) graph.stages.clear();
  return {};
}

}  // namespace variate
