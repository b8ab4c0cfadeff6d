#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

// The limits of this process's control group and its ancestors, in cgroup version 1 or 2. /proc and /sys
// are read under `root`.
namespace variate {

// The smallest CPU quota, rounded up.
std::optional<int> GetCpuQuota(const std::filesystem::path& root = "/");

// The smallest memory limit, or the machine's memory if that is smaller.
int64_t GetMemoryLimitBytes(const std::filesystem::path& root = "/");

}  // namespace variate
