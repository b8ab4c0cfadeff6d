#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "server/observability/clock.h"
#include "server/observability/log.h"
#include "server/scheduling/accelerators.h"

namespace variate::server {

// The flags, with every default resolved. docs/operations.md describes them.
struct Options {
  std::string listen = "127.0.0.1:50051";
  std::string metrics_listen = "127.0.0.1:9464";
  std::string health_listen;
  int threads = 1;
  int transport_threads = 1;
  DeviceChoice device = DeviceChoice::kAuto;
  int64_t memory_budget_bytes = 0;
  Duration stall_timeout = std::chrono::seconds(60);
  Duration drain = std::chrono::seconds(20);
  Duration max_connection_age = {};
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string token_file;
  bool allow_insecure = false;
  LogLevel log_level = LogLevel::kInfo;
};

// Returns an exit code instead after printing help, the version or an error.
std::variant<Options, int> ParseFlags(int argc, char** argv);

}  // namespace variate::server
