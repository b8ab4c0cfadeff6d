#pragma once

#include "core/distributions/parts/variates.h"

// A distribution with kIsPositional reads the blocks of purpose 0 and attempt 0 as one sequential stream, instead
// of the layout in word_layout.h. Its other members are those that parts/sampler.h describes.
//
// Each element has a position in the stream, usually its row-major index. A Sampler has one of
//
//   Draw(key, position)                      if it generates its own blocks
//   Source, Draw(own)                        if it transforms the Source's value at that position
//   Source, Partner(position), Draw(own, partner, comes_first)    if it takes a second value too
//
// A Source has no parameters and makes a Cell at a time. Cell n starts at block n * kBlocksPerCell,
// and Source::MakeCell(key, number, block) is given that block and its number.
namespace variate::VARIATE_TARGET {

// The values at adjacent positions that one block's 128 bits would hold.
template <class V>
struct Cell {
  static constexpr int kShift = sizeof(V) == 4 ? 2 : 1;
  static constexpr int kSize = 1 << kShift;

  VARIATE_INLINE Vec<V> At(U64 position) const {
    const auto slot = Cast<Unsigned<V>>(position) & (kSize - 1);
    Vec<V> selected = value[0];
    VARIATE_UNROLL
    for (int k = 1; k < kSize; ++k) selected = Select(slot == k, value[k], selected);
    return selected;
  }

  Vec<V> value[kSize];
};

VARIATE_INLINE Block GenerateStreamBlock(const StreamKey& key, U64 number) {
  return PhiloxSource::GenerateBlock(key, {0, number}, 0, 0);
}

// The generator's output, as words or as pairs of words with the first one low.
template <class U>
struct BitsSource {
  using Value = U;
  static constexpr uint64_t kBlocksPerCell = 1;

  VARIATE_INLINE static Cell<U> SplitBlock(const Block& block) {
    if constexpr (sizeof(U) == 4) {
      return {{block.word[0], block.word[1], block.word[2], block.word[3]}};
    } else {
      return {{JoinWords(block.word[1], block.word[0]), JoinWords(block.word[3], block.word[2])}};
    }
  }
  VARIATE_INLINE static Cell<U> MakeCell(const StreamKey& /*key*/, U64 /*number*/, const Block& block) {
    return SplitBlock(block);
  }
};

// The cells that hold these positions.
template <class Source, class V = typename Source::Value>
VARIATE_INLINE Cell<V> GenerateCell(const StreamKey& key, U64 position) {
  const U64 number = ShiftRight<Cell<V>::kShift>(position) * Source::kBlocksPerCell;
  return Source::MakeCell(key, number, GenerateStreamBlock(key, number));
}

// The values at scattered positions. A contiguous run is faster, since it uses every value of each cell.
template <class Source>
VARIATE_INLINE auto GenerateSourceValue(const StreamKey& key, U64 position) {
  return GenerateCell<Source>(key, position).At(position);
}

template <class Sampler>
concept HasSource = requires { typename Sampler::Source; };
template <class Sampler>
concept HasPartner = requires { &Sampler::Partner; };

// Draws any element from its position alone, which is all that a CUDA thread needs.
template <class Sampler>
struct PositionalDrawer {
  VARIATE_INLINE auto Draw(const Sampler& sampler, const StreamKey& key, uint64_t position) {
    return sampler.Draw(key, position);
  }
};

// Caches the last cells, which the next element is likely to share.
template <HasSource Sampler>
struct PositionalDrawer<Sampler> {
  using Source = typename Sampler::Source;
  using Values = Cell<typename Source::Value>;

  struct CellCache {
    VARIATE_INLINE auto At(const StreamKey& key, uint64_t position) {
      if (position / Values::kSize != number) cell = GenerateCell<Source>(key, position);
      number = position / Values::kSize;
      return cell.At(position);
    }

    uint64_t number = ~uint64_t{0};
    Values cell;
  };

  VARIATE_INLINE auto Draw(const Sampler& sampler, const StreamKey& key, uint64_t position) {
    if constexpr (HasPartner<Sampler>) {
      const U64 other = sampler.Partner(position);
      return sampler.Draw(own.At(key, position), partner.At(key, GetFirstLane(other)), position < other);
    } else {
      return sampler.Draw(own.At(key, position));
    }
  }

  CellCache own;
  CellCache partner;
};

template <class Distribution>
concept Positional = Distribution::kIsPositional;

// The number of operands that a sampler reads: the parameters, and then any distance between partners.
template <class Distribution>
inline constexpr int kOperandCount =
    kParameterCount<Distribution> +
    (HasPartner<typename Distribution::template Sampler<ValueType<Distribution, 32>>> ? 1 : 0);

}  // namespace variate::VARIATE_TARGET
