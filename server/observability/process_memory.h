#pragma once

#include <cstdint>

namespace variate::server {

int64_t GetResidentBytes();

// Whether the resident size exceeds `bytes` even after free memory is returned to the kernel.
bool IsResidentSizeAbove(int64_t bytes);

// RLIMIT_AS minus the mapped size, or INT64_MAX if there is no limit.
int64_t GetAvailableAddressSpaceBytes();

}  // namespace variate::server
