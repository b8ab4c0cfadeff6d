#pragma once

#include "core/backends/cuda/kernels/thread_group.h"
#include "core/distributions/parts/count_tree.h"

namespace variate::VARIATE_TARGET {

// A thread group takes a row, and its threads the nodes of one level at a time.
template <class Distribution>
struct SplitCounts {
  using Args = CountTreeArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static bool IsValidRow(const Args& args, const ThreadGroup& group, const OperandValue& count,
                                        const uint64_t* values) {
    Arguments arguments(args.settings);
    arguments.bits[Distribution::kCount] = count.bits;
    arguments.bits[Distribution::kRowIds] = 0;
    Validator validator;
    Distribution::Validate(arguments, validator);
    if (!count.is_exact || !validator.is_valid) return false;
    const Format& format = args.settings.format;
    const CountRowSummary summary =
        SummarizeCountRow<Distribution>(group, args.category_count, format, [values](int64_t i) { return values[i]; });
    return FindCountViolation<Distribution>(summary, count.bits, format) == CountViolation::kNone;
  }

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const int64_t length = args.category_count;
    const ThreadGroup group(block, length);
    if (group.row >= args.rows.row_count) return;
    const int64_t row = args.rows.first_row + group.row;
    uint64_t* left_sums = args.sums + 2 * group.row * length;
    uint64_t* right_sums = left_sums + length;
    const int64_t address = GetAddress(args.values.layout, row);
    for (int64_t i = group.rank; i < length; i += group.size) {
      const OperandValue value = ReadAtAddress(args.values, address + i);
      right_sums[i] = value.is_exact ? value.bits : ~uint64_t{0};
    }
    const OperandValue total = ReadOperand(args.count, row);
    if (args.invalid_flag != nullptr && !IsValidRow(args, group, total, right_sums)) {
      return ForEachPosition(
          group, args.rows, [&](int64_t element, int64_t) { WriteInvalid(args.rows.out, element, args.invalid_flag); });
    }
    group.Sync();

    int64_t h = 1;
    for (; h < length; h *= 2) {
      for (int64_t m = (2 * group.rank + 1) * h; m < length; m += 2 * h * group.size) {
        SumNode<Distribution>(left_sums, right_sums, m, h);
      }
      group.Sync();
    }
    // A node's right sum is read once, and then replaced by its right count.
    uint64_t* counts = right_sums;
    if (group.rank == 0) counts[0] = total.bits;
    group.Sync();
    const StreamKey key = GetStreamKey(args.keys, args.row_ids, row);
    for (h /= 2; h > 0; h /= 2) {
      for (int64_t m = (2 * group.rank + 1) * h; m < length; m += 2 * h * group.size) {
        const uint64_t count = counts[m - h];
        counts[m - h] =
            SplitCount<Distribution>(key, {0, static_cast<uint64_t>(m)}, left_sums[m], right_sums[m], count);
        counts[m] = count - counts[m - h];
      }
      group.Sync();
    }
    ForEachPosition(group, args.rows, [&](int64_t element, int64_t position) {
      WriteIndex(args.rows.out, element, MinOf(counts[position], args.settings.format.max_integer));
    });
  }
};

}  // namespace variate::VARIATE_TARGET
