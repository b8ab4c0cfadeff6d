#include "core/generators/philox_source.h"

namespace variate::VARIATE_TARGET {
namespace {

// Round keys are cheaper to broadcast from memory than from general registers. The first two stay
// visible to the compiler, so that it hoists the terms that all blocks share out of the loop.
struct StoredSchedule {
  VARIATE_INLINE PhiloxKey<uint64_t> GetRoundKey(int round) const {
    return round < 2 ? first.GetRoundKey(round) : stored[round];
  }

  PhiloxKey<uint64_t> first;
  const PhiloxKey<uint64_t>* stored;
};

template <int kCount>
VARIATE_INLINE void GenerateVectors(const StoredSchedule& schedule, const PhiloxCounter& first, int done,
                                    uint32_t* out) {
  PhiloxCounter counters[kCount];
  const U64 number = first.word[0] + done;
  VARIATE_UNROLL
  for (int i = 0; i < kCount; ++i) counters[i] = {{number + i * kLanes, first.word[1], first.word[2], first.word[3]}};
  Philox(counters, schedule);
  VARIATE_UNROLL
  for (int i = 0; i < kCount; ++i) {
    const unsigned block = done + i * kLanes;
    uint32_t* to = out + block / kGroupBlocks * kGroupElements + block % kGroupBlocks;
    VARIATE_UNROLL
    for (int w = 0; w < 4; ++w) Store(counters[i][w], to + w * kGroupBlocks);
  }
}

}  // namespace

void PhiloxSource::GroupGenerator::GenerateBlocks(uint64_t first_block, int block_count, uint32_t* out,
                                                  Prefetcher prefetcher) const {
  const StoredSchedule schedule = {round_keys_[0], round_keys_};
  PhiloxCounter first = MakeCounter(ApplyRowId(key_, {0, row_high_}), first_block, k_, 0);
  first.word[0] = Iota(first_block);
  int done = 0;
  for (; done + kCountersInFlight * kLanes <= block_count; done += kCountersInFlight * kLanes) {
    prefetcher.Advance(kCountersInFlight * sizeof(Block));
    GenerateVectors<kCountersInFlight>(schedule, first, done, out);
  }
  if constexpr (kCountersInFlight > 2) {
    if (done + 2 * kLanes == block_count) return GenerateVectors<2>(schedule, first, done, out);
    if (done < block_count) GenerateVectors<1>(schedule, first, done, out);
  }
}

}  // namespace variate::VARIATE_TARGET
