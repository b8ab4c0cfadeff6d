#pragma once

#include "core/generators/point_words.h"

// Antithetic pairs (Hammersley and Morton 1956, "A new Monte Carlo technique: antithetic variates"). The points 2k
// and 2k + 1 have complementary words, refinements included.
namespace variate::VARIATE_TARGET {

struct AntitheticSource {
  VARIATE_INLINE static U32 ComplementIfOdd(U32 word, U64 label) { return word ^ (0 - (Cast<uint32_t>(label) & 1)); }

  VARIATE_INLINE static Block GenerateBlock(const StreamKey& key, const ElementIndex& element, uint32_t purpose,
                                            uint32_t attempt) {
    const U64 label = GetLabel(key, element);
    Block block = GeneratePointBlock(key, element, ShiftRight<1>(label), element.index, purpose, attempt);
    VARIATE_UNROLL
    for (U32& word : block.word) word = ComplementIfOdd(word, label);
    return block;
  }

  VARIATE_INLINE static U32 GenerateFirstWord(const StreamKey& key, const ElementIndex& element, uint32_t k) {
    const U64 label = GetLabel(key, element);
    return ComplementIfOdd(GeneratePointWord(key, element, ShiftRight<1>(label), k), label);
  }

  static void GenerateRectangle(const StreamKey& key, uint32_t k, const Rectangle& rectangle, uint32_t* out) {
    GeneratePointWords(key, k, /*has_pairs=*/true, rectangle, out);
  }
};

}  // namespace variate::VARIATE_TARGET
