#include "core/request/validation.h"

#include <cmath>
#include <limits>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/error.h"
#include "variate/limits.h"

namespace variate {
namespace {

// An integer parameter may come as an array of floats with integer values.
absl::Status ValidateIntegerValues(const Request& request, int p, Progress& progress) {
  const Array& array = *request.parameters[p].array;
  for (int64_t i = 0; i < std::ssize(array.bytes) / SizeOf(array.dtype); ++i) {
    progress.Advance(3);
    if (const double value = ElementAsDouble(array.dtype, array.bytes.data(), i); !IsInt64(value)) {
      const std::string index = array.shape.empty() ? "" : ToString(GetCoordinates(i, array.shape));
      return InvalidArgumentError(std::string(request.info->parameters[p].name) + index, ToString(value),
                                  "must be an integer that fits int64");
    }
  }
  return {};
}

// The smallest and the largest of an operand's first `count` values, or nothing if one is NaN.
template <class T>
std::optional<std::pair<uint64_t, uint64_t>> FindExtremes(const Operand& operand, int64_t count, Progress& progress) {
  T min_value = std::bit_cast<T>(operand.Read(0));
  T max_value = min_value;
  bool has_nan = false;
  operand.view.ForEachRun(0, count, [&](Range run) {
    for (int64_t i = 0; i < run.size; ++i) {
      progress.Advance(3);
      const auto value = std::bit_cast<T>(operand.ReadAtAddress(run.at(i)));
      has_nan |= std::isnan(value);
      min_value = std::min(min_value, value);
      max_value = std::max(max_value, value);
    }
  });
  if (has_nan) return std::nullopt;
  return std::pair(std::bit_cast<uint64_t>(min_value), std::bit_cast<uint64_t>(max_value));
}

// Validates a box of the window's broadcast axes. Arrays that broadcast against each other have far more
// combinations than values, so a box whose parameters' extremes are valid together is accepted at once, and
// any other is bisected. That finds the same first violation as a full scan.
class BoxValidator {
 public:
  BoxValidator(const Request& request, const ElementValidator& validator, uint32_t parameter_mask, Progress& progress)
      : request_(request), validator_(validator), parameter_mask_(parameter_mask), progress_(progress) {}

  absl::Status Validate(const Shape& start, Shape sizes) const {
    constexpr int64_t kMinSaving = 64;
    const int64_t combination_count = *CountElements(sizes);
    if (!validator_.valid_between_corners || combination_count < 1 << 16 ||
        combination_count < kMinSaving * CountValues(sizes)) {
      return Scan(start, sizes, combination_count);
    }
    if (AreCornersValid(start, sizes)) return {};
    const auto axis = std::ranges::find_if(sizes, [](int64_t size) { return size > 1; }) - sizes.begin();
    const int64_t size = sizes[axis];
    sizes[axis] = size / 2;
    VARIATE_RETURN_IF_ERROR(Validate(start, sizes));
    Shape middle = start;
    middle[axis] += size / 2;
    sizes[axis] = size - size / 2;
    return Validate(middle, sizes);
  }

 private:
  bool IsArray(int p) const { return (parameter_mask_ >> p & 1) != 0 && request_.parameters[p].array != nullptr; }

  // With 1 on each axis along which parameter `p` is constant.
  Shape GetOwnSizes(int p, Shape sizes) const {
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (request_.parameters[p].strides[axis] == 0) sizes[axis] = 1;
    }
    return sizes;
  }

  int64_t CountValues(const Shape& sizes) const {
    int64_t count = 0;
    for (int p = 0; p < std::ssize(request_.parameters); ++p)
      count += IsArray(p) ? *CountElements(GetOwnSizes(p, sizes)) : 0;
    return count;
  }

  Operand& AppendOperand(int p, const Shape& start, const Shape& sizes, Operands& operands) const {
    Operand& operand = operands.emplace_back();
    if ((parameter_mask_ >> p & 1) == 0) return operand;
    const Binding& binding = request_.parameters[p];
    binding.InitializeOperand(sizes, operand);
    for (size_t axis = 0; axis < binding.strides.size(); ++axis)
      operand.view.origin += start[axis] * binding.strides[axis];
    return operand;
  }

  bool AreCornersValid(const Shape& start, const Shape& sizes) const {
    int corner_count = 1;
    for (int p = 0; p < std::ssize(request_.parameters); ++p) corner_count <<= IsArray(p) ? 1 : 0;
    uint64_t extremes[kMaxParameters][2];
    Operands corners;
    for (int p = 0, repeat_count = 1; p < std::ssize(request_.parameters); ++p) {
      if (!IsArray(p)) {
        AppendOperand(p, start, sizes, corners);
        continue;
      }
      const Shape own_sizes = GetOwnSizes(p, sizes);
      Operand& values = AppendOperand(p, start, own_sizes, corners);
      const auto find = values.is_real                                         ? FindExtremes<double>
                        : request_.settings.extension[p] == Extension::kSigned ? FindExtremes<int64_t>
                                                                               : FindExtremes<uint64_t>;
      const auto found = find(values, *CountElements(own_sizes), progress_);
      if (!found) return false;
      std::tie(extremes[p][0], extremes[p][1]) = *found;
      values = {.source = Operand::Source::kArray,
                .is_real = values.is_real,
                .dtype = values.is_real ? DType::kFloat64 : DType::kUint64,
                .data = reinterpret_cast<const std::byte*>(extremes[p]),
                .view = View().Append(corner_count / repeat_count / 2, 0).Append(2, 1).Append(repeat_count, 0)};
      repeat_count *= 2;
    }
    return validator_.find_violation(request_.settings, corners, 0, corner_count, true).condition == nullptr;
  }

  absl::Status Scan(const Shape& start, const Shape& sizes, int64_t combination_count) const {
    Operands operands;
    for (int p = 0; p < std::ssize(request_.parameters); ++p) AppendOperand(p, start, sizes, operands);
    for (int64_t offset = 0; offset < combination_count; offset += Progress::kSliceElements) {
      const int64_t count = std::min(Progress::kSliceElements, combination_count - offset);
      const Violation violation = validator_.find_violation(request_.settings, operands, offset, count, false);
      if (violation.condition != nullptr) return MakeError(operands, violation);
      progress_.Advance(4 * count);
    }
    return {};
  }

  absl::Status MakeError(const Operands& operands, const Violation& violation) const {
    const auto describe = [&](int p) {
      return request_.DescribeValue(p, operands[p].view.GetAddress(violation.element));
    };
    std::string message = describe(violation.parameter) + ": " + violation.condition;
    if (violation.is_joint) {
      message += " (";
      for (int p = 0; p < std::ssize(operands); ++p) {
        const ParameterInfo& info = request_.info->parameters[p];
        const bool has_value =
            request_.settings.given[p] || (!std::isnan(info.default_value) && info.kind != ParameterKind::kFlag);
        if (p != violation.parameter && info.row_axes == 0 && has_value) message += describe(p) + ", ";
      }
      absl::StrAppendFormat(&message, "dtype = %s)", NameOf(request_.dtype()));
    }
    return absl::InvalidArgumentError(message);
  }

  const Request& request_;
  const ElementValidator& validator_;
  uint32_t parameter_mask_;
  Progress& progress_;
};

}  // namespace

absl::Status ValidateElements(const Request& request, const ElementValidator& validator, Progress& progress) {
  uint32_t parameter_mask = 0;
  bool is_on_device = false;
  for (int p = 0; p < std::ssize(request.parameters); ++p) {
    const Binding& binding = request.parameters[p];
    if (binding.array != nullptr && !binding.is_on_device() && !binding.is_real && IsFloat(binding.array->dtype)) {
      VARIATE_RETURN_IF_ERROR(ValidateIntegerValues(request, p, progress));
    }
    if (request.info->parameters[p].row_axes > 0) continue;
    parameter_mask |= 1U << p;
    is_on_device |= binding.is_on_device();
  }
  if (is_on_device) return {};
  const Shape sizes = request.GetDistinctSizes(parameter_mask);
  if (const int64_t count = *CountElements(sizes); count > kMaxParameterCombinations) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the array parameters broadcast to %d combinations: the limit is %d, so request smaller windows", count,
        kMaxParameterCombinations));
  }
  return BoxValidator(request, validator, parameter_mask, progress).Validate(Shape(sizes.size()), sizes);
}

absl::Status ValidateCategoryCount(const Request& request, int parameter) {
  const int64_t category_count = request.parameters[parameter].array->shape.back();
  if (category_count >= 1 && category_count <= kMaxCategories) return {};
  return absl::InvalidArgumentError(
      absl::StrFormat("%s: must have from 1 to %d categories", request.DescribeShape(parameter), kMaxCategories));
}

}  // namespace variate
