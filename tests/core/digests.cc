// Prints a digest of seeded random requests for each distribution, to compare between machines.

#include <openssl/sha.h>

#include <cstdio>

#include "tests/core/random_requests.h"
#include "variate/engine.h"

int main() {
  std::fprintf(stderr, "target: %s\n", std::string(variate::CpuTarget()).c_str());
  for (const variate::DistributionInfo& info : variate::Distributions()) {
    std::vector<uint8_t> bytes;
    for (int seed = 0; seed < 60; ++seed) {
      std::ranges::copy(Draw(variate::RandomRequests(seed).Accepted(info.name)), std::back_inserter(bytes));
    }
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(bytes.data(), bytes.size(), digest);
    for (const uint8_t byte : digest) std::printf("%02x", byte);
    std::printf(" %s\n", std::string(info.name).c_str());
  }
}
