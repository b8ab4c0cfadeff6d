#pragma once

#include "core/simd/vector.h"

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011, "Parallel random numbers: as easy as 1, 2, 3").
namespace variate::VARIATE_TARGET {

// Each word is the lower half of a 64-bit lane, where the widening multiply reads it, so rounds
// need no shuffles. The upper halves are ignored.
struct PhiloxCounter {
  VARIATE_INLINE U32 operator[](int k) const { return Cast<uint32_t>(word[k]); }

  U64 word[4];
};

inline constexpr int kPhiloxRounds = 10;

// A key word is a U64, or a uint64_t when the lanes share it.
template <class KeyWord>
struct PhiloxKey {
  VARIATE_INLINE PhiloxKey GetRoundKey(uint64_t round) const {
    return {word0 + round * 0x9E3779B9, word1 + round * 0xBB67AE85};
  }

  KeyWord word0;
  KeyWord word1;
};

// Encrypts several counters in lockstep, which hides the multiplier's latency.
template <int kCount, class Schedule>
VARIATE_INLINE void Philox(PhiloxCounter (&counters)[kCount], const Schedule& schedule) {
  VARIATE_UNROLL
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const auto key = schedule.GetRoundKey(round);
    VARIATE_UNROLL
    for (PhiloxCounter& counter : counters) {
      const U64 p = MulLowHalves(counter.word[0], 0xD2511F53);
      const U64 q = MulLowHalves(counter.word[2], 0xCD9E8D57);
      counter.word[0] = Xor3(ShiftRight<32>(q), counter.word[1], key.word0);
      counter.word[1] = q;
      counter.word[2] = Xor3(ShiftRight<32>(p), counter.word[3], key.word1);
      counter.word[3] = p;
    }
  }
}

}  // namespace variate::VARIATE_TARGET
