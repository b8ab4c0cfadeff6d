// Dropout and stochastic rounding, tile by tile.

#include <cstring>

#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/tile.h"
#include "core/distributions/transforms.h"

namespace variate::VARIATE_TARGET {
namespace {

template <class Transform>
class TransformExecutor final : public CpuExecutor {
 public:
  explicit TransformExecutor(const TransformStage& stage) : stage_(stage) {
    cost_.nanoseconds_per_element = 8.0 / kLanes;
  }

  void Fill(int64_t offset, int64_t count, std::byte* out, Progress& progress) const override {
    const Transform transform(stage_.parameter);
    for (int64_t done = 0; done < count; done += kTileSize) {
      FillTile(transform, offset + done, static_cast<uint32_t>(std::min<int64_t>(kTileSize, count - done)),
               out + done * sizeof(Output));
      progress.Advance(kTileSize);
    }
  }

 private:
  using Input = Transform::Input;
  using Output = Transform::Output;

  void FillTile(const Transform transform, int64_t offset, uint32_t size, std::byte* out) const {
    const std::byte* input = stage_.input.bytes.data() + offset * sizeof(Input);
    const Tile tile(stage_.words, offset, static_cast<int>(size));
    WordPlane plane;
    tile.Generate({&plane, 1});
    const uint32_t* words = plane.word + tile.skew();
    const auto apply = [&](uint32_t position, const std::byte* from, std::byte* to) VARIATE_INLINE_LAMBDA {
      const auto bits = transform.Apply(TileWords{words, &tile, position}, LoadFloats<Input>(from));
      if constexpr (sizeof(Output) == 2) {
        StoreLowBits<uint16_t>(bits, to);
      } else {
        Store(bits, to);
      }
    };
    uint32_t position = 0;
    for (; position + kLanes <= size; position += kLanes) {
      // These arrive while the next tile's words are generated.
      __builtin_prefetch(input + (position + kTileSize) * sizeof(Input), 0, 2);
      __builtin_prefetch(out + (position + kTileSize) * sizeof(Output), 1, 2);
      apply(position, input + position * sizeof(Input), out + position * sizeof(Output));
    }
    if (position == size) return;
    std::byte last[kLanes * 8] = {};
    std::memcpy(last, input + position * sizeof(Input), (size - position) * sizeof(Input));
    apply(position, last, last);
    std::memcpy(out + position * sizeof(Output), last, (size - position) * sizeof(Output));
  }

  const TransformStage& stage_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& /*graph*/, const TransformStage& stage) {
  return [&]<class... Transforms>(TypeList<Transforms...>) {
    constexpr ExecutorPointer (*kFactories[])(const TransformStage&) = {
        [](const TransformStage& own) -> ExecutorPointer {
          return std::make_unique<const TransformExecutor<Transforms>>(own);
        }...};
    return kFactories[stage.transform](stage);
  }(TransformList());
}

}  // namespace variate::VARIATE_TARGET
