#pragma once

#include <string>

#include "absl/status/status.h"
#include "core/base/operand.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/base/shape.h"
#include "variate/catalogue.h"
#include "variate/spec.h"

namespace variate {

// One parameter, broadcast against the window.
struct Binding {
  // The values over a window of these `sizes`: the request's own, or with 1 on the axes to omit.
  Operand MakeOperand(const Shape& sizes) const;
  // The same in a default Operand, for small requests, where moving one is a measurable cost.
  void InitializeOperand(const Shape& sizes, Operand& operand) const;
  bool varies() const;
  bool is_on_device() const { return array != nullptr && array->memory_space == MemorySpace::kDevice; }

  const Array* array = nullptr;  // Null for a scalar.
  uint64_t scalar = 0;           // As in Operand.
  bool is_real = false;
  int64_t origin = 0;
  Shape strides = {};  // For each of the request's broadcast axes.
};

// A Spec whose names, shapes and types are valid. The algorithm decides which values are. It points into
// itself, so it cannot move.
struct Request {
  Request() = default;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  absl::Status Bind(Spec&& source);

  int distribution_index() const { return static_cast<int>(info - Distributions().data()); }
  DType dtype() const { return settings.format.dtype; }
  // For a row sampler: the size of the whole tensor's last axis.
  int64_t row_length() const { return spec.shape.empty() ? 1 : spec.shape.back(); }
  bool has_device_arrays() const {
    return std::ranges::any_of(parameters, &Binding::is_on_device) ||
           (key_array() != nullptr && key_array()->memory_space == MemorySpace::kDevice);
  }
  // Null unless the request has keys as an array.
  const Array* key_array() const { return std::get_if<Array>(spec.keys.get()); }

  // The window's axes that parameters broadcast against: all, or a row sampler's leading ones.
  Shape GetBroadcastSizes() const;
  // The same, with 1 on each axis along which no parameter in the bit mask varies.
  Shape GetDistinctSizes(uint32_t parameter_mask) const;
  // The row-major indices of the window's elements or rows: in the whole tensor, or with keys in their key's part.
  View GetIndices() const;
  // The same in any layout, given the strides of the whole tensor's leading axes.
  View GetAddresses(const Shape& strides) const;

  // "scale = -1", or "scale[2, 0] = -1" for the array's value at `address`.
  std::string DescribeValue(int parameter, int64_t address) const;
  // "weights of shape [2, 3]"
  std::string DescribeShape(int parameter) const;

  Spec spec;  // With its seed and dtype filled in.
  const DistributionInfo* info = nullptr;
  // One for each axis. A row sampler's scalar result counts as a row of one element.
  absl::InlinedVector<Range, 4> window;
  Shape shape;  // The window's.
  int64_t size = 0;
  Settings settings;
  absl::InlinedVector<Binding, 2> parameters;  // In the order of info->parameters.
};

// Rejects an integer or a text that a seed or a path cannot hold. `field` names it.
absl::Status ValidateStep(std::string_view field, const PathStep& step);

// Rejects an array whose bytes do not match its shape, or are misaligned in device memory. Its dtype must be valid.
absl::Status ValidateArrayBytes(std::string_view name, const Array& array);

// Validates spec.keys, and returns the positions in it of the window's keys.
absl::StatusOr<Range> BindKeys(const Request& request, Progress& progress);

// Binds spec.parameters. The window must be bound.
absl::Status BindParameters(Request& request);

}  // namespace variate
