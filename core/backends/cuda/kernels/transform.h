#pragma once

#include "core/backends/cuda/kernels/run_cursor.h"
#include "core/distributions/transforms.h"

namespace variate::VARIATE_TARGET {

// Dropout and stochastic rounding.
template <class Transform>
struct ApplyTransform {
  using Args = TransformArgs;
  using Shared = NoSharedMemory;
  using Input = Transform::Input;
  using Output = Transform::Output;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kMinBlocks = sizeof(Input) == 8 ? 2 : 3;
  static constexpr int kBlocks = kTransformBlocksPerThread;
  static_assert(sizeof(Transform) <= sizeof(Args::transform));

  template <class T>
  struct alignas(sizeof(T) == 2 ? 8 : 16) Packet {
    T elements[kBlocks];
  };

  // On the host.
  static void Prepare(double parameter, Args& args) { new (args.transform) Transform(parameter); }

  template <class Words>
  VARIATE_DEVICE static Output Apply(const Args& args, const Words& words, Input value) {
    return static_cast<Output>(
        GetFirstLane(reinterpret_cast<const Transform*>(args.transform)->Apply(words, LoadFloats<Input>(&value))));
  }

  VARIATE_DEVICE_OUTLINE static void ApplyToOne(const Args& args, uint32_t offset) {
    const int64_t element = args.elements.runs.first_element + offset;
    AttemptWords<1> words(GetStreamKey(args.elements, element), GetElementIndex(args.elements, element));
    words.word[0] = GenerateFirstWord(words.key, words.element, 0);
    reinterpret_cast<Output*>(args.elements.out.data)[GetAddress(args.elements.out.layout, element)] =
        Apply(args, words, reinterpret_cast<const Input*>(args.input)[offset]);
  }

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/) {
    const Runs& runs = args.elements.runs;
    const uint32_t first = GetBlockIndex() * runs.items_per_thread_block;
    const uint32_t end = MinOf(first + runs.items_per_thread_block, runs.item_count);
    if (runs.length == 0) {
      for (uint32_t item = first + GetThreadIndex(); item < end; item += kThreads) ApplyToOne(args, item);
      return;
    }
    RunCursor cursor;
    VARIATE_NO_UNROLL
    for (uint32_t item = first + GetThreadIndex() * kBlocks; item < end; item += kThreads * kBlocks) {
      cursor.Seek(args.elements, item);
      const RunBlock block = cursor.GetBlock(item);
      if (TryApplyToBlocks(args, cursor, block)) [[likely]] {
        continue;
      }
      VARIATE_NO_UNROLL
      for (int i = 0; i < 4 * kBlocks; ++i) {
        const int32_t position = block.position + i / kBlocks * kGroupBlocks + i % kBlocks;
        if (IsInRun(position, runs)) ApplyToOne(args, cursor.first_offset + position);
      }
    }
  }

  // Writes nothing if the blocks reach past their run, or if an element needs more than its first word.
  VARIATE_DEVICE static bool TryApplyToBlocks(const Args& args, const RunCursor& cursor, const RunBlock& block) {
    if (block.position < 0 || block.position + 3 * kGroupBlocks + kBlocks > args.elements.runs.length) return false;
    const int64_t out_stride = args.elements.out.layout.axes[0].stride;
    const Input* input = reinterpret_cast<const Input*>(args.input) + cursor.first_offset + block.position;
    Output* out = reinterpret_cast<Output*>(cursor.out) + block.position * out_stride;
    const bool is_aligned = out_stride == 1 && reinterpret_cast<uintptr_t>(input) % alignof(Packet<Input>) == 0 &&
                            reinterpret_cast<uintptr_t>(out) % alignof(Packet<Output>) == 0;

    Packet<Input> values[4];
    if (is_aligned) [[likely]] {
      VARIATE_UNROLL
      for (int j = 0; j < 4; ++j) values[j] = *reinterpret_cast<const Packet<Input>*>(input + j * kGroupBlocks);
    } else {
      VARIATE_UNROLL
      for (int i = 0; i < 4 * kBlocks; ++i)
        values[i / kBlocks].elements[i % kBlocks] = input[i / kBlocks * kGroupBlocks + i % kBlocks];
    }
    PhiloxCounter counters[kBlocks];
    VARIATE_UNROLL
    for (int b = 0; b < kBlocks; ++b) counters[b] = MakeCounter(cursor.key, block.number | b, 0, 0);
    Philox(counters, DeriveRowKey(cursor.key, uint64_t{0}));

    Packet<Output> results[4];
    bool needs_retry = false;
    VARIATE_UNROLL
    for (int i = 0; i < 4 * kBlocks; ++i) {
      const FirstAttemptWords<1, float> words = {{counters[i % kBlocks][i / kBlocks]}, &needs_retry, nullptr};
      results[i / kBlocks].elements[i % kBlocks] = Apply(args, words, values[i / kBlocks].elements[i % kBlocks]);
    }
    if (needs_retry) return false;
    if (is_aligned) [[likely]] {
      VARIATE_UNROLL
      for (int j = 0; j < 4; ++j) *reinterpret_cast<Packet<Output>*>(out + j * kGroupBlocks) = results[j];
    } else {
      VARIATE_UNROLL
      for (int i = 0; i < 4 * kBlocks; ++i)
        out[(i / kBlocks * kGroupBlocks + i % kBlocks) * out_stride] = results[i / kBlocks].elements[i % kBlocks];
    }
    return true;
  }
};

}  // namespace variate::VARIATE_TARGET
