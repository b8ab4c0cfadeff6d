#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/admission/certificates.h"
#include "server/admission/tokens.h"
#include "server/observability/metrics.h"

namespace variate::server {

// Loads the token, certificate and client CA files into their stores, at start-up and at each reload.
class Credentials {
 public:
  // An empty path disables its credential.
  struct Paths {
    std::string token_file;
    std::string tls_cert;
    std::string tls_key;
    std::string tls_client_ca;
  };

  // Fails if any file is invalid, naming its flag.
  static absl::StatusOr<std::unique_ptr<Credentials>> Load(const Paths& paths);

  // Logs and exports each credential's state. Not thread-safe.
  void Reload(Metrics& metrics);

  // Null if disabled.
  const TokenStore* tokens() const { return tokens_ ? &*tokens_ : nullptr; }
  CertificateStore* certificates() { return certificates_ ? &*certificates_ : nullptr; }

 private:
  using FileContents = std::vector<std::string>;

  // The files that are validated and applied together.
  struct Source {
    absl::Status Load();

    CredentialKind kind;
    std::string flags;  // For error messages.
    std::vector<std::string> paths;
    std::function<absl::Status(const FileContents&)> apply;
    FileContents last_contents = {};
    absl::Status last_status = {};
  };

  explicit Credentials(const Paths& paths);

  std::optional<TokenStore> tokens_;
  std::optional<CertificateStore> certificates_;
  std::vector<Source> sources_;
};

}  // namespace variate::server
