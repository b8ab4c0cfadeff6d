// Chooses and parameterizes the kernels of the elementwise stages.

#include <algorithm>
#include <cstdlib>

#include "core/backends/cuda/stages.h"
#include "core/distributions/parts/sampler.h"

namespace variate::cuda {
namespace {

// Below this, a request among others costs less in a shared launch than in a specialized one of its own.
constexpr int64_t kMinUnmergedElements = 1 << 16;
// Thread blocks loop over the grid, so that each builds its shared tables once for many elements.
constexpr int64_t kMaxDenseThreadBlocks = 8192;

struct RunStrides {
  int64_t between_runs;
  int64_t within_run;
};

// Nothing if the runs are not evenly spaced.
std::optional<RunStrides> GetRunStrides(const View& view, const Runs& runs) {
  const int64_t stride = view.axes.empty() ? 0 : view.axes.back().stride;
  if (view.axes.size() <= 1 || runs.item_count == runs.blocks_per_run.divisor)
    return RunStrides{stride * runs.length, stride};
  if (view.axes.size() > 2 || view.axes.back().size != runs.length) return std::nullopt;
  return RunStrides{view.axes.front().stride, stride};
}

// Returns false if the specialized kernels do not cover the case.
bool TryAddDenseDraws(LaunchBatch& batch, int level, const DrawStage& stage, const ElementRange& range,
                      const DrawArgs& general, const Runs& runs) {
  const DType dtype = stage.settings.format.dtype;
  const DenseKernels& kernels = batch.kernels().dense[stage.sampler][SizeOf(dtype) == 8 ? 1 : 0];
  if (kernels.prepare == nullptr || runs.length == 0 || range.invalid_flag != nullptr ||
      stage.words.key.generator != Generator::kPhilox || general.elements.row.source != Operand::Source::kScalar ||
      general.elements.keys.ids != nullptr || (batch.merges() && runs.item_count < kMinUnmergedElements / 4)) {
    return false;
  }
  uint64_t parameters[DrawArgs::kMaxOperands] = {};
  for (size_t p = 0; p < stage.parameters.size(); ++p) {
    if (general.parameters[p].source != Operand::Source::kScalar) return false;
    parameters[p] = general.parameters[p].scalar;
  }
  const std::optional<RunStrides> index = GetRunStrides(stage.words.index, runs);
  const std::optional<RunStrides> out = GetRunStrides(range.out_view, runs);
  if (!index || !out) return false;

  DenseDrawArgs args = {.runs = runs,
                        .key = general.elements.keys.key,
                        .row = general.elements.row.scalar,
                        .round_keys = {},
                        .first_index = stage.words.index.GetAddress(runs.first_element),
                        .index_run_stride = index->between_runs,
                        .out = range.out + range.out_view.GetAddress(runs.first_element) * SizeOf(dtype),
                        .out_run_stride = out->between_runs,
                        .out_stride = out->within_run,
                        .dtype = dtype,
                        .sampler = {}};
  const int mode = kernels.prepare(stage.settings, parameters, args);
  if (mode == scalar::kUncommonMode) return false;
  for (int round = 0; round < DenseDrawArgs::kPhiloxRounds; ++round) {
    const auto key = scalar::DeriveRowKey(args.key, args.row).GetRoundKey(round);
    args.round_keys[round][0] = static_cast<uint32_t>(key.word0);
    args.round_keys[round][1] = static_cast<uint32_t>(key.word1);
  }
  const int64_t block_count = DivideRoundingUp(runs.item_count, kBlockThreads * kernels.blocks_per_thread[mode]);
  batch.Add(level, kernels.modes[mode], std::min(block_count, kMaxDenseThreadBlocks), args);
  return true;
}

// Returns false if the kernel does not cover the case.
bool TryAddPointDraws(LaunchBatch& batch, int level, const Kernel& kernel, const DrawStage& stage,
                      const ElementRange& range, const DrawArgs& general) {
  constexpr int64_t kMaxWidth = 1 << 20;
  const int64_t width = stage.words.GetPointWidth();
  const auto is_scalar = [](const DeviceOperand& operand) { return operand.source == Operand::Source::kScalar; };
  if (kernel.entry == nullptr || width == 0 || width > kMaxWidth || range.count < 4 * width ||
      range.invalid_flag != nullptr || stage.words.row_keys.table != nullptr ||
      !std::ranges::all_of(general.parameters, is_scalar)) {
    return false;
  }
  const View& points = stage.words.row.view;
  PointDrawArgs args = {general,
                        range.offset + range.count,
                        points.GetAddress(range.offset),
                        points.GetAddress(width) - points.origin,
                        stage.words.index.origin,
                        static_cast<uint32_t>(width),
                        std::bit_ceil(static_cast<uint32_t>(DivideRoundingUp(kBlockThreads, width)))};
  args.draw.elements.runs.first_element = range.offset;
  const int64_t stripe_size = width * args.stripe_points;
  const int64_t stripe_count =
      DivideRoundingUp(range.offset % width + range.count, stripe_size * PointDrawArgs::kPointsPerThread);
  batch.AddMergeable(level, kernel, DivideRoundingUp(stripe_count * stripe_size, kBlockThreads), args);
  return true;
}

}  // namespace

void AddDraws(LaunchBatch& batch, int level, const DrawStage& stage, const ElementRange& range) {
  const DType dtype = stage.settings.format.dtype;
  const GeneralKernel& general = batch.kernels().general[stage.sampler][SizeOf(dtype) == 8 ? 1 : 0];
  DrawArgs args = {PackElements(batch, stage.words, range, dtype), stage.settings, {}, range.invalid_flag};
  absl::InlinedVector<const View*, DrawArgs::kMaxOperands> views;
  for (size_t p = 0; p < stage.parameters.size(); ++p) {
    args.parameters[p] = PackOperand(batch, stage.parameters[p], range.offset, range.count);
    args.is_constant_in_runs &=
        args.parameters[p].source == Operand::Source::kScalar || args.parameters[p].layout.axes[0].stride == 0;
    views.push_back(&stage.parameters[p].view);
  }
  if (TryAddPointDraws(batch, level, general.points, stage, range, args)) return;
  const bool has_runs = !general.is_positional && stage.words.key.generator == Generator::kPhilox;
  for (const Runs& runs : has_runs ? SplitIntoRuns(range, stage.words.index, views) : SplitIntoElements(range)) {
    if (TryAddDenseDraws(batch, level, stage, range, args, runs)) continue;
    args.elements.runs = runs;
    batch.AddMergeable(level, general.kernel, CountThreadBlocks(runs), args);
  }
}

void AddTransform(LaunchBatch& batch, const TransformStage& stage, const ElementRange& range, DType dtype) {
  const TransformKernel& kernel = batch.kernels().transforms[stage.transform];
  TransformArgs args = {PackElements(batch, stage.words, range, dtype), nullptr, {}};
  kernel.prepare(stage.parameter, args);
  const int64_t element_bytes = SizeOf(stage.input.dtype);
  const auto bytes = stage.input.bytes.subspan(range.offset * element_bytes, range.count * element_bytes);
  const std::byte* input =
      stage.input.memory_space == MemorySpace::kDevice ? bytes.data() : batch.ReferenceInput(bytes);
  for (Runs runs : SplitIntoRuns(range, stage.words.index, {})) {
    runs.items_per_thread_block =
        static_cast<int32_t>(DivideRoundingUp(runs.items_per_thread_block, kBlockThreads * kTransformBlocksPerThread)) *
        kBlockThreads * kTransformBlocksPerThread;
    args.elements.runs = runs;
    args.input = input + (runs.first_element - range.offset) * element_bytes;
    batch.Add(0, kernel.kernel, CountThreadBlocks(runs), args);
  }
}

}  // namespace variate::cuda
