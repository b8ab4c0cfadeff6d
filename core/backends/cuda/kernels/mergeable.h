#pragma once

#include "core/backends/cuda/kernel_table.h"
#include "core/backends/cuda/kernels/primitives.h"
#include "core/simd/vector.h"

namespace variate::VARIATE_TARGET {

using namespace cuda;  // NOLINT(google-build-using-namespace): the kernels' arguments.

static_assert(kLanes == 1);

struct NoSharedMemory {};

// Lets one launch serve several requests. The block finds its request's arguments, copies them to shared memory,
// and calls Body::Run(args, shared, its index among that request's blocks).
template <class Body, int kMinBlocksPerMultiprocessor = 2>
struct Mergeable {
  using Args = MergeableArgs<typename Body::Args>;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kMinBlocks = kMinBlocksPerMultiprocessor;

  struct Shared {
    typename Body::Args args;
    typename Body::Shared body;
  };

  VARIATE_DEVICE static void Run(const Args& args, Shared& shared) {
    using Word [[gnu::may_alias]] = uint64_t;
    static_assert(sizeof shared.args % sizeof(Word) == 0);
    int64_t block = GetBlockIndex();
    const void* source = &args.single;
    if (const BatchEntry* entry = args.table.entries) {
      for (int64_t size = args.table.entry_count; size > 1; size -= size / 2) {
        if (entry[size / 2].first_block <= block) entry += size / 2;
      }
      block -= entry->first_block;
      source = entry->args;
    }
    for (size_t i = GetThreadIndex(); i < sizeof shared.args / sizeof(Word); i += kThreads) {
      reinterpret_cast<Word*>(&shared.args)[i] = static_cast<const Word*>(source)[i];
    }
    SyncBlock();
    Body::Run(shared.args, shared.body, block);
  }
};

}  // namespace variate::VARIATE_TARGET
