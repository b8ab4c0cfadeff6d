#include "server/observability/process_memory.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <limits>

namespace variate::server {
namespace {

struct MemoryUsage {
  int64_t mapped_bytes;
  int64_t resident_bytes;
};

// Uses stdio, which does not throw when memory is exhausted. Returns zeros on failure.
MemoryUsage ReadMemoryUsage() {
  std::FILE* const file = std::fopen("/proc/self/statm", "re");
  if (!file) return {};
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  const bool parsed = std::fscanf(file, "%" SCNd64 "%" SCNd64, &mapped_pages, &resident_pages) == 2;
  std::fclose(file);
  const int64_t page_bytes = sysconf(_SC_PAGESIZE);
  return parsed ? MemoryUsage{mapped_pages * page_bytes, resident_pages * page_bytes} : MemoryUsage{};
}

}  // namespace

int64_t GetResidentBytes() { return ReadMemoryUsage().resident_bytes; }

bool IsResidentSizeAbove(int64_t bytes) {
  if (GetResidentBytes() <= bytes) return false;
  malloc_trim(0);
  return GetResidentBytes() > bytes;
}

int64_t GetAvailableAddressSpaceBytes() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(limit.rlim_cur) - ReadMemoryUsage().mapped_bytes;
}

}  // namespace variate::server
