#include <algorithm>

#include "core/backends/cpu/columns.h"
#include "core/backends/cpu/output.h"
#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/table_cache.h"
#include "core/distributions/dirichlet.h"

namespace variate::VARIATE_TARGET {
namespace {

class NormalizeExecutor final : public RowExecutor {
 public:
  NormalizeExecutor(const KernelGraph& graph, int64_t length)
      : RowExecutor(graph, length),
        logs_(graph.GetInputStage<DrawStage>()),
        length_(length),
        cache_(MakePerRowLayout(rows().count), length * 8, 0) {
    SetCost(0.2, static_cast<double>(length) * 5, (length + RowBatch::kMaxElements) * 24 + cache_.max_bytes());
  }

 private:
  using Shares = std::unique_ptr<double[]>;

  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const override {
    if (length_ <= Columns<double>::kMaxCount && batch.count >= kLanes / 2) return FillShortRows(batch, out, progress);
    const auto shares =
        cache_.Get(batch.first, batch.is_partial, progress, [&] { return ComputeShares(batch, progress); });
    WriteRows(dtype(), shares->get(), length_, batch, out, progress);
  }

  // Each lane takes a row.
  __attribute__((noinline)) void FillShortRows(const RowBatch& batch, std::byte* out, Progress& progress) const {
    const auto length = static_cast<int>(length_);
    const Format dtype_format = format();
    alignas(64) double by_row[RowBatch::kMaxElements];
    FillDraws(logs_, batch.first * length, batch.count * length_, reinterpret_cast<std::byte*>(by_row), progress);
    Columns<double> values(batch.count);
    values.CopyFromRows(by_row, length);
    for (int first = 0; first < batch.count; first += kLanes) {
      F64 max_log = -kInfinity;
      for (int c = 0; c < length; ++c) max_log = Max(values.Get(c, first), max_log);
      U64 lower = 0;
      U64 upper = 0;
      for (int c = 0; c < length; ++c) {
        const F64 weight = Dirichlet::GetWeight(values.Get(c, first), max_log);
        values.Set(c, first, weight);
        const U64 mass = ToFixedPoint(weight);
        lower = lower + mass;
        upper = Select(lower < mass, upper + 1, upper);
      }
      const F64 total = Cast<double>(upper) * 4 + Cast<double>(lower) * 0x1p-62;  // As FromFixedPoint.
      for (int c = 0; c < length; ++c)
        values.Set(c, first, Dirichlet::GetShare(values.Get(c, first), total, dtype_format));
    }
    values.CopyToRows(batch.positions, by_row);
    WriteValues(dtype(), by_row, {0, batch.count * batch.positions.size}, out);
  }

  Shares ComputeShares(const RowBatch& batch, Progress& progress) const {
    const int64_t size = batch.count * length_;
    Shares shares = AllocatePadded<double>(size);
    const auto row_results = AllocatePadded<double>(size);
    const auto masses = AllocatePadded<uint64_t>(size);
    double* values = shares.get();
    FillDraws(logs_, batch.first * length_, size, reinterpret_cast<std::byte*>(values), progress);

    const auto for_each_vector = [&](auto process) VARIATE_INLINE_LAMBDA {
      progress.ForEachSlice(0, size, 4, [&](int64_t first, int64_t last) VARIATE_INLINE_LAMBDA {
        for (int64_t i = first; i < last; i += kLanes) process(i);
      });
    };
    ReduceRows(
        values, size, -kInfinity, [](double a, double b) { return std::max(a, b); }, std::identity(), row_results.get(),
        progress);
    for_each_vector([&](int64_t i) VARIATE_INLINE_LAMBDA {
      const F64 weights = Dirichlet::GetWeight(Load<double>(values + i), Load<double>(&row_results[i]));
      Store(weights, values + i);
      Store(ToFixedPoint(weights), &masses[i]);
    });
    ReduceRows(
        masses.get(), size, FixedPointSum{0}, std::plus(), [](FixedPointSum sum) { return FromFixedPoint(sum); },
        row_results.get(), progress);
    for_each_vector([&](int64_t i) VARIATE_INLINE_LAMBDA {
      Store(Dirichlet::GetShare(Load<double>(values + i), Load<double>(&row_results[i]), format()), values + i);
    });
    return shares;
  }

  // Writes finish(each row's reduction) at each of the row's positions. A row's stores overrun into the next row.
  template <class T, class Sum, class Combine, class Finish>
  VARIATE_INLINE void ReduceRows(const T* values, int64_t size, Sum initial, Combine combine, Finish finish,
                                 double* out, Progress& progress) const {
    const auto reduce = [&](int64_t begin, int64_t end, auto for_each_part) VARIATE_INLINE_LAMBDA {
      Sum sum = initial;
      for_each_part(begin, end, [&](int64_t first, int64_t last) VARIATE_INLINE_LAMBDA {
#pragma GCC unroll 4
        for (int64_t i = first; i < last; ++i) sum = combine(sum, values[i]);
      });
      const F64 result = finish(sum);
      for_each_part(begin, end, [&](int64_t first, int64_t last) VARIATE_INLINE_LAMBDA {
        for (int64_t i = first; i < last; i += kLanes) Store(result, out + i);
      });
    };
    if (length_ > Progress::kSliceElements) {
      return reduce(0, size,
                    [&](int64_t begin, int64_t end, auto process) { progress.ForEachSlice(begin, end, 2, process); });
    }
    for (int64_t row = 0, length = length_; row < size; row += length) {
      reduce(row, row + length,
             [](int64_t begin, int64_t end, auto process) VARIATE_INLINE_LAMBDA { process(begin, end); });
    }
  }

  const DrawStage& logs_;
  int64_t length_;
  mutable TableCache<Shares> cache_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const NormalizeStage& stage) {
  return std::make_unique<const NormalizeExecutor>(graph, stage.input_length);
}

}  // namespace variate::VARIATE_TARGET
