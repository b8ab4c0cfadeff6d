#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>

#include "server/admission/certificates.h"

namespace variate::server {

// Plaintext if `store` is null. Otherwise each new connection uses the store's current configuration. The
// store must outlive the gRPC server, and can back only one.
std::shared_ptr<grpc::ServerCredentials> MakeServerCredentials(CertificateStore* store);

}  // namespace variate::server
