#include "client/cpp/library/connection.h"

#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/library/address.h"

namespace variate {
namespace {

constexpr std::chrono::milliseconds kReconnectInterval(1000);
constexpr int kConnectTimeoutMs = 5'000;
constexpr int kKeepaliveMs = 30'000;

absl::Status ValidateTlsOptions(const TlsOptions& tls) {
  // gRPC would replace an empty string with the system's roots.
  if (tls.root_certificates && !tls.root_certificates->contains("CERTIFICATE-----")) {
    return absl::InvalidArgumentError(
        absl::StrCat("root_certificates = ", tls.root_certificates->size(), " bytes: must contain a PEM certificate"));
  }
  if (tls.certificate_chain.empty() != tls.private_key.empty()) {
    return absl::InvalidArgumentError("a client certificate and its private key must be given together");
  }
  return absl::OkStatus();
}

absl::Status ValidateOptions(const std::string& address, const ConnectOptions& options) {
  if (address.empty() || address.starts_with("http://") || address.starts_with("https://")) {
    return absl::InvalidArgumentError(
        absl::StrCat("address = \"", address, "\": must be host:port or another gRPC target"));
  }
  if (!std::ranges::all_of(options.token, absl::ascii_isprint)) {
    return absl::InvalidArgumentError("token: must be one line of printable ASCII");
  }
  if (!options.token.empty() && !options.tls && !options.allow_plaintext_token && !IsLoopbackTarget(address)) {
    return absl::InvalidArgumentError(absl::StrCat("address = \"", address, "\": the token would be sent unencrypted; ",
                                                   "use TLS, or allow a plaintext token on a trusted network"));
  }
  return options.tls ? ValidateTlsOptions(*options.tls) : absl::OkStatus();
}

std::shared_ptr<grpc::Channel> CreateChannel(const std::string& address, const std::optional<TlsOptions>& tls) {
  grpc::ChannelArguments arguments;
  arguments.SetLoadBalancingPolicyName("round_robin");
  // A proxy would receive the token in plaintext, and would connect to its own loopback interface.
  if (IsLoopbackTarget(address)) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetString("grpc.address_http_proxy_enabled_addresses", "");
  }
  // Call implements the retries, since gRPC never retries a stream after its first reply.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // A replacement channel must not share the failed channel's connections.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kReconnectInterval.count());
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMs);  // gRPC uses it as the connect timeout.
  // With the default of 30 s, new replicas would receive no calls while an old one still replies.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, kReconnectInterval.count());
  arguments.SetInt(GRPC_ARG_DNS_ARES_QUERY_TIMEOUT_MS, kConnectTimeoutMs);
  // Keepalive pings detect a replica that stopped without closing its connections.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto credentials =
      tls ? grpc::SslCredentials({tls->root_certificates.value_or(""), tls->private_key, tls->certificate_chain})
          : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Connection>> Connection::Create(std::string address, ConnectOptions options) {
  absl::StripAsciiWhitespace(&address);
  absl::StripAsciiWhitespace(&options.token);
  if (absl::Status status = ValidateOptions(address, options); !status.ok()) return status;
  return std::make_shared<Connection>(std::move(address), std::move(options));
}

Connection::Connection(std::string address, ConnectOptions options)
    : address_(std::move(address)), options_(std::move(options)), channel_(CreateChannel(address_, options_.tls)) {}

std::shared_ptr<grpc::Channel> Connection::GetChannel() const {
  const std::scoped_lock lock(mutex_);
  return channel_;
}

void Connection::ReplaceChannel(const std::shared_ptr<grpc::Channel>& failed_channel) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (channel_ != failed_channel || now - channel_creation_time_ < kReconnectInterval) return;
  channel_ = CreateChannel(address_, options_.tls);
  channel_creation_time_ = now;
}

}  // namespace variate
