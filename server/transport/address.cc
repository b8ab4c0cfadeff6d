#include "server/transport/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <limits>
#include <memory>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace variate::server {
namespace {

bool IsLoopback(const sockaddr& address) {
  if (address.sa_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
  }
  return ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

// Returns 0, or the errno of binding the address.
int ProbeBind(const addrinfo& address) {
  const int probe = socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return errno;
  const int on = 1;
  setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  const int error = bind(probe, address.ai_addr, address.ai_addrlen) == 0 ? 0 : errno;
  close(probe);
  return error;
}

}  // namespace

absl::StatusOr<Address> Address::Resolve(const std::string& flag, const std::string& text) {
  const auto make_error = [&](const std::string& cause) {
    return absl::InvalidArgumentError(absl::StrCat("cannot listen on ", flag, "=", text, ": ", cause));
  };
  const std::string trimmed(absl::StripAsciiWhitespace(text));
  const size_t colon = trimmed.rfind(':');
  Address address{trimmed.substr(0, colon)};
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (colon == std::string::npos || colon == 0 || (!bracketed && address.host.find(':') != std::string::npos) ||
      !absl::SimpleAtoi(trimmed.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > std::numeric_limits<uint16_t>::max()) {
    return make_error("must be HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051");
  }

  const std::string name = bracketed ? address.host.substr(1, address.host.size() - 2) : address.host;
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(name.c_str(), std::to_string(address.port).c_str(), &hints, &first); error != 0) {
    return make_error(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> found(first, freeaddrinfo);

  int error = 0;
  bool any_bound = false;
  for (const addrinfo* entry = first; entry && error != EADDRINUSE; entry = entry->ai_next) {
    address.loopback &= IsLoopback(*entry->ai_addr);
    error = ProbeBind(*entry);
    // With IPv6 turned off, gRPC takes [::] to mean 0.0.0.0.
    any_bound |= error == 0 || (error == EAFNOSUPPORT && name == "::");
  }
  if (error == EADDRINUSE || !any_bound) return make_error(std::generic_category().message(error));
  return address;
}

}  // namespace variate::server
