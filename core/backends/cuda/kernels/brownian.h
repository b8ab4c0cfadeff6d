#pragma once

#include "core/backends/cuda/kernels/thread_group.h"
#include "core/distributions/brownian.h"

namespace variate::VARIATE_TARGET {

// A thread group takes a table of times.
struct ValidateTimes {
  using Args = BrownianArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const ThreadGroup group(block, args.step_count);
    if (group.row >= args.tables.count) return;
    const RealRow times(args.times, args.tables.first + group.row);
    uint32_t has_violation = Brownian::FitsDType(times[args.step_count - 1], args.format) ? 0 : 1;
    for (int64_t i = group.rank; i < args.step_count; i += group.size) {
      if (!Brownian::IsValidTime(times[i], i == 0 ? 0 : times[i - 1])) has_violation = 1;
    }
    has_violation = group.Reduce(has_violation, Maximum());
    if (group.rank == 0) args.are_tables_valid[group.row] = has_violation == 0;
  }
};

// A thread takes an element, and bisects down to it.
struct BisectPaths {
  using Args = BrownianArgs;
  using Shared = NoSharedMemory;

  template <class T>
  VARIATE_DEVICE static double GetNormal(const Args& args, int64_t row, int64_t dimension) {
    if (args.normals != nullptr)
      return reinterpret_cast<const T*>(args.normals)[(row - args.rows.first_row) * args.step_count + dimension];
    AttemptWords<kWordCount<T>> words(GetStreamKey(args.keys, args.row, row),
                                      {0, static_cast<uint64_t>(GetAddress(args.first_index, row) + dimension)});
    for (int k = 0; k < kWordCount<T>; ++k) words.word[k] = GenerateFirstWord(words.key, words.element, k);
    return GetFirstLane(StandardNormal<T>(words, 0));
  }

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const RowArgs& rows = args.rows;
    const int64_t element = rows.offset + block * kBlockThreads + GetThreadIndex();
    if (element >= rows.offset + rows.count) return;
    const int64_t row = element / rows.positions.size;
    const int64_t table = GetAddress(args.tables.table_of_row, row);
    if (args.are_tables_valid != nullptr && !args.are_tables_valid[table - args.tables.first])
      return WriteInvalid(rows.out, element, args.invalid_flag);
    const bool has_times = args.times.source == Operand::Source::kArray;
    const RealRow times = has_times ? RealRow(args.times, table) : RealRow(nullptr, DType::kFloat64);
    const auto get_time = [&](int64_t step) VARIATE_INLINE_LAMBDA {
      return has_times && step > 0 ? times[step - 1] : static_cast<double>(step);
    };

    const int64_t target = rows.positions.at(element - row * rows.positions.size) + 1;
    Brownian::Interval interval = {0, args.step_count};
    auto bridge = Brownian::Bridge<double>::ToEnd(get_time(args.step_count));
    double left = 0;
    double right = 0;
    for (int64_t step = args.step_count, dimension = 0;;) {
      const double value = bridge.Draw(left, right,
                                       rows.out.element_bytes == 8 ? GetNormal<double>(args, row, dimension)
                                                                   : GetNormal<float>(args, row, dimension));
      if (step == target) return WriteReal(rows.out, element, Bounds<double>::Finite(args.format)(value));
      (target < step ? right : left) = value;
      if (dimension > 0) interval = target < step ? interval.GetLeftHalf() : interval.GetRightHalf();
      step = interval.middle();
      dimension = interval.GetDimension(args.step_count);
      bridge = Brownian::Bridge<double>::Between(get_time(interval.left), get_time(step), get_time(interval.right));
    }
  }
};

}  // namespace variate::VARIATE_TARGET
