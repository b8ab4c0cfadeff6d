#pragma once

#include "core/backends/cpu/executor.h"

namespace variate {

// Adjacent rows of the window, and the same positions in each.
struct RowBatch {
  static constexpr int kMaxElements = 2048;

  int64_t first = 0;
  int count = 0;
  Range positions = {};
  bool is_partial = false;  // One row, of which other calls fill the rest.
};

// Splits a row sampler's work into batches. Short rows go together, so that vectors stay full.
class RowExecutor : public CpuExecutor {
 public:
  void Fill(int64_t offset, int64_t count, std::byte* out, Progress& progress) const final;

 protected:
  // Computing any part of a row takes `row_work` intermediate values.
  RowExecutor(const KernelGraph& graph, int64_t row_work, int min_batch_rows = 1);

  virtual void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const = 0;

  // `table_nanoseconds` is spent `table_count` times, and `row_nanoseconds` once for each row.
  void SetCost(double element_nanoseconds, double row_nanoseconds, int64_t working_bytes, double table_nanoseconds = 0,
               int64_t table_count = 0);

  const RowLayout& rows() const { return graph_.rows; }
  const Format& format() const { return graph_.settings.format; }
  DType dtype() const { return format().dtype; }

 private:
  const KernelGraph& graph_;
  int batch_rows_;
};

}  // namespace variate
