#pragma once

#include "core/distributions/parts/rows.h"

namespace variate::VARIATE_TARGET {

// Up to kMaxShuffleSize items, step i of a Fisher-Yates shuffle swaps item i with the one that
// `integers` draws from [i, n) at position i. More items use a Bijection, or under AES a CipherBijection.
struct Permutation {
  enum { kN, kRowIds };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "n",
       .kind = ParameterKind::kInteger,
       .help = "the number of items; by default the size of the last axis",
       .default_value = kNaN},
      kRowIdsInfo,
  };
  static constexpr DistributionInfo kInfo = {"permutation",
                                             "Each row is the first items of a shuffle of 0..n-1",
                                             Support::kIntegers,
                                             ValueRange::kIndices,
                                             kParameters,
                                             "n=1000000",
                                             true};
  static constexpr int64_t kMaxShuffleSize = 4096;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    const Int128 n = args.GetInteger(kN);
    validator.CheckCondition((n.upper == 0) & (n.lower <= uint64_t{1} << 60), kN, "must be from 0 to 2^60");
    CheckRowIds(args, kRowIds, validator);
  }
};

// A keyed permutation of 0..n-1 that maps each position independently (Mitchell, Stokes, Frank and Holmes
// 2022, "Bandwidth-optimal random shuffling for GPUs"). It is a Feistel network on a grid of
// 2^low_bits by high_size points, just larger than n; a result of n or more is permuted again (Black and
// Rogaway 2002). Both sides are even and rounds add rather than XOR, so both parities occur.
// get_word(half, round) is the round function.
struct FeistelNetwork {
  VARIATE_INLINE explicit FeistelNetwork(uint64_t item_count) : n(item_count) {
    while ((uint64_t{2} << 2 * low_bits) <= n) ++low_bits;
    high_size = static_cast<uint32_t>((((n - 1) >> low_bits) + 2) & ~uint64_t{1});
  }

  // Several vectors are interleaved, since each round depends on the previous one.
  template <int kCount, class GetWord>
  VARIATE_INLINE void ApplyRounds(U64 (&points)[kCount], int rounds, GetWord get_word) const {
    U32 low[kCount];
    U32 high[kCount];
    const uint32_t low_mask = (1U << low_bits) - 1;
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      low[i] = Cast<uint32_t>(points[i]) & low_mask;
      high[i] = Cast<uint32_t>(points[i] >> low_bits);
    }
    for (int round = 0; round < rounds; round += 2) {
      VARIATE_UNROLL
      for (int i = 0; i < kCount; ++i) low[i] = (low[i] + (get_word(high[i], round) >> (32 - low_bits))) & low_mask;
      VARIATE_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const U32 sum = high[i] + MulHigh(get_word(low[i], round + 1), high_size);
        high[i] = Min(sum, sum - high_size);
      }
    }
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i) points[i] = (Cast<uint64_t>(high[i]) << low_bits) | Cast<uint64_t>(low[i]);
  }

  // Replaces positions below n by their items. `rounds` is even.
  template <int kCount, class GetWord>
  VARIATE_INLINE void Permute(U64 (&points)[kCount], int rounds, GetWord get_word) const {
    ApplyRounds(points, rounds, get_word);
    VARIATE_UNROLL
    for (U64& point : points) {
      while (Any(point >= n)) [[unlikely]] {
        point = Select(point >= n, Rescramble(point, rounds, get_word), point);
      }
    }
  }

  template <class GetWord>
  VARIATE_OUTLINE U64 Rescramble(U64 point, int rounds, GetWord get_word) const {
    U64 points[] = {point};
    ApplyRounds(points, rounds, get_word);
    return points[0];
  }

  uint64_t n;
  int low_bits = 0;
  uint32_t high_size;
};

// The caller fills in `keys`: the first words of the row's positions 0 to kRounds - 1.
struct Bijection : FeistelNetwork {
  static constexpr int kRounds = 24;
  using FeistelNetwork::FeistelNetwork;

  VARIATE_INLINE static U32 Mix(U32 half, uint32_t key) {
    const U32 x = (half ^ key) * 0x9E3779B1;
    return (x ^ ShiftRight<15>(x)) * 0x85EBCA6B;
  }

  template <int kCount>
  VARIATE_INLINE void Apply(U64 (&points)[kCount], int rounds = kRounds) const {
    Permute(points, rounds, [this](U32 half, int round) VARIATE_INLINE_LAMBDA { return Mix(half, keys[round]); });
  }

  // Its caller must apply it again to each result of n or more.
  template <int kCount>
  VARIATE_INLINE void ApplyOnce(U64 (&points)[kCount]) const {
    ApplyRounds(points, kRounds, [this](U32 half, int round) VARIATE_INLINE_LAMBDA { return Mix(half, keys[round]); });
  }

  uint32_t keys[kRounds];
};

// Mix is no cipher, so under AES the function of round k is the row's word k at the position `half` (Luby and Rackoff
// 1988). NIST's FF1 has 10 such rounds (SP 800-38G); two more make up for halves as small as 6 bits.
struct CipherBijection : FeistelNetwork {
  static constexpr int kRounds = 12;
  using FeistelNetwork::FeistelNetwork;

  // `key` includes the row.
  template <int kCount>
  VARIATE_INLINE void Apply(U64 (&points)[kCount], const StreamKey& key) const {
    Permute(points, kRounds, [&key](U32 half, int round) VARIATE_INLINE_LAMBDA {
      return AesSource::GenerateFirstWord(key, {0, Cast<uint64_t>(half)}, round);
    });
  }
};

}  // namespace variate::VARIATE_TARGET
