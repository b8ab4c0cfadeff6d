#pragma once

#include <span>
#include <vector>

#include "core/backends/cuda/gpu.h"
#include "core/base/shape.h"

namespace variate::cuda {

constexpr int64_t AlignUp(int64_t bytes) { return DivideRoundingUp(bytes, kAlignment) * kAlignment; }

// Launches that run together, and their layout in one workspace: the input from the host grows from its start,
// and scratch memory from its end.
class LaunchBatch {
 public:
  // A state to roll back to.
  struct Checkpoint {
    int64_t input_bytes;
    int64_t scratch_bytes;
    int64_t table_bytes;
    size_t launch_count;
    size_t input_count;
    size_t copied_bytes;
  };

  LaunchBatch(const KernelTable& kernels, std::span<std::byte> workspace);

  // Starts an empty batch. If `merges`, all uses of a mergeable kernel at one level share a launch.
  void Reset(bool merges);

  const KernelTable& kernels() const { return kernels_; }
  bool merges() const { return merges_; }

  // Each returns a device pointer. Referenced memory must stay valid until WriteInput.
  const std::byte* CopyInput(std::span<const std::byte> bytes);
  const std::byte* ReferenceInput(std::span<const std::byte> bytes);
  template <class T>
  T* ReserveScratch(int64_t row_count, int64_t row_length = 1) {
    return reinterpret_cast<T*>(ReserveBytes(row_count, row_length * int64_t{sizeof(T)}));
  }

  // A launch may read what those of lower levels wrote.
  template <class Args>
  void Add(int level, const Kernel& kernel, int64_t block_count, const Args& args) {
    AddLaunch(level, kernel, block_count, std::as_bytes(std::span(&args, 1)), false);
  }
  template <class Args>
  void AddMergeable(int level, const Kernel& kernel, int64_t block_count, const Args& args) {
    if (merges_) return AddLaunch(level, kernel, block_count, std::as_bytes(std::span(&args, 1)), true);
    Add(level, kernel, block_count, MergeableArgs<Args>{{}, args});
  }

  Checkpoint GetCheckpoint() const;
  void RollBack(const Checkpoint& checkpoint);

  bool empty() const { return launches_.empty(); }
  int64_t input_bytes() const { return input_bytes_ + table_bytes_; }
  int64_t used_bytes() const { return input_bytes() + scratch_bytes_; }
  // Whether the workspace and the grid limit suffice.
  bool Fits() const;

  // Writes the input_bytes() that belong at the start of the workspace. Nothing may be added afterwards.
  void WriteInput(std::byte* to);
  // The input must have been copied in the stream's order.
  absl::Status Launch(Stream& stream) const;

 private:
  struct Input {
    int64_t offset;
    const std::byte* data;  // Null for bytes at copied_offset.
    size_t copied_offset;
    size_t size;
  };
  struct PendingLaunch {
    int level;
    const Kernel* kernel;
    int64_t block_count;
    const std::byte* device_args;  // Null unless it is merged.
    size_t copied_offset;          // Of its arguments, if it is not.
  };

  const std::byte* AddInput(const std::byte* data, size_t size);
  std::byte* ReserveBytes(int64_t count, int64_t bytes_each);
  std::byte* GetAddress(int64_t offset) const;
  void AddLaunch(int level, const Kernel& kernel, int64_t block_count, std::span<const std::byte> args, bool is_merged);

  const KernelTable& kernels_;
  std::span<std::byte> workspace_;
  bool merges_ = false;
  int64_t input_bytes_ = 0;
  int64_t scratch_bytes_ = 0;
  int64_t table_bytes_ = 0;
  std::vector<PendingLaunch> launches_;
  std::vector<Input> inputs_;
  std::vector<std::byte> copied_;
};

}  // namespace variate::cuda
