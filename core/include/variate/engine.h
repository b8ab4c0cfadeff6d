#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "variate/plan.h"

namespace variate {

// The CPUs that this process may use: its affinity, capped by its container's quota rounded up.
int AvailableCpus();

// The instruction set that Plan::Fill uses here, such as "avx512".
std::string_view CpuTarget();

// Computes plans on a pool of threads, which start when first needed. Safe to use from many
// threads at once, and in a child after fork().
class Engine {
 public:
  // The calling thread counts as one of `threads`.
  explicit Engine(int threads = AvailableCpus());
  ~Engine();

  int threads() const;

  // As Plan::Fill, split over the pool. Only the calling thread polls `stop`, about every
  // millisecond. After an error, `out` is partly written and no longer in use.
  absl::Status Fill(const Plan& plan, int64_t offset, int64_t count, void* out, const StopCheck& stop = nullptr);
  absl::Status Fill(const Plan& plan, void* out, const StopCheck& stop = nullptr) {
    return Fill(plan, 0, plan.size(), out, stop);
  }

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace variate
