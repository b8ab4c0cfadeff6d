#pragma once

#include "core/backends/cuda/kernels/thread_group.h"
#include "core/distributions/parts/sequential_cdf.h"

namespace variate::VARIATE_TARGET {

// A thread group takes a table. One thread adds, since the order of the sum is specified.
struct SumLogits {
  using Args = SequentialCdfArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const uint32_t count = args.category_count;
    const ThreadGroup group(block, count);
    if (group.row >= args.tables.count) return;
    const RealRow logits(args.logits, args.tables.first + group.row);
    double* sums = args.cumulative_sums + group.row * count;
    F64 max_logit = -kMaxValue<double>;
    for (uint32_t i = group.rank; i < count; i += group.size) max_logit = FoldMaxLogit(max_logit, logits[i]);
    max_logit = group.Reduce(GetFirstLane(max_logit), Maximum());
    for (uint32_t i = group.rank; i < count; i += group.size)
      sums[i] = GetFirstLane(GetLogitWeight(logits[i], max_logit));
    group.Sync();
    double total = 0;
    for (uint32_t i = 0; group.rank == 0 && i < count; ++i) sums[i] = total += sums[i];
  }
};

// A thread takes an element.
struct SearchSums {
  using Args = SequentialCdfArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const int64_t item = block * kBlockThreads + GetThreadIndex();
    if (item >= args.rows.count) return;
    const int64_t element = args.rows.offset + item;
    const int64_t table = GetAddress(args.tables.table_of_row, element / args.rows.positions.size) - args.tables.first;
    const double* sums = args.cumulative_sums + table * args.category_count;
    WriteIndex(args.rows.out, element,
               GetFirstLane(SearchCumulativeSums(args.uniforms[item], sums, args.category_count)));
  }
};

}  // namespace variate::VARIATE_TARGET
