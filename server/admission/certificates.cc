#include "server/admission/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace variate::server {
namespace {

template <class T, auto kFree>
using OpenSslPtr = std::unique_ptr<T, decltype([](T* pointer) { kFree(pointer); })>;
using Certificate = OpenSslPtr<X509, X509_free>;

// Stops at the first NUL, as gRPC does.
auto OpenPem(const std::string& pem) { return OpenSslPtr<BIO, BIO_free>(BIO_new_mem_buf(pem.c_str(), -1)); }

// Without a callback, OpenSSL would prompt on the terminal.
int RejectPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*user_data*/) { return -1; }

absl::Status MakeOpenSslError(const char* condition) {
  const char* const reason = ERR_reason_error_string(ERR_peek_last_error());
  return absl::InvalidArgumentError(reason ? absl::StrCat(condition, " (", reason, ")") : condition);
}

absl::StatusOr<std::vector<Certificate>> ParseCertificates(const std::string& pem) {
  ERR_clear_error();
  const auto input = OpenPem(pem);
  std::vector<Certificate> certificates;
  while (X509* const certificate = PEM_read_bio_X509_AUX(input.get(), nullptr, RejectPassphrase, nullptr)) {
    certificates.emplace_back(certificate);
  }
  if (certificates.empty() || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return MakeOpenSslError("the certificate file must contain one or more complete PEM certificates");
  }
  ERR_clear_error();
  return certificates;
}

absl::Status CheckValidityPeriod(const X509& certificate) {
  const int position = X509_cmp_timeframe(nullptr, X509_get0_notBefore(&certificate), X509_get0_notAfter(&certificate));
  if (position == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(position > 0 ? "the certificate has expired" : "the certificate is not yet valid");
}

// Loading into a context also applies OpenSSL's minimum key and signature strengths.
absl::Status CheckKeyPair(std::span<const Certificate> chain, const std::string& private_key) {
  const OpenSslPtr<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_server_method()));
  bool loaded = context && SSL_CTX_use_certificate(context.get(), chain.front().get()) == 1;
  for (const Certificate& issuer : chain.subspan(1)) {
    loaded = loaded && SSL_CTX_add1_chain_cert(context.get(), issuer.get()) == 1;
  }
  if (!loaded) return MakeOpenSslError("the certificate chain must be usable for TLS");

  const OpenSslPtr<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(OpenPem(private_key).get(), nullptr, RejectPassphrase, nullptr));
  if (!key) return MakeOpenSslError("the key file must contain an unencrypted PEM private key");
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    return MakeOpenSslError("the private key must match the certificate");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CertificateStore::UpdateKeyPair(const std::string& certificate_chain, const std::string& private_key) {
  const auto chain = ParseCertificates(certificate_chain);
  if (!chain.ok()) return chain.status();
  // Also checked for unchanged files, so that the expiry of the certificate in use is reported.
  if (absl::Status status = CheckValidityPeriod(*chain->front()); !status.ok()) return status;
  const TlsConfig current = GetConfig();
  if (certificate_chain == current.certificate_chain && private_key == current.private_key) return absl::OkStatus();
  if (absl::Status status = CheckKeyPair(*chain, private_key); !status.ok()) return status;

  const std::scoped_lock lock(mutex_);
  config_ = {certificate_chain, private_key, config_.client_ca};
  changed_ = true;
  return absl::OkStatus();
}

absl::Status CertificateStore::UpdateClientCa(const std::string& client_ca) {
  if (!client_ca.empty() && client_ca == GetConfig().client_ca) return absl::OkStatus();
  if (const auto certificates = ParseCertificates(client_ca); !certificates.ok()) return certificates.status();

  const std::scoped_lock lock(mutex_);
  config_.client_ca = client_ca;
  changed_ = true;
  return absl::OkStatus();
}

TlsConfig CertificateStore::GetConfig() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

std::optional<TlsConfig> CertificateStore::TakeUpdate() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(changed_, false) ? std::optional(config_) : std::nullopt;
}

}  // namespace variate::server
