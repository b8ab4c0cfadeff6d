#pragma once

#include "core/backends/cuda/kernels/first_attempts.h"

// The kernel for scalar parameters, specialized for each sampler, precision and mode.
namespace variate::VARIATE_TARGET {

struct RoundKeySchedule {
  VARIATE_DEVICE PhiloxKey<uint64_t> GetRoundKey(int round) const {
    return {args.round_keys[round][0], args.round_keys[round][1]};
  }

  const DenseDrawArgs& args;
};

template <class Sampler>
concept HasCountInversion = requires(const Sampler& sampler) { sampler.inversion.thresholds; };

template <class Distribution, class T>
struct DenseDraw {
  using Sampler = typename Distribution::template Sampler<T>;
  static_assert(sizeof(Sampler) <= sizeof(DenseDrawArgs::sampler) && std::is_trivially_copyable_v<Sampler>);
  static_assert(kModeCount<Sampler> <= DenseKernels::kMaxModes && kPhiloxRounds == DenseDrawArgs::kPhiloxRounds);

  // On the host.
  static int Prepare(const Settings& settings, const uint64_t* parameters, DenseDrawArgs& args) {
    Arguments arguments(settings);
    for (int p = 0; p < kParameterCount<Distribution>; ++p) arguments.bits[p] = parameters[p];
    const Sampler* sampler = new (args.sampler) Sampler(arguments);
    if constexpr (requires { sampler->GetMode(); }) return sampler->GetMode();
    return 0;
  }

  VARIATE_DEVICE static const Sampler& GetSampler(const DenseDrawArgs& args) {
    return *reinterpret_cast<const Sampler*>(args.sampler);
  }

  // `entry` is 4 times the item plus the word.
  VARIATE_DEVICE_OUTLINE static void Retry(const DenseDrawArgs& args, uint32_t entry) {
    const uint32_t run = args.runs.blocks_per_run.Divide(entry / 4);
    const int64_t first_index = args.first_index + run * args.index_run_stride;
    const int32_t position = RunBlock(first_index, entry / 4 - run * args.runs.blocks_per_run.divisor).position +
                             static_cast<int32_t>(entry % 4) * kGroupBlocks;
    if (!IsInRun(position, args.runs)) return;
    StreamKey key = args.key;
    key.generator = Generator::kPhilox;  // As a constant.
    StoreValue(args.out, run * args.out_run_stride + position * args.out_stride, args.dtype,
               DrawElement(GetSampler(args), key, {args.row, static_cast<uint64_t>(first_index + position)}));
  }

  template <int kMode>
  static constexpr bool kModeUsesGuide = HasCountInversion<Sampler> && kMode == 0;

  // Adjacent Philox blocks give adjacent elements, which share an address and one vector store.
  static constexpr int CountBlocksPerThread(bool uses_guide) {
    if (uses_guide || kIsCheap<Distribution, T>) return 16 / sizeof(T);
    return sizeof(T) == 4 && Distribution::kNanoseconds < 1 ? 2 : 1;
  }

  template <int kMode, int kBlocks = CountBlocksPerThread(kModeUsesGuide<kMode>)>
  struct Body {
    using Args = DenseDrawArgs;
    static constexpr bool kUsesGuide = kModeUsesGuide<kMode>;
    static constexpr int kBlocksPerThread = kBlocks;
    static constexpr int kThreads = kBlockThreads;
    static constexpr int kMinBlocks = kBlocks * sizeof(T) == 16 ? 4 : 3;

    struct Shared {
      OctaveTable octaves;
      RetryQueue::Storage queues;
      std::conditional_t<kUsesGuide, CountGuide, NoSharedMemory> guide;
    };

    VARIATE_DEVICE static void Run(const Args& args, Shared& shared) {
      if constexpr (std::is_same_v<T, float>) shared.octaves.Build();
      if constexpr (kUsesGuide) shared.guide.Build(GetSampler(args).inversion);
      SyncBlock();
      // The flags become constants, and the other members stay in the constant bank.
      Sampler sampler = GetSampler(args);
      if constexpr (requires { sampler.SetMode(kMode); }) sampler.SetMode(kMode);

      RetryQueue queue(shared.queues);
      const auto retry = [&](uint32_t entry) VARIATE_INLINE_LAMBDA { Retry(args, entry); };
      // The loop's bound is the same for a whole warp, as the queue requires.
      const uint32_t lane_offset = GetLaneIndex() * kBlocks;
      for (uint32_t item = (GetBlockIndex() * kThreads + GetThreadIndex()) * kBlocks;
           item - lane_offset < args.runs.item_count; item += GetBlockCount() * kThreads * kBlocks) {
        const uint32_t retry_mask = item < args.runs.item_count ? DrawBlocks(args, shared, sampler, item) : 0;
        queue.Push(retry_mask, [&](int bit) VARIATE_INLINE_LAMBDA { return 4 * item + bit; }, retry);
      }
      queue.Flush(retry);
    }

    // Returns bit 4 b + j for each word j of block b whose element needs a retry.
    VARIATE_DEVICE static uint32_t DrawBlocks(const Args& args, const Shared& shared, const Sampler& sampler,
                                              uint32_t item) {
      const uint32_t run = args.runs.blocks_per_run.Divide(item);
      const RunBlock block(args.first_index + run * args.index_run_stride,
                           item - run * args.runs.blocks_per_run.divisor);
      PhiloxCounter counters[Sampler::kWords][kBlocks];
      VARIATE_UNROLL
      for (int k = 0; k < Sampler::kWords; ++k) {
        VARIATE_UNROLL
        for (int b = 0; b < kBlocks; ++b) counters[k][b] = MakeCounter(args.key, block.number | b, k, 0);
        if (k < CountWordsRead(sampler)) Philox(counters[k], RoundKeySchedule{args});
      }
      const auto get_words = [&](int j, int b, bool* needs_retry) VARIATE_INLINE_LAMBDA {
        FirstAttemptWords<Sampler::kWords, T> words = {{}, needs_retry, &shared.octaves};
        VARIATE_UNROLL
        for (int k = 0; k < Sampler::kWords; ++k) words.word[k] = counters[k][b][j];
        return words;
      };

      // A float64 normal's division branches. With all of them first, the polynomials interleave.
      constexpr bool kPrecomputesDepths = kIsDouble<T> && (kNormalWordMask<Sampler> & 1) != 0;
      Vec<T> values[4][kBlocks];
      if constexpr (kPrecomputesDepths) {
        VARIATE_UNROLL
        for (int i = 0; i < 4 * kBlocks; ++i)
          values[i % 4][i / 4] = NormalDepth<T>(get_words(i % 4, i / 4, nullptr), 0);
      }
      uint32_t retry_mask = 0;
      VARIATE_UNROLL
      for (int i = 0; i < 4 * kBlocks; ++i) {
        Vec<T>& value = values[i % 4][i / 4];
        bool needs_retry = false;
        auto words = get_words(i % 4, i / 4, &needs_retry);
        if constexpr (kPrecomputesDepths) words.first_depth = &value;
        if constexpr (kUsesGuide) {
          value = DrawFirstAttempt(sampler, GuidedWords<Sampler::kWords, T>{words, &shared.guide});
        } else {
          value = DrawFirstAttempt(sampler, words);
        }
        retry_mask |= uint32_t{needs_retry} << i;
      }
      StoreBlocks(args, run, block.position, values);
      return retry_mask;
    }

    VARIATE_DEVICE static void StoreBlocks(const Args& args, uint32_t run, int32_t position,
                                           const Vec<T> (&values)[4][kBlocks]) {
      VisitNarrowing<T>(args.dtype, [&](auto narrow) VARIATE_INLINE_LAMBDA {
        using Element = decltype(narrow(values[0][0]));
        struct alignas(sizeof(Element) * kBlocks) Packet {
          Element elements[kBlocks];
        };
        Element* out = reinterpret_cast<Element*>(args.out) + run * args.out_run_stride;
        const bool is_inside = position >= 0 && position + 3 * kGroupBlocks + kBlocks <= args.runs.length;
        if (is_inside && args.out_stride == 1 && reinterpret_cast<uintptr_t>(out + position) % sizeof(Packet) == 0)
            [[likely]] {
          VARIATE_UNROLL
          for (int j = 0; j < 4; ++j) {
            Packet packet;
            VARIATE_UNROLL
            for (int b = 0; b < kBlocks; ++b) packet.elements[b] = narrow(values[j][b]);
            *reinterpret_cast<Packet*>(out + position + j * kGroupBlocks) = packet;
          }
          return;
        }
        VARIATE_UNROLL
        for (int i = 0; i < 4 * kBlocks; ++i) {
          const int32_t own_position = position + i / kBlocks * kGroupBlocks + i % kBlocks;
          if (IsInRun(own_position, args.runs))
            out[own_position * args.out_stride] = narrow(values[i / kBlocks][i % kBlocks]);
        }
      });
    }
  };
};

}  // namespace variate::VARIATE_TARGET
