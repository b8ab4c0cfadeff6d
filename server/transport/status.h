#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "absl/status/status.h"

namespace variate::server {

// Every client accepts a message of this length in a header, even when it is percent-encoded.
inline constexpr size_t kMaxStatusMessageBytes = 1000;

// Truncates at a UTF-8 character boundary.
inline std::string GetTruncatedMessage(const absl::Status& status) {
  const auto message = status.message();
  size_t length = std::min(message.size(), kMaxStatusMessageBytes);
  while (length > 0 && length < message.size() && (message[length] & 0xC0) == 0x80) --length;
  return std::string(message.substr(0, length));
}

}  // namespace variate::server
