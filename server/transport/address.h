#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace variate::server {

// A listen address, given by a flag as HOST:PORT.
struct Address {
  // Also checks that the port can be bound: gRPC reports no cause, and succeeds if only one of a
  // name's addresses is bound.
  static absl::StatusOr<Address> Resolve(const std::string& flag, const std::string& text);

  std::string WithPort(int bound_port) const { return host + ":" + std::to_string(bound_port); }
  std::string ToString() const { return WithPort(port); }

  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;
  bool loopback = true;  // Whether all of the host's addresses are loopback.
};

}  // namespace variate::server
