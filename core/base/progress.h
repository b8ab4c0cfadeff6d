#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <new>

#include "absl/status/status.h"

namespace variate {

// Divides long work into slices. Every loop whose length grows with the request reports its estimated
// time here, and the caller's stop check runs between slices. The check may block, which is how a
// scheduler suspends the work, or return true, which unwinds it to RunCancellable.
class Progress {
 public:
  static constexpr int64_t kSliceNanoseconds = 250'000;
  // A multiple of every vector width and tile size.
  static constexpr int64_t kSliceElements = 1 << 15;

  struct Cancelled {};

  explicit Progress(const std::function<bool()>& stop) : stop_(stop) {}

  void Advance(int64_t nanoseconds) {
    if ((remaining_nanoseconds_ -= nanoseconds) < 0) [[unlikely]] {
      Poll();
    }
  }

  void Poll();

  // Calls process(first, last) on consecutive parts of [begin, end).
  template <class Process>
  __attribute__((always_inline)) void ForEachSlice(int64_t begin, int64_t end, int64_t nanoseconds_each,
                                                   Process process) {
    while (begin < end) {
      const int64_t last = std::min(end, begin + kSliceElements);
      process(begin, last);
      if (last < end) Advance(kSliceElements * nanoseconds_each);
      begin = last;
    }
  }

 private:
  const std::function<bool()>& stop_;
  int64_t remaining_nanoseconds_ = kSliceNanoseconds;
};

// Returns work(progress), or the status of a cancellation or a failed allocation.
template <class Work>
auto RunCancellable(const std::function<bool()>& stop, Work work) -> std::invoke_result_t<Work, Progress&> {
  try {
    Progress progress(stop);
    return work(progress);
  } catch (const Progress::Cancelled&) {
    return absl::CancelledError("the caller cancelled the work");
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("memory allocation failed");
  }
}

}  // namespace variate
