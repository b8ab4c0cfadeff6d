#pragma once

namespace variate::server {

void SetThreadName(const char* name);

// On Linux 6.12 and later, lowers the calling thread's scheduling latency and its cost of yielding. Its CPU
// share is unchanged.
void RequestShortKernelTimeSlices();

}  // namespace variate::server
