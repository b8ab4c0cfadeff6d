#include "tests/cuda/fill_checker.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/api/gpu_fill.h"
#include "core/api/self_test.h"
#include "core/base/error.h"
#include "core/distributions/parts/example.h"
#include "tests/core/transform_inputs.h"
#include "variate/transforms.h"

namespace variate::cuda {
namespace {

constexpr std::byte kUnwritten{0xA5};
constexpr int64_t kMarginElements = 8;

View MakeOutputView(const Shape& shape, FillChecker::OutputLayout layout, Shape& strides, int64_t& extent) {
  using enum FillChecker::OutputLayout;
  strides.resize(shape.size());
  extent = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = layout == kTransposed ? i : shape.size() - 1 - i;
    strides[axis] = layout == kReversed ? -extent : extent;
    extent = extent * shape[axis] + (layout == kPaddedRows ? 5 : 0);
  }
  // Padded rows are aligned only to an element.
  View view = {kMarginElements + (layout == kReversed ? extent - 1 : layout == kPaddedRows ? 3 : 0)};
  for (size_t axis = 0; axis < shape.size(); ++axis) view.axes.push_back({shape[axis], strides[axis]});
  return view;
}

// The parameter as a float64 array, with `value` as its last element.
Array ReplaceLastElement(const ParameterValue& parameter, double value) {
  const Array* array = std::get_if<Array>(&parameter);
  if (array == nullptr) return Array::Of(DType::kFloat64, std::vector{value}, Shape{});
  std::vector<double> values(array->bytes.size() / SizeOf(array->dtype));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = ElementAsDouble(array->dtype, array->bytes.data(), i);
  values.back() = value;
  return Array::Of(DType::kFloat64, std::move(values), array->shape);
}

}  // namespace

Buffer FillChecker::Upload(std::span<const std::byte> bytes) {
  Buffer buffer = gpu_.Allocate(Gpu::Memory::kDevice, std::max<int64_t>(std::ssize(bytes), 1)).value();
  if (!bytes.empty()) ThrowIfError(stream_->CopyToDevice(buffer.get(), bytes.data(), std::ssize(bytes)));
  ThrowIfError(stream_->Wait());
  return buffer;
}

void FillChecker::Download(const Buffer& buffer, std::span<std::byte> bytes) {
  ThrowIfError(stream_->CopyToHost(bytes.data(), buffer.get(), std::ssize(bytes)));
  ThrowIfError(stream_->Wait());
}

Array FillChecker::PlaceArray(Array array, MemorySpace memory_space) {
  if (memory_space == MemorySpace::kHost) return array;
  const std::shared_ptr<const std::byte> copy = Upload(array.bytes);
  return {array.dtype, array.shape, {copy.get(), array.bytes.size()}, copy, MemorySpace::kDevice};
}

Spec FillChecker::PlaceArrays(Spec spec, MemorySpace memory_space) {
  for (Parameter& parameter : spec.parameters) {
    Array* array = std::get_if<Array>(&parameter.value);
    if (array == nullptr) continue;
    // The two that must be in host memory.
    if (parameter.name == "row_ids" ? IsFloat(array->dtype)
                                    : parameter.name == "n" && spec.distribution == "permutation")
      continue;
    *array = PlaceArray(*array, memory_space);
  }
  if (const Array* keys = std::get_if<Array>(spec.keys.get()))
    spec.keys = std::make_shared<const Keys>(PlaceArray(*keys, memory_space));
  return spec;
}

absl::StatusOr<FillChecker::Result> FillChecker::Run(const Spec& spec, const Options& options) {
  return RunPlan(Plan::Create(PlaceArrays(spec, options.arrays)), options.layout);
}

absl::StatusOr<FillChecker::Result> FillChecker::RunPlan(const absl::StatusOr<Plan>& plan, OutputLayout layout) {
  if (!plan.ok()) return plan.status();
  const int element_bytes = SizeOf(plan->dtype());
  Shape strides;
  int64_t extent = 0;
  const View view = MakeOutputView(plan->shape(), layout, strides, extent);
  std::vector<std::byte> memory((extent + 2 * kMarginElements) * element_bytes, kUnwritten);
  std::vector<std::byte> workspace_bytes(GetWorkspaceBytes(gpu_.kernels(), *plan), kUnwritten);
  uint32_t is_invalid = 0;
  const auto flag_bytes = std::as_writable_bytes(std::span(&is_invalid, 1));

  const Buffer out = Upload(memory);
  const Buffer workspace = Upload(workspace_bytes);
  const Buffer flag = Upload(flag_bytes);
  VARIATE_RETURN_IF_ERROR(fill_(*plan, {.out = out.get() + view.origin * element_bytes,
                                        .strides = strides,
                                        .workspace = {workspace.get(), workspace_bytes.size()},
                                        .invalid_flag = reinterpret_cast<uint32_t*>(flag.get())}));
  Download(out, memory);
  Download(flag, flag_bytes);

  Result result = {std::vector<std::byte>(plan->bytes()), is_invalid != 0};
  for (int64_t i = 0; i < plan->size(); ++i) {
    std::byte* element = &memory[view.GetAddress(i) * element_bytes];
    std::memcpy(&result.bytes[i * element_bytes], element, element_bytes);
    std::fill_n(element, element_bytes, kUnwritten);
  }
  if (std::ranges::count(memory, kUnwritten) != std::ssize(memory))
    return absl::DataLossError(plan->spec().distribution + " wrote outside its elements");
  return result;
}

absl::Status FillChecker::CompareWithCpu(const Spec& spec, const Options& options) {
  absl::StatusOr<Result> result = Run(spec, options);
  if (!result.ok()) return result.status();
  if (result->is_invalid) return absl::DataLossError(spec.distribution + " flagged valid parameters");
  const Plan plan = Plan::Create(spec).value();
  return cuda::CompareWithCpu({plan, 0, plan.size(), result->bytes.data()});
}

absl::Status FillChecker::CompareTransformsWithCpu() {
  const auto keys = std::make_shared<const Keys>(Array::Of(DType::kInt64, std::vector<int64_t>{5, -6, 7}));
  const Spec specs[] = {{.shape = {20'011}},
                        {.shape = {3, 4096}, .keys = keys},
                        {.shape = {90, 1000}, .window = {{2}, {3, 501}}},
                        {.shape = {3, 500, 9}, .window = {{}, {1, {}, 2}}, .keys = keys}};
  int case_count = 0;
  for (Spec spec : specs) {
    spec.distribution = "normal";
    spec.seed = Integer(case_count);
    const int64_t count = Plan::Create(spec)->size();
    for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
      for (int variant = 0; variant < (SizeOf(dtype) == 2 ? 4 : 2); ++variant, ++case_count) {
        const bool rounds = variant >= 2;
        const Array input = MakeTransformInput(rounds ? DType::kFloat32 : dtype, count, case_count);
        spec.dtype = dtype;
        const auto create_plan = [&](MemorySpace space) {
          return rounds ? PlanStochasticRounding(PlaceArrays(spec, space), PlaceArray(input, space))
                        : PlanDropout(PlaceArrays(spec, space), PlaceArray(input, space), 0.3);
        };
        const auto layout = static_cast<OutputLayout>(variant % 2 == 0 ? 0 : case_count / 2 % kOutputLayoutCount);
        absl::StatusOr<Result> result =
            RunPlan(create_plan(case_count % 5 == 0 ? MemorySpace::kHost : MemorySpace::kDevice), layout);
        if (!result.ok()) return result.status();
        VARIATE_RETURN_IF_ERROR(
            cuda::CompareWithCpu({*create_plan(MemorySpace::kHost), 0, count, result->bytes.data()}));
      }
    }
  }
  return {};
}

absl::Status FillChecker::CompareValidationWithCpu() {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const DistributionInfo& info : Distributions()) {
    Spec example = MakeExampleSpec(info, 2, 5);
    example.seed = Integer(1);
    for (const ParameterInfo& parameter : info.parameters) {
      for (const double value :
           {std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, -2.0, 0.0, 0.5, 3.0, 1e300}) {
        Spec spec = example;
        auto given = std::ranges::find(spec.parameters, parameter.name, &Parameter::name);
        if (given == spec.parameters.end()) given = &spec.parameters.emplace_back(std::string(parameter.name), 0.0);
        given->value = ReplaceLastElement(given->value, value);
        const absl::Status on_cpu = Plan::Create(spec).status();
        const absl::StatusOr<Result> result = Run(spec, {MemorySpace::kDevice});
        if (absl::IsDataLoss(result.status())) return result.status();
        if (on_cpu.ok() != (result.ok() && !result->is_invalid)) {
          return absl::DataLossError(absl::StrFormat(
              "%s with %s = %g: the CPU gives %s, and the GPU %s", info.name, parameter.name, value, on_cpu.ToString(),
              result.ok() && result->is_invalid ? "the flag" : result.status().ToString()));
        }
        if (on_cpu.ok()) VARIATE_RETURN_IF_ERROR(CompareWithCpu(spec, {MemorySpace::kDevice}));
      }
    }
  }
  return {};
}

}  // namespace variate::cuda
