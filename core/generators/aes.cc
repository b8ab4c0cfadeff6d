#include "core/generators/aes.h"

#include <algorithm>

namespace variate::VARIATE_TARGET {

#ifdef VARIATE_USE_HIGHWAY

namespace {

namespace hn = hwy::HWY_NAMESPACE;

// One block in a register, by AES-NI or Arm's instructions.
struct NarrowRounds {
  using Bytes = hn::Full128<uint8_t>;
  using Vector = hn::Vec<Bytes>;

  VARIATE_INLINE static Vector ApplyRound(Vector state, Vector key) { return hn::AESRound(state, key); }
  VARIATE_INLINE static Vector ApplyLastRound(Vector state, Vector key) { return hn::AESLastRound(state, key); }
};

#if HWY_ARCH_X86
// A block in each 128 bits, by VAES. Highway uses it only in a target of its own, which requires AVX-512.
struct WideRounds {
  using Bytes = hn::ScalableTag<uint8_t>;
  using Vector = hn::Vec<Bytes>;

  VARIATE_INLINE static Vector ApplyRound(Vector state, Vector key) {
    asm volatile("vaesenc %1, %0, %0" : "+v"(state.raw) : "v"(key.raw));
    return state;
  }
  VARIATE_INLINE static Vector ApplyLastRound(Vector state, Vector key) {
    asm volatile("vaesenclast %1, %0, %0" : "+v"(state.raw) : "v"(key.raw));
    return state;
  }

  // QEMU 7.2 reports VAES, but computes the second block of a register wrongly.
  static bool AreSupported() {
    if (!__builtin_cpu_supports("vaes")) return false;
    const Vector bytes = hn::Iota(Bytes(), 0);
    return hn::AllTrue(Bytes(), hn::Eq(ApplyRound(bytes, bytes), hn::AESRound(bytes, bytes)));
  }
};
#endif

template <class Visit>
VARIATE_INLINE void VisitRounds(Visit visit) {
#if HWY_ARCH_X86
  static const bool has_wide_rounds = WideRounds::AreSupported();
  if (has_wide_rounds) return visit(WideRounds());
#endif
  visit(NarrowRounds());
}

template <class Rounds>
inline constexpr int kVectorBlocks = sizeof(typename Rounds::Vector) / 16;

// Encrypts get_input(0), get_input(1), ... in lockstep, which hides the latency of a round.
template <class Rounds, int kCount, class GetInput>
VARIATE_INLINE void EncryptVectors(const uint32_t* round_keys, GetInput get_input, uint32_t* out) {
  constexpr typename Rounds::Bytes kBytes;
  const auto load_key = [&](ptrdiff_t round) VARIATE_INLINE_LAMBDA {
    return hn::LoadDup128(kBytes, reinterpret_cast<const uint8_t*>(round_keys + 4 * round));
  };
  typename Rounds::Vector states[kCount];
  const auto first_key = load_key(0);
  VARIATE_UNROLL
  for (int i = 0; i < kCount; ++i) states[i] = hn::Xor(get_input(i), first_key);
  VARIATE_UNROLL
  for (int round = 1; round < kAesRounds; ++round) {
    const auto key = load_key(round);
    VARIATE_UNROLL
    for (auto& state : states) state = Rounds::ApplyRound(state, key);
  }
  const auto last_key = load_key(kAesRounds);
  VARIATE_UNROLL
  for (int i = 0; i < kCount; ++i)
    hn::StoreU(Rounds::ApplyLastRound(states[i], last_key), kBytes,
               reinterpret_cast<uint8_t*>(out) + i * sizeof states[i]);
}

constexpr int kVectorsInFlight = 8;

uint32_t SubstituteBytes(uint32_t bytes) {
  // Shifting the rows of four equal columns has no effect.
  constexpr hn::Full128<uint32_t> kWords;
  constexpr NarrowRounds::Bytes kBytes;
  return hn::GetLane(
      hn::BitCast(kWords, hn::AESLastRound(hn::BitCast(kBytes, hn::Set(kWords, bytes)), hn::Zero(kBytes))));
}

}  // namespace

Block EncryptAes(const uint32_t* round_keys, const Block& block) {
  alignas(64) uint32_t words[4 * kLanes];
  StoreInterleaved(block.word, words);
  VisitRounds([&]<class Rounds>(Rounds) VARIATE_INLINE_LAMBDA {
    constexpr ptrdiff_t kVectorWords = 4 * kVectorBlocks<Rounds>;
    constexpr int kCount = std::min(kVectorsInFlight, kLanes / kVectorBlocks<Rounds>);
    for (uint32_t* at = words; at < std::end(words); at += kCount * kVectorWords) {
      const auto load = [at](int i) VARIATE_INLINE_LAMBDA {
        return hn::Load(typename Rounds::Bytes(), reinterpret_cast<const uint8_t*>(at + i * kVectorWords));
      };
      EncryptVectors<Rounds, kCount>(round_keys, load, at);
    }
  });
  Block result;
  hn::LoadInterleaved4(native::Tag<uint32_t>(), words, result.word[0].part[0], result.word[1].part[0],
                       result.word[2].part[0], result.word[3].part[0]);
  return result;
}

void EncryptAesCounters(const uint32_t* __restrict round_keys, const RowId& base, uint64_t first, int count,
                        uint32_t* __restrict out, Prefetcher prefetcher) {
  VisitRounds([&]<class Rounds>(Rounds) VARIATE_INLINE_LAMBDA {
    constexpr ptrdiff_t kBlocks = kVectorBlocks<Rounds>;
    constexpr hn::Repartition<uint64_t, typename Rounds::Bytes> kHalves;
    const auto make_blocks = [&](uint64_t low, uint64_t high) VARIATE_INLINE_LAMBDA {
      return hn::OddEven(hn::Set(kHalves, high), hn::Set(kHalves, low));
    };
    static constexpr uint64_t kOffsets[] = {0, 0, 0, 1, 0, 2, 0, 3};
    const auto skew = static_cast<ptrdiff_t>(first % kBlocks);
    auto numbers = hn::Add(make_blocks(0, first - skew), hn::LoadU(kHalves, kOffsets));
    const auto get_counters = [&numbers, step = make_blocks(0, kBlocks),
                               mask = make_blocks(base.low, base.high)](int /*i*/) VARIATE_INLINE_LAMBDA {
      return hn::BitCast(typename Rounds::Bytes(), hn::Xor(std::exchange(numbers, hn::Add(numbers, step)), mask));
    };
    ptrdiff_t done = -skew;
    for (; done + kVectorsInFlight * kBlocks <= count; done += kVectorsInFlight * kBlocks) {
      prefetcher.Advance(kVectorsInFlight * kBlocks * 16);
      EncryptVectors<Rounds, kVectorsInFlight>(round_keys, get_counters, out + 4 * done);
    }
    for (; done < count; done += kBlocks) EncryptVectors<Rounds, 1>(round_keys, get_counters, out + 4 * done);
  });
}

#else

void EncryptAesCounters(const uint32_t* round_keys, const RowId& base, uint64_t first, int count, uint32_t* out,
                        Prefetcher /*prefetcher*/) {
  for (ptrdiff_t i = 0; i < count; ++i)
    StoreInterleaved(EncryptAes(round_keys, MakeBlock(base.low, base.high ^ (first + i))).word, out + 4 * i);
}

#endif

void ExpandAesKey(const uint32_t (&key)[4], uint32_t* round_keys) {
  std::ranges::copy(key, round_keys);
  uint32_t round_constant = 1;
  for (int i = 4; i < kAesRoundKeyWords; ++i) {
    uint32_t word = round_keys[i - 1];
    if (i % 4 == 0)
      word = SubstituteBytes(std::rotr(word, 8)) ^ std::exchange(round_constant, DoubleBytes(round_constant));
    round_keys[i] = round_keys[i - 4] ^ word;
  }
}

}  // namespace variate::VARIATE_TARGET
