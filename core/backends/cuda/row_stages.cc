// Parameterizes the kernels of the row samplers' stages.

#include <algorithm>
#include <random>

#include "core/backends/cuda/stages.h"
#include "core/distributions/multinomial.h"
#include "core/distributions/parts/covariance.h"

namespace variate::cuda {
namespace {

using scalar::Multinomial;

// Pivots change only the running time, and a salt keeps a caller from arranging bad ones.
uint32_t GetPivotSalt() {
  static const uint32_t salt = std::random_device()();
  return salt;
}

// A short row takes one thread, and a long one a thread block.
int64_t CountRowBlocks(int64_t row_count, int64_t row_length) {
  return row_length <= kMaxSingleThreadRow ? DivideRoundingUp(row_count, kBlockThreads) : row_count;
}

// Visits the last stage of a graph. Lower levels leave values in scratch memory, from which the last writes the
// elements.
class RowStageVisitor {
 public:
  RowStageVisitor(LaunchBatch& batch, const KernelGraph& graph, const ElementRange& range)
      : batch_(batch), kernels_(batch.kernels().rows), graph_(graph), range_(range) {
    const Range& positions = graph.rows.positions;
    const int64_t first_row = range.offset / positions.size;
    rows_ = {range.offset, range.count,
             first_row,    (range.offset + range.count - 1) / positions.size + 1 - first_row,
             positions,    PackOutput(batch, range, graph.settings.format.dtype)};
  }

  void operator()(const NormalizeStage& stage) {
    NormalizeArgs args = {
        rows_, stage.input_length, reinterpret_cast<double*>(DrawRows(stage.input_length)), graph_.settings.format,
        {},    range_.invalid_flag};
    if (args.invalid_flag != nullptr) args.alpha = PackOverRows(stage.alpha, stage.input_length);
    batch_.AddMergeable(1, kernels_.normalize, CountRowBlocks(rows_.row_count, stage.input_length), args);
  }

  void operator()(const AffineStage& stage) {
    AffineArgs args = {rows_,
                       stage.input_length,
                       stage.dimension,
                       DrawRows(stage.input_length),
                       graph_.GetInputStage<DrawStage>().settings.format.dtype,
                       graph_.settings.format,
                       PackOverRows(stage.loc, stage.dimension),
                       stage.cov.is_on_device() ? AddFactorization(stage)
                                                : PackOverRows(stage.factor, stage.dimension * stage.input_length),
                       stage.loc.view.is_constant() && stage.factor.view.is_constant() ? 1 : rows_.row_count,
                       nullptr,
                       range_.invalid_flag};
    if (args.invalid_flag != nullptr) {
      constexpr AffineMaxima kZeros = {};
      args.maxima = reinterpret_cast<AffineMaxima*>(
          const_cast<std::byte*>(batch_.CopyInput(std::as_bytes(std::span(&kZeros, 1)))));
      batch_.AddMergeable(1, kernels_.validate_affine,
                          DivideRoundingUp(args.validated_row_count * stage.dimension, kBlockThreads), args);
    }
    batch_.AddMergeable(2, kernels_.affine, DivideRoundingUp(rows_.count, kBlockThreads), args);
  }

  void operator()(const ShuffleStage& stage) {
    const ShuffleArgs args = {
        rows_, static_cast<int32_t>(stage.item_count), static_cast<int32_t>(stage.input_length),
        static_cast<int32_t>(std::min<int64_t>(kShuffleSharedItems / stage.item_count, kBlockThreads)),
        reinterpret_cast<uint32_t*>(DrawRows(stage.input_length))};
    batch_.AddMergeable(1, kernels_.shuffle, DivideRoundingUp(rows_.row_count, args.rows_per_block), args);
  }

  void operator()(const BrownianStage& stage) {
    const WordLayout& words = stage.first_normals.words;
    const TableRange tables = PackTables(stage.tables);
    BrownianArgs args = {rows_,
                         stage.step_count,
                         PackOperand(batch_, stage.times, tables.first, tables.count, stage.step_count),
                         tables,
                         graph_.settings.format,
                         nullptr,
                         {},
                         {},
                         {},
                         nullptr,
                         range_.invalid_flag};
    if (stage.step_count <= 4 * rows_.count / rows_.row_count) {
      args.normals = DrawRows(stage.GetNormals({0, stage.step_count}), stage.step_count);
    } else {
      args.keys = PackRowKeys(words.key);
      args.row = PackOverRows(words.row);
      args.first_index = PackView(batch_, words.index);
    }
    if (stage.times.is_on_device()) {
      args.are_tables_valid = batch_.ReserveScratch<bool>(tables.count);
      batch_.AddMergeable(0, kernels_.validate_times, CountRowBlocks(tables.count, stage.step_count), args);
    }
    batch_.AddMergeable(1, kernels_.brownian, DivideRoundingUp(rows_.count, kBlockThreads), args);
  }

  void operator()(const BijectionStage& stage) {
    const int64_t elements_per_block =
        std::min(kBlockThreads * std::clamp<int64_t>(rows_.count >> 20, 1, 16),
                 kMaxBijectionsPerBlock * std::min<int64_t>(rows_.positions.size, kBlockThreads));
    const BijectionArgs args = {rows_, PackRowKeys(stage.key), PackOverRows(graph_.rows.ids), stage.item_count,
                                static_cast<int32_t>(elements_per_block)};
    batch_.AddMergeable(0, kernels_.bijection, DivideRoundingUp(rows_.count, elements_per_block), args);
  }

  void operator()(const CipherBijectionStage& stage) {
    const BijectionArgs args = {rows_, PackRowKeys(stage.key), PackOverRows(graph_.rows.ids), stage.item_count,
                                kBlockThreads};
    batch_.AddMergeable(0, kernels_.cipher_bijection, DivideRoundingUp(rows_.count, kBlockThreads), args);
  }

  void operator()(const InversionStage& stage) {
    const FilterArgs filter = AddFilter();
    InversionArgs args = {PackElements(batch_, stage.words, range_, graph_.settings.format.dtype),
                          filter.tables,
                          rows_.positions.size,
                          filter.categories.count,
                          filter.summaries,
                          filter.cumulative_sums,
                          range_.invalid_flag};
    const bool has_runs = stage.words.key.generator == Generator::kPhilox;
    for (const Runs& runs : has_runs ? SplitIntoRuns(range_, stage.words.index, {}) : SplitIntoElements(range_)) {
      args.elements.runs = runs;
      batch_.AddMergeable(1, kernels_.inversion, CountThreadBlocks(runs), args);
    }
  }

  void operator()(const RaceStage& stage) {
    if (IsTokenSampling(stage)) return AddTokenSampling(stage);
    const FilterArgs filter = AddFilter();
    RaceArgs args = {rows_,
                     filter.categories,
                     filter.tables,
                     PackRowKeys(stage.key),
                     PackOverRows(graph_.rows.ids),
                     GetPivotSalt(),
                     filter.summaries,
                     nullptr,
                     nullptr};
    if (const int64_t draw_count = rows_.positions.end(); draw_count > 1) {
      args.keys = batch_.ReserveScratch<double>(rows_.row_count, filter.categories.count);
      args.winners = batch_.ReserveScratch<RankedCategory>(rows_.row_count, draw_count);
    }
    batch_.AddMergeable(1, kernels_.race, CountRowBlocks(rows_.row_count, filter.categories.count), args);
  }

  void operator()(const CountTreeStage& stage) {
    const CountTreeArgs args = {rows_,
                                PackRowKeys(stage.key),
                                PackOverRows(graph_.rows.ids),
                                PackOverRows(stage.count),
                                PackOverRows(stage.values, stage.category_count),
                                graph_.settings,
                                stage.category_count,
                                batch_.ReserveScratch<uint64_t>(rows_.row_count, 2 * stage.category_count),
                                range_.invalid_flag};
    batch_.AddMergeable(0, stage.has_replacement ? kernels_.split_with_replacement : kernels_.split_without_replacement,
                        CountRowBlocks(rows_.row_count, stage.category_count), args);
  }

  void operator()(const SequentialCdfStage& stage) {
    const TableRange tables = PackTables(stage.tables);
    auto* uniforms = batch_.ReserveScratch<double>(range_.count);
    AddDraws(batch_, 0, graph_.GetInputStage<DrawStage>(),
             ElementRange::MakeContiguous(range_.offset, range_.count, uniforms));
    const SequentialCdfArgs args = {
        rows_,    PackOperand(batch_, stage.logits, tables.first, tables.count, stage.category_count),
        tables,   static_cast<uint32_t>(stage.category_count),
        uniforms, batch_.ReserveScratch<double>(tables.count, stage.category_count)};
    batch_.AddMergeable(0, kernels_.sum_logits, CountRowBlocks(tables.count, stage.category_count), args);
    batch_.AddMergeable(1, kernels_.search_sums, DivideRoundingUp(rows_.count, kBlockThreads), args);
  }

  // None of these ends the graph of a row sampler.
  void operator()(const TransformStage& /*stage*/) { std::unreachable(); }
  void operator()(const DrawStage& /*stage*/) { std::unreachable(); }
  void operator()(const FilterStage& /*stage*/) { std::unreachable(); }

 private:
  DeviceOperand PackOverRows(const Operand& operand, int64_t row_values = 0) {
    return PackOperand(batch_, operand, rows_.first_row, rows_.row_count, row_values);
  }

  DeviceKeys PackRowKeys(const StreamKey& key) {
    return PackKeys(batch_, key, graph_.rows.keys, rows_.first_row, rows_.row_count);
  }

  // Runs the input stage for the range's rows, and returns its output.
  std::byte* DrawRows(int64_t row_length) { return DrawRows(graph_.GetInputStage<DrawStage>(), row_length); }

  std::byte* DrawRows(const DrawStage& stage, int64_t row_length) {
    auto* out = batch_.ReserveScratch<std::byte>(rows_.row_count, row_length * SizeOf(stage.settings.format.dtype));
    if (batch_.Fits())
      AddDraws(batch_, 0, stage,
               ElementRange::MakeContiguous(rows_.first_row * row_length, rows_.row_count * row_length, out));
    return out;
  }

  TableRange PackTables(const TableLayout& layout) {
    const auto [first, last] =
        layout.table_of_row.GetAddressBounds(rows_.first_row, rows_.first_row + rows_.row_count - 1);
    return {PackView(batch_, layout.table_of_row), first, last + 1 - first};
  }

  // Returns the factors, over rows.
  DeviceOperand AddFactorization(const AffineStage& stage) {
    const TableRange tables = PackTables(stage.factors);
    const int64_t workspace_size = scalar::CountCovarianceWorkspaceValues(stage.dimension);
    const CovarianceArgs args = {
        PackOperand(batch_, stage.cov, tables.first, tables.count, stage.dimension * stage.dimension), tables,
        stage.dimension, batch_.ReserveScratch<double>(tables.count, workspace_size)};
    batch_.AddMergeable(0, kernels_.factor_covariance, CountRowBlocks(tables.count, stage.dimension), args);
    Operand factors = Operand::FromDoubles(args.workspaces, stage.factors.GetAddresses(workspace_size));
    factors.memory_space = MemorySpace::kDevice;
    factors.view.origin -= tables.first * workspace_size;
    return PackOverRows(factors, stage.dimension * stage.dimension);
  }

  CategoryArgs PackCategories(const CategoryOperands& categories, const TableRange& tables) {
    CategoryArgs args = {
        PackOperand(batch_, categories.values(), tables.first, tables.count, categories.category_count),
        {},
        graph_.settings,
        static_cast<uint32_t>(categories.category_count),
        categories.logits,
        categories.replacement,
        range_.invalid_flag};
    for (int i = 0; i < std::ssize(args.filters); ++i) {
      args.filters[i] =
          PackOperand(batch_, categories.parameters[Multinomial::kTemperature + i], tables.first, tables.count);
    }
    return args;
  }

  FilterArgs AddFilter() {
    const auto& stage = graph_.GetInputStage<FilterStage>();
    const TableRange tables = PackTables(stage.categories.tables);
    const int64_t category_count = stage.categories.category_count;
    const FilterArgs args = {
        PackCategories(stage.categories, tables),
        tables,
        stage.min_kept_count,
        GetPivotSalt(),
        batch_.ReserveScratch<TableSummary>(tables.count),
        stage.categories.replacement ? batch_.ReserveScratch<double>(tables.count, category_count) : nullptr};
    batch_.AddMergeable(0, kernels_.filter, CountRowBlocks(tables.count, category_count), args);
    return args;
  }

  bool IsTokenSampling(const RaceStage& race) const {
    constexpr int64_t kMinCategories = 1024;
    constexpr int64_t kMinUnmergedLogits = 1 << 14;
    const auto& stage = graph_.GetInputStage<FilterStage>();
    const CategoryOperands& categories = stage.categories;
    const DType dtype = categories.values().dtype;
    return stage.min_kept_count == 1 && categories.logits && IsFloat(dtype) && dtype != DType::kFloat64 &&
           race.key.generator == Generator::kPhilox &&
           categories.category_count >= (batch_.merges() ? kMinUnmergedLogits : kMinCategories);
  }

  void AddTokenSampling(const RaceStage& stage) {
    // A small batch spreads over the whole GPU, and a large one keeps more loads in flight for each warp.
    constexpr int64_t kMinWarps = 4096;
    const CategoryOperands& categories = graph_.GetInputStage<FilterStage>().categories;
    const TableRange tables = PackTables(categories.tables);
    const int64_t segment_count = DivideRoundingUp(categories.category_count, kSegmentSize);
    const int64_t segments_per_warp =
        rows_.row_count >= kMinWarps * kMaxSegmentsPerWarp / segment_count ? kMaxSegmentsPerWarp : 1;
    const int64_t blocks_per_row = DivideRoundingUp(segment_count, segments_per_warp * (kBlockThreads / kWarpSize));
    const TokenArgs args = {rows_,
                            PackCategories(categories, tables),
                            tables.table_of_row,
                            PackRowKeys(stage.key),
                            PackOverRows(graph_.rows.ids),
                            static_cast<int32_t>(segment_count),
                            static_cast<int32_t>(segments_per_warp),
                            FastDivisor::Create(static_cast<uint32_t>(blocks_per_row)),
                            batch_.ReserveScratch<uint32_t>(rows_.row_count, segment_count),
                            batch_.ReserveScratch<float>(rows_.row_count, segment_count),
                            batch_.ReserveScratch<float>(rows_.row_count, segment_count)};
    if (!batch_.Fits()) return;
    batch_.Add(0, kernels_.summarize_segments, rows_.row_count * blocks_per_row, args);
    batch_.Add(1, kernels_.sample_tokens, rows_.row_count, args);
  }

  LaunchBatch& batch_;
  const RowKernels& kernels_;
  const KernelGraph& graph_;
  const ElementRange& range_;
  RowArgs rows_;
};

}  // namespace

void AddRows(LaunchBatch& batch, const KernelGraph& graph, const ElementRange& range) {
  std::visit(RowStageVisitor(batch, graph, range), graph.stages.back());
}

}  // namespace variate::cuda
