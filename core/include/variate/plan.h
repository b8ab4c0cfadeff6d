#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "variate/catalogue.h"
#include "variate/spec.h"

namespace variate {

// Called on the working thread between slices of long work, which take about a millisecond at most.
// If it returns true, the work ends with CANCELLED. It may block, which suspends the work: no lock
// that unrelated work needs is held meanwhile.
using StopCheck = std::function<bool()>;

// A validated request, which computes any range of its window's elements. Cheap to copy and thread-safe.
class Plan {
 public:
  struct State;

  // Rejects an invalid request with INVALID_ARGUMENT, naming the field, its value and the violated
  // condition. Takes time in proportion to EstimateValidationWork(spec), and at most 4 MiB of memory
  // besides 16 bytes for each of the window's keys and for each entry of the `cov` matrices that it uses.
  static absl::StatusOr<Plan> Create(Spec spec, const StopCheck& stop = nullptr);

  // The request with its seed, dtype and algorithm filled in, which replays the same bytes.
  const Spec& spec() const;
  const DistributionInfo& distribution() const;
  DType dtype() const;

  // The window's shape, element count and byte count. The byte count saturates at INT64_MAX.
  const Shape& shape() const;
  int64_t size() const;
  int64_t bytes() const;

  // Estimated times on one current core, for splitting and routing work. A Fill of any size may take
  // longest_step_nanoseconds(), since one element can depend on the table or the sort of a whole row.
  double nanoseconds_per_element() const;
  double longest_step_nanoseconds() const;
  // The number of elements that take about `nanoseconds`: at least 1, and aligned to rows or Philox groups.
  int64_t GetSliceElementCount(double nanoseconds) const;
  // An upper bound on the heap memory of one running Fill, including the tables that the plan caches.
  int64_t working_bytes() const;

  // Writes the window's elements [offset, offset + count), in row-major order, on the calling thread.
  // `out` need not be aligned. The range must lie within size(). Throws std::bad_alloc if an allocation fails.
  void Fill(int64_t offset, int64_t count, void* out) const;
  // The same, but polls `stop` during long steps, and returns RESOURCE_EXHAUSTED if an allocation fails.
  absl::Status Fill(int64_t offset, int64_t count, void* out, const StopCheck& stop) const;

  // For back ends.
  explicit Plan(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

// An upper bound on Plan::Create's work, in units of about a nanosecond, such as reading one parameter value.
int64_t EstimateValidationWork(const Spec& spec);

}  // namespace variate
