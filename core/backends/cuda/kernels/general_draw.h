#pragma once

#include "core/algorithms/positional_sampler.h"
#include "core/backends/cuda/kernels/run_cursor.h"

// The kernels for array parameters, any window and merged requests, for each sampler and precision.
namespace variate::VARIATE_TARGET {

VARIATE_DEVICE bool HasBit(uint32_t mask, int bit) { return (mask >> bit & 1) != 0; }

template <class Distribution>
VARIATE_DEVICE bool AreValid(const Arguments& arguments) {
  Validator validator;
  Distribution::Validate(arguments, validator);
  return validator.is_valid;
}

// Reads an element's parameters. If they are invalid, it reports that and returns false.
template <class Distribution>
VARIATE_DEVICE bool ReadArguments(const DrawArgs& args, int64_t element, Arguments& arguments) {
  static_assert(kOperandCount<Distribution> <= DrawArgs::kMaxOperands);
  bool is_exact = true;
  VARIATE_UNROLL
  for (int p = 0; p < kOperandCount<Distribution>; ++p) {
    const OperandValue value = ReadOperand(args.parameters[p], element);
    arguments.bits[p] = value.bits;
    is_exact &= value.is_exact;
  }
  if (args.invalid_flag == nullptr || (is_exact && AreValid<Distribution>(arguments))) return true;
  WriteInvalid(args.elements.out, element, args.invalid_flag);
  return false;
}

// Reads the operand's values for the words of a block that are in `inside_mask`. `address` is that of the run's
// first element. Returns whether all are exact.
VARIATE_DEVICE bool ReadFour(const DeviceOperand& operand, int64_t address, const RunBlock& block, uint32_t inside_mask,
                             uint64_t (&bits)[4]) {
  if (operand.source == Operand::Source::kScalar) {
    bits[0] = bits[1] = bits[2] = bits[3] = operand.scalar;
    return true;
  }
  const int64_t stride = operand.layout.axes[0].stride;
  address += block.position * stride;
  const auto read_as = [&]<class Element, class Wide>(Element, Wide) VARIATE_INLINE_LAMBDA {
    const Element* element = reinterpret_cast<const Element*>(operand.data) + address;
    VARIATE_UNROLL
    for (int j = 0; j < 4; ++j, element += kGroupBlocks * stride)
      bits[j] = std::bit_cast<uint64_t, Wide>(HasBit(inside_mask, j) ? *element : 0);
    return true;
  };
  if (operand.source == Operand::Source::kArray) {
    if (operand.is_real && operand.dtype == DType::kFloat32) return read_as(float{}, double{});
    if (operand.dtype == (operand.is_real ? DType::kFloat64 : DType::kInt64)) return read_as(uint64_t{}, uint64_t{});
  }
  bool is_exact = true;
  VARIATE_UNROLL
  for (int j = 0; j < 4; ++j, address += kGroupBlocks * stride) {
    const OperandValue value = HasBit(inside_mask, j) ? ReadAtAddress(operand, address) : OperandValue{0};
    is_exact &= value.is_exact;
    bits[j] = value.bits;
  }
  return is_exact;
}

template <class Distribution, class T>
struct GeneralDraw {
  using Args = DrawArgs;
  using Sampler = typename Distribution::template Sampler<T>;
  static constexpr int kCount = kParameterCount<Distribution>;

  struct Shared {
    OctaveTable octaves;
    RetryQueue::Storage queues;
  };

  VARIATE_DEVICE_OUTLINE static void DrawOne(const Args& args, uint32_t offset) {
    const int64_t element = args.elements.runs.first_element + offset;
    Arguments arguments(args.settings);
    if (!ReadArguments<Distribution>(args, element, arguments)) return;
    WriteValue(
        args.elements.out, element,
        DrawElement(Sampler(arguments), GetStreamKey(args.elements, element), GetElementIndex(args.elements, element)));
  }

  VARIATE_DEVICE static void Run(const Args& args, Shared& shared, int64_t block) {
    const Runs runs = args.elements.runs;
    if constexpr (std::is_same_v<T, float>) shared.octaves.Build();
    SyncBlock();
    RetryQueue queue(shared.queues);
    const auto retry = [&](uint32_t offset) VARIATE_INLINE_LAMBDA { DrawOne(args, offset); };
    RunCursor cursor;
    int64_t addresses[kCount] = {};
    ForEachItem(runs, block, [&](uint32_t item) VARIATE_INLINE_LAMBDA {
      uint32_t offset = item;
      uint32_t retry_mask = item < runs.item_count ? 1 : 0;
      if (runs.length > 0 && item < runs.item_count) {
        if (cursor.Seek(args.elements, item)) {
          VARIATE_UNROLL
          for (int p = 0; p < kCount; ++p)
            addresses[p] = GetAddress(args.parameters[p].layout, runs.first_element + cursor.first_offset);
        }
        const RunBlock run_block = cursor.GetBlock(item);
        offset = cursor.first_offset + run_block.position;
        retry_mask = DrawBlock(args, shared, cursor, addresses, run_block);
      }
      queue.Push(retry_mask, [&](int j) VARIATE_INLINE_LAMBDA { return offset + j * kGroupBlocks; }, retry);
    });
    queue.Flush(retry);
  }

  // Returns bit j for each word whose element needs a retry.
  VARIATE_DEVICE static uint32_t DrawBlock(const Args& args, const Shared& shared, const RunCursor& cursor,
                                           const int64_t (&addresses)[kCount], const RunBlock& block) {
    const Runs& runs = args.elements.runs;
    uint32_t inside_mask = 0;
    VARIATE_UNROLL
    for (int j = 0; j < 4; ++j) inside_mask |= uint32_t{IsInRun(block.position + j * kGroupBlocks, runs)} << j;
    if constexpr (kModeCount<Sampler> == 0) {
      return inside_mask;
    } else {
      uint64_t bits[kCount][4];
      bool is_exact = true;
      VARIATE_UNROLL
      for (int p = 0; p < kCount; ++p)
        is_exact &= ReadFour(args.parameters[p], addresses[p], block, inside_mask, bits[p]);
      if (!is_exact) return inside_mask;

      // Each later word is generated when an element first needs it.
      uint32_t words[Sampler::kWords][4] = {};
      cursor.GenerateWords(block, 0, words[0]);
      int word_count = 1;
      const bool validates = args.invalid_flag != nullptr;
      uint32_t retry_mask = 0;
      const auto get_arguments = [&](int j) VARIATE_INLINE_LAMBDA {
        Arguments arguments(args.settings);
        VARIATE_UNROLL
        for (int p = 0; p < kCount; ++p) arguments.bits[p] = SelectOfFour(bits[p], j);
        return arguments;
      };
      const auto draw_with = [&](const Sampler& sampler, int j) VARIATE_INLINE_LAMBDA {
        bool needs_retry = false;
        FirstAttemptWords<Sampler::kWords, T> own_words = {{}, &needs_retry, &shared.octaves};
        VARIATE_UNROLL
        for (int k = 0; k < Sampler::kWords; ++k) {
          if (k > 0 && k == word_count && k < CountWordsRead(sampler)) {
            cursor.GenerateWords(block, k, words[k]);
            ++word_count;
          }
          own_words.word[k] = SelectOfFour(words[k], j);
        }
        const Vec<T> value = DrawFirstAttempt(sampler, own_words);
        retry_mask |= uint32_t{needs_retry} << j;
        return value;
      };
      const auto draw = [&](int j) VARIATE_INLINE_LAMBDA {
        const Arguments arguments = get_arguments(j);
        if (HasBit(inside_mask, j) && (!validates || AreValid<Distribution>(arguments))) [[likely]] {
          return draw_with(Sampler(arguments), j);
        }
        retry_mask |= 1U << j;
        return Vec<T>(0);
      };

      const int64_t out_stride = args.elements.out.layout.axes[0].stride;
      const int64_t out_address = block.position * out_stride;
      if constexpr (kIsCheap<Distribution, T> && kCount <= 2) {
        Vec<T> values[4];
        if (args.is_constant_in_runs && inside_mask == 0xF && AreValid<Distribution>(get_arguments(0))) {
          const Sampler sampler(get_arguments(0));
          VARIATE_UNROLL
          for (int j = 0; j < 4; ++j) values[j] = draw_with(sampler, j);
        } else {
          VARIATE_UNROLL
          for (int j = 0; j < 4; ++j) values[j] = draw(j);
        }
        VisitNarrowing<T>(args.elements.out.dtype, [&](auto narrow) VARIATE_INLINE_LAMBDA {
          auto* out = reinterpret_cast<decltype(narrow(values[0]))*>(cursor.out) + out_address;
          VARIATE_UNROLL
          for (int j = 0; j < 4; ++j, out += kGroupBlocks * out_stride) {
            if (HasBit(inside_mask, j)) *out = narrow(values[j]);
          }
        });
      } else {
        VARIATE_NO_UNROLL
        for (int j = 0; j < 4; ++j) {
          if (HasBit(inside_mask, j))
            StoreValue(cursor.out, out_address + j * kGroupBlocks * out_stride, args.elements.out.dtype, draw(j));
        }
      }
      return retry_mask & inside_mask;
    }
  }
};

// For a Positional distribution. A thread takes adjacent elements, which usually share a cell.
template <class Distribution, class T>
struct PositionalDraw {
  using Args = DrawArgs;
  using Shared = NoSharedMemory;
  using Sampler = typename Distribution::template Sampler<T>;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    constexpr uint32_t kAdjacent = 4;
    const Runs runs = args.elements.runs;
    const uint32_t first = static_cast<uint32_t>(block) * runs.items_per_thread_block;
    const uint32_t end = MinOf(first + runs.items_per_thread_block, runs.item_count);
    PositionalDrawer<Sampler> drawer;
    VARIATE_NO_UNROLL
    for (uint32_t item = first + GetThreadIndex() * kAdjacent; item < end;
         item += item % kAdjacent == kAdjacent - 1 ? (kBlockThreads - 1) * kAdjacent + 1 : 1) {
      const int64_t element = runs.first_element + item;
      Arguments arguments(args.settings);
      if (!ReadArguments<Distribution>(args, element, arguments)) continue;
      WriteValue(args.elements.out, element,
                 drawer.Draw(Sampler(arguments), args.elements.keys.key, GetAddress(args.elements.index, element)));
    }
  }
};

}  // namespace variate::VARIATE_TARGET
