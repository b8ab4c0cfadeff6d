#include "core/backends/cuda/packing.h"

#include <algorithm>

#include "core/generators/philox_source.h"

namespace variate::cuda {
namespace {

using scalar::kGroupBlocks;
using scalar::kGroupElements;

// A shorter run wastes more of its groups than scattered elements waste of their blocks.
constexpr int64_t kMinRunLength = 32;
// Keeps the kernels' arithmetic within 31 bits.
constexpr int64_t kMaxLaunchElements = int64_t{1} << 29;

// Small ranges still make many thread blocks. In large ones, a thread takes several items to amortize its setup.
int32_t ChooseItemsPerThreadBlock(int64_t item_count) {
  constexpr int64_t kMinThreadBlocks = 4096;
  constexpr int64_t kMaxItemsPerThread = 32;
  return static_cast<int32_t>(
      kBlockThreads * std::clamp<int64_t>(item_count / kBlockThreads / kMinThreadBlocks, 1, kMaxItemsPerThread));
}

Runs MakeRuns(const View& index, int64_t first_element, int64_t length, int64_t run_count) {
  const auto is_whole_groups = [](const View::Axis& axis) { return axis.stride % kGroupElements == 0; };
  const bool has_one_phase =
      run_count == 1 || (std::all_of(index.axes.begin(), index.axes.end() - 1, is_whole_groups) &&
                         (length % kGroupElements == 0 || length == index.axes.back().size));
  const int64_t max_skew = has_one_phase ? index.GetAddress(first_element) % kGroupElements : kGroupElements - 1;
  const int64_t blocks_per_run = DivideRoundingUp(max_skew + length, kGroupElements) * kGroupBlocks;
  return {first_element, static_cast<int32_t>(length), static_cast<uint32_t>(blocks_per_run * run_count),
          FastDivisor::Create(static_cast<uint32_t>(blocks_per_run)),
          ChooseItemsPerThreadBlock(blocks_per_run * run_count)};
}

// Uploads the part of the generator's table that the stream reads.
StreamKey PackTable(LaunchBatch& batch, const StreamKey& host_key) {
  StreamKey key = host_key;
  key.table_stride = static_cast<uint16_t>(AlignUp(key.table_width * int64_t{4}) / 4);
  for (int64_t row = 0; row < key.table_row_count; ++row) {
    const std::byte* uploaded =
        batch.ReferenceInput(std::as_bytes(std::span(host_key.table + row * host_key.table_stride, key.table_width)));
    if (row == 0) key.table = reinterpret_cast<const uint32_t*>(uploaded);
  }
  return key;
}

}  // namespace

Layout PackView(LaunchBatch& batch, const View& view) {
  Layout layout = {view.origin, static_cast<int>(view.axes.size()), {}, nullptr};
  const absl::InlinedVector<View::Axis, 4> axes(view.axes.rbegin(), view.axes.rend());
  std::copy_n(axes.begin(), std::min(layout.rank, Layout::kInlineAxes), layout.axes);
  if (layout.rank > Layout::kInlineAxes) {
    const std::byte* outer_axes = batch.CopyInput(std::as_bytes(std::span(axes).subspan(Layout::kInlineAxes)));
    layout.outer_axes = reinterpret_cast<const View::Axis*>(outer_axes);
  }
  return layout;
}

DeviceOperand PackOperand(LaunchBatch& batch, const Operand& operand, int64_t offset, int64_t count,
                          int64_t row_values) {
  DeviceOperand packed = {{}, operand.data, operand.scalar, operand.source, operand.dtype, operand.is_real};
  if (operand.source == Operand::Source::kScalar) return packed;
  const auto [min_address, max_address] = operand.view.GetAddressBounds(offset, offset + count - 1);
  // A float that stands for an integer stays an array, since the device may have to validate it.
  const bool is_exact = operand.is_real || !IsFloat(operand.dtype);
  if (min_address == max_address && row_values == 0 && !operand.is_on_device() && is_exact) {
    packed.source = Operand::Source::kScalar;
    packed.scalar = operand.ReadAtAddress(min_address);
    return packed;
  }
  packed.layout = PackView(batch, operand.view);
  if (operand.source == Operand::Source::kArray && !operand.is_on_device()) {
    const int64_t element_bytes = SizeOf(operand.dtype);
    const auto size =
        static_cast<size_t>((max_address - min_address + std::max<int64_t>(row_values, 1)) * element_bytes);
    const std::byte* uploaded = batch.ReferenceInput({operand.data + min_address * element_bytes, size});
    packed.data = uploaded;
    packed.layout.origin -= min_address;
  }
  return packed;
}

DeviceKeys PackKeys(LaunchBatch& batch, const StreamKey& host_key, const RowKeys& keys, int64_t offset, int64_t count) {
  const StreamKey key = PackTable(batch, host_key);
  if (keys.table == nullptr) return {key, nullptr, 0, 1};
  const KeyTable& table = *keys.table;
  const int64_t first_key = offset / keys.items_per_key;
  const int64_t key_count = (offset + count - 1) / keys.items_per_key + 1 - first_key;
  if (!table.is_on_device()) {
    if (key_count == 1) return {ApplyRowId(key, table.ids[first_key]), nullptr, 0, 1};
    const std::byte* ids = batch.ReferenceInput(std::as_bytes(std::span(&table.ids[first_key], key_count)));
    return {key, reinterpret_cast<const RowId*>(ids), first_key, keys.items_per_key};
  }
  const DeriveKeysArgs args = {table.prefix,
                               PackOperand(batch, table.steps, first_key, key_count),
                               table.step_count,
                               IsSignedInteger(table.steps.dtype),
                               first_key,
                               key_count,
                               batch.ReserveScratch<RowId>(key_count)};
  batch.AddMergeable(-1, batch.kernels().rows.derive_keys, DivideRoundingUp(key_count, kBlockThreads), args);
  return {key, args.ids, first_key, keys.items_per_key};
}

ElementArgs PackElements(LaunchBatch& batch, const WordLayout& words, const ElementRange& range, DType dtype) {
  return {{},
          PackKeys(batch, words.key, words.row_keys, range.offset, range.count),
          PackView(batch, words.index),
          PackOperand(batch, words.row, range.offset, range.count),
          PackOutput(batch, range, dtype)};
}

Output PackOutput(LaunchBatch& batch, const ElementRange& range, DType dtype) {
  return {PackView(batch, range.out_view), range.out, dtype, SizeOf(dtype)};
}

absl::InlinedVector<Runs, 3> SplitIntoElements(const ElementRange& range) {
  absl::InlinedVector<Runs, 3> parts;
  for (int64_t done = 0; done < range.count; done += kMaxLaunchElements) {
    const int64_t count = std::min(range.count - done, kMaxLaunchElements);
    parts.push_back({range.offset + done, 0, static_cast<uint32_t>(count), {}, ChooseItemsPerThreadBlock(count)});
  }
  return parts;
}

absl::InlinedVector<Runs, 3> SplitIntoRuns(const ElementRange& range, const View& index,
                                           std::span<const View* const> others) {
  if (index.axes.empty() || index.axes.back().stride != 1) return SplitIntoElements(range);
  // The views merge the same axes in different ways, so each inner size divides the larger ones.
  int64_t length = index.axes.back().size;
  for (const View* view : others) {
    if (view->axes.size() > 1) length = std::min(length, view->axes.back().size);
  }
  if (range.out_view.axes.size() > 1) length = std::min(length, range.out_view.axes.back().size);
  if (length < std::min(kMinRunLength, range.count)) return SplitIntoElements(range);

  absl::InlinedVector<Runs, 3> parts;
  for (int64_t first = range.offset, end = range.offset + range.count; first < end;) {
    const int64_t count = std::min(end - first, kMaxLaunchElements);
    const int64_t part_length = std::min(length - first % length, count);
    const int64_t run_count = part_length == length ? count / length : 1;
    parts.push_back(MakeRuns(index, first, part_length, run_count));
    first += part_length * run_count;
  }
  return parts;
}

}  // namespace variate::cuda
