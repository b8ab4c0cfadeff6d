#include "variate/plan.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "core/algorithms/algorithm.h"
#include "core/api/plan_state.h"
#include "core/base/error.h"
#include "core/base/float_mode.h"
#include "variate/limits.h"

namespace variate {
namespace {

constexpr char kDeviceArrayMessage[] = "an array is in device memory, so the output must be on that GPU too";

absl::StatusOr<const Algorithm*> FindAlgorithm(std::string_view name) {
  for (const Algorithm& algorithm : ListAlgorithms()) {
    if (name.empty() || MatchesName(name, algorithm.name)) return &algorithm;
  }
  return InvalidArgumentError("algorithm", Quote(name),
                              "must be one of " + JoinNames(ListAlgorithms(), &Algorithm::name));
}

double EstimateKeyWork(const Keys& keys) {
  constexpr double kPerKey = 100;
  constexpr double kPerByte = 8;
  if (const Array* array = std::get_if<Array>(&keys)) {
    return kPerKey *
           (static_cast<double>(array->bytes.size()) + static_cast<double>(array->shape.empty() ? 0 : array->shape[0]));
  }
  const auto& list = std::get<std::vector<Key>>(keys);
  double work = kPerKey * static_cast<double>(list.size());
  // A long list is long work whatever its texts, and reading them all would delay the caller.
  for (const Key& key : list | std::views::take(4096)) {
    for (const PathStep& step : key) {
      const auto* text = std::get_if<std::string>(&step);
      work += kPerByte * static_cast<double>(text != nullptr ? text->size() + 5 : 10);
    }
  }
  return work;
}

}  // namespace

void Plan::State::PrepareExecutor(InstructionSet instruction_set) {
  if (graph->size == 0 || graph->needs_validation) return;
  cpu_executor = CreateCpuExecutorFor(instruction_set)(*graph);
  cost = cpu_executor->cost();
}

absl::StatusOr<Plan> Plan::Create(Spec spec, const StopCheck& stop) {
  const DefaultFloatMode float_mode;
  return RunCancellable(stop, [&](Progress& progress) -> absl::StatusOr<Plan> {
    const absl::StatusOr<const Algorithm*> algorithm = FindAlgorithm(spec.algorithm);
    if (!algorithm.ok()) return algorithm.status();
    const absl::StatusOr<InstructionSet> instruction_set = GetActiveInstructionSet();
    if (!instruction_set.ok()) return instruction_set.status();
    if (spec.algorithm != (*algorithm)->name) spec.algorithm = (*algorithm)->name;

    auto state = std::make_shared_for_overwrite<State>();
    VARIATE_RETURN_IF_ERROR(state->request.Bind(std::move(spec)));
    VARIATE_RETURN_IF_ERROR(Lower(**algorithm, {state->request, *instruction_set, progress, *state->graph}));
    state->PrepareExecutor(*instruction_set);
    return Plan(std::move(state));
  });
}

const Spec& Plan::spec() const { return state_->request.spec; }
const DistributionInfo& Plan::distribution() const { return *state_->request.info; }
DType Plan::dtype() const { return state_->request.dtype(); }
const Shape& Plan::shape() const { return spec().shape.empty() ? spec().shape : state_->request.shape; }
int64_t Plan::size() const { return state_->request.size; }

int64_t Plan::bytes() const {
  return static_cast<int64_t>(
      std::min<uint64_t>(static_cast<uint64_t>(size()) * SizeOf(dtype()), std::numeric_limits<int64_t>::max()));
}

double Plan::nanoseconds_per_element() const { return state_->cost.nanoseconds_per_element; }
double Plan::longest_step_nanoseconds() const { return state_->cost.longest_step_nanoseconds; }
int64_t Plan::working_bytes() const { return state_->cost.working_bytes; }

int64_t Plan::GetSliceElementCount(double nanoseconds) const {
  constexpr int64_t kGroupElements = 64;
  constexpr int64_t kMaxUnsplitRow = 1 << 16;
  const auto count = static_cast<int64_t>(std::clamp<double>(nanoseconds / nanoseconds_per_element(), 1, kMaxElements));
  const int64_t row = state_->cost.row_elements;
  const int64_t unit = row > 1 && row <= std::max(count, kMaxUnsplitRow) ? row
                       : count < kGroupElements                          ? 1
                                                                         : kGroupElements;
  return std::max<int64_t>(count / unit, 1) * unit;
}

void Plan::Fill(int64_t offset, int64_t count, void* out) const {
  const absl::Status status = Fill(offset, count, out, nullptr);
  if (absl::IsResourceExhausted(status)) throw std::bad_alloc();
  if (!status.ok()) throw std::invalid_argument(std::string(status.message()));
}

absl::Status Plan::Fill(int64_t offset, int64_t count, void* out, const StopCheck& stop) const {
  VARIATE_RETURN_IF_ERROR(ValidateRange(*this, offset, count));
  if (count == 0) return {};
  if (state_->cpu_executor == nullptr) return absl::InvalidArgumentError(kDeviceArrayMessage);
  const DefaultFloatMode float_mode;
  return RunCancellable(stop, [&](Progress& progress) {
    state_->cpu_executor->Fill(offset, count, static_cast<std::byte*>(out), progress);
    return absl::OkStatus();
  });
}

absl::Status ForEachArray(const Plan& plan, absl::FunctionRef<absl::Status(std::string_view, const Array&)> visit) {
  for (const Parameter& parameter : plan.spec().parameters) {
    if (const Array* array = std::get_if<Array>(&parameter.value))
      VARIATE_RETURN_IF_ERROR(visit(parameter.name, *array));
  }
  if (const Array* keys = plan.state().request.key_array()) VARIATE_RETURN_IF_ERROR(visit("keys", *keys));
  for (const Stage& stage : plan.state().graph->stages) {
    if (const auto* transform = std::get_if<TransformStage>(&stage)) return visit("input", transform->input);
  }
  return {};
}

absl::Status ValidateRange(const Plan& plan, int64_t offset, int64_t count) {
  if (offset >= 0 && count >= 0 && count <= plan.size() - offset) return {};
  return absl::OutOfRangeError(
      absl::StrFormat("offset = %d, count = %d: must lie within the window's %d elements", offset, count, plan.size()));
}

int64_t EstimateValidationWork(const Spec& spec) {
  double combinations = 1;
  double max_values = 1;
  double factoring_work = 0;
  for (const Parameter& parameter : spec.parameters) {
    const Array* array = std::get_if<Array>(&parameter.value);
    if (array == nullptr) continue;
    const double values = std::max(static_cast<double>(array->bytes.size()) / SizeOf(array->dtype), 1.0);
    combinations *= values;
    max_values = std::max(max_values, values);
    if (MatchesName(parameter.name, "cov") && !array->shape.empty())
      factoring_work = values * (30 + std::abs(static_cast<double>(array->shape.back())) / 4);
  }
  // No more combinations are read than the tensor has elements, each with a row of one parameter.
  const auto elements = static_cast<double>(CountElements(spec.shape).value_or(0));
  const double key_work = spec.keys != nullptr ? EstimateKeyWork(*spec.keys) : 0;
  return static_cast<int64_t>(
      std::min(std::min(combinations, std::max(elements, 1.0) * max_values) + key_work + factoring_work, 0x1p62));
}

}  // namespace variate
