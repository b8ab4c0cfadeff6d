#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "variate/client.h"

namespace variate {

// The source of a Client's tensors: the engine or a server. Each Spec has passed ValidateSpec.
class Backend {
 public:
  using Consumer = absl::FunctionRef<void(size_t, Client::Opened)>;

  virtual ~Backend() = default;

  virtual Client::Opened Open(Spec spec, const CallOptions& options) = 0;
  // Calls `consume` once for each request, with its index, in any order.
  virtual void OpenEach(std::vector<Spec> specs, const CallOptions& options, Consumer consume) = 0;
  virtual absl::StatusOr<ServerInfo> GetInfo(const CallOptions& options) = 0;
};

std::shared_ptr<Backend> MakeLocalBackend(int threads);
absl::StatusOr<std::shared_ptr<Backend>> MakeRemoteBackend(std::string address, ConnectOptions options);

// Returns CANCELLED or DEADLINE_EXCEEDED if the call must end.
absl::Status CheckDeadlineAndCancellation(const CallOptions& options);

}  // namespace variate
