#pragma once

#include "core/distributions/parts/sampler.h"

// A row sampler's file holds its parameters, validator and arithmetic. Each back end arranges the
// passes over a row in its own way, so nothing here depends on the order of a sum.
namespace variate::VARIATE_TARGET {

inline constexpr ParameterInfo kRowIdsInfo = {
    .name = "row_ids",
    .kind = ParameterKind::kInteger,
    .help = "integers that replace the row indices, so that a row's draws are independent of its index in the batch",
    .default_value = kNaN};

VARIATE_INLINE void CheckRowIds(const Arguments& args, int p, Validator& validator) {
  validator.CheckCondition(args.GetInteger(p).upper < 1, p, "must be below 2^64");
}

// Of the standard normals from which a row of this dtype is computed.
VARIATE_INLINE DType GetNormalDType(DType dtype) { return dtype == DType::kFloat64 ? dtype : DType::kFloat32; }

// The threads that share a row, in code that both back ends run. A CPU has one, and a GPU has a ThreadGroup.
struct SingleThread {
  static constexpr int size = 1;  // NOLINT(readability-identifier-naming): as in ThreadGroup.
  static constexpr int rank = 0;  // NOLINT(readability-identifier-naming)

  VARIATE_INLINE static void Sync() {}
  template <class T, class Combine>
  VARIATE_INLINE static T Reduce(T value, Combine /*combine*/) {
    return value;
  }
};

// Weights from 0 to 1 are summed as integer multiples of 2^-62, so the sum is independent of their order.
using FixedPointSum = unsigned __int128;

VARIATE_INLINE U64 ToFixedPoint(F64 weight) { return ToBits(Cast<int64_t>(Clamp(weight, 0, 1) * 0x1p62)); }

VARIATE_INLINE double FromFixedPoint(FixedPointSum sum) {
  return static_cast<double>(static_cast<uint64_t>(sum >> 64)) * 4 +
         static_cast<double>(static_cast<uint64_t>(sum)) * 0x1p-62;
}

}  // namespace variate::VARIATE_TARGET
