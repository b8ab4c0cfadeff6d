#include "core/base/cgroup.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace variate {
namespace {

// The directories of the groups that limit this process through `controller`, innermost first.
std::vector<std::filesystem::path> ListGroupDirectories(const std::filesystem::path& root, const char* controller) {
  std::vector<std::filesystem::path> directories;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));  // id:controllers:path
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',', absl::SkipEmpty());
    if (!controllers.empty() && !std::ranges::contains(controllers, controller)) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    for (auto group = std::filesystem::path(fields[2]).relative_path();; group = group.parent_path()) {
      directories.push_back(mount / group);
      if (group.empty()) break;
    }
  }
  return directories;
}

}  // namespace

std::optional<int> GetCpuQuota(const std::filesystem::path& root) {
  std::optional<int> min_quota;
  for (const std::filesystem::path& directory : ListGroupDirectories(root, "cpu")) {
    // Version 2 writes "QUOTA PERIOD" or "max PERIOD". Version 1 has two files, and -1 for no quota.
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(directory / "cpu.max") >> quota >> period)) {
      std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
      std::ifstream(directory / "cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) continue;
    const int cpu_count = static_cast<int>(std::ceil(quota / period));
    min_quota = std::min(cpu_count, min_quota.value_or(cpu_count));
  }
  return min_quota;
}

int64_t GetMemoryLimitBytes(const std::filesystem::path& root) {
  int64_t limit = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::filesystem::path& directory : ListGroupDirectories(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (int64_t bytes = 0; std::ifstream(directory / file) >> bytes) limit = std::min(limit, bytes);
    }
  }
  return limit;
}

}  // namespace variate
