#pragma once

#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {

// The integer part of a real draw x from 0 to 2^63 - 1024. A double's rounding errors would show in the low bits of a
// large count. Across all but its leading 28 bits the distribution is flat to 2^-53 in its CDF, so refinement 0
// replaces the other bits.
template <class Words>
VARIATE_INLINE U64 ToLargeCount(F64 x, const Words& words) {
  const U64 count = ToBits(Cast<int64_t>(x));
  if (!Any(x >= 0x1p28)) [[likely]] {
    return count;
  }
  const U64 low_mask = ToBits(Cast<int64_t>(Max(GetBinade(x) * 0x1p-27, 1))) - 1;
  const Block block = words.Refinement(0);
  return count ^ ((count ^ JoinWords(block.word[0], block.word[1])) & low_mask);
}

}  // namespace variate::VARIATE_TARGET
