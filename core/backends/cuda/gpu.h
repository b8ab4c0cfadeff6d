#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "core/backends/cuda/kernel_table.h"

// Everything that the back end needs from the CUDA runtime.
namespace variate::cuda {

// Aligned to at least kAlignment.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// A queue of operations, which run in order at any time after their calls return, so the memory that they refer to
// must stay valid. One thread uses a stream at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual const KernelTable& kernels() const = 0;

  // Device memory for the operations enqueued while the Buffer exists.
  virtual absl::StatusOr<Buffer> Allocate(int64_t bytes) = 0;

  virtual absl::Status CopyToDevice(std::byte* to, const std::byte* from, int64_t bytes) = 0;
  virtual absl::Status CopyToHost(std::byte* to, const std::byte* from, int64_t bytes) = 0;
  // Copies kernel.args_bytes from `args` before it returns.
  virtual absl::Status Launch(const Kernel& kernel, int64_t block_count, const void* args) = 0;

  // Blocks until the enqueued operations finish. Even after an error, none accesses memory once this returns.
  virtual absl::Status Wait() = 0;
};

// Thread-safe.
class Gpu {
 public:
  enum class Memory : uint8_t { kDevice, kPinned };

  virtual ~Gpu() = default;

  virtual const KernelTable& kernels() const = 0;
  virtual absl::StatusOr<Buffer> Allocate(Memory memory, int64_t bytes) = 0;
  // Whether the device can copy directly to this host memory.
  virtual bool IsPinned(const std::byte* first, int64_t bytes) = 0;
  // A stream that synchronizes with no other.
  virtual absl::StatusOr<std::unique_ptr<Stream>> CreateStream() = 0;
};

}  // namespace variate::cuda
