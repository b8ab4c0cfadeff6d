#pragma once

#include "core/algorithms/replay/samplers.h"

// TensorFlow's eager stateless ops on the CPU.
namespace variate::VARIATE_TARGET {

struct TensorFlowStreamLayout {
  static constexpr bool kFused = false;

  VARIATE_INLINE static F32 Unit(U32 word) { return UnitFromLowBits<23>(word); }
  // The first word is the high one.
  VARIATE_INLINE static F64 Unit(U64 bits) {
    return UnitFromFraction<double>((ShiftLeft<32>(bits) | ShiftRight<32>(bits)) & kFractionMask<double>);
  }
  VARIATE_INLINE static F32 NarrowUnit(U32 word, const Arithmetic<float>& math) {
    return math.dtype() == DType::kFloat16 ? UnitFromLowBits<10>(word) : UnitFromLowBits<7>(word);
  }

  template <class T>
  VARIATE_INLINE static SineAndCosine<T> Normals(Vec<T> u, Vec<T> v) {
    return BoxMuller(Max(u, 1e-7), Cast<T>(Cast<double>(v) * kTwoPi));
  }
  VARIATE_INLINE static F32 Narrow(F32 z, const Arithmetic<float>& math) { return math.Round(z); }
};

struct TensorFlowUniform : ReplayUniform<TensorFlowStreamLayout> {};

struct TensorFlowNormal : ReplayLocationScale<TensorFlowStreamLayout> {
  static constexpr double kNanoseconds = 0.7;

  template <class T>
  using Sampler = Scaled<NormalSource<TensorFlowStreamLayout, T>>;
};

// Each cell has 64 blocks for each of its values, and keeps their first normals within 2 of 0.
template <class T>
struct TruncatedNormalSource {
  using Value = T;
  static constexpr int kSize = Cell<T>::kSize;
  static constexpr uint64_t kBlocksPerCell = 64 * kSize;

  VARIATE_INLINE static Cell<T> MakeCell(const StreamKey& key, U64 number, const Block& block) {
    Cell<T> cell = {};
    Vec<Unsigned<T>> accepted_count = 0;
    auto bits = BitsSource<Unsigned<T>>::SplitBlock(block);
    for (uint32_t next = 1; next < kMaxAttempts; ++next) {
      VARIATE_UNROLL
      for (int k = 0; k < kSize; k += 2) {
        const SineAndCosine<T> pair = NormalSource<TensorFlowStreamLayout, T>::GetPair(bits, k);
        AppendIfAccepted(pair.sine, cell, accepted_count);
        AppendIfAccepted(pair.cosine, cell, accepted_count);
        if (k + 2 == kSize || next > 1) {
          if (!Any(accepted_count < kSize)) return cell;
        }
      }
      bits = BitsSource<Unsigned<T>>::SplitBlock(GenerateStreamBlock(key, number + next));
    }
    return cell;
  }

  // Writes z in the first free slot, where the next one replaces it unless it is accepted.
  VARIATE_INLINE static void AppendIfAccepted(Vec<T> z, Cell<T>& cell, Vec<Unsigned<T>>& accepted_count) {
    VARIATE_UNROLL
    for (int k = 0; k < kSize; ++k) cell.value[k] = Select(accepted_count == k, z, cell.value[k]);
    accepted_count = Select(Abs(z) < 2, accepted_count + 1, accepted_count);
  }
};

struct TensorFlowTruncatedNormal : ReplayLocationScale<TensorFlowStreamLayout> {
  static constexpr double kNanoseconds = 1.5;

  template <class T>
  using Sampler = Scaled<TruncatedNormalSource<T>>;
};

}  // namespace variate::VARIATE_TARGET
