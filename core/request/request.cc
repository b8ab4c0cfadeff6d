#include "core/request/request.h"

#include <bit>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/base/element.h"
#include "core/base/error.h"
#include "variate/limits.h"

namespace variate {
namespace {

struct SeedValidator {
  absl::Status operator()(Integer value) const {
    if (value >= std::numeric_limits<int64_t>::min() && value <= std::numeric_limits<uint64_t>::max()) return {};
    // The value stays out of the message, which may be logged.
    return absl::InvalidArgumentError(absl::StrFormat("%s: an integer must be from -2^63 to 2^64 - 1", field));
  }
  absl::Status operator()(const std::string& text) const {
    if (text.size() <= kMaxSeedTextBytes) return {};
    return InvalidArgumentError(field, absl::StrFormat("a text of %d bytes", text.size()),
                                absl::StrFormat("the limit is %d", kMaxSeedTextBytes));
  }
  absl::Status operator()(const SeedPair& pair) const {
    VARIATE_RETURN_IF_ERROR((*this)(pair.first));
    return (*this)(pair.second);
  }

  std::string_view field;
};

absl::Status BindSeed(Spec& spec) {
  if (!spec.seed) spec.seed = RandomSeed(spec.algorithm);
  VARIATE_RETURN_IF_ERROR(std::visit(SeedValidator{"seed"}, *spec.seed));
  if (spec.path.size() > kMaxPathSteps) {
    return InvalidArgumentError("path", absl::StrFormat("%d steps", spec.path.size()),
                                absl::StrFormat("the limit is %d", kMaxPathSteps));
  }
  for (const PathStep& step : spec.path) VARIATE_RETURN_IF_ERROR(ValidateStep("path", step));
  return {};
}

absl::Status BindDType(Request& request) {
  const DistributionInfo& info = *request.info;
  const DType dtype = request.spec.dtype.value_or(info.default_dtype());
  const auto is_supported = [&](DType candidate) {
    if (info.support == Support::kFloats) return IsFloat(candidate) && candidate <= DType::kFloat64;
    return IsSignedInteger(candidate) || IsUnsignedInteger(candidate) ||
           (candidate == DType::kBool && (info.support == Support::kBooleans || info.supports_bool));
  };
  if (!is_supported(dtype)) {
    std::vector<DType> supported;
    std::ranges::copy_if(AllDTypes(), std::back_inserter(supported), is_supported);
    return InvalidArgumentError("dtype", NameOf(dtype),
                                absl::StrFormat("%s supports %s", info.name, JoinNames(supported, NameOf)));
  }
  request.spec.dtype = dtype;
  request.settings.format = GetFormat(dtype);
  return {};
}

absl::StatusOr<Range> BindSlice(const Slice& slice, size_t axis, int64_t extent) {
  const auto reject = [&](std::string_view part, int64_t value, const std::string& condition) {
    return InvalidArgumentError(absl::StrFormat("window[%d].%s", axis, part), ToString(Integer(value)), condition);
  };
  if (slice.step < 1) return reject("step", slice.step, "must be at least 1");
  if (slice.start < 0 || slice.start > extent) {
    return reject("start", slice.start, absl::StrFormat("must be from 0 to the axis's size, %d", extent));
  }
  const int64_t max_size = slice.start == extent ? 0 : (extent - slice.start - 1) / slice.step + 1;
  const int64_t size = slice.size.value_or(max_size);
  if (size < 0 || size > max_size) {
    return reject("size", size,
                  absl::StrFormat("must be from 0 to %d, given start = %d, step = %d and an axis of size %d", max_size,
                                  slice.start, slice.step, extent));
  }
  return Range{slice.start, size, size > 1 ? slice.step : 1};
}

absl::Status BindWindow(Request& request) {
  const Spec& spec = request.spec;
  if (spec.shape.size() > kMaxRank) {
    return InvalidArgumentError("shape", absl::StrFormat("%d axes", spec.shape.size()),
                                absl::StrFormat("the limit is %d", kMaxRank));
  }
  if (!CountElements(spec.shape)) {
    const bool negative = std::ranges::min(spec.shape) < 0;
    return InvalidArgumentError("shape", ToString(spec.shape),
                                negative ? "sizes must not be negative" : "the limit is 2^60 elements");
  }
  if (request.info->by_rows && spec.shape.empty()) {
    if (request.info->support == Support::kFloats) {
      return InvalidArgumentError("shape", "[]",
                                  absl::StrFormat("%s requires a last axis for each row", request.info->name));
    }
    request.window = {{0, 1}};
    request.shape = {1};
  }
  if (spec.window.size() > spec.shape.size()) {
    return InvalidArgumentError("window", absl::StrFormat("%d slices", spec.window.size()),
                                absl::StrFormat("shape %s has only %d axes", ToString(spec.shape), spec.shape.size()));
  }
  request.size = 1;
  for (size_t axis = 0; axis < spec.shape.size(); ++axis) {
    Range range = {0, spec.shape[axis], 1};
    if (axis < spec.window.size()) {
      const absl::StatusOr<Range> bound = BindSlice(spec.window[axis], axis, spec.shape[axis]);
      if (!bound.ok()) return bound.status();
      range = *bound;
    }
    request.window.push_back(range);
    request.shape.push_back(range.size);
    request.size *= range.size;
  }
  return {};
}

}  // namespace

absl::Status ValidateStep(std::string_view field, const PathStep& step) {
  return std::visit(SeedValidator{field}, step);
}

void Binding::InitializeOperand(const Shape& sizes, Operand& operand) const {
  operand.is_real = is_real;
  if (array == nullptr) {
    operand.scalar = scalar;
    return;
  }
  operand.source = Operand::Source::kArray;
  operand.dtype = array->dtype;
  operand.memory_space = array->memory_space;
  operand.data = array->bytes.data();
  operand.view.origin = origin;
  for (size_t axis = 0; axis < sizes.size(); ++axis) operand.view.Append(sizes[axis], strides[axis]);
}

Operand Binding::MakeOperand(const Shape& sizes) const {
  Operand operand;
  InitializeOperand(sizes, operand);
  return operand;
}

bool Binding::varies() const {
  return std::ranges::any_of(strides, [](int64_t stride) { return stride != 0; });
}

absl::Status Request::Bind(Spec&& source) {
  spec = std::move(source);
  const absl::StatusOr<const DistributionInfo*> found = FindDistribution(spec.distribution);
  if (!found.ok()) return found.status();
  info = *found;
  if (spec.distribution != info->name) spec.distribution = info->name;
  VARIATE_RETURN_IF_ERROR(BindDType(*this));
  VARIATE_RETURN_IF_ERROR(BindWindow(*this));
  VARIATE_RETURN_IF_ERROR(BindSeed(spec));
  return BindParameters(*this);
}

Shape Request::GetBroadcastSizes() const { return {shape.begin(), shape.end() - (info->by_rows ? 1 : 0)}; }

Shape Request::GetDistinctSizes(uint32_t parameter_mask) const {
  Shape sizes = GetBroadcastSizes();
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    bool varies = false;
    for (size_t p = 0; p < parameters.size(); ++p) {
      varies |= (parameter_mask >> p & 1) != 0 && parameters[p].array != nullptr && parameters[p].strides[axis] != 0;
    }
    if (!varies) sizes[axis] = 1;
  }
  return sizes;
}

View Request::GetIndices() const {
  Shape strides = GetStrides({spec.shape.data(), window.size() - (info->by_rows ? 1 : 0)});
  if (spec.keys != nullptr && !strides.empty()) strides[0] = 0;
  return GetAddresses(strides);
}

View Request::GetAddresses(const Shape& strides) const {
  View view;
  if (size == 0) return view;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    view.origin += window[axis].start * strides[axis];
    view.Append(window[axis].size, window[axis].step * strides[axis]);
  }
  return view;
}

std::string Request::DescribeValue(int parameter, int64_t address) const {
  const Binding& binding = parameters[parameter];
  std::string field(info->parameters[parameter].name);
  const uint64_t bits = binding.MakeOperand({}).ReadAtAddress(address);
  if (binding.array != nullptr && !binding.array->shape.empty()) {
    field += ToString(GetCoordinates(address, binding.array->shape));
  }
  if (binding.is_real) return field + " = " + ToString(std::bit_cast<double>(bits));
  const Extension extension = settings.extension[parameter];
  const Integer value = extension == Extension::kSigned
                            ? Integer(static_cast<int64_t>(bits))
                            : absl::MakeInt128(extension == Extension::kPlusTwoTo64 ? 1 : 0, bits);
  return field + " = " + ToString(value);
}

std::string Request::DescribeShape(int parameter) const {
  return absl::StrFormat("%s of shape %s", info->parameters[parameter].name,
                         ToString(parameters[parameter].array->shape));
}

}  // namespace variate
