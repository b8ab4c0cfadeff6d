#include "core/api/gpu_fill.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "core/api/plan_state.h"
#include "core/base/error.h"
#include "variate/limits.h"

namespace variate::cuda {
namespace {

bool Overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  return std::less()(a.data(), b.data() + b.size()) && std::less()(b.data(), a.data() + a.size());
}

// Repeats the validation on copies of the arrays, which names the invalid value.
absl::Status ExplainInvalidParameters(Stream& stream, Spec spec) {
  for (Parameter& parameter : spec.parameters) {
    Array* array = std::get_if<Array>(&parameter.value);
    if (array == nullptr || array->memory_space != MemorySpace::kDevice) continue;
    std::vector<std::byte> bytes(array->bytes.size());
    absl::Status status = stream.CopyToHost(bytes.data(), array->bytes.data(), std::ssize(bytes));
    status.Update(stream.Wait());
    if (!status.ok()) return status;
    *array = Array::Of(array->dtype, std::move(bytes), array->shape);
  }
  VARIATE_RETURN_IF_ERROR(Plan::Create(std::move(spec)).status());
  return absl::InvalidArgumentError("a parameter in device memory was invalid during the fill, and has changed since");
}

}  // namespace

absl::StatusOr<Destination> MakeDestination(const Plan& plan, void* out, std::span<const int64_t> strides) {
  const Shape& shape = plan.shape();
  const Shape row_major = GetStrides(shape);
  if (strides.empty()) strides = row_major;
  const auto reject = [&](std::string_view condition) {
    return InvalidArgumentError("strides", ToString(strides), condition);
  };
  if (strides.size() != shape.size()) return reject("must have one entry for each axis of shape " + ToString(shape));
  Destination destination = {{0, plan.size(), static_cast<std::byte*>(out)}, {}};
  if (plan.size() == 0) return destination;

  absl::InlinedVector<View::Axis, 4> axes;
  int64_t min_address = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (strides[axis] < -kMaxElements / 64 / shape[axis] || strides[axis] > kMaxElements / 64 / shape[axis])
      return reject("must not span more than 2^54 elements");
    destination.range.out_view.Append(shape[axis], strides[axis]);
    axes.push_back({shape[axis], std::abs(strides[axis])});
    min_address += std::min<int64_t>(strides[axis], 0) * (shape[axis] - 1);
  }
  std::ranges::sort(axes, {}, &View::Axis::stride);
  int64_t span = 1;
  for (const View::Axis& axis : axes) {
    if (axis.stride < span) return reject("must not make the elements of out overlap or interleave");
    span += axis.stride * (axis.size - 1);
  }
  const int element_bytes = SizeOf(plan.dtype());
  destination.extent = {destination.range.out + min_address * element_bytes, static_cast<size_t>(span * element_bytes)};
  VARIATE_RETURN_IF_ERROR(ForEachArray(plan, [&](std::string_view name, const Array& array) {
    const bool is_in_place = name == "input" && array.bytes.data() == out && SizeOf(array.dtype) == element_bytes &&
                             destination.range.out_view.IsContiguous(0, plan.size());
    if (is_in_place || !Overlap(array.bytes, destination.extent)) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrFormat("out: must not overlap the memory of %s", name));
  }));
  return destination;
}

int64_t GetWorkspaceBytes(const KernelTable& kernels, const Plan& plan) {
  uint32_t flag = 0;
  ElementRange range = {0, plan.size(), nullptr, {}, plan.state().graph->needs_validation ? &flag : nullptr};
  // No axes merge, which is the worst case.
  for (const int64_t size : plan.shape()) {
    if (size > 1) range.out_view.axes.push_back({size, 1});
  }
  return GetPreferredWorkspaceBytes(kernels, *plan.state().graph, range);
}

absl::Status FillAllocating(Stream& stream, const Plan& plan, const ElementRange& range) {
  const KernelGraph& graph = *plan.state().graph;
  const int64_t bytes = GetPreferredWorkspaceBytes(stream.kernels(), graph, range);
  if (bytes == 0) return FillOnStream(stream, graph, range, {});
  const absl::StatusOr<Buffer> workspace = stream.Allocate(bytes);
  if (!workspace.ok()) return workspace.status();
  return FillOnStream(stream, graph, range, {workspace->get(), static_cast<size_t>(bytes)});
}

absl::Status FillAndWait(Stream& stream, const Plan& plan, ElementRange range) {
  uint32_t is_invalid = 0;
  const auto fill = [&]() -> absl::Status {
    if (!plan.state().graph->needs_validation) return FillAllocating(stream, plan, range);
    const absl::StatusOr<Buffer> flag = stream.Allocate(sizeof is_invalid);
    if (!flag.ok()) return flag.status();
    range.invalid_flag = reinterpret_cast<uint32_t*>(flag->get());
    VARIATE_RETURN_IF_ERROR(
        stream.CopyToDevice(flag->get(), reinterpret_cast<std::byte*>(&is_invalid), sizeof is_invalid));
    VARIATE_RETURN_IF_ERROR(FillAllocating(stream, plan, range));
    return stream.CopyToHost(reinterpret_cast<std::byte*>(&is_invalid), flag->get(), sizeof is_invalid);
  };
  absl::Status status = fill();
  status.Update(stream.Wait());
  return status.ok() && is_invalid != 0 ? ExplainInvalidParameters(stream, plan.spec()) : status;
}

}  // namespace variate::cuda
