#include "core/backends/cpu/row_executor.h"

#include <algorithm>

namespace variate {

RowExecutor::RowExecutor(const KernelGraph& graph, int64_t row_work, int min_batch_rows)
    : graph_(graph),
      batch_rows_(static_cast<int>(
          std::max<int64_t>(min_batch_rows, RowBatch::kMaxElements / std::max(row_work, graph.rows.positions.size)))) {}

void RowExecutor::Fill(int64_t offset, int64_t count, std::byte* out, Progress& progress) const {
  const Range& axis = rows().positions;
  while (count > 0) {
    const int64_t skipped = offset % axis.size;
    const int64_t width = std::min(axis.size - skipped, count);
    const bool is_partial = width < axis.size;
    const RowBatch batch = {offset / axis.size,
                            is_partial ? 1 : static_cast<int>(std::min<int64_t>(count / width, batch_rows_)),
                            {axis.at(skipped), width, axis.step},
                            is_partial};
    FillRows(batch, out, progress);
    offset += batch.count * width;
    count -= batch.count * width;
    out += batch.count * width * SizeOf(dtype());
    if (count > 0) progress.Advance(20 * RowBatch::kMaxElements);
  }
}

void RowExecutor::SetCost(double element_nanoseconds, double row_nanoseconds, int64_t working_bytes,
                          double table_nanoseconds, int64_t table_count) {
  const double tables_per_row = static_cast<double>(table_count) / static_cast<double>(rows().count);
  const double amortized = row_nanoseconds + table_nanoseconds * tables_per_row;
  cost_ = {amortized / static_cast<double>(rows().positions.size) + element_nanoseconds,
           row_nanoseconds + table_nanoseconds, rows().positions.size, working_bytes};
}

}  // namespace variate
