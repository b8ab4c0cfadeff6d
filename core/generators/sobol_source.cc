#include "core/generators/sobol_source.h"

namespace variate::VARIATE_TARGET {
namespace {

VARIATE_INLINE Block LoadSeeds(const SobolColumns& columns, int column) {
  const uint32_t* words = columns.words + column;
  return {{Load<uint32_t>(words), Load<uint32_t>(words + columns.stride), Load<uint32_t>(words + 2 * columns.stride),
           Load<uint32_t>(words + 3 * columns.stride)}};
}

// A vector takes some dimensions of one point, and consecutive points differ by one direction number.
template <bool kScrambles>
void WriteByPoints(const StreamKey key, const Rectangle rectangle, const SobolColumns columns, uint32_t* out) {
  // The last columns go first, since their stores overrun into the next point.
  for (int column = (rectangle.width - 1) / kLanes * kLanes; column >= 0; column -= kLanes) {
    const Block seeds = LoadSeeds(columns, column);
    U32 x = Load<uint32_t>(columns.words + 4 * columns.stride + column);
    uint32_t previous = 0;
    for (int64_t r = 0; r < rectangle.points.size; ++r) {
      const auto point = static_cast<uint32_t>(rectangle.points.at(r));
      x = x ^
          SobolSource::GetDifference(key, point ^ std::exchange(previous, point), rectangle.first_dimension + column);
      Store(kScrambles ? ScrambleDigits(x, seeds) : x, out + r * rectangle.width + column);
    }
  }
}

// The unscrambled coordinates, with a vector taking one word from each of several points. The sequence is linear, so
// each is the XOR of the words for its point's upper and lower bits.
void WriteByCells(const StreamKey& key, const Rectangle& rectangle, const SobolColumns& columns, uint32_t* out) {
  constexpr int kLowBits = 5;
  constexpr uint32_t kLowCount = 1 << kLowBits;
  const Range points = rectangle.points;
  const int width = rectangle.width;
  const auto skew = static_cast<uint32_t>(points.start % kLowCount);
  uint32_t upper_words[Rectangle::kMaxSize / kLowCount + 4 * kLanes];
  uint32_t lower_words[(kLowCount + 1) * kLanes];
  const Range upper_points = {points.start - skew, (skew + points.size - 1) / kLowCount + 1, kLowCount};
  WriteByPoints<false>(key, {upper_points, rectangle.first_dimension, width, {}}, columns, upper_words);
  for (uint32_t point = 0; point < kLowCount; ++point)
    Store(SobolSource::GetDifference(key, point, rectangle.first_dimension), &lower_words[size_t{point} * width]);
  GridCursor cells(width);
  for (int64_t i = 0; i < points.size * width; i += kLanes, cells.Advance()) {
    const U32 point = Min(cells.row, static_cast<uint32_t>(points.size - 1)) + skew;
    Store(Gather(upper_words, ShiftRight<kLowBits>(point) * width + cells.column) ^
              Gather(lower_words, (point & (kLowCount - 1)) * width + cells.column),
          out + i);
  }
}

}  // namespace

SobolColumns SobolSource::WriteColumns(const StreamKey& key, int64_t first_dimension, int width, uint32_t* words) {
  const int64_t stride = SobolColumns::GetStride(width);
  for (int column = 0; column < width; column += kLanes) {
    const Block seeds = GenerateScrambleSeeds(key, {0, Iota<uint64_t>(first_dimension + column)});
    for (int w = 0; w < 4; ++w) Store(seeds.word[w], words + w * stride + column);
    Store(GetDifference(key, key.words[0], first_dimension + column), words + 4 * stride + column);
  }
  return {words, stride, first_dimension};
}

void SobolSource::GenerateRectangle(const StreamKey& key, uint32_t k, const Rectangle& rectangle, uint32_t* out) {
  if (k > 0) return GeneratePointWords(key, k, /*has_pairs=*/false, rectangle, out);
  const int width = rectangle.width;
  alignas(64) uint32_t own_columns[SobolColumns::kRowCount * SobolColumns::GetStride(Rectangle::kMaxSize)];
  SobolColumns columns = rectangle.sobol_columns;
  if (columns.words == nullptr) columns = WriteColumns(key, rectangle.first_dimension, width, own_columns);
  columns.words += rectangle.first_dimension - columns.first_dimension;
  constexpr int kMaxPackedWidth = 2 * kLanes;
  if (width % kLanes == 0 || width > kMaxPackedWidth || rectangle.points.size < kLanes)
    return WriteByPoints<true>(key, rectangle, columns, out);

  // Narrow points would leave many lanes idle, so they are packed before the scramble. Its seeds repeat after the last
  // column.
  const bool is_dense = width < kLanes / 4 && rectangle.points.step == 1;
  is_dense ? WriteByCells(key, rectangle, columns, out) : WriteByPoints<false>(key, rectangle, columns, out);
  uint32_t seeds[4][kMaxPackedWidth + kLanes];
  for (int i = 0, column = 0; i < width + kLanes; ++i, column = column + 1 < width ? column + 1 : 0) {
    for (int w = 0; w < 4; ++w) seeds[w][i] = columns.words[w * columns.stride + column];
  }
  const int column_step = kLanes % width;
  for (int i = 0, column = 0, size = static_cast<int>(rectangle.points.size) * width; i < size; i += kLanes) {
    Store(ScrambleDigits(Load<uint32_t>(out + i), LoadSeeds({&seeds[0][0], std::ssize(seeds[0])}, column)), out + i);
    column += column_step;
    if (column >= width) column -= width;
  }
}

}  // namespace variate::VARIATE_TARGET
