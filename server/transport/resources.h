#pragma once

#include <atomic>
#include <cstdint>

#include "server/admission/buffer_pool.h"
#include "server/admission/tokens.h"
#include "server/observability/clock.h"
#include "server/observability/metrics.h"
#include "server/scheduling/blocking_task_pool.h"
#include "server/scheduling/scheduler.h"

namespace variate::server {

struct TransportOptions {
  int64_t memory_budget_bytes;
  Duration stall_timeout;
  Duration max_connection_age;  // Zero is unlimited.
};

// The state that all calls share.
struct Resources {
  const TransportOptions options;
  Metrics& metrics;
  BufferPool& buffers;
  Scheduler& scheduler;
  BlockingTaskPool& blocking_pool;
  const TokenStore* tokens;  // Null if no token is required.
  // The resident size of the idle server, plus the budget.
  const int64_t max_resident_bytes;

  // Health checks are unauthenticated, so they must not exhaust the main budget; nor may its exhaustion
  // fail a probe.
  MemoryBudget health_budget{options.memory_budget_bytes / 16};
  std::atomic<bool> draining = false;
  // The time of the latest failed reservation.
  std::atomic<Time> last_memory_pressure = Time::min();
};

}  // namespace variate::server
