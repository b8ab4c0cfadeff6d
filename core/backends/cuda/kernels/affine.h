#pragma once

#include "core/backends/cuda/kernels/thread_group.h"
#include "core/distributions/multivariate_normal.h"
#include "core/distributions/parts/covariance.h"

namespace variate::VARIATE_TARGET {

// A thread group takes a matrix. An invalid one gets a NaN in its factor, which ValidateAffine finds.
struct FactorCovariance {
  using Args = CovarianceArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const ThreadGroup group(block, args.dimension);
    if (group.row >= args.tables.count) return;
    double* factor = args.workspaces + group.row * CountCovarianceWorkspaceValues(args.dimension);
    const auto ignore_progress = [](int64_t /*nanoseconds*/) {};
    CovarianceFactorizer<ThreadGroup, RealRow, decltype(ignore_progress)> factorizer(
        group, RealRow(args.cov, args.tables.first + group.row), args.dimension, factor, ignore_progress);
    if (factorizer.Run().kind != CovarianceViolation::kNone && group.rank == 0) factor[0] = kNaN;
  }
};

// A thread takes one line of a factor, and the value of loc on that line.
struct ValidateAffine {
  using Args = AffineArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const int64_t item = block * kBlockThreads + GetThreadIndex();
    if (item >= args.validated_row_count * args.dimension) return;
    const int64_t row = args.rows.first_row + item / args.dimension;
    const int64_t i = item % args.dimension;
    const RealRow factor(args.factor, row);
    double variance = 0;
    for (int64_t j = 0; j < args.input_length; ++j) {
      const double entry = factor[i * args.input_length + j];
      variance += All(IsFinite(F64(entry))) ? MultivariateNormal::GetRelativeSquare(entry, args.format) : kInfinity;
    }
    // Non-negative doubles order as their bits do, with NaN last.
    AtomicMax(&args.maxima->relative_variance, std::bit_cast<unsigned long long>(variance));
    if (args.loc.source == Operand::Source::kArray) {
      AtomicMax(&args.maxima->loc, std::bit_cast<unsigned long long>(RealRow(args.loc, row)[i]) & ~kSignBit<double>);
    }
  }
};

// A thread takes an element.
struct ApplyAffine {
  using Args = AffineArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const RowArgs& rows = args.rows;
    const int64_t element = rows.offset + block * kBlockThreads + GetThreadIndex();
    if (element >= rows.offset + rows.count) return;
    if (args.maxima != nullptr &&
        !MultivariateNormal::FitsDType(std::bit_cast<double>(args.maxima->loc),
                                       std::bit_cast<double>(args.maxima->relative_variance), args.format)) {
      return WriteInvalid(rows.out, element, args.invalid_flag);
    }
    const int64_t row = element / rows.positions.size;
    const int64_t i = rows.positions.at(element - row * rows.positions.size);
    const RealRow normals(args.normals + (row - rows.first_row) * args.input_length * SizeOf(args.normal_dtype),
                          args.normal_dtype);
    const RealRow factor(args.factor, row);
    double sum = 0;
    for (int64_t j = 0; j < args.input_length; ++j) {
      sum = MultivariateNormal::AddTerm(sum, factor[i * args.input_length + j], normals[j]);
    }
    const double loc = args.loc.source == Operand::Source::kArray ? RealRow(args.loc, row)[i] : 0;
    WriteReal(rows.out, element, MultivariateNormal::Value(sum, loc, args.format));
  }
};

}  // namespace variate::VARIATE_TARGET
