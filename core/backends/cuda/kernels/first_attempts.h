#pragma once

#include "core/backends/cuda/kernels/memory.h"
#include "core/distributions/parts/counts.h"

// The fast path of the elementwise kernels. It makes one call-free attempt at each element, and queues those that
// need more for the general code, which then runs with full warps.
namespace variate::VARIATE_TARGET {

// Finds the count for most words in one lookup by their leading bits (Chen and Asau 1974).
struct CountGuide {
  static constexpr int kBits = 12;
  static constexpr uint32_t kUndecided = 0xFF;

  VARIATE_DEVICE void Build(const CountInversion& inversion) {
    constexpr int kCellsPerThread = (1 << kBits) / kBlockThreads;
    constexpr uint32_t kCellWords = 1U << (32 - kBits);
    int count = 0;
    uint32_t threshold = GetFirstLane(inversion.threshold[0]);
    VARIATE_NO_UNROLL
    for (uint32_t cell = GetThreadIndex() * kCellsPerThread, end = cell + kCellsPerThread; cell < end; ++cell) {
      while (count < inversion.thresholds && cell * kCellWords > threshold)
        threshold = GetFirstLane(inversion.threshold[++count]);
      counts[cell] = static_cast<uint8_t>(cell * kCellWords + (kCellWords - 1) < threshold ? count : kUndecided);
    }
  }

  uint8_t counts[1 << kBits];
};

// The float32 normal's coefficients, transposed so that an element reads them in two 16-byte loads.
struct OctaveTable {
  struct alignas(16) Coefficients {
    float values[4];
  };

  VARIATE_DEVICE void Build() {
    const int power = GetThreadIndex() / 16;
    const int octave = GetThreadIndex() % 16;
    if (power < 8) halves[power / 4][octave].values[power % 4] = GetNormalOctaveTable()[power][octave];
  }

  VARIATE_DEVICE F32 Evaluate(F32 x, U32 octave) const {
    const Coefficients both[] = {halves[0][GetFirstLane(octave) % 16], halves[1][GetFirstLane(octave) % 16]};
    F32 sum = both[1].values[3];
    VARIATE_UNROLL
    for (int power = 6; power >= 0; --power) sum = MulAdd(sum, x, both[power / 4].values[power % 4]);
    return sum;
  }

  Coefficients halves[2][16];
};

// The words of a first attempt. A request for anything more marks the element for a retry.
template <int kWords, class T>
struct FirstAttemptWords {
  static constexpr bool kDefersSlowPaths = true;

  VARIATE_DEVICE U32 Word(int k) const { return word[k]; }
  VARIATE_DEVICE Block Refinement(uint32_t /*r*/) const {
    *needs_retry = true;
    return {{0, 0, 0, 0}};
  }
  VARIATE_DEVICE Vec<T> Normal(int k) const {
    const NormalBody<T> body = {ToCentered(ReadBits<T>(*this, k)).x,
                                k == 0 && first_depth != nullptr ? *first_depth : NormalDepth<T>(*this, k)};
    *needs_retry |= Any(body.outside());
    return body.Quantile([&](F32 x, U32 octave) VARIATE_INLINE_LAMBDA { return octaves->Evaluate(x, octave); });
  }

  U32 word[kWords];
  bool* needs_retry;
  const OctaveTable* octaves;
  const Vec<T>* first_depth = nullptr;  // If it is precomputed.
};

template <int kWords, class T>
struct GuidedWords : FirstAttemptWords<kWords, T> {
  VARIATE_DEVICE Attempt<uint32_t> LookUpCount() const {
    const U32 count = guide->counts[GetFirstLane(this->word[0]) >> (32 - CountGuide::kBits)];
    return {count, count < CountGuide::kUndecided};
  }

  const CountGuide* guide;
};

template <class Sampler, class Words>
VARIATE_DEVICE auto DrawFirstAttempt(const Sampler& sampler, const Words& words) {
  if constexpr (RejectionSampler<Sampler>) {
    decltype(sampler.TryDraw(words)) attempt;
    if constexpr (HasFastPath<Sampler>) {
      attempt = sampler.TryFastPath(words);
    } else {
      attempt = sampler.TryDraw(words);
    }
    *words.needs_retry |= !All(attempt.done);
    return attempt.value;
  } else {
    return sampler.Draw(words);
  }
}

// Draws one element by the general code.
template <class Sampler>
VARIATE_DEVICE auto DrawElement(const Sampler& sampler, const StreamKey& key, const ElementIndex& element) {
  AttemptWords<Sampler::kWords> words(key, element);
  VARIATE_UNROLL
  for (int k = 0; k < Sampler::kWords; ++k)
    words.word[k] = k < CountWordsRead(sampler) ? GenerateFirstWord(key, element, k) : U32(0);
  return DrawWithRetries(sampler, words);
}

// A warp's elements that need the general code.
class RetryQueue {
 public:
  using Storage = uint32_t[kBlockThreads / kWarpSize][2 * kWarpSize];

  VARIATE_DEVICE explicit RetryQueue(Storage& storage) : entries_(storage[GetWarpIndex()]) {}

  // Adds get_entry(bit) for each set bit of each lane's mask, and calls retry(entry) whenever a warp's worth waits.
  template <class GetEntry, class Retry>
  VARIATE_DEVICE void Push(uint32_t mask, GetEntry get_entry, Retry retry) {
    while (const uint32_t lanes = Ballot(mask != 0)) {
      if (mask != 0) {
        entries_[size_ + std::popcount(lanes & ((1U << GetLaneIndex()) - 1))] = get_entry(std::countr_zero(mask));
        mask &= mask - 1;
      }
      size_ += std::popcount(lanes);
      SyncWarp();
      if (size_ >= kWarpSize) {
        size_ -= kWarpSize;
        retry(entries_[size_ + GetLaneIndex()]);
        SyncWarp();
      }
    }
  }

  template <class Retry>
  VARIATE_DEVICE void Flush(Retry retry) {
    if (GetLaneIndex() < size_) retry(entries_[GetLaneIndex()]);
  }

 private:
  uint32_t* entries_;
  int size_ = 0;
};

// One Philox block of a run. Its word j serves the position `position + kGroupBlocks * j`, if that is in the run.
struct RunBlock {
  // For the run's block number `item`, where the run's first element has the word index `first_index`.
  VARIATE_DEVICE RunBlock(int64_t first_index, uint32_t item)
      : number(static_cast<uint64_t>(first_index) / kGroupElements * kGroupBlocks + item),
        position(static_cast<int32_t>(item / kGroupBlocks * kGroupElements + item % kGroupBlocks) -
                 static_cast<int32_t>(first_index & (kGroupElements - 1))) {}

  uint64_t number;
  int32_t position;
};

VARIATE_DEVICE bool IsInRun(int32_t position, const Runs& runs) {
  return static_cast<uint32_t>(position) < static_cast<uint32_t>(runs.length);
}

template <class Sampler>
inline constexpr int kModeCount = [] {
  if constexpr (requires { Sampler::kModeCount; }) return Sampler::kModeCount;
  return 1;
}();

// A cheap sampler gains from unrolling and vector stores, and a large one loses more in registers.
template <class Distribution, class T>
inline constexpr bool kIsCheap = Distribution::kNanoseconds * (kIsDouble<T> ? 2.2 : 1) <= 0.5;

}  // namespace variate::VARIATE_TARGET
