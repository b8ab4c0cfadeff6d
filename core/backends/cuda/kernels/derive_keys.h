#pragma once

#include "core/backends/cuda/kernels/memory.h"
#include "core/generators/key_message.h"
#include "core/generators/sha256.h"

namespace variate::VARIATE_TARGET {

// A thread hashes one row's integer key, which is in device memory.
struct DeriveKeys {
  using Args = DeriveKeysArgs;
  using Shared = NoSharedMemory;

  VARIATE_DEVICE static void Run(const Args& args, Shared& /*shared*/, int64_t block) {
    const int64_t i = block * kBlockThreads + GetThreadIndex();
    if (i >= args.key_count) return;
    Sha256Sink sink = {args.prefix};
    const int64_t address = GetAddress(args.steps.layout, args.first_key + i);
    for (int step = 0; step < args.step_count; ++step) {
      const uint64_t bits = ReadAtAddress(args.steps, address + step).bits;
      WriteIntegerItem(sink, bits, args.is_signed && static_cast<int64_t>(bits) < 0);
    }
    args.ids[i] = sink.Finish();
  }
};

}  // namespace variate::VARIATE_TARGET
