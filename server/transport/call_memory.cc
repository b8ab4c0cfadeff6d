#include "server/transport/call_memory.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "server/transport/call.h"

namespace variate::server {
namespace {

// Long enough for stalled readers to time out and release their memory.
constexpr Duration kWaitTimeout = 2 * EventLoop::kWriteTimeoutUnderPressure;

}  // namespace

CallMemory::CallMemory(Call& call, const Route& route)
    : call_(call),
      is_health_(route.is_health),
      reservation_(is_health_ ? call.resources().health_budget : call.resources().buffers.budget(), route.owner_kind) {}

bool CallMemory::ReserveOrReject(int64_t bytes) {
  if (TryReserve(bytes)) return true;
  Reject(bytes);
  return false;
}

void CallMemory::StartWaiting(int64_t bytes, std::function<bool()> attempt) {
  if (!FitsInEmptyBudget(bytes)) return Reject(bytes);
  pending_attempt_ = std::move(attempt);
  waiting_since_ = call_.loop().now();
  SignalPressure();
}

void CallMemory::RetryPendingAttempt() {
  std::function<bool()> attempt = std::exchange(pending_attempt_, nullptr);
  if (attempt()) return;
  if (call_.loop().now() - waiting_since_ > kWaitTimeout) return Reject(0);
  pending_attempt_ = std::move(attempt);
  SignalPressure();
}

void CallMemory::SignalPressure() {
  if (!is_health_) call_.resources().last_memory_pressure.store(call_.loop().now(), std::memory_order_relaxed);
}

bool CallMemory::FitsInEmptyBudget(int64_t bytes) const {
  return bytes <= reservation_.budget().bulk_limit() - reservation_.bytes();
}

void CallMemory::Reject(int64_t bytes) {
  call_.resources().metrics.RecordShed(ShedReason::kMemory);
  const std::string flag = absl::StrCat("--memory_budget_mb=", call_.resources().options.memory_budget_bytes / kMiB);
  if (FitsInEmptyBudget(bytes)) {
    SignalPressure();
    return call_.Finish(absl::ResourceExhaustedError(flag + ": other calls have exhausted the budget; retry later"));
  }
  call_.Finish(absl::ResourceExhaustedError(
                   absl::StrCat(flag, ": the call requires ", (reservation_.bytes() + bytes) / kMiB + 1,
                                " MiB, and the limit per call is ", reservation_.budget().bulk_limit() / kMiB, " MiB")),
               Call::Retry::kNever);
}

}  // namespace variate::server
