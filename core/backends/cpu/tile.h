#pragma once

#include <bit>
#include <span>

#include "core/graph/kernel_graph.h"
#include "core/request/argument_tile.h"

namespace variate::VARIATE_TARGET {

// One word for each element of a tile, with space for the whole groups that cover them.
struct alignas(64) WordPlane {
  uint32_t word[kTileSize + 5 * kGroupElements];
};

// The RowIds of up to a tile's items, followed by kLanes copies of the last.
struct RowIds {
  void Read(const Operand& numbers, const RowKeys& keys, int64_t offset, int count);

  RowId operator[](int64_t i) const { return {low[i], has_keys ? high[i] : 0}; }
  VARIATE_INLINE ElementIndex LoadElements(int first, U64 index) const {
    return {Load<uint64_t>(low + first), index, has_keys ? Load<uint64_t>(high + first) : 0};
  }

  bool has_keys;
  alignas(64) uint64_t low[kTileSize + kLanes];
  alignas(64) uint64_t high[kTileSize + kLanes];  // If has_keys.
};

// The elements [offset, offset + size) of a layout. Arrays indexed by position are padded to a whole vector.
class Tile {
 public:
  Tile(const WordLayout& layout, int64_t offset, int size);

  // Generates word k of each element's first attempt in planes[k], the first at word[skew()], for k from `from` on.
  // One run also prefetches as many bytes of `output` as its words take.
  void Generate(std::span<WordPlane> planes, uint32_t from = 0, std::span<const std::byte> output = {}) const;
  bool is_one_run() const { return is_one_run_; }
  // Converts the words from k on to each element's StandardNormal. For doubles, it also prefetches `output`.
  template <class T>
  void GenerateNormals(const WordPlane* planes, int k, T* out, const std::byte* output) const;
  int skew() const { return is_one_run_ ? static_cast<int>(first_ % kGroupElements) : 0; }

  ElementIndex GetElementIndex(U32 positions) const;
  const StreamKey& key() const { return layout_.key; }

 private:
  template <class Source>
  void GenerateRuns(uint32_t k, WordPlane& plane) const;
  template <class Source>
  void GenerateRectangles(uint32_t k, WordPlane& plane) const;
  template <class Source>
  void GenerateScattered(std::span<WordPlane> planes, uint32_t from) const;

  const WordLayout& layout_;
  int64_t offset_;
  int size_;
  // If the elements are Rectangles, the dimensions of each point; otherwise 0. The members below are then unused.
  int64_t point_width_;
  bool is_one_run_ = false;  // Consecutive elements of one row, from first_.
  bool rows_vary_ = false;
  uint64_t first_ = 0;
  alignas(64) uint64_t indices_[kTileSize + kLanes];  // Unless is_one_run_.
  RowIds rows_;                                       // Only the first, unless rows_vary_.
};

// The first attempt of the vector at `position` in a tile.
struct TileWords {
  VARIATE_INLINE U32 Word(int k) const { return Load<uint32_t>(first + k * (sizeof(WordPlane) / 4) + position); }
  VARIATE_INLINE Block Refinement(uint32_t r) const {
    return GenerateBlock(tile->key(), tile->GetElementIndex(Iota(position)), kRefinementPurpose | r, 0);
  }

  const uint32_t* first;  // In the first of adjacent planes.
  const Tile* tile;
  uint32_t position;
};

// The same, with precomputed normals. A processor overlaps the iterations of several short loops far
// better than those of one long loop.
template <class T, uint32_t kNormalWords>
struct TileNormals : TileWords {
  static constexpr int GetSlot(int k) { return std::popcount(kNormalWords & ((1U << k) - 1)); }

  VARIATE_INLINE Vec<T> Normal(int k) const
    requires(kNormalWords != 0)
  {
    return Load<T>(normals + GetSlot(k) * kTileSize + position);
  }

  const T* normals;
};

}  // namespace variate::VARIATE_TARGET
