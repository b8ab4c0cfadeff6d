#pragma once

#include <array>
#include <bit>

#include "core/generators/word_layout.h"
#include "core/simd/dispatch.h"

// AES-128 (NIST 2001, FIPS 197). A block or a key is four little-endian words, each a column of the state.
namespace variate {

inline constexpr int kAesRounds = 10;
inline constexpr int kAesRoundKeyWords = 4 * (kAesRounds + 1);

VARIATE_DECLARE_DISPATCHED(ExpandAesKey, void(const uint32_t (&key)[4], uint32_t* round_keys))

namespace VARIATE_TARGET {

// Each byte times x in GF(2^8).
constexpr uint32_t DoubleBytes(uint32_t bytes) { return (bytes & 0x7F7F7F7F) << 1 ^ (bytes >> 7 & 0x01010101) * 0x1B; }

#ifdef VARIATE_USE_HIGHWAY

Block EncryptAes(const uint32_t* round_keys, const Block& block);

#else

// The S-box of each byte. This table makes the portable rounds' timing depend on their data.
VARIATE_INLINE uint32_t SubstituteBytes(uint32_t bytes) {
  static constexpr auto kBox = [] {
    // The powers of x + 1 run through the field, and the inverse of power i is power 255 - i.
    std::array<uint8_t, 256> powers = {1};
    for (int i = 1; i < 256; ++i) powers[i] = static_cast<uint8_t>(powers[i - 1] ^ DoubleBytes(powers[i - 1]));
    std::array<uint8_t, 256> box = {0x63};
    for (int i = 0; i < 255; ++i) {
      box[powers[i]] = 0x63;
      for (int shift = 0; shift < 5; ++shift) box[powers[i]] ^= std::rotl(powers[255 - i], shift);
    }
    return box;
  }();
  return kBox[bytes & 0xFF] | uint32_t{kBox[bytes >> 8 & 0xFF]} << 8 | uint32_t{kBox[bytes >> 16 & 0xFF]} << 16 |
         uint32_t{kBox[bytes >> 24]} << 24;
}

VARIATE_OUTLINE Block EncryptAes(const uint32_t* round_keys, Block block) {
  uint32_t state[4];
  VARIATE_UNROLL
  for (int c = 0; c < 4; ++c) state[c] = GetFirstLane(block.word[c]) ^ round_keys[c];
  VARIATE_NO_UNROLL
  for (int round = 1; round <= kAesRounds; ++round) {
    uint32_t columns[4];
    VARIATE_UNROLL
    for (int c = 0; c < 4; ++c) {
      columns[c] = SubstituteBytes((state[c] & 0xFF) | (state[(c + 1) % 4] & 0xFF00) | (state[(c + 2) % 4] & 0xFF0000) |
                                   (state[(c + 3) % 4] & 0xFF000000));
    }
    VARIATE_UNROLL
    for (int c = 0; c < 4; ++c) {
      const uint32_t next = columns[c] >> 8 | columns[c] << 24;
      const uint32_t pairs = columns[c] ^ next;
      const uint32_t mixed = DoubleBytes(pairs) ^ next ^ (pairs >> 16 | pairs << 16);
      state[c] = (round < kAesRounds ? mixed : columns[c]) ^ round_keys[4 * round + c];
    }
  }
  return {{state[0], state[1], state[2], state[3]}};
}

#endif

// Writes the encryptions of the blocks (base.low, base.high XOR n), for `count` numbers n from `first` on. It may
// also write those of the other numbers in the same aligned sets of four.
void EncryptAesCounters(const uint32_t* round_keys, const RowId& base, uint64_t first, int count, uint32_t* out,
                        Prefetcher prefetcher);

}  // namespace VARIATE_TARGET
}  // namespace variate
