#include "core/algorithms/v1/streams.h"

#include <ranges>

#include "absl/strings/str_format.h"
#include "core/base/error.h"
#include "core/distributions/all.h"
#include "core/generators/sobol_table.h"
#include "variate/limits.h"

namespace variate {
namespace {

constexpr auto kMonotoneFlags = []<class... Types>(TypeList<Types...>) {
  return std::array{scalar::MonotoneDistribution<Types>...};
}(scalar::DistributionList());

StreamKey DeriveKeys(const LoweringContext& context, const StreamName& name, const Range& key_positions) {
  const Request& request = context.request;
  if (request.spec.keys == nullptr) return DeriveKey(name);
  KeyTable& table = *(context.graph.key_table = std::make_unique<KeyTable>(HashPrefix(name)));
  if (const Array* array = request.key_array()) {
    table.step_count = array->shape.size() == 2 ? static_cast<int>(array->shape[1]) : 1;
    table.steps = {Operand::Source::kArray,
                   false,
                   array->dtype,
                   array->memory_space,
                   0,
                   array->bytes.data(),
                   {key_positions.start * table.step_count}};
    table.steps.view.Append(key_positions.size, key_positions.step * table.step_count);
  }
  if (!table.is_on_device()) {
    table.ids = std::make_unique_for_overwrite<RowId[]>(key_positions.size);
    DeriveRowKeysFor(context.instruction_set)(*request.spec.keys, key_positions, table, context.progress);
  }
  if (request.info->by_rows) context.graph.rows.keys = {&table, context.graph.rows.count / key_positions.size};
  return {};
}

// The axes of the whole tensor's items that lie within one stream. The first is the point, if there is any.
std::span<const int64_t> GetStreamAxes(const Request& request) {
  const std::span<const int64_t> axes(request.spec.shape.data(), request.spec.shape.size() - request.info->by_rows);
  return axes.subspan(request.spec.keys != nullptr ? 1 : 0);
}

Integer CountDimensions(const Request& request) {
  Integer count = request.info->by_rows ? request.row_length() : 1;
  if (request.distribution_index() == scalar::DistributionList::kIndexOf<scalar::MultivariateNormal>) {
    if (const Array* factor = request.parameters[scalar::MultivariateNormal::kFactor].array)
      count = factor->shape.back();
  }
  // The limit on elements does not bound the other sizes of an empty tensor.
  for (const int64_t size : GetStreamAxes(request) | std::views::drop(1))
    count = std::min(count, Integer(kMaxElements)) * size;
  return count;
}

}  // namespace

StreamKey DeriveStreamKeys(const LoweringContext& context, Generator generator, std::string_view stream_name,
                           const Range& key_positions) {
  const Request& request = context.request;
  const Spec& spec = request.spec;
  const std::string_view algorithm = generator == Generator::kPhilox ? std::string_view() : spec.algorithm;
  const int precision = request.dtype() == DType::kFloat64 ? 64 : IsFloat(request.dtype()) ? 32 : 0;
  StreamKey key = DeriveKeys(context, {algorithm, *spec.seed, spec.path, stream_name, precision}, key_positions);
  key.generator = generator;
  if (generator == Generator::kAes) {
    context.graph.round_keys = std::make_unique_for_overwrite<uint32_t[]>(kAesRoundKeyWords);
    ExpandAesKeyFor(context.instruction_set)(DeriveKey({algorithm, *spec.seed, {}, "key", 0}).words,
                                             context.graph.round_keys.get());
    key.table = context.graph.round_keys.get();
    key.table_row_count = 1;
    key.table_width = key.table_stride = kAesRoundKeyWords;
  } else if (generator == Generator::kSobol) {
    AttachSobolTable(static_cast<int>(CountDimensions(request)), key);
  }
  return key;
}

std::vector<std::string_view> ListMonotoneDistributions() {
  std::vector<std::string_view> names;
  for (const DistributionInfo& info : Distributions()) {
    if (kMonotoneFlags[&info - Distributions().data()]) names.push_back(info.name);
  }
  return names;
}

absl::Status ValidateMonotoneDistribution(const Request& request) {
  if (kMonotoneFlags[request.distribution_index()]) return {};
  return InvalidArgumentError("algorithm", Quote(request.spec.algorithm),
                              absl::StrFormat("does not support %s; it supports %s", request.info->name,
                                              JoinNames(ListMonotoneDistributions(), std::identity())));
}

absl::Status ValidatePointShape(const Request& request, Generator generator) {
  const int64_t max_dimensions = generator == Generator::kSobol ? kMaxSobolDimensions : kMaxElements;
  const std::span<const int64_t> axes = GetStreamAxes(request);
  if (generator == Generator::kSobol && !axes.empty() && axes[0] > kMaxSobolPoints) {
    return InvalidArgumentError("shape", ToString(request.spec.shape),
                                absl::StrFormat("has %d points: the limit of sobol is 2^32", axes[0]));
  }
  if (const Integer count = CountDimensions(request); count > max_dimensions) {
    return InvalidArgumentError("shape", ToString(request.spec.shape),
                                absl::StrFormat("has %s dimensions for each point: the limit of %s is %d",
                                                ToString(count), request.spec.algorithm, max_dimensions));
  }
  return {};
}

void AssignPoints(const Request& request, int64_t item_dimensions, WordLayout& words) {
  const size_t point_axis = request.spec.keys != nullptr ? 1 : 0;
  const size_t axis_count = point_axis + GetStreamAxes(request).size();
  Shape point_strides(axis_count, 0);
  Shape dimension_strides(axis_count, 0);
  if (point_axis < axis_count) point_strides[point_axis] = 1;
  int64_t stride = item_dimensions;
  for (size_t axis = axis_count; axis > point_axis + 1; --axis) {
    dimension_strides[axis - 1] = stride;
    stride *= request.spec.shape[axis - 1];
  }
  words.index = request.GetAddresses(dimension_strides);
  // row_ids is every row sampler's last parameter.
  if (!request.info->by_rows || !request.settings.given[request.parameters.size() - 1])
    words.row = Operand::FromAddresses(request.GetAddresses(point_strides));
}

}  // namespace variate
