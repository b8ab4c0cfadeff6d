#include "core/backends/cuda/launch_batch.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <ranges>
#include <utility>

#include "core/base/error.h"

namespace variate::cuda {
namespace {

// Leaves a margin for the sum over merged launches, of which a batch has a few thousand.
constexpr int64_t kMaxMergedBlocks = 1 << 17;

constexpr auto kShareLaunch = [](const auto& a, const auto& b) {
  return a.device_args != nullptr && b.device_args != nullptr && a.level == b.level && a.kernel == b.kernel;
};

}  // namespace

LaunchBatch::LaunchBatch(const KernelTable& kernels, std::span<std::byte> workspace)
    : kernels_(kernels), workspace_(workspace.first(workspace.size() / kAlignment * kAlignment)) {}

void LaunchBatch::Reset(bool merges) {
  RollBack({});
  merges_ = merges;
}

// The offset may lie outside the workspace, in a batch that does not fit.
std::byte* LaunchBatch::GetAddress(int64_t offset) const {
  return reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(workspace_.data()) + offset);
}

const std::byte* LaunchBatch::AddInput(const std::byte* data, size_t size) {
  inputs_.push_back({input_bytes_, data, copied_.size(), size});
  return GetAddress(std::exchange(input_bytes_, input_bytes_ + AlignUp(static_cast<int64_t>(size))));
}

const std::byte* LaunchBatch::CopyInput(std::span<const std::byte> bytes) {
  const std::byte* address = AddInput(nullptr, bytes.size());
  copied_.append_range(bytes);
  return address;
}

const std::byte* LaunchBatch::ReferenceInput(std::span<const std::byte> bytes) {
  return AddInput(bytes.data(), bytes.size());
}

std::byte* LaunchBatch::ReserveBytes(int64_t count, int64_t bytes_each) {
  // Beyond every workspace, and far from overflow.
  constexpr int64_t kSaturation = int64_t{1} << 56;
  scratch_bytes_ += AlignUp(count > kSaturation / bytes_each ? kSaturation : count * bytes_each);
  return GetAddress(std::ssize(workspace_) - scratch_bytes_);
}

void LaunchBatch::AddLaunch(int level, const Kernel& kernel, int64_t block_count, std::span<const std::byte> args,
                            bool is_merged) {
  launches_.push_back({level, &kernel, block_count, nullptr, copied_.size()});
  if (is_merged) {
    launches_.back().device_args = CopyInput(args);
    table_bytes_ += sizeof(BatchEntry);
  } else {
    copied_.append_range(args);
  }
}

LaunchBatch::Checkpoint LaunchBatch::GetCheckpoint() const {
  return {input_bytes_, scratch_bytes_, table_bytes_, launches_.size(), inputs_.size(), copied_.size()};
}

void LaunchBatch::RollBack(const Checkpoint& checkpoint) {
  input_bytes_ = checkpoint.input_bytes;
  scratch_bytes_ = checkpoint.scratch_bytes;
  table_bytes_ = checkpoint.table_bytes;
  launches_.resize(checkpoint.launch_count);
  inputs_.resize(checkpoint.input_count);
  copied_.resize(checkpoint.copied_bytes);
}

bool LaunchBatch::Fits() const {
  // A request adds fewer launches than this, and the earlier ones are known to fit.
  constexpr size_t kMaxNewLaunches = 16;
  const int64_t max_blocks = merges_ ? kMaxMergedBlocks : std::numeric_limits<int32_t>::max();
  return used_bytes() <= std::ssize(workspace_) &&
         std::ranges::all_of(launches_ | std::views::reverse | std::views::take(kMaxNewLaunches),
                             [&](const PendingLaunch& launch) { return launch.block_count <= max_blocks; });
}

void LaunchBatch::WriteInput(std::byte* to) {
  for (const Input& input : inputs_) {
    std::memcpy(to + input.offset, input.data != nullptr ? input.data : &copied_[input.copied_offset], input.size);
  }
  if (!merges_) return;
  std::ranges::stable_sort(launches_, {},
                           [](const PendingLaunch& launch) { return std::pair(launch.level, launch.kernel); });
  to += input_bytes_;
  for (const auto group : launches_ | std::views::chunk_by(kShareLaunch)) {
    for (BatchEntry entry = {}; const PendingLaunch& launch : group) {
      if (launch.device_args == nullptr) break;
      entry.args = launch.device_args;
      std::memcpy(std::exchange(to, to + sizeof entry), &entry, sizeof entry);
      entry.first_block += launch.block_count;
    }
  }
}

absl::Status LaunchBatch::Launch(Stream& stream) const {
  const auto* entries = reinterpret_cast<const BatchEntry*>(GetAddress(input_bytes_));
  for (const auto group : launches_ | std::views::chunk_by(kShareLaunch)) {
    const PendingLaunch& first = group.front();
    if (first.device_args == nullptr) {
      VARIATE_RETURN_IF_ERROR(stream.Launch(*first.kernel, first.block_count, &copied_[first.copied_offset]));
      continue;
    }
    const BatchTable table = {entries, std::ssize(group)};
    entries += table.entry_count;
    std::vector<std::byte> args(first.kernel->args_bytes);
    std::memcpy(args.data(), &table, sizeof table);
    int64_t block_count = 0;
    for (const PendingLaunch& launch : group) block_count += launch.block_count;
    VARIATE_RETURN_IF_ERROR(stream.Launch(*first.kernel, block_count, args.data()));
  }
  return {};
}

}  // namespace variate::cuda
