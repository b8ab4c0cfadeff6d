#pragma once

#include <algorithm>

#include "core/generators/philox.h"
#include "core/generators/word_layout.h"

// Philox as a word source. Key words 0 and 1, XORed with the row, are the cipher's key. The counter is the
// block number, then key words 2 and 3 XORed with the purpose and the attempt.
//
// Word k of a first attempt has purpose k, and a group's 64 elements share 16 blocks: the first 16 elements
// take the blocks' word 0, the next 16 word 1, and so on. Vectors of any width produce them in that order.
namespace variate::VARIATE_TARGET {

inline constexpr int kGroupBlocks = 16;

// Enough to hide a round's latency. AVX2 gains from two, although they spill its registers.
inline constexpr int kCountersInFlight = kLanes == 16 ? 3 : kLanes == 4 ? 1 : 2;

VARIATE_INLINE PhiloxCounter MakeCounter(const StreamKey& key, U64 number, uint32_t purpose, uint32_t attempt) {
  return {{number, ShiftRight<32>(number), key.words[2] ^ purpose, key.words[3] ^ attempt}};
}

VARIATE_INLINE PhiloxCounter MakeCounter(const StreamKey& key, U64 row_high, U64 number, uint32_t purpose,
                                         uint32_t attempt) {
  const PhiloxCounter counter = MakeCounter(key, number, purpose, attempt);
  return {{counter.word[0], counter.word[1], counter.word[2] ^ row_high, counter.word[3] ^ ShiftRight<32>(row_high)}};
}

// `row` is a U64, or a uint64_t if the lanes share it.
template <class Row>
VARIATE_INLINE PhiloxKey<Row> DeriveRowKey(const StreamKey& key, Row row) {
  return {row ^ key.words[0], (row >> 32) ^ key.words[1]};
}

VARIATE_INLINE Block ToBlock(const PhiloxCounter& counter) {
  return {{counter[0], counter[1], counter[2], counter[3]}};
}

// The block that serves an element's first attempt, and the element's word in it.
VARIATE_INLINE U64 GetFirstBlockNumber(U64 index) { return ShiftLeft<4>(ShiftRight<6>(index)) | (index & 15); }
VARIATE_INLINE U32 SelectFirstWord(const Block& block, U64 index) {
  return SelectWord(block, ShiftRight<4>(Cast<uint32_t>(index)));
}

struct PhiloxSource {
  VARIATE_OUTLINE static Block GenerateBlock(ByValueIfScalar<StreamKey> key, ByValueIfScalar<ElementIndex> element,
                                             uint32_t purpose, uint32_t attempt) {
    PhiloxCounter counters[] = {MakeCounter(key, element.row_high, element.index, purpose, attempt)};
    Philox(counters, DeriveRowKey(key, element.row));
    return ToBlock(counters[0]);
  }

  VARIATE_INLINE static U32 GenerateFirstWord(const StreamKey& key, const ElementIndex& element, uint32_t k) {
    return SelectFirstWord(
        GenerateBlock(key, {element.row, GetFirstBlockNumber(element.index), element.row_high}, k, 0), element.index);
  }

  template <int kCount>
  VARIATE_INLINE static void GenerateFirstWords(const StreamKey& key, const ElementIndex& element, uint32_t k,
                                                U32 (&words)[kCount]) {
    PhiloxCounter counters[kCount];
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i)
      counters[i] = MakeCounter(key, element.row_high, GetFirstBlockNumber(element.index), k + i, 0);
    Philox(counters, DeriveRowKey(key, element.row));
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i) words[i] = SelectFirstWord(ToBlock(counters[i]), element.index);
  }

  // Four times as fast as GenerateFirstWord, since it uses every word of each block.
  class GroupGenerator {
   public:
    // A shorter run wastes more of its groups than scattered elements waste of their blocks.
    static constexpr int kMinRunLength = 24;

    GroupGenerator(const StreamKey& key, uint32_t k, const RowId& row) : key_(key), k_(k) { SetRow(row); }

    void SetRow(const RowId& row) {
      row_high_ = row.high;
      VARIATE_UNROLL
      for (int round = 0; round < kPhiloxRounds; ++round)
        round_keys_[round] = DeriveRowKey(key_, row.low).GetRoundKey(round);
    }

    void Generate(uint64_t first, int size, uint32_t* out, Prefetcher prefetcher = {}) const {
      const uint64_t begin = first / kGroupElements * kGroupBlocks;
      const uint64_t end = (first + size + kGroupElements - 1) / kGroupElements * kGroupBlocks;
      const uint64_t carry = std::min(end, (begin | 0xFFFFFFFF) + 1);
      GenerateBlocks(begin, static_cast<int>(carry - begin), out, prefetcher);
      if (carry < end) GenerateBlocks(carry, static_cast<int>(end - carry), out + (carry - begin) * 4, {});
    }

   private:
    // Whole groups of blocks whose numbers share their upper 32 bits.
    void GenerateBlocks(uint64_t first_block, int block_count, uint32_t* out, Prefetcher prefetcher) const;

    const StreamKey& key_;
    uint32_t k_;
    uint64_t row_high_;
    PhiloxKey<uint64_t> round_keys_[kPhiloxRounds];
  };
};

}  // namespace variate::VARIATE_TARGET
