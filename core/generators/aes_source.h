#pragma once

#include "core/generators/aes.h"

// AES as a word source. The cipher's key, in the key's table, depends on the seed alone, so rows and per-row keys
// need no key schedule of their own. The key's words are a nonce, which is XORed with the row in its low half and
// with an address in its high half.
namespace variate::VARIATE_TARGET {

struct AesSource {
  // Counter mode: four consecutive elements share a block, whose number has 58 bits.
  static constexpr int kPurposeShift = 58;
  static_assert(kMaxAttemptWords <= 1 << (63 - kPurposeShift));

  VARIATE_INLINE static Block MakeCounter(const StreamKey& key, const ElementIndex& element, U64 address) {
    const RowId nonce = ToRowId(key);
    return MakeBlock(element.row ^ nonce.low, Xor3(address, element.row_high, nonce.high));
  }

  VARIATE_INLINE static U32 GenerateFirstWord(const StreamKey& key, const ElementIndex& element, uint32_t k) {
    const U64 address = ShiftRight<2>(element.index) | uint64_t{k} << kPurposeShift;
    return SelectWord(EncryptAes(key.table, MakeCounter(key, element, address)), Cast<uint32_t>(element.index));
  }

  // A row, an index, a purpose and an attempt exceed one block, so this is the CBC-MAC of two (Bellare, Kilian and
  // Rogaway 2000, "The security of the cipher block chaining message authentication code").
  VARIATE_INLINE static Block GenerateBlock(const StreamKey& key, const ElementIndex& element, uint32_t purpose,
                                            uint32_t attempt) {
    Block block = EncryptAes(key.table, MakeCounter(key, element, element.index | uint64_t{1} << 63));
    block.word[0] = block.word[0] ^ purpose;
    block.word[1] = block.word[1] ^ attempt;
    return EncryptAes(key.table, block);
  }

  class GroupGenerator {
   public:
    static constexpr int kMinRunLength = 6;

    GroupGenerator(const StreamKey& key, uint32_t k, const RowId& row) : key_(key), k_(k) { SetRow(row); }

    void SetRow(const RowId& row) {
      base_ = ToRowId(ApplyRowId(key_, row));
      base_.high ^= uint64_t{k_} << kPurposeShift;
    }

    void Generate(uint64_t first, int size, uint32_t* out, Prefetcher prefetcher = {}) const {
      EncryptAesCounters(key_.table, base_, first / 4, static_cast<int>((first % 4 + size + 3) / 4),
                         out + first % kGroupElements / 4 * 4, prefetcher);
    }

   private:
    const StreamKey& key_;
    uint32_t k_;
    RowId base_;
  };
};

}  // namespace variate::VARIATE_TARGET
