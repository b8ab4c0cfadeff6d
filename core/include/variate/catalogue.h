#pragma once

#include <span>
#include <string_view>

#include "variate/dtype.h"

// The engine's distributions and algorithms, for programs that list, document or parse requests.
namespace variate {

enum class ParameterKind : uint8_t {
  kReal,     // A number, or an array that broadcasts against the output.
  kInteger,  // The same, with integer values.
  kFlag,     // 0 or 1.
};

struct ParameterInfo {
  std::string_view name;
  ParameterKind kind = ParameterKind::kReal;
  std::string_view help = {};
  bool required = false;
  double default_value = 0;  // NaN if `help` describes a computed default instead.
  // For a row sampler, the number of trailing axes that belong to one row, such as 1 for `weights`. Its other
  // axes broadcast against the output's leading axes.
  int row_axes = 0;
};

enum class Support : uint8_t { kFloats, kIntegers, kBooleans };  // Booleans also fit integer dtypes.

// The values that a distribution can give. The names in the comments are those of its parameters.
enum class ValueRange : uint8_t {
  kFinite,
  kNonNegative,
  kPositive,          // 0 only as the limit at a boundary parameter value. With `log`, any finite value.
  kUnitInterval,      // kPositive, and at most 1.
  kHalfOpenInterval,  // [low, high), or the nearest value to equal bounds.
  kClosedInterval,    // [low, high], or the nearest value to equal bounds.
  kZeroToN,           // [0, n]
  kBinary,            // 0 if p < 1, or 1 if p > 0.
  kIndices,           // Indices of a row's items or categories.
  kLeftToRight,       // [left, right], or the nearest value to equal bounds.
  kAngle,             // [-pi, pi]
  kGoodCounts,        // [max(0, nsample - nbad), min(ngood, nsample)]
};

struct DistributionInfo {
  std::string_view name;
  std::string_view summary;
  Support support = Support::kFloats;
  ValueRange range = ValueRange::kFinite;
  std::span<const ParameterInfo> parameters = {};
  std::string_view example = {};  // Typical parameters, as in "alpha=2.5 scale=2" or "weights=4,3,2,1".
  bool by_rows = false;           // Whether the last axis is a row of related draws.
  bool supports_bool = false;     // For kIntegers: whether the dtype may also be bool.

  constexpr DType default_dtype() const {
    if (support == Support::kFloats) return DType::kFloat32;
    return support == Support::kIntegers ? DType::kInt64 : DType::kBool;
  }
};

std::span<const DistributionInfo> Distributions();

// Ignores letter case and surrounding white space, and accepts '-' for '_'.
absl::StatusOr<const DistributionInfo*> FindDistribution(std::string_view name);

// The default comes first.
std::span<const std::string_view> Algorithms();

std::string_view Version();

}  // namespace variate
