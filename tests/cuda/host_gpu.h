#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <random>

#include "core/backends/cuda/gpu.h"
#include "tests/cuda/guarded_memory.h"

namespace variate::cuda {

// The host double: the real kernel source on the CPU, as adversarial as CUDA allows a GPU to be. Device memory
// faults if the host accesses it. Operations are delayed for a random time, up to their stream's next Wait, and
// streams interleave at random. Any misuse fails the running test.
class HostGpu final : public Gpu {
 public:
  enum class Fault : uint8_t {
    kRejection,   // The call fails, and earlier operations still run.
    kCrash,       // The call succeeds; when its turn comes, it and everything after it fail.
    kFlippedBit,  // From then on, copies to the host are wrong.
  };

  struct Counts {
    int calls = 0;
    int allocations = 0;
    int launches = 0;
    int uploads = 0;
    int downloads = 0;
    int pageable_downloads = 0;
    int waits = 0;
    int64_t uploaded_bytes = 0;
  };

  explicit HostGpu(uint32_t seed = 1) : random_(seed) {}
  ~HostGpu() override;

  const KernelTable& kernels() const override;
  absl::StatusOr<Buffer> Allocate(Memory memory, int64_t bytes) override;
  bool IsPinned(const std::byte* first, int64_t bytes) override;
  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override;

  // Affects the call after the next `calls`.
  void InjectFault(Fault fault, int calls = 0);
  // While the GPU is paused, no operation runs.
  void SetPaused(bool is_paused);
  void WaitForBlockedStreams(int count);
  // The counts since the last call.
  Counts TakeCounts();
  bool IsIdle();

 private:
  class HostStream;
  using Operation = std::function<absl::Status()>;
  using Queue = std::deque<Operation>;

  struct Allocation {
    Allocation(Memory kind, int64_t bytes);

    Memory memory;
    GuardedMemory contents;
  };

  // These require mutex_.
  absl::Status BeginCall();
  absl::StatusOr<std::byte*> CreateAllocation(Memory memory, int64_t bytes);
  bool Contains(Memory memory, const std::byte* first, int64_t bytes);
  void SetDeviceMemoryAccessible(bool is_accessible);
  absl::Status Enqueue(Queue& queue, Operation operation);
  void RunOneOperation();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::mt19937 random_;
  std::map<const std::byte*, std::unique_ptr<Allocation>> allocations_;
  std::list<Queue> queues_;
  Counts counts_;
  Fault fault_ = Fault::kRejection;
  int calls_to_fault_ = -1;
  bool crash_due_ = false;
  bool flips_bits_ = false;
  absl::Status crash_;
  bool is_paused_ = false;
  int blocked_stream_count_ = 0;
};

}  // namespace variate::cuda
