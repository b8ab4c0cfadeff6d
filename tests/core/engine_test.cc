#include "variate/engine.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "core/base/cgroup.h"
#include "tests/core/requests.h"

namespace variate {
namespace {

const Spec kLarge = {"gamma", {{"alpha", 2.5}}, {1 << 21}, {}, Integer(3)};

std::vector<float> DrawWithEngine(Engine& engine) {
  const Plan plan = *Plan::Create(kLarge);
  std::vector<float> values(plan.size());
  EXPECT_TRUE(engine.Fill(plan, values.data()).ok());
  return values;
}

TEST(Engine, ServesConcurrentCallers) {
  const auto expected = Draw<float>(kLarge);
  Engine engine(3);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) caller = std::jthread([&] { EXPECT_TRUE(DrawWithEngine(engine) == expected); });
}

TEST(Engine, StopsOnCancellation) {
  const Plan plan = *Plan::Create({"beta", {{"a", 2.0}, {"b", 2.0}}, {1 << 23}});
  std::vector<float> values(plan.size());
  EXPECT_TRUE(absl::IsCancelled(Engine(1).Fill(plan, values.data(), [] { return true; })));
  EXPECT_GT(values.front(), 0);
  EXPECT_EQ(values.back(), 0);
}

TEST(Engine, RejectsRangeOutsideThePlan) {
  EXPECT_TRUE(absl::IsOutOfRange(Engine(1).Fill(*Plan::Create(kLarge), 1 << 21, 1, nullptr)));
}

#ifndef __SANITIZE_THREAD__  // It allows no threads after a fork.
TEST(Engine, WorksInAForkedChild) {
  Engine engine(3);
  const auto expected = DrawWithEngine(engine);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(DrawWithEngine(engine) == expected ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
#endif

class Quota : public testing::Test {
 protected:
  ~Quota() override { std::filesystem::remove_all(root_); }

  void Write(const char* path, const char* text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  std::filesystem::path root_ = testing::TempDir() + "variate-cgroup-" + std::to_string(getpid());
};

TEST_F(Quota, IsTheMinimumOverAncestorsRoundedUp) {
  Write("proc/self/cgroup", "0::/pods/one\n");
  Write("sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
  EXPECT_EQ(GetCpuQuota(root_), std::nullopt);
  Write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  Write("sys/fs/cgroup/pods/cpu.max", "150000 100000\n");
  EXPECT_EQ(GetCpuQuota(root_), 2);
}

TEST_F(Quota, IsReadFromCgroupV1) {
  Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/hidden/by/the/container\n");
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(GetCpuQuota(root_), std::nullopt);
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "250000\n");
  EXPECT_EQ(GetCpuQuota(root_), 3);
}

}  // namespace
}  // namespace variate
