#include "core/generators/key.h"

#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <memory_resource>

#include "absl/strings/escaping.h"
#include "core/base/error.h"
#include "core/generators/key_message.h"
#include "core/generators/sha256.h"

namespace variate {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Sink>
void WriteName(Sink& sink, const StreamName& name) {
  const ItemWriter<Sink> write = {sink};
  if (!name.algorithm.empty()) write(name.algorithm);
  write(name.distribution);
  write(Integer(name.precision));
  std::visit(write, name.seed);
  for (const PathStep& step : name.path) std::visit(write, step);
}

class Message {
 public:
  Message() { bytes_.reserve(sizeof buffer_ - 1); }

  template <class T>
  void WriteValue(T value) {
    if constexpr (sizeof value == 1) return bytes_.push_back(static_cast<char>(value));
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void WriteText(std::string_view text) { bytes_.append(text); }

  StreamKey Hash() const {
    // Unlike the EVP interface, these functions neither allocate nor depend on the host's OpenSSL configuration.
    SHA256_CTX context;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Init(&context);
    SHA256_Update(&context, bytes_.data(), bytes_.size());
    SHA256_Final(digest, &context);
    StreamKey key = {};
    std::memcpy(key.words, digest, sizeof key.words);
    return key;
  }

 private:
  char buffer_[256];
  std::pmr::monotonic_buffer_resource memory_{buffer_, sizeof buffer_};
  std::pmr::string bytes_{&memory_};
};

}  // namespace

StreamKey DeriveKey(const StreamName& name) {
  Message message;
  WriteName(message, name);
  return message.Hash();
}

PartialHash HashPrefix(const StreamName& name) {
  scalar::Sha256Sink sink;
  WriteName(sink, name);
  return sink.hash;
}

Seed RandomSeed(std::string_view algorithm) {
  uint64_t bits[4];
  if (getentropy(bits, sizeof bits) != 0) std::abort();
  if (MatchesName(algorithm, "aes")) return absl::BytesToHexString({reinterpret_cast<const char*>(bits), sizeof bits});
  return Integer(bits[0] >> 1);
}

}  // namespace variate
