#include "core/generators/key_table.h"

#include <cstring>
#include <vector>

#include "core/generators/key_message.h"
#include "core/generators/sha256.h"

namespace variate::VARIATE_TARGET {
namespace {

// One lane's message, from the start of the prefix's incomplete block.
class LaneMessage {
 public:
  void SetPrefix(const PartialHash& prefix) {
    const size_t size = prefix.length % 64;
    for (size_t i = 0; i < size; i += 4) {
      WriteValue(std::byteswap(prefix.block[i / 4] << 8 * (4 - std::min<size_t>(size - i, 4))));
    }
  }
  void Truncate(size_t size) { size_ = size; }

  template <class T>
  void WriteValue(T value) {
    std::memcpy(Extend(sizeof value), &value, sizeof value);
  }
  void WriteText(std::string_view text) { std::memcpy(Extend(text.size()), text.data(), text.size()); }
  // At most 64, which is faster to write than a variable count.
  void WriteZeros(size_t count) { std::memset(Extend(count), 0, kSlackBytes); }

  size_t size() const { return size_; }
  const uint8_t* GetBlock(size_t block) const { return &bytes_[std::min(block * 64, size_ - 64)]; }

 private:
  static constexpr size_t kSlackBytes = 64;

  VARIATE_INLINE uint8_t* Extend(size_t size) {
    if (size_ + size + kSlackBytes > bytes_.size()) [[unlikely]] {
      bytes_.resize(2 * (size_ + size + kSlackBytes));
    }
    return &bytes_[std::exchange(size_, size_ + size)];
  }

  std::vector<uint8_t> bytes_;
  size_t size_ = 0;
};

void HashLanes(const PartialHash& prefix, std::span<const LaneMessage> messages, RowId* ids, Progress& progress) {
  U32 state[8];
  for (int i = 0; i < 8; ++i) state[i] = prefix.state[i];
  const size_t block_count = std::ranges::max_element(messages, {}, &LaneMessage::size)->size() / 64;
  for (size_t block = 0; block < block_count; ++block) {
    uint32_t words[16][kLanes] = {};
    for (size_t lane = 0; lane < messages.size(); ++lane) {
      const uint8_t* bytes = messages[lane].GetBlock(block);
      VARIATE_UNROLL
      for (int i = 0; i < 16; ++i) words[i][lane] = std::byteswap(ReadElement<uint32_t>(bytes, i));
    }
    U32 vectors[16];
    for (int i = 0; i < 16; ++i) vectors[i] = Load<uint32_t>(words[i]);
    CompressSha256(state, vectors);
    for (int i = 0; i < 4; ++i) Store(state[i], words[i]);
    for (size_t lane = 0; lane < messages.size(); ++lane) {
      if (messages[lane].size() / 64 == block + 1)
        ids[lane] = ToRowId(words[0][lane], words[1][lane], words[2][lane], words[3][lane]);
    }
    progress.Advance(1000);
  }
}

}  // namespace

void DeriveRowKeys(const Keys& keys, const Range& positions, KeyTable& table, Progress& progress) {
  const auto* list = std::get_if<std::vector<Key>>(&keys);
  const bool is_signed = IsSignedInteger(table.steps.dtype);
  const size_t tail_size = table.prefix.length % 64;
  LaneMessage messages[kLanes];
  for (int64_t first = 0; first < positions.size; first += kLanes) {
    const std::span used(messages, std::min<int64_t>(kLanes, positions.size - first));
    for (int64_t i = first; LaneMessage& message : used) {
      if (first == 0) message.SetPrefix(table.prefix);
      message.Truncate(tail_size);
      if (list != nullptr) {
        for (const PathStep& step : (*list)[positions.at(i)]) std::visit(ItemWriter<LaneMessage>{message}, step);
      }
      for (int step = 0; step < table.step_count; ++step) {
        const uint64_t bits = table.steps.ReadAtAddress(positions.at(i) * table.step_count + step);
        WriteIntegerItem(message, bits, is_signed && static_cast<int64_t>(bits) < 0);
      }
      WriteSha256Padding(message, table.prefix.length - tail_size + message.size());
      ++i;
    }
    HashLanes(table.prefix, used, &table.ids[first], progress);
  }
}

}  // namespace variate::VARIATE_TARGET
