#include "client/cpp/library/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace variate {
namespace {

// Accepts "host", "host:port", "[ipv6]", "[ipv6]:port" and "ipv6".
std::string ExtractHost(absl::string_view address) {
  if (absl::ConsumePrefix(&address, "[")) return std::string(address.substr(0, address.find(']')));
  return std::string(std::ranges::count(address, ':') == 1 ? address.substr(0, address.find(':')) : address);
}

bool IsLoopbackAddress(absl::string_view address) {
  const std::string host = ExtractHost(address);
  if (in_addr ipv4; inet_pton(AF_INET, host.c_str(), &ipv4) == 1) return ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (in6_addr ipv6; inet_pton(AF_INET6, host.c_str(), &ipv6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&ipv6) || (IN6_IS_ADDR_V4MAPPED(&ipv6) && ipv6.s6_addr[12] == IN_LOOPBACKNET);
  }
  return absl::EqualsIgnoreCase(host, "localhost");
}

}  // namespace

bool IsLoopbackTarget(absl::string_view target) {
  if (absl::StartsWith(target, "unix:") || absl::StartsWith(target, "unix-abstract:")) return true;
  if (absl::ConsumePrefix(&target, "ipv4:") || absl::ConsumePrefix(&target, "ipv6:")) {
    const std::vector<absl::string_view> addresses = absl::StrSplit(absl::StripPrefix(target, "///"), ',');
    return std::ranges::all_of(addresses, IsLoopbackAddress);
  }
  if (absl::ConsumePrefix(&target, "dns:")) absl::ConsumePrefix(&target, "///");
  // A remaining slash belongs to another scheme or to a DNS authority, which can resolve to any address.
  return !absl::StrContains(target, '/') && IsLoopbackAddress(target);
}

}  // namespace variate
