#pragma once

#include "core/base/view.h"
#include "core/generators/philox_source.h"
#include "core/generators/sobol_table.h"

// Philox words for the sources whose rows are points and whose element indices are dimensions.
//
// Back ends fold a row into its key, so these sources see only the point XOR the key's low half, the *label*. That
// maps every aligned set of 2^m points to another, and so keeps nets and pairs.
namespace variate::VARIATE_TARGET {

// Consecutive dimensions of some points. Their words are written point by point, followed by up to kLanes others.
struct Rectangle {
  static constexpr int kMaxSize = 2048;

  Range points;
  int64_t first_dimension;
  int width;
  SobolColumns sobol_columns;  // Covering these dimensions, if its `words` are not null.
};

// The rows and columns of consecutive cells in a grid, a vector at a time.
class GridCursor {
 public:
  explicit GridCursor(int width) : width_(width), row_step_(kLanes / width), column_step_(kLanes % width) {
    row = Cast<uint32_t>(Cast<int32_t>((Iota(0.0F) + 0.5F) / static_cast<float>(width)));
    column = Iota(0U) - row * width;
  }

  VARIATE_INLINE void Advance() {
    column = column + column_step_;
    const auto is_inside = column < width_;
    row = Select(is_inside, row, row + 1) + row_step_;
    column = Select(is_inside, column, column - width_);
  }

  U32 row;
  U32 column;

 private:
  uint32_t width_, row_step_, column_step_;
};

VARIATE_INLINE U64 GetLabel(const StreamKey& key, const ElementIndex& element) {
  return element.row ^ ToRowId(key).low;
}

VARIATE_INLINE StreamKey RemoveLabel(const StreamKey& key) { return {{0, 0, key.words[2], key.words[3]}}; }

// The block of `number`, whose Philox key is `label`.
VARIATE_INLINE Block GeneratePointBlock(const StreamKey& key, const ElementIndex& element, U64 label, U64 number,
                                        uint32_t purpose, uint32_t attempt) {
  return PhiloxSource::GenerateBlock(RemoveLabel(key), {label, number, element.row_high}, purpose, attempt);
}

// A first attempt shares each block of the first dimensions among four points, and each later one among four
// dimensions, as a row of v1 does. So neither narrow nor wide tensors waste words.
inline constexpr int kNarrowDimensions = 256;
inline constexpr uint64_t kNarrowBlockNumber = uint64_t{1} << 63;

VARIATE_INLINE U32 GeneratePointWord(const StreamKey& key, const ElementIndex& element, U64 label, uint32_t k) {
  const auto is_narrow = element.index < kNarrowDimensions;
  const Block block = GeneratePointBlock(
      key, element, Select(is_narrow, ShiftRight<2>(label), label),
      Select(is_narrow, element.index | kNarrowBlockNumber, GetFirstBlockNumber(element.index)), k, 0);
  return SelectWord(block, Cast<uint32_t>(Select(is_narrow, label, ShiftRight<4>(element.index))));
}

// The same words in bulk. With `has_pairs` they are those of half the label, complemented if the label is odd.
void GeneratePointWords(const StreamKey& key, uint32_t k, bool has_pairs, const Rectangle& rectangle, uint32_t* out);

}  // namespace variate::VARIATE_TARGET
