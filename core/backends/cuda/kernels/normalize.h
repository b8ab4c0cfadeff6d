#pragma once

#include "core/backends/cuda/kernels/thread_group.h"
#include "core/distributions/dirichlet.h"

namespace variate::VARIATE_TARGET {

// A thread group takes a row.
struct NormalizeRows {
  using Args = NormalizeArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static bool IsValidRow(const Args& args, const ThreadGroup& group) {
    const RealRow alphas(args.alpha, args.rows.first_row + group.row);
    double max_alpha = 0;
    for (int64_t i = group.rank; i < args.length; i += group.size) {
      max_alpha = All(Dirichlet::IsValidAlpha(alphas[i])) ? MaxOf(alphas[i], max_alpha) : kInfinity;
    }
    max_alpha = group.Reduce(max_alpha, Maximum());
    return max_alpha > 0 && max_alpha < kInfinity;
  }

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const ThreadGroup group(block, args.length);
    if (group.row >= args.rows.row_count) return;
    if (args.invalid_flag != nullptr && !IsValidRow(args, group)) {
      return ForEachPosition(
          group, args.rows, [&](int64_t element, int64_t) { WriteInvalid(args.rows.out, element, args.invalid_flag); });
    }
    double* values = args.logs + group.row * args.length;
    double max_log = -kInfinity;
    for (int64_t i = group.rank; i < args.length; i += group.size) max_log = MaxOf(values[i], max_log);
    max_log = group.Reduce(max_log, Maximum());

    MassTotal mass = {};
    for (int64_t i = group.rank; i < args.length; i += group.size) {
      values[i] = GetFirstLane(Dirichlet::GetWeight(values[i], max_log));
      mass = mass + MassTotal{GetFirstLane(ToFixedPoint(values[i])), 0};
    }
    const double total = FromFixedPoint(group.Reduce(mass, Sum()).get());
    ForEachPosition(group, args.rows, [&](int64_t element, int64_t position) {
      WriteReal(args.rows.out, element, Dirichlet::GetShare(values[position], total, args.format));
    });
  }
};

}  // namespace variate::VARIATE_TARGET
