#include "core/backends/cpu/tile.h"

#include "core/distributions/parts/variates.h"

namespace variate::VARIATE_TARGET {
namespace {

// Stores kCount words of scattered elements, from word k on.
template <class Source, int kCount>
VARIATE_INLINE void StoreFirstWords(const StreamKey& key, const ElementIndex& element, uint32_t k, WordPlane* planes,
                                    int position) {
  U32 words[kCount];
  if constexpr (requires { Source::GenerateFirstWords(key, element, k, words); }) {
    Source::GenerateFirstWords(key, element, k, words);
  } else {
    for (int i = 0; i < kCount; ++i) words[i] = DispatchFirstWord(key, element, k + i);
  }
  VARIATE_UNROLL
  for (int i = 0; i < kCount; ++i) Store(words[i], planes[i].word + position);
}

}  // namespace

void RowIds::Read(const Operand& numbers, const RowKeys& keys, int64_t offset, int count) {
  ReadOperand(numbers, offset, count, low);
  has_keys = keys.table != nullptr;
  if (!has_keys) return;
  const RowId* id = &keys.table->ids[offset / keys.items_per_key];
  int64_t remaining = keys.items_per_key - offset % keys.items_per_key;
  for (int i = 0; i < count; ++i, --remaining) {
    if (remaining == 0) {
      ++id;
      remaining = keys.items_per_key;
    }
    low[i] ^= id->low;
    high[i] = id->high;
  }
  Store(U64(low[count - 1]), low + count);
  Store(U64(high[count - 1]), high + count);
}

Tile::Tile(const WordLayout& layout, int64_t offset, int size)
    : layout_(layout), offset_(offset), size_(size), point_width_(layout.GetPointWidth()) {
  if (point_width_ > 0) return;
  is_one_run_ = !HasPoints(layout.key.generator) && layout.index.IsContiguous(offset, size);
  first_ = layout.index.GetAddress(offset);
  rows_vary_ = !is_one_run_ && (!layout.row.view.is_constant() || layout.row_keys.table != nullptr);
  rows_.Read(layout.row, layout.row_keys, offset, rows_vary_ ? size : 1);
  if (!is_one_run_) ReadAddresses(layout.index, offset, size, indices_);
}

void Tile::Generate(std::span<WordPlane> planes, uint32_t from, std::span<const std::byte> output) const {
  VisitWordSource(layout_.key, [&]<class Source>(Source) {
    if constexpr (GeneratesRectangles<Source>) {
      if (point_width_ == 0) return GenerateScattered<Source>(planes, from);
      for (uint32_t k = from; k < planes.size(); ++k) GenerateRectangles<Source>(k, planes[k]);
    } else {
      const auto& axes = layout_.index.axes;
      if (!is_one_run_ &&
          (axes.empty() || axes.back().stride != 1 || axes.back().size < Source::GroupGenerator::kMinRunLength)) {
        return GenerateScattered<Source>(planes, from);
      }
      for (uint32_t k = from; k < planes.size(); ++k) {
        if (is_one_run_) {
          const size_t prefetched = size_t{4} * size_ * k;
          typename Source::GroupGenerator(layout_.key, k, rows_[0])
              .Generate(first_, size_, planes[k].word, {prefetched < output.size() ? &output[prefetched] : nullptr});
        } else {
          GenerateRuns<Source>(k, planes[k]);
        }
      }
    }
  });
}

template <class Source>
void Tile::GenerateRectangles(uint32_t k, WordPlane& plane) const {
  static_assert(kTileSize <= Rectangle::kMaxSize);
  const RowKeys& keys = layout_.row_keys;
  const View& points = layout_.row.view;
  for (int64_t element = offset_, end = offset_ + size_; element < end;) {
    int64_t remaining = end - element;
    if (keys.table != nullptr) remaining = std::min(remaining, keys.items_per_key - element % keys.items_per_key);
    const int64_t width = std::min(remaining, point_width_ - element % point_width_);
    Range range = {points.GetAddress(element), width == point_width_ ? remaining / width : 1};
    if (range.size > 1) range.step = points.GetAddress(element + width) - range.start;
    Source::GenerateRectangle(
        ApplyRowId(layout_.key, keys.GetId(element)), k,
        {range, layout_.index.GetAddress(element), static_cast<int>(width), layout_.sobol_columns},
        plane.word + (element - offset_));
    element += range.size * width;
  }
}

template <class Source>
void Tile::GenerateRuns(uint32_t k, WordPlane& plane) const {
  const int64_t run = layout_.index.axes.back().size;
  typename Source::GroupGenerator generator(layout_.key, k, rows_[0]);
  WordPlane groups;
  for (int position = 0, size = 0; position < size_; position += size) {
    size = static_cast<int>(std::min<int64_t>(position == 0 ? run - offset_ % run : run, size_ - position));
    const uint64_t first = indices_[position];
    if (rows_vary_) generator.SetRow(rows_[position]);
    generator.Generate(first, size, groups.word);
    const uint32_t* from = groups.word + first % kGroupElements;
    for (int i = 0; i < size; i += kLanes) Store(Load<uint32_t>(from + i), plane.word + position + i);
  }
  Store(U32(0), plane.word + size_);
}

template <class Source>
void Tile::GenerateScattered(std::span<WordPlane> planes, uint32_t from) const {
  for (int position = 0; position < size_; position += kLanes) {
    const ElementIndex element = rows_.LoadElements(rows_vary_ ? position : 0, Load<uint64_t>(indices_ + position));
    uint32_t k = from;
    if constexpr (kCountersInFlight > 2) {
      for (; k + 3 <= planes.size(); k += 3) StoreFirstWords<Source, 3>(layout_.key, element, k, &planes[k], position);
    }
    if constexpr (kCountersInFlight > 1) {
      for (; k + 2 <= planes.size(); k += 2) StoreFirstWords<Source, 2>(layout_.key, element, k, &planes[k], position);
    }
    for (; k < planes.size(); ++k) StoreFirstWords<Source, 1>(layout_.key, element, k, &planes[k], position);
  }
}

template <class T>
void Tile::GenerateNormals(const WordPlane* planes, int k, T* __restrict out,
                           [[maybe_unused]] const std::byte* output) const {
  const uint32_t* first = planes->word + skew();
  const uint32_t size = size_;
  if constexpr (kIsDouble<T>) {
    // Three short loops, since the dependency chain of a single one would fill the processor's scheduler.
    alignas(64) double depths[kTileSize];
    for (uint32_t i = 0; i < size; i += kLanes) {
      const Centered<T> point = ToCentered(ReadBits<T>(TileWords{first, this, i}, k));
      Store(point.x, out + i);
      Store(point.OneMinusSquare(), depths + i);
    }
    Prefetcher prefetcher = {output};
    for (uint32_t i = 0; i < size; i += kLanes) {
      prefetcher.Advance(sizeof(F64));
      Store(NormalBody<T>::ToDepth(Load<T>(depths + i)), depths + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes)
      Store(NormalInBody<T>(TileWords{first, this, i}, k, {Load<T>(out + i), Load<T>(depths + i)}), out + i);
  } else {
    for (uint32_t i = 0; i < size; i += kLanes) Store(ComputeStandardNormal<T>(TileWords{first, this, i}, k), out + i);
  }
}
template void Tile::GenerateNormals(const WordPlane*, int, float*, const std::byte*) const;
template void Tile::GenerateNormals(const WordPlane*, int, double*, const std::byte*) const;

ElementIndex Tile::GetElementIndex(U32 positions) const {
  if (point_width_ > 0) [[unlikely]] {
    uint64_t fields[3][kLanes];
    for (int lane = 0; const uint32_t position : LaneValues<uint32_t>(Min(positions, size_ - 1)).at) {
      const RowId id = layout_.row_keys.GetId(offset_ + position);
      fields[0][lane] = id.low ^ layout_.row.Read(offset_ + position);
      fields[1][lane] = layout_.index.GetAddress(offset_ + position);
      fields[2][lane++] = id.high;
    }
    return {Load<uint64_t>(fields[0]), Load<uint64_t>(fields[1]), Load<uint64_t>(fields[2])};
  }
  const U64 index = is_one_run_ ? Cast<uint64_t>(positions) + first_ : Gather(indices_, positions);
  if (!rows_vary_) return {rows_[0].low, index, rows_[0].high};
  return {Gather(rows_.low, positions), index, rows_.has_keys ? Gather(rows_.high, positions) : 0};
}

}  // namespace variate::VARIATE_TARGET
