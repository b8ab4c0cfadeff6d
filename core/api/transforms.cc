#include "variate/transforms.h"

#include "absl/strings/str_format.h"
#include "core/algorithms/algorithm.h"
#include "core/api/plan_state.h"
#include "core/base/error.h"
#include "core/base/float_mode.h"
#include "core/distributions/transforms.h"

namespace variate {
namespace {

absl::Status ValidateInput(const Array& input, const Request& request) {
  const int64_t element_bytes = SizeOf(input.dtype);
  if (std::ssize(input.bytes) % element_bytes != 0 || std::ssize(input.bytes) / element_bytes != request.size) {
    return InvalidArgumentError("input", absl::StrFormat("%d bytes of %s", input.bytes.size(), NameOf(input.dtype)),
                                "must have the elements of the window, whose shape is " + ToString(request.shape));
  }
  if (input.memory_space == MemorySpace::kDevice &&
      reinterpret_cast<uintptr_t>(input.bytes.data()) % element_bytes != 0) {
    return absl::InvalidArgumentError("input: an array in device memory must be aligned to its element size");
  }
  return {};
}

absl::StatusOr<Plan> PlanTransform(Spec spec, DType dtype, std::string_view stream_name, TransformStage stage) {
  if (!spec.algorithm.empty() && !MatchesName(spec.algorithm, "v1")) {
    return InvalidArgumentError("algorithm", Quote(spec.algorithm), "must be v1 for dropout and stochastic rounding");
  }
  const absl::StatusOr<InstructionSet> instruction_set = GetActiveInstructionSet();
  if (!instruction_set.ok()) return instruction_set.status();
  spec.distribution = scalar::Bernoulli::kInfo.name;
  spec.parameters = {{"p", 1 - stage.parameter}};
  spec.dtype = DType::kBool;
  spec.algorithm = "v1";
  const StopCheck never_stop;
  return RunCancellable(never_stop, [&](Progress& progress) -> absl::StatusOr<Plan> {
    auto state = std::make_shared_for_overwrite<Plan::State>();
    Request& request = state->request;
    VARIATE_RETURN_IF_ERROR(request.Bind(std::move(spec)));
    VARIATE_RETURN_IF_ERROR(ValidateInput(stage.input, request));
    VARIATE_RETURN_IF_ERROR(
        LowerV1Transform({request, *instruction_set, progress, *state->graph}, stream_name, std::move(stage)));
    state->graph->settings.format = request.settings.format = GetFormat(dtype);
    state->PrepareExecutor(*instruction_set);
    return Plan(std::move(state));
  });
}

}  // namespace

absl::StatusOr<Plan> PlanDropout(Spec spec, Array input, double p) {
  using scalar::Dropout, scalar::TransformList;
  const DefaultFloatMode float_mode;
  if (!(p >= 0 && p <= 1)) return InvalidArgumentError("p", ToString(p), "must be from 0 to 1");
  const DType dtype = input.dtype;
  if (!IsFloat(dtype)) return InvalidArgumentError("input dtype", NameOf(dtype), "must be a floating-point dtype");
  const int transform = VisitElementType(dtype, []<class Element>(Element) {
    if constexpr (!kIsIntegerElement<Element>) return TransformList::kIndexOf<Dropout<Element>>;
    return 0;
  });
  return PlanTransform(std::move(spec), dtype, scalar::Bernoulli::kInfo.name, {transform, p, std::move(input)});
}

absl::StatusOr<Plan> PlanStochasticRounding(Spec spec, Array input) {
  using scalar::StochasticRounding, scalar::TransformList;
  const DefaultFloatMode float_mode;
  if (input.dtype != DType::kFloat32)
    return InvalidArgumentError("input dtype", NameOf(input.dtype), "must be float32");
  const DType dtype = spec.dtype.value_or(DType::kBFloat16);
  if (dtype != DType::kBFloat16 && dtype != DType::kFloat16)
    return InvalidArgumentError("dtype", NameOf(dtype), "must be bfloat16 or float16");
  const int transform = dtype == DType::kFloat16 ? TransformList::kIndexOf<StochasticRounding<Float16>>
                                                 : TransformList::kIndexOf<StochasticRounding<BFloat16>>;
  return PlanTransform(std::move(spec), dtype, "stochastic_round", {transform, 0, std::move(input)});
}

}  // namespace variate
