#include <algorithm>
#include <vector>

#include "core/backends/cpu/output.h"
#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/table_cache.h"
#include "core/distributions/multivariate_normal.h"
#include "core/simd/operand_reader.h"

namespace variate::VARIATE_TARGET {
namespace {

// Enough independent sums to hide the latency of a multiply-add.
constexpr int kSumsInFlight = 4;
// Of a factor's line, between reports of progress.
constexpr int64_t kTermsPerSlice = 512;

// A factor's lines in panels of kLanes lines, each by columns.
struct Panels {
  static int64_t CountValues(const AffineStage& stage) {
    return DivideRoundingUp(stage.dimension, kLanes) * kLanes * stage.input_length;
  }

  // Whether several rows share each factor, and so repay its transposition.
  static bool AreUseful(const AffineStage& stage) {
    const int64_t factor_size = stage.dimension * stage.input_length;
    const auto& axes = stage.factors.table_of_row.axes;
    const bool has_runs = !axes.empty() && axes.back().stride == 0 && axes.back().size >= 8;
    return (has_runs || (stage.factors.cycle_length > 0 && factor_size >= 512)) &&
           CountValues(stage) <= std::max<int64_t>(4 * factor_size, 1 << 15);
  }

  struct alignas(sizeof(F64)) Column {
    double entries[kLanes];
  };

  std::unique_ptr<Column[]> columns;
  std::vector<int64_t> term_counts;  // Of each panel, without its trailing columns of zeros.
};

class AffineExecutor final : public RowExecutor {
 public:
  AffineExecutor(const KernelGraph& graph, const AffineStage& stage)
      : RowExecutor(graph, std::max(stage.dimension, stage.input_length), GetMinBatchRows(stage)),
        normals_(graph.GetInputStage<DrawStage>()),
        stage_(stage),
        uses_panels_(Panels::AreUseful(stage)),
        panels_(stage.factors, 8 * (Panels::CountValues(stage) + stage.dimension / kLanes + 1),
                stage.dimension * stage.input_length * SizeOf(stage.factor.dtype)) {
    const auto term_count = static_cast<double>(stage.dimension * stage.input_length);
    const int64_t batch_size = GetMinBatchRows(stage) * (stage.dimension + stage.input_length) + RowBatch::kMaxElements;
    SetCost(0.5, 10 + 5 * static_cast<double>(stage.input_length) + (uses_panels_ ? 0.03 : 0.8) * term_count,
            (uses_panels_ ? panels_.max_bytes() : 0) + 32 * batch_size, uses_panels_ ? term_count : 0,
            panels_.keeps_shared_tables() ? stage.factors.table_count : rows().count);
  }

 private:
  // The normals of a batch, and the sums at the positions [first, first + width) of its rows.
  struct Products {
    const double* normals;
    double* sums;
    int64_t first;
    int64_t width;
  };

  // A large factor is read from memory once for each batch.
  static int GetMinBatchRows(const AffineStage& stage) {
    return Panels::AreUseful(stage) ? static_cast<int>(std::min<int64_t>({16, stage.dimension, stage.input_length}))
                                    : 1;
  }

  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const override {
    const int64_t first = batch.positions.start / kLanes * kLanes;
    const int64_t width = batch.positions.end() - first;
    const int64_t size = batch.count * width;
    const auto normals = DrawNormals(batch, progress);
    const auto values = AllocatePadded<double>(size);
    const Products products = {normals.get(), values.get(), first, width};
    uses_panels_ ? MultiplyByPanels(batch, products, progress) : MultiplyByLines(batch, products, progress);

    const auto locs = ReadLocs(batch, first, width, progress);
    progress.ForEachSlice(0, size, 1, [&, format = format()](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; i += kLanes) {
        Store(MultivariateNormal::Value(Load<double>(&values[i]), Load<double>(&locs[i]), format), &values[i]);
      }
    });
    RowBatch shifted = batch;
    shifted.positions.start -= first;
    WriteRows(dtype(), values.get(), width, shifted, out, progress);
  }

  std::unique_ptr<double[]> DrawNormals(const RowBatch& batch, Progress& progress) const {
    const int64_t size = batch.count * stage_.input_length;
    auto normals = AllocatePadded<double>(size);
    auto* bytes = reinterpret_cast<std::byte*>(normals.get());
    FillDraws(normals_, batch.first * stage_.input_length, size, bytes, progress);
    if (normals_.settings.format.dtype == DType::kFloat64) return normals;
    // Widened in place, and therefore from the end.
    Store(F32(0), bytes + size * 4);
    for (int64_t i = (size - 1) / kLanes * kLanes; i >= 0; i -= kLanes) {
      Store(Cast<double>(Load<float>(bytes + i * 4)), &normals[i]);
      if (i % Progress::kSliceElements == 0 && i > 0) progress.Advance(Progress::kSliceElements);
    }
    return normals;
  }

  std::unique_ptr<double[]> ReadLocs(const RowBatch& batch, int64_t first, int64_t width, Progress& progress) const {
    auto locs = AllocatePadded<double>(batch.count * width);
    const int64_t distinct_count = stage_.loc.view.is_constant() ? 1 : batch.count;
    // Only a single row is read in several slices.
    const int64_t slice_width = distinct_count == 1 ? Progress::kSliceElements : width;
    Operand loc = stage_.loc;
    for (int64_t done = 0; done < width; done += slice_width) {
      const int64_t count = std::min(slice_width, width - done);
      loc.view.origin = stage_.loc.view.origin + first + done;
      if (loc.source == Operand::Source::kArray) {
        ReadRows(loc, batch.first, distinct_count, count, &locs[done]);
      } else {
        std::fill_n(&locs[done], count, 0);
      }
      progress.Advance(count);
    }
    for (int64_t filled = distinct_count * width, size = batch.count * width; filled < size; filled *= 2) {
      std::copy_n(&locs[0], std::min(filled, size - filled), &locs[filled]);
    }
    return locs;
  }

  Panels BuildPanels(int64_t address, Progress& progress) const {
    const int64_t length = stage_.input_length;
    Panels panels = {std::make_unique_for_overwrite<Panels::Column[]>(Panels::CountValues(stage_) / kLanes),
                     std::vector<int64_t>(DivideRoundingUp(stage_.dimension, kLanes))};
    double line[kTermsPerSlice];
    for (int64_t i = 0; i < stage_.dimension; i += kLanes) {
      for (int64_t first = 0; first < length; first += kTermsPerSlice) {
        const int64_t count = std::min(kTermsPerSlice, length - first);
        Panels::Column* columns = &panels.columns[i / kLanes * length + first];
        std::fill_n(columns, count, Panels::Column());
        for (int lane = 0; lane < kLanes && i + lane < stage_.dimension; ++lane) {
          ReadReals(stage_.factor, address + (i + lane) * length + first, count, line);
          for (int64_t j = 0; j < count; ++j) columns[j].entries[lane] = line[j];
        }
        for (int64_t j = 0; j < count; ++j) {
          if (!All(Load<double>(columns + j) == 0)) panels.term_counts[i / kLanes] = first + j + 1;
        }
        progress.Advance(2 * kLanes * count);
      }
    }
    return panels;
  }

  // Each lane takes a line of the factor.
  void MultiplyByPanels(const RowBatch& batch, const Products& products, Progress& progress) const {
    const int64_t length = stage_.input_length;
    const View::Axis inner = stage_.factors.table_of_row.axes.back();
    const int64_t run_length = inner.stride == 0 ? inner.size : 1;
    for (int64_t begin = 0, end = 0; begin < batch.count; begin = end) {
      const int64_t row = batch.first + begin;
      end = std::min<int64_t>(batch.count, begin + run_length - row % run_length);
      const auto panels = panels_.Get(stage_.factors.table_of_row.GetAddress(row), batch.is_partial, progress,
                                      [&] { return BuildPanels(stage_.factor.view.GetAddress(row), progress); });
      // The last panel goes first, since its stores overrun into the next row.
      for (int64_t i = (products.width - 1) / kLanes * kLanes; i >= 0; i -= kLanes) {
        const Panels::Column* panel = &panels->columns[(products.first + i) / kLanes * length];
        const int64_t term_count = panels->term_counts[(products.first + i) / kLanes];
        int64_t r = begin;
        for (; r + kSumsInFlight <= end; r += kSumsInFlight) {
          MultiplyPanel<kSumsInFlight>(panel, term_count, length, products, r, i);
        }
        for (; r < end; ++r) MultiplyPanel<1>(panel, term_count, length, products, r, i);
        progress.Advance((end - begin) * (term_count + 1));
      }
    }
  }

  template <int kRows>
  VARIATE_INLINE static void MultiplyPanel(const Panels::Column* panel, int64_t term_count, int64_t length,
                                           const Products products, int64_t first_row, int64_t position) {
    const double* z = products.normals + first_row * length;
    F64 sums[kRows];
    VARIATE_UNROLL
    for (F64& sum : sums) sum = 0;
    for (int64_t j = 0; j < term_count; ++j) {
      const F64 column = Load<double>(panel + j);
      VARIATE_UNROLL
      for (int r = 0; r < kRows; ++r) sums[r] = MultivariateNormal::AddTerm(sums[r], column, z[r * length + j]);
    }
    VARIATE_UNROLL
    for (int r = 0; r < kRows; ++r) Store(sums[r], products.sums + (first_row + r) * products.width + position);
  }

  // Scalar sums, which read each entry of a factor once.
  void MultiplyByLines(const RowBatch& batch, const Products& products, Progress& progress) const {
    constexpr int64_t kBufferSize = kSumsInFlight * kTermsPerSlice;
    const int64_t length = stage_.input_length;
    const int64_t size = batch.count * products.width;
    const int64_t group_size = kSumsInFlight * (kTermsPerSlice / std::min(length, kTermsPerSlice));
    Operand lines = stage_.factor;
    lines.view.Append(products.width, length);
    const bool is_float64 = lines.dtype == DType::kFloat64 && reinterpret_cast<uintptr_t>(lines.data) % 8 == 0;
    const bool is_in_place = is_float64 && lines.view.axes.size() == 1 && lines.view.axes[0].stride == length;
    double buffer[kBufferSize + kLanes];
    for (int64_t begin = 0; begin < size; begin += group_size) {
      const int64_t line_count = std::min(group_size, size - begin);
      std::fill_n(products.sums + begin, line_count, 0);
      for (int64_t first = 0; first < length; first += kTermsPerSlice) {
        const int64_t term_count = std::min(kTermsPerSlice, length - first);
        lines.view.origin = stage_.factor.view.origin + products.first * length + first;
        const int64_t first_line = batch.first * products.width + begin;
        if (!is_in_place) ReadRows(lines, first_line, line_count, term_count, buffer);
        const double* entries =
            is_in_place ? reinterpret_cast<const double*>(lines.data) + lines.view.GetAddress(first_line) : buffer;
        const int64_t stride = is_in_place ? length : term_count;
        const double* z = products.normals + begin / products.width * length + first;
        int64_t position = begin % products.width;
        const auto add_terms = [&]<int kCount>(int64_t line) VARIATE_INLINE_LAMBDA {
          const double* normals[kCount];
          double sums[kCount];
          VARIATE_UNROLL
          for (int n = 0; n < kCount; ++n) {
            normals[n] = z;
            sums[n] = products.sums[begin + line + n];
            if (++position == products.width) position = 0, z += length;
          }
          for (int64_t j = 0; j < term_count; ++j) {
            VARIATE_UNROLL
            for (int n = 0; n < kCount; ++n) {
              sums[n] = MultivariateNormal::AddTerm(sums[n], entries[(line + n) * stride + j], normals[n][j]);
            }
          }
          VARIATE_UNROLL
          for (int n = 0; n < kCount; ++n) products.sums[begin + line + n] = sums[n];
        };
        int64_t line = 0;
        for (; line + kSumsInFlight <= line_count; line += kSumsInFlight) add_terms.operator()<kSumsInFlight>(line);
        for (; line < line_count; ++line) add_terms.operator()<1>(line);
        progress.Advance(line_count * term_count);
      }
    }
  }

  const DrawStage& normals_;
  const AffineStage& stage_;
  bool uses_panels_;
  mutable TableCache<Panels> panels_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const AffineStage& stage) {
  return std::make_unique<const AffineExecutor>(graph, stage);
}

}  // namespace variate::VARIATE_TARGET
