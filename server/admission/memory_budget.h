#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

#include "server/admission/call_limits.h"

namespace variate::server {

// Accounts for the memory of calls. One sixteenth is reserved for small calls, so that streams and large
// calls cannot starve them. Thread-safe.
class MemoryBudget {
 public:
  enum class OwnerKind : uint8_t { kCall, kStream };

  // Bytes reserved from a budget until destruction.
  class Reservation {
   public:
    Reservation(MemoryBudget& budget, OwnerKind owner_kind) : budget_(&budget), owner_kind_(owner_kind) {}
    Reservation(Reservation&& other) noexcept
        : budget_(other.budget_), owner_kind_(other.owner_kind_), bytes_(std::exchange(other.bytes_, 0)) {}
    Reservation& operator=(Reservation&&) = delete;
    ~Reservation() { Release(); }

    const MemoryBudget& budget() const { return *budget_; }
    int64_t bytes() const { return bytes_; }

    // Returns false, without effect, if the budget is exhausted. Shrinking always succeeds.
    [[nodiscard]] bool TryResize(int64_t bytes) {
      const int64_t growth = bytes - bytes_;
      const bool small = owner_kind_ == OwnerKind::kCall && bytes <= kMaxSmallCallBytes;
      const int64_t limit = small ? budget_->limit_ : budget_->bulk_limit();
      int64_t used = budget_->used();
      do {
        if (growth > 0 && growth > limit - used) return false;
      } while (!budget_->used_.compare_exchange_weak(used, used + growth, std::memory_order_relaxed));
      bytes_ = bytes;
      return true;
    }

    void Release() {
      if (bytes_ > 0) budget_->used_.fetch_sub(std::exchange(bytes_, 0), std::memory_order_relaxed);
    }

   private:
    MemoryBudget* budget_;
    OwnerKind owner_kind_;
    int64_t bytes_ = 0;
  };

  explicit MemoryBudget(int64_t limit) : limit_(limit) {}

  int64_t used() const { return used_.load(std::memory_order_relaxed); }

  // The limit for streams and large calls.
  int64_t bulk_limit() const { return limit_ - std::min(limit_ / 16, 64 * kMiB); }

  // Whether streams should use their minimum block size and stop prefetching.
  bool under_pressure() const { return used() > limit_ / 2; }

 private:
  static constexpr int64_t kMaxSmallCallBytes = 128 * kKiB;

  const int64_t limit_;
  std::atomic<int64_t> used_ = 0;
};

}  // namespace variate::server
