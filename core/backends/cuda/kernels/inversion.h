#pragma once

#include "core/backends/cuda/kernels/run_cursor.h"
#include "core/distributions/multinomial.h"

namespace variate::VARIATE_TARGET {

// Multinomial draws with replacement, by searching the cumulative weights.
struct InvertCumulativeSums {
  using Args = InversionArgs;
  static constexpr int kGuideBits = 12;

  // For each value of a word's leading bits, the first category that it can give (Chen and Asau 1974).
  struct Shared {
    uint32_t guide[(1 << kGuideBits) + 1];
  };

  // The first category in [low, high] whose sum exceeds `target`, or else `high`.
  VARIATE_DEVICE static uint32_t Search(const double* sums, double target, uint32_t low, uint32_t high) {
    for (uint32_t size = high - low + 1; size > 1; size -= size / 2)
      low += sums[low + size / 2 - 1] <= target ? size / 2 : 0;
    return low;
  }

  // The element's table, counted from the range's first.
  VARIATE_DEVICE static int64_t GetTable(const Args& args, int64_t element) {
    return args.tables.count == 1 ? 0
                                  : GetAddress(args.tables.table_of_row, element / args.row_length) - args.tables.first;
  }

  VARIATE_DEVICE_OUTLINE static void DrawOne(const Args& args, int64_t element) {
    const int64_t table = GetTable(args, element);
    if (!args.summaries[table].is_valid) return WriteInvalid(args.elements.out, element, args.invalid_flag);
    const double* sums = args.cumulative_sums + table * args.category_count;
    const AttemptWords<1> words =
        GenerateCategoryWords(GetStreamKey(args.elements, element), GetElementIndex(args.elements, element));
    const double target = GetFirstLane(CategoryTarget(ReadRefinedBits(words, 0), sums[args.category_count - 1]));
    WriteIndex(args.elements.out, element, Search(sums, target, 0, args.category_count - 1));
  }

  VARIATE_DEVICE static void Run(const Args& args, Shared& shared, int64_t block) {
    const Runs runs = args.elements.runs;
    const uint32_t last = args.category_count - 1;
    const bool has_guide =
        args.tables.count == 1 && args.summaries[0].is_valid && runs.items_per_thread_block >= 4 * kBlockThreads;
    if (has_guide) {
      for (int cell = GetThreadIndex(); cell <= 1 << kGuideBits; cell += kBlockThreads) {
        shared.guide[cell] =
            Search(args.cumulative_sums, cell * (1.0 / (1 << kGuideBits)) * args.cumulative_sums[last], 0, last);
      }
      SyncBlock();
    }
    RunCursor cursor;
    const double* sums = nullptr;  // Null if the table is invalid.
    double word_width = 0;
    ForEachItem(runs, block, [&](uint32_t item) VARIATE_INLINE_LAMBDA {
      if (item >= runs.item_count) return;
      if (runs.length == 0) return DrawOne(args, runs.first_element + item);
      if (cursor.Seek(args.elements, item)) {
        const int64_t table = GetTable(args, runs.first_element + cursor.first_offset);
        sums = args.summaries[table].is_valid ? args.cumulative_sums + table * args.category_count : nullptr;
        word_width = sums != nullptr ? sums[last] * 0x1p-32 : 0;
      }
      const RunBlock run_block = cursor.GetBlock(item);
      uint32_t words[4];
      cursor.GenerateWords(run_block, 0, words);
      VARIATE_UNROLL
      for (int j = 0; j < 4; ++j) {
        const int32_t position = run_block.position + j * kGroupBlocks;
        if (!IsInRun(position, runs)) continue;
        if (sums != nullptr) [[likely]] {
          const uint32_t cell = words[j] >> (32 - kGuideBits);
          const uint32_t low = has_guide ? shared.guide[cell] : 0;
          const uint32_t high = has_guide ? shared.guide[cell + 1] : last;
          // The word's targets lie between those of its own fraction and the next word's.
          const uint32_t category = low == high ? low : Search(sums, words[j] * word_width, low, high);
          if (low == high || sums[category] > (words[j] + 1.0) * word_width) [[likely]] {
            const int64_t address = position * args.elements.out.layout.axes[0].stride;
            const DType dtype = args.elements.out.dtype;
            args.elements.out.element_bytes == 8 ? StoreValue(cursor.out, address, dtype, U64(category))
                                                 : StoreValue(cursor.out, address, dtype, U32(category));
            continue;
          }
        }
        DrawOne(args, runs.first_element + cursor.first_offset + position);
      }
    });
  }
};

}  // namespace variate::VARIATE_TARGET
