#include "server/scheduling/thread_attributes.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace variate::server {

void SetThreadName(const char* name) { pthread_setname_np(pthread_self(), name); }

void RequestShortKernelTimeSlices() {
  // The layout of sched_setattr(2), which older C libraries do not declare.
  struct {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns;
    uint64_t deadline_ns;
    uint64_t period_ns;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0 || attributes.policy != SCHED_OTHER)
    return;
  attributes.slice_ns = 250'000;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace variate::server
