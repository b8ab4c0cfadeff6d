#pragma once

#include "core/generators/key.h"
#include "core/generators/prefetcher.h"
#include "core/simd/vector.h"

// How samplers address random words. A block of four words is identified by a row, a 64-bit number, a
// purpose and an attempt. Elementwise samplers use row 0, unless the generator HasPoints.
//
//   word k of a first attempt    defined by the word source
//   word k of attempt a > 0      purpose k / 4, attempt a; word k % 4 of the element's own block
//   refinement r of attempt a    purpose 2^31 + r, attempt a; the element's own block
namespace variate::VARIATE_TARGET {

// A word source generates first attempts in groups of this many consecutive elements.
inline constexpr int kGroupElements = 64;
inline constexpr int kMaxAttemptWords = 32;
inline constexpr uint32_t kRefinementPurpose = 1U << 31;

// Every sampler accepts an attempt with probability above 1/4, so all fail with probability below 2^-400.
inline constexpr uint32_t kMaxAttempts = 1024;

struct Block {
  U32 word[4];
};

VARIATE_INLINE Block MakeBlock(U64 low, U64 high) {
  return {{Cast<uint32_t>(low), Cast<uint32_t>(ShiftRight<32>(low)), Cast<uint32_t>(high),
           Cast<uint32_t>(ShiftRight<32>(high))}};
}

// block.word[index mod 4]
VARIATE_INLINE U32 SelectWord(const Block& block, U32 index) {
  const auto is_even = (index & 1) == 0;
  return Select((index & 2) == 0, Select(is_even, block.word[0], block.word[1]),
                Select(is_even, block.word[2], block.word[3]));
}

// The elements in a vector's lanes.
struct ElementIndex {
  U64 row;  // RowId::low.
  U64 index;
  U64 row_high = 0;
};

// A reference would force the caller's variables out of a GPU thread's registers.
template <class T>
using ByValueIfScalar = std::conditional_t<kLanes == 1, const T, const T&>;

}  // namespace variate::VARIATE_TARGET
