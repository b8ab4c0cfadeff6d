#include "server/admission/buffer_pool.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace variate::server {
namespace {

constexpr std::align_val_t kCacheLine{64};
constexpr int64_t kMaxPooledBytes = kMaxReplyBytes;

}  // namespace

struct BufferPool::Allocation {
  std::shared_ptr<BufferPool> pool;
  MemoryBudget::Reservation reservation;
  Memory memory;
};

void BufferPool::AlignedDeleter::operator()(std::byte* memory) const { operator delete(memory, kCacheLine); }

std::shared_ptr<BufferPool> BufferPool::Create(int64_t budget_bytes) {
  const int64_t idle_limit = std::min(budget_bytes / 16, 64 * kMiB);
  return std::shared_ptr<BufferPool>(new BufferPool(idle_limit, budget_bytes - idle_limit));
}

int64_t BufferPool::GetReservedBytes(int64_t bytes) {
  if (bytes <= kMaxUnbudgetedBytes) return 0;
  return bytes > kMaxPooledBytes ? bytes : static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(bytes)));
}

std::byte* BufferPool::GetWritableData(const grpc::Slice& buffer) {
  return reinterpret_cast<std::byte*>(const_cast<uint8_t*>(buffer.begin()));
}

std::optional<grpc::Slice> BufferPool::Acquire(int64_t bytes, MemoryBudget::OwnerKind owner_kind) {
  // A shorter slice would store its bytes inline, where a move invalidates pointers to them.
  if (bytes <= kMaxUnbudgetedBytes) return grpc::Slice(std::max<size_t>(bytes, sizeof(grpc_slice)));

  const int64_t size = GetReservedBytes(bytes);
  MemoryBudget::Reservation reservation(budget_, owner_kind);
  if (!reservation.TryResize(size)) return std::nullopt;
  auto* loan = new Allocation{shared_from_this(), std::move(reservation), Allocate(size)};
  const auto release = [](void* opaque) {
    const std::unique_ptr<Allocation> released(static_cast<Allocation*>(opaque));
    released->pool->Recycle(std::move(released->memory), released->reservation.bytes());
  };
  return grpc::Slice(loan->memory.get(), size, release, loan);
}

BufferPool::Memory BufferPool::Allocate(int64_t bytes) {
  if (bytes <= kMaxPooledBytes) {
    const std::scoped_lock lock(mutex_);
    if (auto& same_size = idle_[bytes]; !same_size.empty()) {
      Memory memory = std::move(same_size.back());
      same_size.pop_back();
      idle_bytes_ -= bytes;
      return memory;
    }
  }
  return Memory(static_cast<std::byte*>(operator new(bytes, kCacheLine)));
}

void BufferPool::Recycle(Memory memory, int64_t bytes) {
  if (bytes > kMaxPooledBytes) return;
  const std::scoped_lock lock(mutex_);
  // Evicts other sizes, so that the pool adapts when the workload changes.
  for (auto& [size, buffers] : idle_) {
    while (size != bytes && !buffers.empty() && idle_bytes_ + bytes > idle_limit_) {
      buffers.pop_back();
      idle_bytes_ -= size;
    }
  }
  if (idle_bytes_ + bytes > idle_limit_) return;
  idle_[bytes].push_back(std::move(memory));
  idle_bytes_ += bytes;
}

}  // namespace variate::server
