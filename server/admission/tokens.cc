#include "server/admission/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace variate::server {
namespace {

// Digests have a fixed length, so comparing them also hides the tokens' lengths.
std::array<uint8_t, SHA256_DIGEST_LENGTH> HashToken(absl::string_view token) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const uint8_t*>(token.data()), token.size(), digest.data());
  return digest;
}

// A comment starts at a '#' that begins the line or follows white space.
absl::string_view StripComment(absl::string_view line) {
  size_t index = line.find('#');
  while (index != line.npos && index > 0 && !absl::ascii_isspace(line[index - 1])) index = line.find('#', index + 1);
  return line.substr(0, index);
}

}  // namespace

absl::Status TokenStore::Update(const std::string& text) {
  std::vector<Digest> digests;
  absl::Status status;
  int line_number = 0;
  const std::string normalized = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  for (const absl::string_view line : absl::StrSplit(normalized, '\n')) {
    ++line_number;
    const absl::string_view token = absl::StripAsciiWhitespace(StripComment(absl::StripPrefix(line, "\xEF\xBB\xBF")));
    if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
      status.Update(absl::InvalidArgumentError(
          absl::StrCat("line ", line_number, " must be one ASCII token without spaces, encoded as UTF-8")));
    } else if (!token.empty()) {
      digests.push_back(HashToken(token));
    }
  }
  if (digests.empty()) status.Update(absl::InvalidArgumentError("the file contains no token"));

  const std::scoped_lock lock(mutex_);
  if (digests != digests_) {
    digests_ = std::move(digests);
    ++version_;
  }
  return status;
}

bool TokenStore::IsAuthorized(std::string_view authorization) const {
  constexpr absl::string_view kScheme = "bearer ";
  const absl::string_view value(authorization.data(), authorization.size());
  if (!absl::StartsWithIgnoreCase(value, kScheme)) return false;
  const Digest presented = HashToken(absl::StripAsciiWhitespace(value.substr(kScheme.size())));

  const std::scoped_lock lock(mutex_);
  bool matched = false;
  for (const Digest& digest : digests_) matched |= CRYPTO_memcmp(digest.data(), presented.data(), digest.size()) == 0;
  return matched;
}

}  // namespace variate::server
