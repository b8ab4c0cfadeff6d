#include "core/backends/cuda/executor.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_format.h"
#include "core/backends/cuda/stages.h"
#include "core/base/error.h"
#include "core/base/float_mode.h"

namespace variate::cuda {
namespace {

// Covers what differs from element to element: the axes of views, and arrays that one element reads as scalars.
constexpr int64_t kWorkspaceMargin = 8 << 10;
constexpr int64_t kMaxPreferredBytes = 256 << 20;
// Bounds the launches of one batch.
constexpr int64_t kMaxBatchElements = int64_t{1} << 30;

void AddRange(LaunchBatch& batch, const KernelGraph& graph, const ElementRange& range) {
  // Parameters are widened, and samplers constructed, on the host.
  const DefaultFloatMode float_mode;
  if (const auto* draws = std::get_if<DrawStage>(&graph.stages.back())) return AddDraws(batch, 0, *draws, range);
  if (const auto* transform = std::get_if<TransformStage>(&graph.stages.back()))
    return AddTransform(batch, *transform, range, graph.settings.format.dtype);
  AddRows(batch, graph, range);
}

int64_t MeasureWorkspaceBytes(const KernelTable& kernels, const KernelGraph& graph, const ElementRange& range,
                              bool merges = false) {
  LaunchBatch batch(kernels, {reinterpret_cast<std::byte*>(kAlignment), size_t{1} << 50});
  batch.Reset(merges);
  AddRange(batch, graph, range);
  return batch.used_bytes();
}

template <class Args>
absl::Status UploadInChunks(Stream& stream, const Kernel& kernel, std::span<const std::byte> input, std::byte* to) {
  Args args;
  for (size_t done = 0; done < input.size(); done += sizeof args.bytes) {
    args.to = to + done;
    args.size = static_cast<int64_t>(std::min(sizeof args.bytes, input.size() - done));
    std::memcpy(args.bytes, &input[done], args.size);
    VARIATE_RETURN_IF_ERROR(stream.Launch(kernel, DivideRoundingUp(args.size, kBlockThreads * kAlignment), &args));
  }
  return {};
}

// A copy from pageable memory may synchronize, and a graph would read that memory again at each replay.
absl::Status UploadAsArguments(Stream& stream, LaunchBatch& batch, std::byte* to) {
  std::vector<std::byte> input(batch.input_bytes());
  batch.WriteInput(input.data());
  const RowKernels& kernels = stream.kernels().rows;
  return input.size() <= sizeof(SmallUploadArgs::bytes)
             ? UploadInChunks<SmallUploadArgs>(stream, kernels.upload_small, input, to)
             : UploadInChunks<LargeUploadArgs>(stream, kernels.upload_large, input, to);
}

}  // namespace

int64_t AddElements(LaunchBatch& batch, const KernelGraph& graph, ElementRange range) {
  const int64_t row_length = std::max<int64_t>(graph.rows.positions.size, 1);
  const LaunchBatch::Checkpoint checkpoint = batch.GetCheckpoint();
  range.count = std::min(range.count, kMaxBatchElements);
  while (true) {
    AddRange(batch, graph, range);
    if (batch.Fits()) return range.count;
    batch.RollBack(checkpoint);
    if (!batch.empty() || range.count == 1) return 0;
    // Ends at a row boundary where possible, since any part of a row costs the whole row.
    const int64_t end = range.offset + range.count / 2;
    const int64_t row_end = std::max(end / row_length, range.offset / row_length + 1) * row_length;
    range.count = (row_end < range.offset + range.count ? row_end : end) - range.offset;
  }
}

int64_t GetMinWorkspaceBytes(const KernelTable& kernels, const KernelGraph& graph, bool merges) {
  if (graph.size == 0) return 0;
  uint32_t flag = 0;
  ElementRange range = ElementRange::MakeContiguous(0, 1, nullptr);
  range.invalid_flag = graph.needs_validation ? &flag : nullptr;
  return MeasureWorkspaceBytes(kernels, graph, range, merges) + kWorkspaceMargin;
}

int64_t GetPreferredWorkspaceBytes(const KernelTable& kernels, const KernelGraph& graph, const ElementRange& range) {
  if (range.count == 0) return 0;
  ElementRange first_batch = range;
  first_batch.count = std::min(range.count, kMaxBatchElements);
  const int64_t bytes = MeasureWorkspaceBytes(kernels, graph, first_batch);
  const bool is_elementwise = graph.stages.size() == 1 && graph.rows.count == 0;
  if (first_batch.count == range.count ? bytes <= kMaxPreferredBytes : bytes == 0 && is_elementwise) return bytes;
  return std::max(std::min(bytes + kWorkspaceMargin, kMaxPreferredBytes), GetMinWorkspaceBytes(kernels, graph, false));
}

absl::Status FillOnStream(Stream& stream, const KernelGraph& graph, ElementRange range,
                          std::span<std::byte> workspace) {
  const int element_bytes = SizeOf(graph.settings.format.dtype);
  if (reinterpret_cast<uintptr_t>(range.out) % element_bytes != 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("out: must be aligned to the %d bytes of an element", element_bytes));
  }
  if (reinterpret_cast<uintptr_t>(workspace.data()) % kAlignment != 0) {
    return absl::InvalidArgumentError(absl::StrFormat("workspace: must be aligned to %d bytes", kAlignment));
  }
  if (!graph.needs_validation) {
    range.invalid_flag = nullptr;
  } else if (range.invalid_flag == nullptr) {
    return absl::InvalidArgumentError("invalid_flag: is required, since an array is in device memory");
  }
  for (LaunchBatch batch(stream.kernels(), workspace); range.count > 0; batch.Reset(false)) {
    const int64_t count = AddElements(batch, graph, range);
    if (count == 0) {
      return InvalidArgumentError(
          "workspace", absl::StrFormat("%d bytes", workspace.size()),
          absl::StrFormat("must have %d", GetPreferredWorkspaceBytes(stream.kernels(), graph, range)));
    }
    VARIATE_RETURN_IF_ERROR(UploadAsArguments(stream, batch, workspace.data()));
    VARIATE_RETURN_IF_ERROR(batch.Launch(stream));
    range.offset += count;
    range.count -= count;
  }
  return {};
}

}  // namespace variate::cuda
