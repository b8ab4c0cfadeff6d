#pragma once

#include <bit>

#include "core/generators/point_words.h"

// Word 0 is a coordinate of Sobol's sequence (1967) in Gray code order (Antonov and Saleev 1979), with a nested uniform
// scramble (Owen 1995). The other words are Philox's. The label only XORs each dimension with a constant, since the
// sequence is linear in its index. Until the scramble ends, a coordinate's first digit is its lowest bit.
namespace variate::VARIATE_TARGET {

// Carries only move up, so each step flips a digit by a function of the digits before it (Laine and Karras 2011;
// Burley 2020, "Practical hash-based Owen scrambling"). The first step gives every pair of points the distribution of a
// true nested scramble, and hence every estimate its variance. The others, two of whose constants are Vegdahl's (2021,
// "Building a better LK hash"), remove the heavy tails of a linear scramble's errors.
VARIATE_INLINE U32 ScrambleDigits(U32 x, const Block& seeds) {
  x = x * (seeds.word[0] | 1) + seeds.word[1];
  x = x ^ x * 0x3D20ADEA;
  x = x * (seeds.word[2] | 1) + seeds.word[3];
  x = x ^ x * 0x05526C56;
  return ReverseBits(x ^ x * (ShiftLeft<17>(seeds.word[2]) | ShiftLeft<1>(ShiftRight<16>(seeds.word[2]))));
}

struct SobolSource {
  static constexpr uint32_t kScramblePurpose = 1U << 30;

  // Without the scramble.
  VARIATE_INLINE static U32 GetCoordinate(const StreamKey& key, U32 point, U32 dimension) {
    U32 x = 0;
    const uint32_t* directions = key.table;
    VARIATE_NO_UNROLL
    for (U32 bits = point ^ ShiftRight<1>(point); !All(bits == 0);
         bits = ShiftRight<1>(bits), directions += key.table_stride) {
      x = x ^ (Gather(directions, dimension) & (0 - (bits & 1)));
    }
    return x;
  }

  // The change in the coordinates from `dimension` on, when the point's bits in `change` flip.
  VARIATE_INLINE static U32 GetDifference(const StreamKey& key, uint32_t change, int64_t dimension) {
    U32 x = 0;
    VARIATE_NO_UNROLL
    for (uint32_t bits = change ^ change >> 1; bits != 0; bits &= bits - 1)
      x = x ^ Load<uint32_t>(key.table + dimension + std::countr_zero(bits) * key.table_stride);
    return x;
  }

  VARIATE_INLINE static Block GenerateScrambleSeeds(const StreamKey& key, const ElementIndex& element) {
    return GeneratePointBlock(key, element, ShiftRight<32>(GetLabel(key, element)), element.index, kScramblePurpose, 0);
  }

  VARIATE_INLINE static Block GenerateBlock(const StreamKey& key, const ElementIndex& element, uint32_t purpose,
                                            uint32_t attempt) {
    return GeneratePointBlock(key, element, GetLabel(key, element), element.index, purpose, attempt);
  }

  VARIATE_INLINE static U32 GenerateFirstWord(const StreamKey& key, const ElementIndex& element, uint32_t k) {
    const U64 label = GetLabel(key, element);
    if (k > 0) return GeneratePointWord(key, element, label, k);
    return ScrambleDigits(GetCoordinate(key, Cast<uint32_t>(label), Cast<uint32_t>(element.index)),
                          GenerateScrambleSeeds(key, element));
  }

  // Writes SobolColumns::kRowCount rows of SobolColumns::GetStride(width) words.
  static SobolColumns WriteColumns(const StreamKey& key, int64_t first_dimension, int width, uint32_t* words);

  static void GenerateRectangle(const StreamKey& key, uint32_t k, const Rectangle& rectangle, uint32_t* out);
};

}  // namespace variate::VARIATE_TARGET
