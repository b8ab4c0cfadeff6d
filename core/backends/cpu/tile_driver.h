#pragma once

#include "core/algorithms/positional_sampler.h"
#include "core/backends/cpu/output.h"
#include "core/graph/kernel_graph.h"
#include "core/request/argument_tile.h"

namespace variate::VARIATE_TARGET {

// Runs a DrawStage tile by tile. Loop::FillTile(offset, size, values) writes one tile as T, in whole vectors.
template <class Loop, class Distribution, class T>
class TileDriver {
 public:
  static void Fill(const DrawStage& stage, int64_t offset, int64_t count, std::byte* out) {
    const DType dtype = stage.settings.format.dtype;
    Loop loop(stage, offset, count);
    alignas(64) std::byte staged[kTileSize * sizeof(T)];
    while (count > 0) {
      const int size = static_cast<int>(std::min<int64_t>(kTileSize, count));
      const bool is_direct = SizeOf(dtype) == sizeof(T) && size % kLanes == 0;
      loop.FillTile(offset, size, is_direct ? out : staged);
      if (!is_direct) WriteAs(dtype, staged, size, out);
      offset += size;
      count -= size;
      out += static_cast<ptrdiff_t>(size) * SizeOf(dtype);
    }
  }

  TileDriver(const DrawStage& stage, int64_t offset, int64_t /*count*/)
      : layout_(stage.words), arguments_(stage.settings, stage.parameters), is_constant_(arguments_.is_constant()) {
    arguments_.Read(offset, 1);
    PrepareSampler(arguments_.LoadArguments(0));
  }

 protected:
  using Sampler = typename Distribution::template Sampler<T>;

  __attribute__((noinline)) void PrepareSampler(const Arguments& args) { new (&sampler_) Sampler(args); }

  const WordLayout& layout_;
  ArgumentTile<kOperandCount<Distribution>> arguments_;
  bool is_constant_;
  union {
    Sampler sampler_;  // Of every element if is_constant_, otherwise of the current vector.
  };
};

}  // namespace variate::VARIATE_TARGET
