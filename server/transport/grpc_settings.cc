#include "server/transport/grpc_settings.h"

#include <cstdlib>
#include <string>

#include "absl/synchronization/mutex.h"

namespace variate::server {

void ConfigureGrpcProcess() {
  // Debian builds Abseil with this debugging aid on, which slows every lock in gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

#ifdef VARIATE_GRPC_1_83
  // The EventEngine listener reads sockets on a thread pool, which costs context switches in every call; without
  // it, the transport threads poll. Fusing runs four of a call's filters in one adapter instead of four.
  std::string experiments = "-event_engine_listener,fuse_filters";
  // Later entries take precedence.
  if (const char* overrides = std::getenv("GRPC_EXPERIMENTS")) experiments.append(",").append(overrides);
  setenv("GRPC_EXPERIMENTS", experiments.c_str(), /*replace=*/1);
#endif
}

}  // namespace variate::server
