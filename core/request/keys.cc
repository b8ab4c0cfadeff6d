// Validates a request's per-row keys, and matches them to the window.

#include "absl/strings/str_format.h"
#include "core/base/error.h"
#include "core/request/request.h"
#include "variate/limits.h"

namespace variate {
namespace {

absl::Status ValidateStepCount(const Request& request, const std::string& field, int64_t step_count) {
  if (step_count <= kMaxPathSteps - std::ssize(request.spec.path)) return {};
  return InvalidArgumentError(
      field, absl::StrFormat("%d steps", step_count),
      absl::StrFormat("the limit is %d, with the path's %d", kMaxPathSteps, request.spec.path.size()));
}

absl::Status ValidateKeyArray(const Request& request, const Array& array) {
  const auto reject = [&](std::string_view condition) {
    return absl::InvalidArgumentError(absl::StrFormat("keys of shape %s: %s", ToString(array.shape), condition));
  };
  if (array.shape.empty() || array.shape.size() > 2) return reject("must have the shape [n] or [n, steps]");
  if (!IsSignedInteger(array.dtype) && !IsUnsignedInteger(array.dtype)) {
    return reject(absl::StrFormat("must have an integer dtype, got %s", NameOf(array.dtype)));
  }
  VARIATE_RETURN_IF_ERROR(ValidateArrayBytes("keys", array));
  return ValidateStepCount(request, "keys", array.shape.size() == 2 ? array.shape[1] : 1);
}

absl::Status ValidateKeyList(const Request& request, const std::vector<Key>& keys, const Range& positions,
                             Progress& progress) {
  const auto max_step_count = static_cast<size_t>(kMaxPathSteps - std::ssize(request.spec.path));
  for (int64_t i = 0; i < positions.size; ++i) {
    const Key& key = keys[positions.at(i)];
    const auto get_field = [&] { return absl::StrFormat("keys[%d]", positions.at(i)); };
    if (key.size() > max_step_count) return ValidateStepCount(request, get_field(), std::ssize(key));
    for (const PathStep& step : key) {
      progress.Advance(10);
      if (!ValidateStep("", step).ok()) return ValidateStep(get_field(), step);
    }
  }
  return {};
}

}  // namespace

absl::StatusOr<Range> BindKeys(const Request& request, Progress& progress) {
  const Spec& spec = request.spec;
  const bool by_rows = request.info->by_rows;
  if (spec.shape.size() < (by_rows ? 2 : 1)) {
    return InvalidArgumentError(
        "shape", ToString(spec.shape),
        by_rows
            ? absl::StrFormat("%s with keys requires an axis for the keys before the row's axis", request.info->name)
            : "keys require a first axis");
  }
  // row_ids is every row sampler's last parameter.
  if (by_rows && request.settings.given[request.parameters.size() - 1]) {
    return absl::InvalidArgumentError("keys: must not be combined with row_ids, since both choose a row's stream");
  }
  const Array* array = request.key_array();
  if (array != nullptr) VARIATE_RETURN_IF_ERROR(ValidateKeyArray(request, *array));
  const int64_t count = array != nullptr ? array->shape[0] : std::ssize(std::get<std::vector<Key>>(*spec.keys));
  const Range& axis = request.window[0];
  if (count != spec.shape[0] && count != axis.size) {
    return InvalidArgumentError(
        "keys", absl::StrFormat("%d entries", count),
        absl::StrFormat("must have one for each index of the first axis of shape %s%s", ToString(spec.shape),
                        spec.window.empty() ? "" : " or of the window, " + ToString(request.shape)));
  }
  if (axis.size > kMaxKeys) {
    return InvalidArgumentError("keys", absl::StrFormat("%d entries", axis.size),
                                absl::StrFormat("the limit is %d in one window", kMaxKeys));
  }
  const Range positions = count == spec.shape[0] ? axis : Range{0, count};
  if (array == nullptr)
    VARIATE_RETURN_IF_ERROR(ValidateKeyList(request, std::get<std::vector<Key>>(*spec.keys), positions, progress));
  return positions;
}

}  // namespace variate
