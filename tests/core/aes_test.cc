#include "core/generators/aes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <cstring>
#include <numeric>

#include "absl/strings/escaping.h"
#include "tests/core/requests.h"

namespace variate {

VARIATE_DECLARE_DISPATCHED(EncryptAesCounters, void(const uint32_t* round_keys, const RowId& base, uint64_t first,
                                                    int count, uint32_t* out, Prefetcher prefetcher))

namespace {

// FIPS 197, appendices B and C.1.
TEST(Aes, MatchesTheStandardsVectorsOnEveryInstructionSet) {
  for (const auto& [key_text, plaintext, ciphertext] :
       {std::array{"2b7e151628aed2a6abf7158809cf4f3c", "3243f6a8885a308d313198a2e0370734",
                   "3925841d02dc09fbdc118597196a0b32"},
        std::array{"000102030405060708090a0b0c0d0e0f", "00112233445566778899aabbccddeeff",
                   "69c4e0d86a7b0430d8cdb78070b4c55a"}}) {
    uint32_t key[4];
    RowId block;
    std::memcpy(key, absl::HexStringToBytes(key_text).data(), sizeof key);
    std::memcpy(&block, absl::HexStringToBytes(plaintext).data(), sizeof block);
    for (const InstructionSet set : GetSupportedInstructionSets()) {
      uint32_t round_keys[kAesRoundKeyWords];
      ExpandAesKeyFor(set)(key, round_keys);
      uint32_t out[16];
      EncryptAesCountersFor(set)(round_keys, block, 0, 1, out, {});
      EXPECT_EQ(absl::BytesToHexString({reinterpret_cast<const char*>(out), 16}), ciphertext) << GetName(set);
    }
  }
}

TEST(Aes, StreamIsOpenSslsEncryptionOfTheCounters) {
  using namespace std::string_view_literals;
  const auto hash = [](std::string_view message) {
    std::array<uint64_t, 4> digest;
    SHA256(reinterpret_cast<const uint8_t*>(message.data()), message.size(), reinterpret_cast<uint8_t*>(digest.data()));
    return digest;
  };
  const auto key = hash("t\x03\0\0\0aest\x03\0\0\0keyi\0\0\0\0\0\0\0\0\0t\x01\0\0\0s"sv);
  const auto nonce = hash("t\x03\0\0\0aest\x08\0\0\0integersi\0\0\0\0\0\0\0\0\0t\x01\0\0\0st\x01\0\0\0p"sv);
  constexpr int64_t kFirstBlock = (int64_t{1} << 57) - 333;
  std::vector<uint64_t> counters;
  for (uint64_t n = kFirstBlock; n < kFirstBlock + 1500; ++n) counters.insert(counters.end(), {nonce[0], nonce[1] ^ n});
  std::vector<uint32_t> words(2 * counters.size());
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(EVP_CIPHER_CTX_new(),
                                                                                EVP_CIPHER_CTX_free);
  int size = 0;
  EVP_EncryptInit(context.get(), EVP_aes_128_ecb(), reinterpret_cast<const uint8_t*>(key.data()), nullptr);
  EVP_EncryptUpdate(context.get(), reinterpret_cast<uint8_t*>(words.data()), &size,
                    reinterpret_cast<const uint8_t*>(counters.data()), static_cast<int>(4 * words.size()));

  const InstructionSet active = *GetActiveInstructionSet();
  for (const InstructionSet set : GetSupportedInstructionSets()) {
    SetActiveInstructionSet(set);
    for (const int64_t step : {1, 7}) {
      std::vector<uint32_t> expected;
      for (size_t i = 3; i < words.size(); i += step) expected.push_back(words[i]);
      EXPECT_EQ(Draw<uint32_t>({"integers",
                                {{"high", 0x1p32}},
                                {int64_t{1} << 60},
                                DType::kUint32,
                                "s",
                                {"p"},
                                {{4 * kFirstBlock + 3, std::ssize(expected), step}},
                                "aes"}),
                expected)
          << GetName(set);
    }
  }
  SetActiveInstructionSet(active);
}

TEST(Aes, MissingSeedIsATextOf256Bits) {
  const Spec spec = {.distribution = "normal", .algorithm = " AES"};
  const Seed seed = *Plan::Create(spec)->spec().seed;
  EXPECT_THAT(std::get<std::string>(seed), testing::MatchesRegex("[0-9a-f]{64}"));
  EXPECT_NE(*Plan::Create(spec)->spec().seed, seed);
}

TEST(Aes, PermutationIsTheSameWithAndWithoutTables) {
  for (const int64_t n : {4097, 100'003}) {
    Spec spec = {.distribution = "permutation", .shape = {2, n}, .seed = Integer(1), .algorithm = "aes"};
    std::vector<int64_t> items = Draw<int64_t>(spec);
    spec.window = {{1}, {n - 7, 5}};
    EXPECT_THAT(Draw<int64_t>(spec), testing::ElementsAreArray(&items[2 * n - 7], 5));
    items.resize(n);
    std::ranges::sort(items);
    std::vector<int64_t> indices(n);
    std::ranges::iota(indices, 0);
    EXPECT_EQ(items, indices);
  }
}

}  // namespace
}  // namespace variate
