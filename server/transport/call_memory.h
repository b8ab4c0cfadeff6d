#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "server/admission/memory_budget.h"
#include "server/observability/clock.h"
#include "server/transport/handler.h"

namespace variate::server {

// A call's share of the memory budget, which is released when the call is destroyed.
class CallMemory {
 public:
  CallMemory(Call& call, const Route& route);

  [[nodiscard]] bool TryReserve(int64_t bytes) { return reservation_.TryResize(reservation_.bytes() + bytes); }
  // Finishes the call with RESOURCE_EXHAUSTED if it returns false.
  [[nodiscard]] bool ReserveOrReject(int64_t bytes);
  void Release(int64_t bytes) { static_cast<void>(TryReserve(-bytes)); }

  // Retries `attempt`, which reserves at least `bytes`, until it returns true. Finishes the call on timeout.
  template <class Attempt>
  void RunWhenAvailable(int64_t bytes, Attempt attempt) {
    if (!attempt()) StartWaiting(bytes, std::move(attempt));
  }
  bool waiting() const { return pending_attempt_ != nullptr; }

  void RetryPendingAttempt();
  // Shortens the write timeout of stalled readers.
  void SignalPressure();

 private:
  void StartWaiting(int64_t bytes, std::function<bool()> attempt);
  bool FitsInEmptyBudget(int64_t bytes) const;
  void Reject(int64_t bytes);

  Call& call_;
  const bool is_health_;
  MemoryBudget::Reservation reservation_;
  std::function<bool()> pending_attempt_;
  Time waiting_since_;
};

}  // namespace variate::server
