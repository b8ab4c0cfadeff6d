#pragma once

#include <grpcpp/support/slice.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/admission/memory_budget.h"

namespace variate::server {

// Buffers that the engine fills and gRPC sends without copying. A buffer is a gRPC slice, which returns to
// the pool and the budget when the transport drops its last reference. Reuse avoids page faults, which
// cost more than a cheap sampler. Thread-safe.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  // Idle buffers take a share of `budget_bytes`, and budget() is the rest. Shared ownership lets
  // buffers outlive the server.
  static std::shared_ptr<BufferPool> Create(int64_t budget_bytes);

  MemoryBudget& budget() { return budget_; }

  // A slice of at least `bytes`, or nullopt if the budget is exhausted. Throws std::bad_alloc.
  std::optional<grpc::Slice> Acquire(int64_t bytes, MemoryBudget::OwnerKind owner_kind);

  // The budget that a buffer of `bytes` reserves.
  static int64_t GetReservedBytes(int64_t bytes);

  // Valid for the caller of Acquire until `buffer` is sent.
  static std::byte* GetWritableData(const grpc::Slice& buffer);

  // Each call's fixed reservation covers one buffer of this size.
  static constexpr int64_t kMaxUnbudgetedBytes = 8 * kKiB;

 private:
  struct AlignedDeleter {
    void operator()(std::byte* memory) const;
  };
  using Memory = std::unique_ptr<std::byte, AlignedDeleter>;
  struct Allocation;

  BufferPool(int64_t idle_limit, int64_t budget_bytes) : idle_limit_(idle_limit), budget_(budget_bytes) {}

  Memory Allocate(int64_t bytes);
  void Recycle(Memory memory, int64_t bytes);

  const int64_t idle_limit_;
  MemoryBudget budget_;

  std::mutex mutex_;
  std::map<int64_t, std::vector<Memory>> idle_;  // By size. The last is the most recently used.
  int64_t idle_bytes_ = 0;
};

}  // namespace variate::server
