#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace variate::server {

// The accepted bearer tokens, initially none. Thread-safe.
class TokenStore {
 public:
  // Replaces the tokens with those on the well-formed lines of `text`, even if it returns an error, so that
  // a malformed line cannot prevent a revocation. The error never quotes `text`.
  absl::Status Update(const std::string& text);

  // Checks the value of an `authorization` header, in a time that is independent of the tokens' values.
  bool IsAuthorized(std::string_view authorization) const;

  // Changes whenever the set of tokens does.
  uint64_t version() const { return version_; }

 private:
  using Digest = std::array<uint8_t, 32>;

  mutable std::mutex mutex_;
  std::vector<Digest> digests_;
  std::atomic<uint64_t> version_ = 0;
};

}  // namespace variate::server
