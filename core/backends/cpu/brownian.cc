#include "core/backends/cpu/bisection_levels.h"
#include "core/backends/cpu/bisection_schedule.h"
#include "core/backends/cpu/output.h"
#include "core/backends/cpu/stages.h"

namespace variate::VARIATE_TARGET {
namespace {

// Maps a row's steps to their times.
struct Times {
  VARIATE_INLINE double operator()(int64_t step) const {
    if (data == nullptr || step == 0) return static_cast<double>(step);
    return dtype == DType::kFloat64 ? ReadElement<double>(data, step - 1) : ElementAsDouble(dtype, data, step - 1);
  }

  VARIATE_INLINE F64 operator()(F64 steps) const {
    if (data == nullptr) return steps;
    LaneValues<double> lanes(steps);
    for (double& lane : lanes.at) lane = (*this)(static_cast<int64_t>(lane));
    return Load<double>(lanes.at);
  }

  const std::byte* data = nullptr;  // Null for the default times.
  DType dtype = DType::kFloat64;
};

class BrownianExecutor final : public RowExecutor {
 public:
  BrownianExecutor(const KernelGraph& graph, const BrownianStage& stage)
      : RowExecutor(graph, 1, kBatchRows),
        stage_(stage),
        depth_per_position_(std::bit_width(static_cast<uint64_t>(rows().positions.step))) {
    const int depth = std::bit_width(static_cast<uint64_t>(stage.step_count));
    const double normal_nanoseconds = EstimateNanosecondsPerElement(stage.GetNormals({0, 64}));
    const int64_t node_count = std::min<int64_t>(stage.step_count, 2 * RowBatch::kMaxElements + 2 * depth);
    SetCost((2 + normal_nanoseconds) * depth_per_position_, 5.0 * depth, 500 * std::max<int64_t>(node_count, 1024));
  }

 private:
  // Enough to amortize a schedule.
  static constexpr int kBatchRows = 1024;
  static constexpr int kMinScheduleRows = 16;
  static constexpr int kMinLongPath = 512;

  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const override {
    if (batch.positions.step == 1 && batch.positions.size >= kMinLongPath &&
        (batch.count < kMinScheduleRows || stage_.tables.table_count > 1)) {
      return dtype() == DType::kFloat64 ? FillLongPaths<double>(batch, out, progress)
                                        : FillLongPaths<float>(batch, out, progress);
    }
    const int64_t part_size = RowBatch::kMaxElements / depth_per_position_;
    for (int64_t done = 0; done < batch.positions.size; done += part_size) {
      const Range part = {batch.positions.at(done), std::min(part_size, batch.positions.size - done),
                          batch.positions.step};
      std::byte* part_out = out + done * SizeOf(dtype());
      dtype() == DType::kFloat64 ? FillPart<double>(batch, part, part_out, progress)
                                 : FillPart<float>(batch, part, part_out, progress);
    }
  }

  template <class T>
  void FillLongPaths(const RowBatch& batch, std::byte* out, Progress& progress) const {
    const auto levels = std::make_unique_for_overwrite<BisectionLevels<T>>();
    for (int64_t row = batch.first; row < batch.first + batch.count; ++row) {
      const auto draw_normals = [&](const Range& dimensions, T* normals) {
        FillDraws(stage_.GetNormals(dimensions), row * dimensions.size, dimensions.size,
                  reinterpret_cast<std::byte*>(normals), progress);
        progress.Advance(500 + 10 * dimensions.size);
      };
      const Times times = GetTimes(stage_.tables.table_of_row.GetAddress(row));
      for (int64_t done = 0, size = 0; done < batch.positions.size; done += size, out += size * SizeOf(dtype())) {
        size = std::min<int64_t>(BisectionLevels<T>::kMaxPositions, batch.positions.size - done);
        double* values = levels->Compute(stage_.step_count, {batch.positions.start + done, size}, times, draw_normals);
        ClampValues(values, size);
        WriteValues(dtype(), values, {0, size}, out);
      }
    }
  }

  template <class T>
  void FillPart(const RowBatch& batch, const Range& positions, std::byte* out, Progress& progress) const {
    constexpr int kRowsInFlight = BisectionSchedule::kRowsInFlight;
    BisectionSchedule schedule(stage_.step_count, positions, batch.count);
    const auto normals = AllocatePadded<T>(schedule.normal_count());
    const auto values = AllocatePadded<double>(schedule.value_count());
    const int64_t row_bytes = batch.positions.size * SizeOf(dtype());
    int64_t current_table = -1;
    for (int64_t done = 0; done < batch.count; done += schedule.row_count()) {
      const int64_t first = batch.first + done;
      const int64_t count = std::min<int64_t>(schedule.row_count(), batch.count - done);
      for (const auto& [dimensions, offset] : schedule.runs()) {
        FillDraws(stage_.GetNormals(dimensions), first * dimensions.size, count * dimensions.size,
                  reinterpret_cast<std::byte*>(&normals[offset]), progress);
        progress.Advance(500 + 10 * count * dimensions.size);
      }
      OutputPrefetcher prefetcher(out + done * row_bytes, dtype());
      for (int64_t r = 0; r < count;) {
        const int64_t table = stage_.tables.table_of_row.GetAddress(first + r);
        if (std::exchange(current_table, table) != table) schedule.SetTimes(GetTimes(table));
        if (stage_.tables.table_count == 1 && r + kRowsInFlight <= count) {
          schedule.ComputeRows<kRowsInFlight>(std::exchange(r, r + kRowsInFlight), normals.get(), values.get(),
                                              prefetcher);
        } else {
          schedule.ComputeRows<1>(r++, normals.get(), values.get(), prefetcher);
        }
      }
      ClampValues(values.get(), count * positions.size);
      const int64_t adjacent_rows = positions.size == batch.positions.size ? count : 1;
      for (int64_t r = 0; r < count; r += adjacent_rows)
        WriteValues(dtype(), values.get(), {r * positions.size, adjacent_rows * positions.size},
                    out + (done + r) * row_bytes);
    }
  }

  void ClampValues(double* values, int64_t count) const {
    const auto bounds = Bounds<double>::Finite(format());
    for (int64_t i = 0; i < count; i += kLanes) Store(bounds(Load<double>(values + i)), values + i);
  }

  Times GetTimes(int64_t table) const {
    const Operand& times = stage_.times;
    if (times.source != Operand::Source::kArray) return {};
    return {times.data + times.view.GetAddress(table) * SizeOf(times.dtype), times.dtype};
  }

  const BrownianStage& stage_;
  int depth_per_position_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const BrownianStage& stage) {
  return std::make_unique<const BrownianExecutor>(graph, stage);
}

}  // namespace variate::VARIATE_TARGET
