#pragma once

#include "core/backends/cuda/kernels/filter.h"

// Token sampling's first kernel, which reads the logits from DRAM once, on the whole GPU, and summarizes each
// segment of a row. The second then rereads only the few segments that can matter.
namespace variate::VARIATE_TARGET {

// Up to this top_k, the kept categories are listed in shared memory.
inline constexpr uint32_t kMaxListedCategories = 256;

// Integers that order as the floats do, with -0 equal to 0.
VARIATE_DEVICE uint32_t ToOrderedBits(float value) {
  const auto bits = std::bit_cast<int32_t>(value + 0.0F);
  return bits ^ (bits >> 31 | kSignBit<float>);
}
VARIATE_DEVICE float FromOrderedBits(uint32_t bits) {
  return std::bit_cast<float>(bits ^ (static_cast<int32_t>(~bits) >> 31 | kSignBit<float>));
}
inline constexpr float kMinusInfinity = -static_cast<float>(kInfinity);

// One row of logits and its filters. A lane holds the four categories of a segment that one Philox block serves.
struct TokenRow {
  VARIATE_DEVICE TokenRow(const TokenArgs& token_args, int64_t local_row)
      : args(token_args),
        row(args.rows.first_row + local_row),
        table(GetAddress(args.table_of_row, row)),
        first_segment(local_row * args.segment_count),
        logits(args.categories.values.data + GetAddress(args.categories.values.layout, table) *
                                                 (args.categories.values.dtype == DType::kFloat32 ? 4 : 2)) {}

  VARIATE_DEVICE StreamKey GetKey() const { return GetStreamKey(args.keys, args.row_ids, row); }

  VARIATE_DEVICE CategoryFilters GetFilters(bool& is_valid) const {
    CategoryFilters filters = ReadFilters(args.categories, table, is_valid);
    if (filters.greedy) filters.top_k = 1;
    return filters;
  }

  VARIATE_DEVICE static uint32_t GetIndex(uint32_t segment, int j) {
    return segment * kSegmentSize + GetLaneIndex() / kGroupBlocks * kGroupElements + GetLaneIndex() % kGroupBlocks +
           j * kGroupBlocks;
  }

  // Past the row's end, the values are -inf.
  template <int kCount>
  VARIATE_DEVICE void LoadSegments(const uint32_t (&segments)[kCount], float (&values)[kCount][4]) const {
    const auto load = [&]<class T>(T absent) VARIATE_INLINE_LAMBDA {
      T elements[kCount][4];
      VARIATE_UNROLL
      for (int i = 0; i < 4 * kCount; ++i) {
        const uint32_t first = GetIndex(segments[i / 4], 0);
        elements[i / 4][i % 4] = first + i % 4 * kGroupBlocks < args.categories.count
                                     ? (reinterpret_cast<const T*>(logits) + first)[i % 4 * kGroupBlocks]
                                     : absent;
      }
      VARIATE_UNROLL
      for (int i = 0; i < 4 * kCount; ++i) values[i / 4][i % 4] = static_cast<float>(elements[i / 4][i % 4]);
    };
    if (args.categories.values.dtype == DType::kFloat32) return load(float{kMinusInfinity});
    args.categories.values.dtype == DType::kBFloat16 ? load(BFloat16{0xFF80}) : load(Float16{0xFC00});
  }

  // Lower bounds on twice the race keys.
  VARIATE_DEVICE void GetKeyBounds(const StreamKey& key, float temperature, uint32_t segment, const float (&values)[4],
                                   float (&bounds)[4]) const {
    PhiloxCounter counters[] = {MakeCounter(key, uint64_t{segment * kWarpSize + GetLaneIndex()}, 0, 0)};
    Philox(counters, DeriveRowKey(key, uint64_t{0}));
    VARIATE_UNROLL
    for (int j = 0; j < 4; ++j)
      bounds[j] = GetFirstLane(FloatKeyBound::Compute(counters[0][j], values[j], temperature));
  }

  const TokenArgs& args;
  int64_t row;
  int64_t table;
  int64_t first_segment;
  const std::byte* logits;
};

// exp((value - max_value) / temperature), with a relative error of a few 2^-24 times 1 plus the exponent.
VARIATE_DEVICE float ApproximateWeight(float value, float max_value, float inverse_temperature) {
  return value > kMinusInfinity ? GetFirstLane(Exp(F32((value - max_value) * inverse_temperature))) : 0;
}

struct SummarizeSegments {
  using Args = TokenArgs;
  using Shared = NoSharedMemory;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kMinBlocks = 4;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/) {
    const uint32_t local_row = args.blocks_per_row.Divide(GetBlockIndex());
    const TokenRow row(args, local_row);
    const uint32_t warp =
        (GetBlockIndex() - local_row * args.blocks_per_row.divisor) * (kThreads / kWarpSize) + GetWarpIndex();
    args.segments_per_warp == 1 ? Summarize<1>(row, warp) : Summarize<kMaxSegmentsPerWarp>(row, warp);
  }

  template <int kCount>
  VARIATE_DEVICE static void Summarize(const TokenRow& row, uint32_t warp) {
    const Args& args = row.args;
    uint32_t segments[kCount];
    float values[kCount][4];
    VARIATE_UNROLL
    for (int s = 0; s < kCount; ++s) segments[s] = warp * kCount + s;
    row.LoadSegments(segments, values);

    // Invalid filters need no check here, since the second kernel then ignores the summaries.
    const auto read_filter = [&](int p) VARIATE_INLINE_LAMBDA {
      return ReadOperand(args.categories.filters[p - Multinomial::kTemperature], row.table).bits;
    };
    const uint64_t top_k = read_filter(Multinomial::kTopK);
    const auto temperature = std::bit_cast<double>(read_filter(Multinomial::kTemperature));
    const bool needs_bounds = top_k - 1 >= kMaxListedCategories && FloatKeyBound::IsApplicable(temperature);
    const bool needs_masses = needs_bounds && std::bit_cast<double>(read_filter(Multinomial::kTopP)) < 1;
    const StreamKey key = needs_bounds ? row.GetKey() : StreamKey();

    VARIATE_UNROLL
    for (int s = 0; s < kCount; ++s) {
      if (segments[s] >= static_cast<uint32_t>(args.segment_count)) break;
      const int64_t at = row.first_segment + segments[s];
      float max_value = kMinusInfinity;
      bool is_valid = true;
      VARIATE_UNROLL
      for (const float value : values[s]) {
        max_value = MaxOf(value, max_value);
        is_valid &= All(Multinomial::IsValidValue(F32(value), -kInfinity));
      }
      const uint32_t max_bits = WarpMax(is_valid ? ToOrderedBits(max_value) : ~0U);
      if (GetLaneIndex() == 0) args.max_logits[at] = max_bits;
      if (!needs_bounds) continue;

      float bounds[4];
      row.GetKeyBounds(key, static_cast<float>(temperature), segments[s], values[s], bounds);
      const uint32_t bound_bits =
          ~WarpMax(~ToOrderedBits(MinOf(MinOf(bounds[0], bounds[1]), MinOf(bounds[2], bounds[3]))));
      if (GetLaneIndex() == 0) args.min_key_bounds[at] = FromOrderedBits(bound_bits);
      if (!needs_masses) continue;

      float mass = 0;
      VARIATE_UNROLL
      for (const float value : values[s])
        mass += ApproximateWeight(value, FromOrderedBits(max_bits), 1 / static_cast<float>(temperature));
      VARIATE_UNROLL
      for (int mask = 1; mask < kWarpSize; mask *= 2) mass += ShuffleXor(mass, mask);
      if (GetLaneIndex() == 0) args.masses[at] = mass;
    }
  }
};

}  // namespace variate::VARIATE_TARGET
