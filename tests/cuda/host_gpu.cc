#include "tests/cuda/host_gpu.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "tests/cuda/block_runner.h"

VARIATE_DECLARE_KERNELS(host_gpu)

namespace variate::cuda {

class HostGpu::HostStream final : public Stream {
 public:
  explicit HostStream(HostGpu& gpu) : gpu_(gpu), queue_(gpu.queues_.emplace(gpu.queues_.end())) {}

  // As in CUDA, what was queued still runs.
  ~HostStream() override {
    const std::lock_guard lock(gpu_.mutex_);
    while (!queue_->empty()) gpu_.RunOneOperation();
    gpu_.queues_.erase(queue_);
  }

  const KernelTable& kernels() const override { return gpu_.kernels(); }

  absl::StatusOr<Buffer> Allocate(int64_t bytes) override {
    const std::lock_guard lock(gpu_.mutex_);
    const absl::StatusOr<std::byte*> address = gpu_.CreateAllocation(Memory::kDevice, bytes);
    if (!address.ok()) return address.status();
    return Buffer(*address, [this](std::byte* data) {
      const std::lock_guard freeing(gpu_.mutex_);
      queue_->push_back([this, data] {
        gpu_.allocations_.erase(data);
        return absl::OkStatus();
      });
    });
  }

  absl::Status CopyToDevice(std::byte* to, const std::byte* from, int64_t bytes) override {
    const std::lock_guard lock(gpu_.mutex_);
    ++gpu_.counts_.uploads;
    gpu_.counts_.uploaded_bytes += bytes;
    return gpu_.Enqueue(*queue_, [=, this] {
      EXPECT_TRUE(gpu_.Contains(Memory::kDevice, to, bytes));
      std::memcpy(to, from, bytes);
      return absl::OkStatus();
    });
  }

  absl::Status CopyToHost(std::byte* to, const std::byte* from, int64_t bytes) override {
    const std::lock_guard lock(gpu_.mutex_);
    ++gpu_.counts_.downloads;
    return gpu_.Enqueue(*queue_, [=, this] {
      EXPECT_TRUE(gpu_.Contains(Memory::kDevice, from, bytes));
      if (!gpu_.Contains(Memory::kPinned, to, bytes)) ++gpu_.counts_.pageable_downloads;
      std::memcpy(to, from, bytes);
      if (gpu_.flips_bits_) to[bytes - 1] ^= std::byte{1};
      return absl::OkStatus();
    });
  }

  absl::Status Launch(const Kernel& kernel, int64_t block_count, const void* args) override {
    const std::lock_guard lock(gpu_.mutex_);
    ++gpu_.counts_.launches;
    EXPECT_GE(block_count, 1);
    const auto* bytes = static_cast<const std::byte*>(args);
    return gpu_.Enqueue(*queue_, [=, this, copy = std::vector(bytes, bytes + kernel.args_bytes)] {
      const auto run_kernel = reinterpret_cast<void (*)(const void*)>(const_cast<void*>(kernel.entry));
      absl::Status status =
          RunGrid({static_cast<int>(block_count), kernel.thread_count}, gpu_.random_, [&] { run_kernel(copy.data()); });
      EXPECT_TRUE(status.ok()) << status;
      return status;
    });
  }

  absl::Status Wait() override {
    std::unique_lock lock(gpu_.mutex_);
    ++gpu_.counts_.waits;
    ++gpu_.blocked_stream_count_;
    gpu_.changed_.notify_all();
    gpu_.changed_.wait(lock, [this] { return !gpu_.is_paused_; });
    --gpu_.blocked_stream_count_;
    absl::Status status = gpu_.Enqueue(*queue_, [] { return absl::OkStatus(); });
    while (!queue_->empty()) gpu_.RunOneOperation();
    status.Update(gpu_.crash_);
    return status;
  }

 private:
  HostGpu& gpu_;
  std::list<Queue>::iterator queue_;
};

HostGpu::Allocation::Allocation(Memory kind, int64_t bytes) : memory(kind), contents(bytes) {
  std::memset(contents.data(), 0xA5, bytes);
  contents.SetAccessible(kind == Memory::kPinned);
}

const KernelTable& HostGpu::kernels() const { return host_gpu::GetKernelTable(); }

HostGpu::~HostGpu() {
  EXPECT_EQ(allocations_.size(), 0) << "leaked";
  EXPECT_EQ(queues_.size(), 0) << "leaked";
}

absl::StatusOr<Buffer> HostGpu::Allocate(Memory memory, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const absl::StatusOr<std::byte*> address = CreateAllocation(memory, bytes);
  if (!address.ok()) return address.status();
  return Buffer(*address, [this](std::byte* data) {
    const std::lock_guard freeing(mutex_);
    allocations_.erase(data);
  });
}

bool HostGpu::IsPinned(const std::byte* first, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  return Contains(Memory::kPinned, first, bytes);
}

absl::StatusOr<std::unique_ptr<Stream>> HostGpu::CreateStream() {
  const std::lock_guard lock(mutex_);
  VARIATE_RETURN_IF_ERROR(BeginCall());
  return std::make_unique<HostStream>(*this);
}

void HostGpu::InjectFault(Fault fault, int calls) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  calls_to_fault_ = calls;
}

void HostGpu::SetPaused(bool is_paused) {
  const std::lock_guard lock(mutex_);
  is_paused_ = is_paused;
  changed_.notify_all();
}

void HostGpu::WaitForBlockedStreams(int count) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return blocked_stream_count_ >= count; });
}

HostGpu::Counts HostGpu::TakeCounts() {
  const std::lock_guard lock(mutex_);
  return std::exchange(counts_, {});
}

bool HostGpu::IsIdle() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(queues_, &Queue::empty);
}

absl::Status HostGpu::BeginCall() {
  ++counts_.calls;
  if (calls_to_fault_ < 0 || calls_to_fault_-- > 0) return crash_;
  if (fault_ == Fault::kRejection) return absl::InternalError("injected rejection");
  (fault_ == Fault::kCrash ? crash_due_ : flips_bits_) = true;
  return crash_;
}

absl::StatusOr<std::byte*> HostGpu::CreateAllocation(Memory memory, int64_t bytes) {
  VARIATE_RETURN_IF_ERROR(BeginCall());
  ++counts_.allocations;
  auto allocation = std::make_unique<Allocation>(memory, bytes);
  std::byte* address = allocation->contents.data();
  allocations_[address] = std::move(allocation);
  return address;
}

bool HostGpu::Contains(Memory memory, const std::byte* first, int64_t bytes) {
  const auto next = allocations_.upper_bound(first);
  if (next == allocations_.begin()) return false;
  const auto& [address, allocation] = *std::prev(next);
  return allocation->memory == memory && first - address + bytes <= allocation->contents.size();
}

void HostGpu::SetDeviceMemoryAccessible(bool is_accessible) {
  for (const auto& [address, allocation] : allocations_) {
    if (allocation->memory == Memory::kDevice) allocation->contents.SetAccessible(is_accessible);
  }
}

absl::Status HostGpu::Enqueue(Queue& queue, Operation operation) {
  VARIATE_RETURN_IF_ERROR(BeginCall());
  queue.push_back([this, crashes = std::exchange(crash_due_, false), operation = std::move(operation)] {
    if (crashes) return absl::InternalError("injected crash");
    return crash_.ok() ? operation() : crash_;
  });
  while (!is_paused_ && random_() % 4 == 0) RunOneOperation();
  return {};
}

void HostGpu::RunOneOperation() {
  Queue& queue = *std::next(queues_.begin(), static_cast<int>(random_() % queues_.size()));
  if (queue.empty()) return;
  SetDeviceMemoryAccessible(true);
  crash_.Update(queue.front()());
  SetDeviceMemoryAccessible(false);
  queue.pop_front();
}

}  // namespace variate::cuda
