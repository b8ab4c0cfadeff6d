#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace variate::server {

// PEM texts.
struct TlsConfig {
  std::string certificate_chain;
  std::string private_key;
  std::string client_ca;  // Empty unless clients must present certificates.
};

// The last valid TLS configuration. An update that returns an error has no effect. Thread-safe.
class CertificateStore {
 public:
  // Requires a complete chain, whose first certificate is within its validity period and matches the key.
  absl::Status UpdateKeyPair(const std::string& certificate_chain, const std::string& private_key);
  absl::Status UpdateClientCa(const std::string& client_ca);

  TlsConfig GetConfig() const;
  // Returns the configuration if it has changed since the previous call.
  std::optional<TlsConfig> TakeUpdate();

 private:
  mutable std::mutex mutex_;
  TlsConfig config_;
  bool changed_ = false;
};

}  // namespace variate::server
