// Matches a request's parameters to the distribution's, and broadcasts their arrays against the window.

#include <bit>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/base/error.h"
#include "core/request/request.h"
#include "variate/limits.h"

namespace variate {
namespace {

constexpr Integer kTwoTo64 = absl::MakeInt128(1, 0);

absl::Status InvalidArrayError(const ParameterInfo& info, const Array& array, const std::string& condition) {
  return absl::InvalidArgumentError(absl::StrFormat("%s of shape %s: %s", info.name, ToString(array.shape), condition));
}

absl::StatusOr<Integer> ToInteger(const ParameterInfo& info, double value) {
  if (value == std::floor(value) && value >= -0x1p63 && value <= 0x1p64) return Integer(value);
  return InvalidArgumentError(info.name, ToString(value), "must be an integer from -2^63 to 2^64");
}

absl::Status BindScalar(Request& request, int p, const ParameterValue& value) {
  const ParameterInfo& info = request.info->parameters[p];
  Binding& binding = request.parameters[p];
  const double* real = std::get_if<double>(&value);
  if (info.row_axes > 0) {
    return InvalidArgumentError(info.name, real != nullptr ? ToString(*real) : ToString(std::get<Integer>(value)),
                                "must be an array");
  }
  if (binding.is_real && real != nullptr) {
    binding.scalar = std::bit_cast<uint64_t>(*real);
    return {};
  }
  const absl::StatusOr<Integer> integer = real != nullptr ? ToInteger(info, *real) : std::get<Integer>(value);
  if (!integer.ok()) return integer.status();
  if (binding.is_real) {
    binding.scalar = std::bit_cast<uint64_t>(static_cast<double>(static_cast<__int128>(*integer)));
    return {};
  }
  if (info.kind == ParameterKind::kFlag && *integer != 0 && *integer != 1) {
    return InvalidArgumentError(info.name, ToString(*integer), "must be true or false");
  }
  if (*integer < std::numeric_limits<int64_t>::min() || *integer > kTwoTo64) {
    return InvalidArgumentError(info.name, ToString(*integer), "must be from -2^63 to 2^64");
  }
  binding.scalar = absl::Int128Low64(*integer);
  request.settings.extension[p] = *integer < 0           ? Extension::kSigned
                                  : *integer == kTwoTo64 ? Extension::kPlusTwoTo64
                                                         : Extension::kUnsigned;
  return {};
}

absl::Status Broadcast(const Request& request, const ParameterInfo& info, const Array& array, Binding& binding) {
  const int output_axes = static_cast<int>(request.shape.size()) - (request.info->by_rows ? 1 : 0);
  int axes = static_cast<int>(array.shape.size()) - info.row_axes;
  if (axes < 0) return InvalidArrayError(info, array, absl::StrFormat("must have at least %d axes", info.row_axes));
  // One value for each row may come as a column.
  if (request.info->by_rows && info.row_axes == 0 && axes == output_axes + 1 && array.shape.back() == 1) --axes;

  const auto make_error = [&] {
    return InvalidArrayError(
        info, array,
        absl::StrFormat("%s against %sshape %s%s",
                        info.row_axes > 0 ? "its leading axes do not broadcast" : "does not broadcast",
                        request.info->by_rows ? "all but the last axis of " : "", ToString(request.spec.shape),
                        request.spec.window.empty() ? "" : " or of the window, " + ToString(request.shape)));
  };
  if (axes > output_axes) return make_error();

  int64_t stride = 1;
  for (size_t array_axis = axes; array_axis < array.shape.size(); ++array_axis) stride *= array.shape[array_axis];
  binding.strides.assign(output_axes, 0);
  for (int array_axis = axes - 1, axis = output_axes - 1; array_axis >= 0; --array_axis, --axis) {
    const int64_t size = array.shape[array_axis];
    const Range& range = request.window[axis];
    if (size == 1) continue;
    const bool is_full_axis = size == request.spec.shape[axis];
    if (!is_full_axis && size != range.size) return make_error();
    // An empty axis counts as varying, so that nothing reads a first value that is not there.
    if (range.size != 1) binding.strides[axis] = std::max<int64_t>(stride, 1) * (is_full_axis ? range.step : 1);
    if (is_full_axis && range.size > 0) binding.origin += range.start * stride;
    stride *= size;
  }
  return {};
}

absl::Status BindArray(Request& request, int p, Array& array) {
  const ParameterInfo& info = request.info->parameters[p];
  Binding& binding = request.parameters[p];
  if (array.shape.size() > kMaxRank + 1) {
    return InvalidArgumentError(info.name, absl::StrFormat("%d axes", array.shape.size()),
                                absl::StrFormat("the limit is %d", kMaxRank));
  }
  if (info.kind == ParameterKind::kFlag) return InvalidArrayError(info, array, "must be true or false, not an array");
  if (array.dtype < DType::kBool || array.dtype > DType::kFloat64)
    return InvalidArrayError(info, array, "has no known dtype");
  VARIATE_RETURN_IF_ERROR(ValidateArrayBytes(info.name, array));
  if (array.memory_space == MemorySpace::kDevice && info.name == "row_ids" && IsFloat(array.dtype)) {
    return InvalidArrayError(info, array, "must have an integer dtype in device memory");
  }
  VARIATE_RETURN_IF_ERROR(Broadcast(request, info, array, binding));
  binding.array = &array;
  request.settings.extension[p] =
      IsSignedInteger(array.dtype) || IsFloat(array.dtype) ? Extension::kSigned : Extension::kUnsigned;
  return {};
}

}  // namespace

absl::Status ValidateArrayBytes(std::string_view name, const Array& array) {
  const std::optional<int64_t> count = CountElements(array.shape);
  if (!count || static_cast<uint64_t>(*count) * SizeOf(array.dtype) != array.bytes.size()) {
    return InvalidArrayError(
        {name}, array, absl::StrFormat("does not match its %d bytes of %s", array.bytes.size(), NameOf(array.dtype)));
  }
  if (array.memory_space == MemorySpace::kHost ||
      reinterpret_cast<uintptr_t>(array.bytes.data()) % SizeOf(array.dtype) == 0)
    return {};
  return InvalidArrayError({name}, array, "an array in device memory must be aligned to its element size");
}

absl::Status BindParameters(Request& request) {
  const DistributionInfo& distribution = *request.info;
  for (const ParameterInfo& info : distribution.parameters) {
    Binding& binding = request.parameters.emplace_back();
    binding.is_real = info.kind == ParameterKind::kReal;
    if (binding.is_real) binding.scalar = std::bit_cast<uint64_t>(info.default_value);
  }
  for (Parameter& parameter : request.spec.parameters) {
    const auto found = std::ranges::find_if(distribution.parameters,
                                            [&](const auto& info) { return MatchesName(parameter.name, info.name); });
    if (found == distribution.parameters.end()) {
      return InvalidArgumentError(
          "parameter", Quote(parameter.name),
          absl::StrFormat("%s takes %s", distribution.name,
                          JoinNames(distribution.parameters, [](const auto& info) { return info.name; })));
    }
    const int p = static_cast<int>(found - distribution.parameters.begin());
    if (request.settings.given[p]) return InvalidArgumentError("parameter", Quote(parameter.name), "is given twice");
    request.settings.given[p] = true;
    if (parameter.name != found->name) parameter.name = found->name;
    Array* array = std::get_if<Array>(&parameter.value);
    VARIATE_RETURN_IF_ERROR(array != nullptr ? BindArray(request, p, *array) : BindScalar(request, p, parameter.value));
  }
  for (size_t p = 0; p < distribution.parameters.size(); ++p) {
    const ParameterInfo& info = distribution.parameters[p];
    if (info.required && !request.settings.given[p]) {
      return absl::InvalidArgumentError(
          absl::StrFormat("%s is missing: %s requires %s", info.name, distribution.name, info.help));
    }
  }
  return {};
}

}  // namespace variate
