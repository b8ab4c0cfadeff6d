#pragma once

#include <cmath>

#include "core/distributions/parts/rows.h"

// The Cholesky factorization of a covariance, in the order of operations that docs/v1.md specifies. A well-conditioned
// matrix takes its pivots in index order, so its factor is continuous in it. That is unstable for the others, which
// take the largest pivot first (Higham 1990, "Analysis of the Cholesky decomposition of a semi-definite matrix").
namespace variate::VARIATE_TARGET {

// Of every entry, as a fraction of the largest variance.
inline constexpr double kAbsoluteTolerance = 0x1p-36;
// Pivots are in index order if each variable keeps more than this fraction of its variance, given the earlier ones.
inline constexpr double kMinOrderedPivot = 0x1p-32;

struct CovarianceViolation {
  enum Kind : uint8_t { kNone, kNotFinite, kAsymmetric, kIndefinite };

  Kind kind = kNone;
  int64_t entry = 0;  // Row-major.
};

constexpr int64_t PadToVectors(int64_t size) { return (size + kLanes - 1) / kLanes * kLanes; }
constexpr int64_t CountCovarianceWorkspaceValues(int64_t dimension) {
  return PadToVectors(dimension) * (dimension + 3);
}

// The threads of `Group` share one matrix, whose row-major entries are `Matrix[i]`. They pass the estimated
// nanoseconds of their work to `Report`.
template <class Group, class Matrix, class Report>
class CovarianceFactorizer {
 public:
  VARIATE_INLINE CovarianceFactorizer(const Group& group, Matrix cov, int64_t dimension, double* workspace,
                                      Report report)
      : group_(group),
        cov_(cov),
        dimension_(dimension),
        panels_(workspace),
        residuals_(panels_ + PadToVectors(dimension) * dimension),
        tolerances_(residuals_ + PadToVectors(dimension)),
        states_(tolerances_ + PadToVectors(dimension)),
        report_(report) {}

  VARIATE_INLINE CovarianceViolation Run() {
    if (const CovarianceViolation violation = ComputeTolerances(); violation.kind != CovarianceViolation::kNone) {
      return violation;
    }
    if (const CovarianceViolation violation = FindAsymmetry(); violation.kind != CovarianceViolation::kNone) {
      return violation;
    }
    VARIATE_NO_UNROLL
    for (int pass = 0; pass < 2; ++pass) {
      const bool is_in_order = pass == 0;
      Reset();
      while (rank_ < dimension_) {
        const int64_t pivot = is_in_order ? FindNextPivot() : FindLargestPivot();
        if (pivot < 0 || (!TryPivot(pivot) && is_in_order)) break;
      }
      if (rank_ == dimension_) return {};
    }
    const CovarianceViolation violation = FindLargestResidual();
    for (int64_t i = group_.rank * kLanes; i < dimension_; i += group_.size * kLanes) {
      report_(dimension_);
      for (int64_t j = rank_; j < dimension_; ++j) Store(F64(0), GetEntry(i, j));
    }
    return violation;
  }

  // The factor is stored in panels of kLanes rows, each by columns. With one lane, that is row-major order.
  VARIATE_INLINE double* GetEntry(int64_t i, int64_t j) const {
    const auto lane = static_cast<int64_t>(static_cast<uint64_t>(i) % kLanes);
    return panels_ + (i - lane) * dimension_ + j * kLanes + lane;
  }

 private:
  static constexpr double kOpen = 0, kSkipped = 1, kPivoted = 2;

  // The largest score, and the lowest index that has it.
  struct Candidate {
    double score = 0;
    int64_t index = -1;
  };
  struct PreferLarger {
    VARIATE_INLINE Candidate operator()(const Candidate& a, const Candidate& b) const {
      return a.score > b.score || (a.score == b.score && a.index < b.index) ? a : b;
    }
  };

  VARIATE_INLINE static double MaxOfScalars(double a, double b) { return GetFirstLane(Max(F64(a), b)); }

  VARIATE_INLINE bool HoldsInAllThreads(bool holds) const {
    return group_.Reduce(holds ? 1 : 0, [](int a, int b) { return a & b; }) != 0;
  }
  VARIATE_INLINE CovarianceViolation ToViolation(CovarianceViolation::Kind kind, const Candidate& own) const {
    const int64_t entry = group_.Reduce(own, PreferLarger()).index;
    return {entry < 0 ? CovarianceViolation::kNone : kind, entry};
  }

  // From the lower triangle.
  VARIATE_INLINE double ReadSymmetric(int64_t i, int64_t j) const {
    return cov_[i < j ? j * dimension_ + i : i * dimension_ + j];
  }
  VARIATE_INLINE double GetTolerance(int64_t i, int64_t j) const {
    return std::sqrt(tolerances_[i]) * std::sqrt(tolerances_[j]);
  }

  // Rounding is judged against each variable's own variance, so that units do not matter, and against the largest,
  // since a conditional covariance is a difference. The precision is read from the values, not from their dtype.
  VARIATE_INLINE CovarianceViolation ComputeTolerances() {
    Candidate not_finite;
    Candidate max_variance;
    bool is_float32 = true;
    for (int64_t i = group_.rank; i < dimension_; i += group_.size) {
      report_(2 * dimension_);
      for (int64_t entry = i * dimension_; entry < (i + 1) * dimension_; ++entry) {
        const double value = cov_[entry];
        if (!(std::fabs(value) < kInfinity)) not_finite = PreferLarger()(not_finite, {1, entry});
        is_float32 &= static_cast<float>(value) == value;
      }
      max_variance.score = MaxOfScalars(ReadSymmetric(i, i), max_variance.score);
    }
    const double relative = HoldsInAllThreads(is_float32) ? 0x1p-14 : 0x1p-24;
    const double absolute =
        MaxOfScalars(group_.Reduce(max_variance, PreferLarger()).score * kAbsoluteTolerance, 0x1p-1060);
    for (int64_t i = group_.rank; i < dimension_; i += group_.size) {
      tolerances_[i] = std::fma(MaxOfScalars(ReadSymmetric(i, i), 0.0), relative, absolute);
    }
    group_.Sync();
    return ToViolation(CovarianceViolation::kNotFinite, not_finite);
  }

  VARIATE_INLINE CovarianceViolation FindAsymmetry() const {
    Candidate first;
    for (int64_t i = group_.rank; i < dimension_ && first.index < 0; i += group_.size) {
      report_(5 * i);
      for (int64_t j = 0; j < i && first.index < 0; ++j) {
        const double difference = std::fabs(cov_[i * dimension_ + j] - cov_[j * dimension_ + i]);
        if (difference > 0 && difference > GetTolerance(i, j)) first = {1, i * dimension_ + j};
      }
    }
    return ToViolation(CovarianceViolation::kAsymmetric, first);
  }

  VARIATE_INLINE void Reset() {
    group_.Sync();
    rank_ = 0;
    for (int64_t i = group_.rank * kLanes; i < dimension_; i += group_.size * kLanes) {
      Store(Select(Iota(i) < dimension_, F64(kOpen), kPivoted), states_ + i);
      Store(ReadVector(i, [&](int64_t line) VARIATE_INLINE_LAMBDA { return ReadSymmetric(line, line); }),
            residuals_ + i);
    }
    group_.Sync();
  }

  template <class Read>
  VARIATE_INLINE F64 ReadVector(int64_t first, Read read) const {
    LaneValues<double> values(0);
    for (int lane = 0; lane < kLanes && first + lane < dimension_; ++lane) values.at[lane] = read(first + lane);
    return Load<double>(values.at);
  }

  // These return -1 if there is none.
  VARIATE_INLINE int64_t FindNextPivot() const {
    return residuals_[rank_] > MaxOfScalars(ReadSymmetric(rank_, rank_) * kMinOrderedPivot, 0.0) ? rank_ : -1;
  }
  VARIATE_INLINE int64_t FindLargestPivot() const {
    const double noise = static_cast<double>(dimension_) * 0x1p-50;
    Candidate best;
    report_(3 * dimension_);
    for (int64_t i = group_.rank; i < dimension_; i += group_.size) {
      if (states_[i] != kOpen || !(residuals_[i] > MaxOfScalars(ReadSymmetric(i, i) * noise, 0.0))) continue;
      best = PreferLarger()(best, {MaxOfScalars(residuals_[i] / tolerances_[i], 0x1p-1022), i});
    }
    return group_.Reduce(best, PreferLarger()).index;
  }

  // Column j of the covariance, from row i on, less the part that the factor so far explains.
  VARIATE_INLINE F64 ComputeResiduals(int64_t i, int64_t j) const {
    report_(20 + 2 * rank_);
    F64 sum = ReadVector(i, [&](int64_t line) VARIATE_INLINE_LAMBDA { return ReadSymmetric(line, j); });
    const double* lines = GetEntry(i, 0);
    const double* line = GetEntry(j, 0);
    for (int64_t at = 0; at < rank_ * kLanes; at += kLanes) sum = NegMulAdd(Load<double>(lines + at), line[at], sum);
    return sum;
  }

  // Skips a pivot that would explain more than some variable's remaining variance, as a rounding error can.
  VARIATE_INLINE bool TryPivot(int64_t pivot) {
    const double deviation = std::sqrt(residuals_[pivot]);
    bool is_feasible = true;
    for (int64_t i = group_.rank * kLanes; i < dimension_; i += group_.size * kLanes) {
      const auto is_pivoted = Load<double>(states_ + i) == kPivoted;
      F64 column = 0;
      if (!All(is_pivoted)) column = Select(is_pivoted, 0, ComputeResiduals(i, pivot) / deviation);
      Store(column, GetEntry(i, rank_));
      const F64 limit = MulAdd(Load<double>(tolerances_ + i), 0.25, Max(Load<double>(residuals_ + i), 0));
      is_feasible &= All(is_pivoted | (column * column <= limit));
    }
    is_feasible = HoldsInAllThreads(is_feasible);
    for (int64_t i = group_.rank * kLanes; i < dimension_; i += group_.size * kLanes) {
      Store(Select(Iota(i) == pivot, is_feasible ? kPivoted : kSkipped, Load<double>(states_ + i)), states_ + i);
      const F64 column = Load<double>(GetEntry(i, rank_));
      if (is_feasible) Store(NegMulAdd(column, column, Load<double>(residuals_ + i)), residuals_ + i);
    }
    rank_ += is_feasible ? 1 : 0;
    group_.Sync();
    return is_feasible;
  }

  // Of the entries that the factor misses by more than their tolerance, the one whose residual correlation is largest.
  VARIATE_INLINE CovarianceViolation FindLargestResidual() const {
    Candidate worst;
    for (int64_t j = 0; j < dimension_; ++j) {
      if (states_[j] == kPivoted) continue;
      for (int64_t i = (j / kLanes + group_.rank) * kLanes; i < dimension_; i += group_.size * kLanes) {
        const auto is_pivoted = Load<double>(states_ + i) == kPivoted;
        if (All(is_pivoted)) continue;
        const F64 tolerances = Sqrt(Load<double>(tolerances_ + i)) * std::sqrt(tolerances_[j]);
        const F64 errors = Abs(ComputeResiduals(i, j));
        const auto exceeds = (Iota(i) >= j) & !is_pivoted & !(errors <= tolerances);
        if (!Any(exceeds)) continue;
        const F64 deviations = Sqrt(Max(Load<double>(residuals_ + i), 0) + Load<double>(tolerances_ + i));
        const double deviation = std::sqrt(MaxOfScalars(residuals_[j], 0) + tolerances_[j]);
        const F64 correlations = Clamp(errors / deviations / deviation, 0x1p-1022, kInfinity);
        const LaneValues<double> scores(Select(exceeds, correlations, 0));
        for (int lane = 0; lane < kLanes; ++lane)
          worst = PreferLarger()(worst, {scores.at[lane], (i + lane) * dimension_ + j});
      }
    }
    return ToViolation(CovarianceViolation::kIndefinite, worst);
  }

  const Group& group_;
  Matrix cov_;
  int64_t dimension_;
  int64_t rank_ = 0;
  double* panels_;
  double* residuals_;  // Each variable's variance, given the pivots so far.
  double* tolerances_;
  double* states_;
  Report report_;
};

}  // namespace variate::VARIATE_TARGET
