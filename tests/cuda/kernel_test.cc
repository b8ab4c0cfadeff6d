#include "tests/cuda/block_runner.h"
#include "tests/cuda/fixture.h"

namespace variate::cuda {
namespace {

using testing::HasSubstr;

// Opening it runs the self-test.
Device& GetDevice() {
  static const std::unique_ptr<Device> device =
      OpenDevice(std::make_shared<HostGpu>(), {{1, 64, 8 << 20}, 16 << 20}).value();
  return *device;
}

class EachDistribution : public testing::TestWithParam<DistributionInfo> {};

TEST_P(EachDistribution, MatchesTheCpuInEveryDType) {
  const std::vector<DeviceTask> tasks = MakeTasksOfEveryDType(GetParam());
  EXPECT_GE(tasks.size(), 3);
  EXPECT_EQ(CompareWithCpu(GetDevice(), tasks), absl::OkStatus());
}

TEST_P(EachDistribution, MatchesTheCpuForRandomRequests) {
  const int count = GetParam().name == "multinomial" ? 120 : 40;
  EXPECT_EQ(CompareWithCpu(GetDevice(), MakeRandomTasks(GetParam(), count, 1)), absl::OkStatus());
}

INSTANTIATE_TEST_SUITE_P(Kernel, EachDistribution, testing::ValuesIn(Distributions().begin(), Distributions().end()),
                         [](const auto& test) { return std::string(test.param.name); });

// The core's tests compare the CPU with the digests themselves.
TEST(Kernel, MatchesTheCpuForEveryRecordedDigest) {
  for (const DeviceTask& task : MakeGoldenTasks()) EXPECT_EQ(CompareWithCpu(GetDevice(), {&task, 1}), absl::OkStatus());
}

TEST(Kernel, MatchesTheCpuForTheReplayAlgorithms) {
  EXPECT_EQ(CompareWithCpu(GetDevice(), MakeReplayTasks(40, 1)), absl::OkStatus());
}

TEST(Kernel, MatchesTheCpuAtTheExtremes) {
  for (const DeviceTask& task : MakeExtremeTasks())
    EXPECT_EQ(CompareWithCpu(GetDevice(), {&task, 1}), absl::OkStatus());
}

TEST(BlockRunner, RejectsABarrierThatSomeThreadsSkip) {
  std::mt19937 random;
  for (const int skipping_thread_count : {1, kWarpSize}) {
    const absl::Status status = RunGrid({1, 128}, random, [&] {
      if (GetThreadPosition().thread_index >= skipping_thread_count) WaitForBlock(1);
    });
    EXPECT_THAT(status.ToString(), HasSubstr("diverged"));
  }
}

TEST(BlockRunner, DetectsAMissingBarrier) {
  std::mt19937 random;
  for (const bool waits_for_block : {true, false}) {
    int stale_count = 0;
    const absl::Status status = RunGrid({2, 128}, random, [&] {
      const int index = GetThreadPosition().thread_index;
      std::byte* shared = GetThreadPosition().shared_memory_end - 128;
      shared[index] = static_cast<std::byte>(index);
      waits_for_block ? WaitForBlock(1) : void(ExchangeInWarp(0, 1));
      stale_count += shared[index ^ kWarpSize] != static_cast<std::byte>(index ^ kWarpSize);
    });
    EXPECT_TRUE(status.ok());
    EXPECT_EQ(stale_count == 0, waits_for_block);
  }
}

}  // namespace
}  // namespace variate::cuda
