#include "server/transport/tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#include <cstdlib>
#include <optional>
#include <string>

// gRPC's file watcher applies files without validating them, and its C++ API has no other provider that is
// updatable in every supported version. So this wraps the C API's certificate fetcher.
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#define VARIATE_GRPC_WRAPS_CREDENTIALS
#endif

namespace variate::server {
namespace {

#ifdef VARIATE_GRPC_WRAPS_CREDENTIALS
class CredentialsAdapter final : public grpc::ServerCredentials {
 public:
  explicit CredentialsAdapter(grpc_server_credentials* credentials) : ServerCredentials(credentials) {}
};
#else
class CredentialsAdapter final : public grpc::ServerCredentials {
 public:
  explicit CredentialsAdapter(grpc_server_credentials* credentials) : credentials_(credentials) {}
  ~CredentialsAdapter() override { grpc_server_credentials_release(credentials_); }

  // Unsupported: Call authenticates tokens.
  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    std::abort();
  }

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), credentials_);
  }

  grpc_server_credentials* const credentials_;
};
#endif

// gRPC calls this at start-up and before each handshake.
grpc_ssl_certificate_config_reload_status FetchConfig(void* store, grpc_ssl_server_certificate_config** output) {
  const std::optional<TlsConfig> config = static_cast<CertificateStore*>(store)->TakeUpdate();
  if (!config) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
  const grpc_ssl_pem_key_cert_pair pair = {config->private_key.c_str(), config->certificate_chain.c_str()};
  // gRPC requires root certificates even if it requests no client certificate, and then never uses them.
  const std::string& roots = config->client_ca.empty() ? config->certificate_chain : config->client_ca;
  *output = grpc_ssl_server_certificate_config_create(roots.c_str(), &pair, 1);
  return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

}  // namespace

std::shared_ptr<grpc::ServerCredentials> MakeServerCredentials(CertificateStore* store) {
  if (!store) return grpc::InsecureServerCredentials();
  const auto client_policy = store->GetConfig().client_ca.empty()
                                 ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                 : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  return std::make_shared<CredentialsAdapter>(grpc_ssl_server_credentials_create_with_options(
      grpc_ssl_server_credentials_create_options_using_config_fetcher(client_policy, FetchConfig, store)));
}

}  // namespace variate::server
