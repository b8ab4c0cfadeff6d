#pragma once

#include "core/backends/cpu/source_reader.h"
#include "core/backends/cpu/tile_driver.h"

namespace variate::VARIATE_TARGET {

// For a Positional distribution. The layout's index gives each element's position in the stream.
template <class Distribution, class T>
class PositionalLoop : public TileDriver<PositionalLoop<Distribution, T>, Distribution, T> {
  using Driver = TileDriver<PositionalLoop, Distribution, T>;
  using Sampler = Driver::Sampler;
  using Driver::arguments_, Driver::is_constant_, Driver::layout_, Driver::PrepareSampler, Driver::sampler_;
  friend Driver;

 public:
  using Driver::Driver;

 private:
  void FillTile(int64_t offset, int size, std::byte* values) {
    if (!is_constant_) arguments_.Read(offset, size);
    if constexpr (HasPartner<Sampler>) {
      ReadAddresses(layout_.index, offset, size, positions_);
      uint64_t partners[kTileSize];
      for (int i = 0; i < size; i += kLanes) Store(sampler_.Partner(Load<uint64_t>(positions_ + i)), partners + i);
      SourceReader<typename Sampler::Source> readers[2];
      const auto* own = readers[0].Read(layout_.key, positions_, size);
      const auto* other = readers[1].Read(layout_.key, partners, size);
      Transform(size, values, [&](int i) VARIATE_INLINE_LAMBDA {
        return sampler_.Draw(LoadAt(own, i), LoadAt(other, i), LoadAt(positions_, i) < LoadAt(partners, i));
      });
    } else if constexpr (HasSource<Sampler>) {
      SourceReader<typename Sampler::Source> reader;
      const bool one_run = layout_.index.IsContiguous(offset, size);
      if (!one_run) ReadAddresses(layout_.index, offset, size, positions_);
      const auto* own = one_run ? reader.ReadRun(layout_.key, layout_.index.GetAddress(offset), size)
                                : reader.Read(layout_.key, positions_, size);
      Transform(size, values, [&](int i) VARIATE_INLINE_LAMBDA { return sampler_.Draw(LoadAt(own, i)); });
    } else {
      ReadAddresses(layout_.index, offset, size, positions_);
      Transform(size, values,
                [&](int i) VARIATE_INLINE_LAMBDA { return sampler_.Draw(layout_.key, LoadAt(positions_, i)); });
    }
  }

  template <class V>
  VARIATE_INLINE static Vec<V> LoadAt(const V* values, int i) {
    return Load<V>(values + i);
  }

  template <class Draw>
  VARIATE_INLINE void Transform(int size, std::byte* __restrict values, Draw draw) {
    const int per_sampler = is_constant_ ? size : 1;
    for (int i = 0; i < size;) {
      if (!is_constant_) PrepareSampler(arguments_.LoadArguments(i));
      for (const int end = i + per_sampler; i < end; i += kLanes) Store(draw(i), values + i * sizeof(T));
    }
  }

  alignas(64) uint64_t positions_[kTileSize + kLanes];
};

}  // namespace variate::VARIATE_TARGET
