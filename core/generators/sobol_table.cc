#include "core/generators/sobol_table.h"

#include <bit>
#include <mutex>

#include "variate/limits.h"

namespace variate {
namespace {

// Joe and Kuo's (2008) polynomials and initial numbers, in the format of sobol_data/pack.py.
constexpr uint8_t kPackedSobolData[] = {
#embed "sobol_data/joe-kuo-6.21201.bin"  // NOLINT(clang-diagnostic-c23-extensions)
};

// Computes the dimensions as requests first need them, since all take a few milliseconds.
class SobolTable {
 public:
  static constexpr int kBits = 32;
  static constexpr int kPadding = 16;
  static constexpr int kStride = (kMaxSobolDimensions / kPadding + 2) * kPadding;

  const uint32_t* Get(int dimension_count) {
    const std::lock_guard lock(mutex_);
    while (dimension_count_ < std::min(dimension_count + kPadding, kMaxSobolDimensions)) AddDimension();
    return numbers_;
  }

 private:
  uint32_t ReadBits(int count) {
    uint32_t bits = 0;
    for (int i = 0; i < count; ++i, ++position_) bits |= (kPackedSobolData[position_ / 8] >> position_ % 8 & 1U) << i;
    return bits;
  }

  // Bratley and Fox's (1988) recurrence. The first dimension has the polynomial 1, and is van der Corput's sequence.
  void AddDimension() {
    const uint32_t polynomial = ReadBits(19);
    const int degree = std::bit_width(polynomial) - 1;
    uint32_t numbers[kBits];
    for (int bit = 0; bit < kBits; ++bit) {
      uint32_t number = 1U << bit;
      if (bit < degree) {
        number |= ReadBits(bit);
      } else if (degree > 0) {
        number = numbers[bit - degree] << degree;
        for (int lag = 1; lag <= degree; ++lag) number ^= numbers[bit - lag] * (polynomial >> (degree - lag) & 1);
      }
      numbers_[bit * kStride + dimension_count_] = numbers[bit] = number;
    }
    ++dimension_count_;
  }

  std::mutex mutex_;
  int dimension_count_ = 0;
  size_t position_ = 0;
  alignas(64) uint32_t numbers_[kBits * kStride] = {};
};

}  // namespace

void AttachSobolTable(int dimension_count, StreamKey& key) {
  static constinit SobolTable table;
  key.table = table.Get(dimension_count);
  key.table_row_count = SobolTable::kBits;
  key.table_width = static_cast<uint16_t>(dimension_count);
  key.table_stride = SobolTable::kStride;
}

}  // namespace variate
