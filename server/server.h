#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "server/observability/clock.h"
#include "server/options.h"

namespace variate::server {

// The whole service: its ports, threads and devices.
class Server {
 public:
  // Serving once this returns. An error names the flag to change.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const Options& options);
  ~Server();

  // Applies changes to the certificate, client CA and token files.
  void ReloadCredentials();

  // Reports NOT_SERVING, stops accepting calls, and waits for the open ones. Cancels them at `deadline`.
  void Drain(Time deadline);

 private:
  struct Components;
  explicit Server(std::unique_ptr<Components> components);

  std::unique_ptr<Components> components_;
};

}  // namespace variate::server
