#include "core/generators/point_words.h"

namespace variate::VARIATE_TARGET {
namespace {

VARIATE_INLINE void CopyWords(const uint32_t* from, int count, uint32_t mask, uint32_t* to) {
  int i = 0;
  do {
    Store(Load<uint32_t>(from + i) ^ mask, to + i);
  } while ((i += kLanes) < count);
}

}  // namespace

void GeneratePointWords(const StreamKey& key, uint32_t k, bool has_pairs, const Rectangle& rectangle, uint32_t* out) {
  const Range points = rectangle.points;
  const int64_t first_dimension = rectangle.first_dimension;
  const int width = rectangle.width;
  const StreamKey common_key = RemoveLabel(key);
  const uint64_t label_mask = ToRowId(key).low;
  const int pair_shift = has_pairs ? 1 : 0;
  const int narrow_width = static_cast<int>(std::clamp<int64_t>(kNarrowDimensions - first_dimension, 0, width));

  // The blocks of the narrow dimensions, for each set of points that shares them.
  const int set_shift = 2 + pair_shift;
  const int64_t first_set = points.start >> set_shift;
  const bool are_sets_adjacent = points.step < 1 << set_shift;
  const int64_t set_count = are_sets_adjacent ? ((points.end() - 1) >> set_shift) - first_set + 1 : points.size;
  alignas(64) uint32_t narrow_words[4][Rectangle::kMaxSize + 2 * kLanes];
  GridCursor cursor(std::max(narrow_width, 1));
  for (int64_t i = 0; i < set_count * narrow_width; i += kLanes, cursor.Advance()) {
    const U64 row = Cast<uint64_t>(cursor.row);
    const U64 set = are_sets_adjacent ? row + first_set : (row * points.step + points.start) >> set_shift;
    PhiloxCounter counters[] = {
        MakeCounter(common_key, Cast<uint64_t>(cursor.column) + (first_dimension | kNarrowBlockNumber), k, 0)};
    Philox(counters, DeriveRowKey(common_key, set ^ (label_mask >> set_shift)));
    VARIATE_UNROLL
    for (int w = 0; w < 4; ++w) Store(counters[0][w], narrow_words[w] + i);
  }

  if (narrow_width == width && width < kLanes / 2) {
    // A vector spans several points.
    const auto start = static_cast<uint32_t>(points.start % (1 << set_shift));
    GridCursor cells(width);
    for (int64_t i = 0; i < points.size * width; i += kLanes, cells.Advance()) {
      const U32 row = Min(cells.row, static_cast<uint32_t>(points.size - 1));
      const U32 offset = row * static_cast<uint32_t>(points.step) + start;
      const U32 label = offset ^ static_cast<uint32_t>(label_mask);
      const U32 address = ((label >> pair_shift) & 3) * std::size(narrow_words[0]) +
                          (are_sets_adjacent ? offset >> set_shift : row) * width;
      Store(Gather(&narrow_words[0][0], address + cells.column) ^ (0 - (label & pair_shift)), out + i);
    }
    return;
  }
  const auto copy_narrow_words = [&](int64_t r, uint64_t label) VARIATE_INLINE_LAMBDA {
    const int64_t set = are_sets_adjacent ? (points.at(r) >> set_shift) - first_set : r;
    CopyWords(narrow_words[(label >> pair_shift) % 4] + set * narrow_width, narrow_width, -(label & pair_shift),
              out + r * width);
  };
  if (narrow_width == width) {
    for (int64_t r = 0; r < points.size; ++r) copy_narrow_words(r, points.at(r) ^ label_mask);
    return;
  }

  const uint64_t first_wide = first_dimension + narrow_width;
  alignas(64) uint32_t wide_words[Rectangle::kMaxSize + 3 * kGroupElements];
  PhiloxSource::GroupGenerator generator(common_key, k, {});
  for (int64_t r = 0; r < points.size; ++r) {
    const uint64_t label = points.at(r) ^ label_mask;
    if (narrow_width > 0) copy_narrow_words(r, label);
    if (r == 0 || points.at(r) >> pair_shift != points.at(r - 1) >> pair_shift) {
      generator.SetRow({label >> pair_shift, 0});
      generator.Generate(first_wide, width - narrow_width, wide_words);
    }
    CopyWords(wide_words + first_wide % kGroupElements, width - narrow_width, -(label & pair_shift),
              out + r * width + narrow_width);
  }
}

}  // namespace variate::VARIATE_TARGET
