#include "shuffle.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

namespace variate::python {
namespace {

// Reads a plan's words in order.
class WordReader {
 public:
  WordReader(const Plan& plan, int64_t expected_count)
      : plan_(plan), block_size_(std::min(kMaxBlockSize, expected_count / 64 * 64 + 64)), position_(block_size_) {}

  // Calls `consume(i, value)` for each i below `count`, with a value from [0, range - i).
  template <class Consume>
  void DrawDescending(uint64_t range, size_t count, const Consume& consume) {
    for (size_t i = 0; i < count; ++i) {
      // The common case of DrawBelow, with its state in registers.
      const uint32_t* word = block_ + position_;
      for (const size_t end = std::min<size_t>(count, i + block_size_ - position_); i < end; ++i, ++word) {
        const uint64_t product = *word * (range - i);
        if (static_cast<uint32_t>(product) < range - i) [[unlikely]]
          break;
        consume(i, product >> 32);
      }
      position_ = word - block_;
      if (i < count) consume(i, DrawBelow(range - i));
    }
  }

 private:
  static constexpr int64_t kMaxBlockSize = 2048;

  // Lemire (2019), "Fast random integer generation in an interval".
  __attribute__((noinline)) uint64_t DrawBelow(uint64_t range) {
    while (range <= std::numeric_limits<uint32_t>::max()) {
      const uint64_t product = Read() * range;
      if (static_cast<uint32_t>(product) >= (uint64_t{1} << 32) % range) return product >> 32;
    }
    while (true) {
      const uint64_t upper = Read();
      const absl::uint128 product = absl::uint128(upper << 32 | Read()) * range;
      if (absl::Uint128Low64(product) >= -range % range) return absl::Uint128High64(product);
    }
  }

  uint64_t Read() {
    if (position_ == block_size_) [[unlikely]] {
      plan_.Fill(offset_, block_size_, block_);
      offset_ += block_size_;
      position_ = 0;
    }
    return block_[position_++];
  }

  const Plan& plan_;
  const int64_t block_size_;
  int64_t position_;
  int64_t offset_ = 0;
  uint32_t block_[kMaxBlockSize];
};

template <size_t kSize>
void SwapItems(std::byte* first, std::byte* second, std::integral_constant<size_t, kSize>) {
  std::byte copies[2][kSize];
  std::memcpy(copies[0], first, kSize);
  std::memcpy(copies[1], second, kSize);
  std::memcpy(first, copies[1], kSize);
  std::memcpy(second, copies[0], kSize);
}

void SwapItems(std::byte* first, std::byte* second, size_t size) {
  if (first != second) std::swap_ranges(first, first + size, second);
}

// Fisher-Yates. A batch's partners are drawn and prefetched before its swaps, so that their cache misses overlap.
template <class Size>
bool ShuffleItems(WordReader& words, std::byte* items, Size item_size, size_t row_count, size_t row_length,
                  const StopCheck& stop) {
  constexpr size_t kBatchSize = 64;
  constexpr size_t kPollBytes = 1 << 18;
  size_t unpolled_bytes = 0;
  for (size_t row = 0; row < row_count; ++row, items += row_length * item_size) {
    for (size_t first = 0; first + 1 < row_length; first += kBatchSize) {
      const size_t count = std::min(kBatchSize, row_length - 1 - first);
      std::byte* partners[kBatchSize];
      words.DrawDescending(row_length - first, count, [&](size_t i, uint64_t distance) {
        partners[i] = items + (first + i + distance) * item_size;
        __builtin_prefetch(partners[i]);
      });
      for (size_t i = 0; i < count; ++i) SwapItems(items + (first + i) * item_size, partners[i], item_size);
      if ((unpolled_bytes += count * item_size) < kPollBytes) continue;
      unpolled_bytes = 0;
      if (stop && stop()) return false;
    }
  }
  return true;
}

}  // namespace

bool ShuffleRows(const Plan& words, std::span<std::byte> items, int64_t row_count, int64_t row_length,
                 const StopCheck& stop) {
  WordReader reader(words, row_count * row_length);
  const auto shuffle = [&](auto item_size) {
    return ShuffleItems(reader, items.data(), item_size, row_count, row_length, stop);
  };
  switch (const size_t item_size = items.empty() ? 0 : items.size() / (row_count * row_length)) {
    case 0:
      return true;
    case 1:
      return shuffle(std::integral_constant<size_t, 1>());
    case 2:
      return shuffle(std::integral_constant<size_t, 2>());
    case 4:
      return shuffle(std::integral_constant<size_t, 4>());
    case 8:
      return shuffle(std::integral_constant<size_t, 8>());
    default:
      return shuffle(item_size);
  }
}

}  // namespace variate::python
