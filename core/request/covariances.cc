#include "core/request/covariances.h"

#include "absl/strings/str_format.h"
#include "core/distributions/multivariate_normal.h"
#include "core/distributions/parts/covariance.h"
#include "core/simd/array_scan.h"

namespace variate::VARIATE_TARGET {
namespace {

absl::Status InvalidCovarianceError(const Request& request, int64_t address, const CovarianceViolation& violation) {
  const int64_t dimension = request.row_length();
  const auto describe = [&](int64_t entry) { return request.DescribeValue(MultivariateNormal::kCov, address + entry); };
  const int64_t i = violation.entry / dimension;
  const int64_t j = violation.entry % dimension;
  std::string condition = "must be finite";
  if (violation.kind == CovarianceViolation::kAsymmetric) {
    condition = absl::StrFormat("the matrix must be symmetric, but %s", describe(j * dimension + i));
  } else if (violation.kind == CovarianceViolation::kIndefinite) {
    condition = "the matrix must be positive semi-definite, and this entry violates that by more than rounding";
  }
  return absl::InvalidArgumentError(absl::StrFormat("%s: %s", describe(violation.entry), condition));
}

constexpr int64_t kMaxLaneDimension = 16;

// The factorizer's result for the small, well-conditioned matrices among `count` adjacent ones, with one in each lane.
// It overwrites those, and returns their bit mask.
uint32_t FactorAcrossLanes(double* matrices, int count, int64_t dimension) {
  const int64_t size = dimension * dimension;
  alignas(64) double entries[kMaxLaneDimension * kMaxLaneDimension][kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    const double* matrix = matrices + std::min(lane, count - 1) * size;
    for (int64_t entry = 0; entry < size; ++entry) entries[entry][lane] = matrix[entry];
  }
  const auto load = [&](int64_t i, int64_t j)
                        VARIATE_INLINE_LAMBDA { return Load<double>(entries[i * dimension + j]); };
  auto is_factored = FromBitMask<double>(~0U);
  for (int64_t p = 0; p < dimension; ++p) {
    const F64 variance = load(p, p);
    F64 deviation = 1;
    for (int64_t i = p; i < dimension; ++i) {
      F64 residual = load(i, p);
      is_factored = is_factored & (Abs(residual - load(p, i)) <= variance * (kAbsoluteTolerance / 2));
      for (int64_t j = 0; j < p; ++j) residual = NegMulAdd(load(i, j), load(p, j), residual);
      if (i == p) {
        is_factored = is_factored & (residual > Max(variance * kMinOrderedPivot, 0));
        deviation = Sqrt(Select(is_factored, residual, 1));
      }
      Store(F64(0), entries[p * dimension + i]);
      Store(residual / deviation, entries[i * dimension + p]);
    }
  }
  const uint32_t factored = ToBitMask(is_factored) & ((1U << count) - 1);
  ForEachLane(factored, [&](int lane) {
    for (int64_t entry = 0; entry < size; ++entry) matrices[lane * size + entry] = entries[entry][lane];
  });
  return factored;
}

}  // namespace

absl::StatusOr<std::unique_ptr<double[]>> FactorCovariances(const Request& request, Progress& progress) {
  const auto report = [&](int64_t nanoseconds) { progress.Advance(nanoseconds); };
  using Factorizer = CovarianceFactorizer<SingleThread, const double*, decltype(report)>;
  const Shape sizes = request.GetDistinctSizes(1U << MultivariateNormal::kCov);
  const Operand matrices = request.parameters[MultivariateNormal::kCov].MakeOperand(sizes);
  const int64_t matrix_count = *CountElements(sizes);
  if (matrix_count == 0) return nullptr;
  const int64_t dimension = request.row_length();
  const int64_t size = dimension * dimension;
  auto factors = std::make_unique_for_overwrite<double[]>(matrix_count * size + kLanes);
  const auto workspace = std::make_unique_for_overwrite<double[]>(CountCovarianceWorkspaceValues(dimension));
  const SingleThread thread;
  const bool uses_lanes = dimension <= kMaxLaneDimension && matrix_count > 1;
  uint32_t factored = 0;
  for (int64_t index = 0; index < matrix_count; ++index) {
    // A covariance is widened into the memory that its factor then overwrites.
    double* matrix = &factors[index * size];
    if (uses_lanes && index % kLanes == 0) {
      const int count = static_cast<int>(std::min<int64_t>(kLanes, matrix_count - index));
      ReadRows(matrices, index, count, size, matrix);
      factored = FactorAcrossLanes(matrix, count, dimension);
      progress.Advance(4 * size * kLanes);
    }
    if ((factored >> index % kLanes & 1) != 0) continue;
    const int64_t address = matrices.view.GetAddress(index);
    progress.ForEachSlice(0, uses_lanes ? 0 : size, 2, [&](int64_t first, int64_t last) {
      ReadReals(matrices, address + first, last - first, matrix + first);
    });
    Factorizer factorizer(thread, matrix, dimension, workspace.get(), report);
    if (const CovarianceViolation violation = factorizer.Run(); violation.kind != CovarianceViolation::kNone) {
      return InvalidCovarianceError(request, address, violation);
    }
    for (int64_t i = 0; i < dimension; ++i) {
      progress.Advance(dimension);
      for (int64_t j = 0; j < dimension; ++j) matrix[i * dimension + j] = *factorizer.GetEntry(i, j);
    }
  }
  return factors;
}

}  // namespace variate::VARIATE_TARGET
